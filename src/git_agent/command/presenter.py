"""Showing an approver what they are about to sign."""

from typing import TYPE_CHECKING

from git_agent.command.console import Console
from git_agent.errors import Refused
from git_agent.text import listed

if TYPE_CHECKING:
    from git_agent.write.sheet import Present


def presenter(console: Console, *, allows_unseen: bool = False) -> "Present":
    """Return a function that shows a sheet, and raises unless the approver agrees to sign it.

    The signer signs nothing without one, so a console that cannot sign stops every signature here.
    """
    from git_agent.write.sheet import AttestationSheet, Sheet, attestation_lines, sheet_lines

    def present(sheet: Sheet | AttestationSheet) -> None:
        if not console.can_sign:
            raise Refused("nothing was signed, because only a person signs", "use the command line")
        if isinstance(sheet, Sheet):
            lines, unseen = sheet_lines(sheet), [] if allows_unseen else sheet.preview.unseen
        else:
            lines, unseen = attestation_lines(sheet), []
        console.say(*lines)
        if console.is_interactive:
            questions = ["Sign this?", *["Also approve what is NOT SHOWN?"] * bool(unseen)]
            if not all(map(console.confirm, questions)):
                raise Refused("nothing was signed")
        elif unseen:
            raise Refused(
                f"nothing was signed, because the sheet cannot show {listed(unseen)}",
                "check it another way (git cat-file blob OID prints a file), "
                "then add --allow-unseen",
            )

    return present

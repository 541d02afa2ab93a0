import sys
from getpass import getpass
from pathlib import Path

from git_agent.actions.draft import Outcome
from git_agent.actions.redacting import redact
from git_agent.actions.session import Session
from git_agent.cli.framework import command
from git_agent.cli.presenting import present, sign_with_option
from git_agent.cli.writing import writes


@command("redact")
@sign_with_option
@writes
def main(session: Session, key_file: Path | None) -> Outcome:
    """Remove a secret from the records, with an approver's signature.

    Type the secret at the hidden prompt, or pipe it in. With none, it removes all that the
    detector of secrets finds. History still holds the secret afterwards, so rotate it.
    """
    if sys.stdin.isatty():
        typed = getpass("The secret (Enter for all that the detector finds): ")
    else:
        typed = sys.stdin.buffer.read().decode("utf-8-sig", errors="surrogateescape")
    return redact(session, typed.replace("\r\n", "\n").strip() or None, key_file, present)

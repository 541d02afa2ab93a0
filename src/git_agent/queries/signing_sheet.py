"""All that an approver is shown before they sign."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from git_agent.history.auditor import Auditor
from git_agent.queries.exhibit import Exhibit, Exhibitor
from git_agent.queries.staleness import Stale, staleness
from git_agent.records.evidence import Result
from git_agent.records.vote import Statement
from git_agent.rules.noes import No
from git_agent.rules.tally import Tally


@dataclass(frozen=True)
class Sheet:
    statement: Statement
    exhibit: Exhibit = field(default_factory=Exhibit)
    quorum: int = 1
    backers: Sequence[str] = ()
    stale: Stale | None = None
    noes: Sequence[No] = ()
    """The earlier ones on the same subject, which an approval names and so lifts."""

    @property
    def message(self) -> str:
        """The text that is signed."""
        return self.statement.canonical()


@dataclass(frozen=True)
class AttestationSheet:
    result: Result
    project: str
    subject: str
    """The mission or milestone."""
    commit: str | None
    """HEAD, if the attested code is that commit's."""

    @property
    def message(self) -> str:
        """The text that is signed."""
        return self.result.statement(self.project, self.subject)


Present = Callable[[Sheet | AttestationSheet], None]
"""Shows a sheet, and raises if the approver then declines to sign."""


def sheet_for(
    auditor: Auditor, tip: str | None, tally: Tally, statement: Statement, noes: Sequence[No]
) -> Sheet:
    """Saying no takes no evidence, so it works even where the evidence is missing."""
    if statement.verdict != "approve":
        return Sheet(statement, noes=noes)
    trunk = auditor.repo.snapshot(auditor.trunk)
    exhibit = Exhibitor(auditor.repo, tally, statement.approver, trunk).exhibit()
    backers = sorted(tally.backers(statement.option))
    stale = staleness(auditor, tally.decision, tip)
    return Sheet(statement, exhibit, tally.quorum, backers, stale, noes)

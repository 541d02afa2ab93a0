"""Pair each assertion with its latest evidence."""

from typing import NamedTuple

from git_agent.records.contract import Assertion
from git_agent.records.evidence import Result
from git_agent.records.mission import Mission, qualified
from git_agent.records.snapshot import Snapshot


class Check(NamedTuple):
    """An assertion and its latest result, if it has been tried."""

    subject: str
    """The milestone's full id, or the mission's."""
    assertion: Assertion
    result: Result | None

    @property
    def status(self) -> str:
        """Return untried, failed, passed or, for an assertion with no command, attested."""
        if self.result is None:
            return "untried"
        if not self.result.passed:
            return "failed"
        return "passed" if self.assertion.command else "attested"

    @property
    def is_owed(self) -> bool:
        """Tell whether the assertion is blocking and has not passed."""
        return self.assertion.blocking and self.status in ("untried", "failed")

    @property
    def summary(self) -> str:
        outcome = f" ({self.result.outcome})" if self.result else ""
        return f"{self.subject} {self.assertion.id}: {self.assertion.text}{outcome}"


def checks_of(snapshot: Snapshot, mission_id: str, milestone_id: str | None) -> list[Check]:
    subject = qualified(mission_id, milestone_id)
    evidence = snapshot.evidence(mission_id, milestone_id)
    assertions = snapshot.contract(mission_id).section(milestone_id).assertions
    return [Check(subject, one, evidence.latest(one)) for one in assertions]


def checks_in_play(snapshot: Snapshot, mission: Mission) -> list[Check]:
    """Return the checks of each milestone that is begun and not waived, then the mission's."""
    begun = [one.id for one in mission.milestones if one.status not in ("planned", "waived")]
    return [check for id in (*begun, None) for check in checks_of(snapshot, mission.id, id)]

"""Find the milestone that a branch is at work on, and see what its contract still lacks."""

from dataclasses import dataclass

from git_agent.errors import Refused
from git_agent.missions import validation
from git_agent.missions.checks import Check, checks_of
from git_agent.missions.claims import Claims, held_by, milestone_in
from git_agent.missions.runner import Runner
from git_agent.records import lookup
from git_agent.records.contract import Assertion
from git_agent.records.evidence import Code, Result
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.rules.mission import lack_of_evidence
from git_agent.text import same_name
from git_agent.write.draft import require_step
from git_agent.write.session import Session


@dataclass(frozen=True)
class BranchMilestone:
    """A milestone as this branch has it."""

    snapshot: Snapshot
    mission: Mission
    milestone: Milestone

    @property
    def id(self) -> str:
        return qualified(self.mission.id, self.milestone.id)

    @property
    def _checks(self) -> list[Check]:
        is_settled = self.mission.is_over or self.milestone.status == "waived"
        return [] if is_settled else checks_of(self.snapshot, self.mission.id, self.milestone.id)

    @property
    def is_reviewed(self) -> bool:
        return any(one.reviewed and one.blocking for _, one, _ in self._checks)

    def require_attested(self) -> None:
        """Refuse, before anything runs, a milestone that cannot pass or lacks the worker's word."""
        if not self.milestone.is_done:
            require_step(self.snapshot, self.id, "passed")
        for check in self._checks:
            if check.is_owed and not (check.assertion.command or check.assertion.reviewed):
                cause, attest = lack_of_evidence(*check)
                raise Refused(f"{self.id} cannot pass: {cause}", attest)

    def reviews_wanted(self, code: Code, *, are_signed: bool) -> list[Check]:
        """Return the reviews that are missing or, where they are signed, were of other code."""
        return [
            check
            for check in self._checks
            if check.assertion.reviewed and check.assertion.blocking
            if not check.result or (are_signed and not check.result.is_for(code))
        ]

    def checks_due(self, code: Code) -> list[tuple[str, Assertion]]:
        """Return the commands that have no result for this code, each with the milestone's id."""
        evidence = self.snapshot.evidence(self.mission.id, self.milestone.id)
        return [
            (self.id, one)
            for _, one, result in self._checks
            if one.command and not evidence.has_passed(one, code)
            if one.blocking or not (result and result.code == code.digest)
        ]

    def run_checks(self, session: Session, runner: Runner, code: Code) -> list[Result]:
        """Run the commands that are due. Refuse if a blocking one fails."""
        attempts = runner.run_all(session.repo, self.checks_due(code))
        if failed := next((one for one in attempts if one.blocks), None):
            what = f"{failed.assertion.id} ({failed.assertion.text}) failed ({failed.outcome})"
            again = "fix the code, commit, and run the same line again"
            raise Refused(f"{self.id} is not ready: {what}", again)
        actor, reopened = session.actor, self.milestone.reopened
        return [validation.result_of(one, code, actor, reopened) for one in attempts]


def find_work(session: Session, typed: str | None) -> BranchMilestone | None:
    """Return the milestone that is named or claimed, unless it has landed or there is none."""
    snapshot, _ = session.read()
    claims = Claims(session.view)
    if (id := typed or _begun_here(claims, session.actor)) is None:
        return None
    work = BranchMilestone(snapshot, *lookup.find_milestone(snapshot, id))
    if (claim := claims.on(work.id)) and not claims.is_own(claim):
        raise held_by(claim)
    landed = milestone_in(claims.landed, work.id)
    return None if work.milestone.is_done and landed == work.milestone else work


def _begun_here(claims: Claims, actor: str) -> str | None:
    """Return this branch's latest claim or, with none, what the actor has begun on it."""
    if own := claims.own():
        return own[-1].id
    repo, head = claims.repo, claims.project.tip()
    fork = repo.snapshot(repo.merge_base(claims.project.trunk or head, head))
    begun = []
    for mission in claims.here.all(Mission):
        for one in mission.milestones:
            id = qualified(mission.id, one.id)
            is_new = one.status in ("in_progress", "passed") and one != milestone_in(fork, id)
            if is_new and same_name(one.owner, actor):
                begun.append((one.started_at or "", id))
    return max(begun)[1] if begun else None

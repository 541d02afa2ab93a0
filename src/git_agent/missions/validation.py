"""Run or attest a contract's assertions, record the evidence, and pass a milestone."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from git_agent.errors import Refused
from git_agent.history import ids
from git_agent.missions import milestones
from git_agent.missions.contracts import find_assertion
from git_agent.missions.planning import log_commands
from git_agent.missions.present_code import present_code
from git_agent.missions.runner import Attempt, Runner
from git_agent.records import command_log, layout, lookup
from git_agent.records.contract import Assertion
from git_agent.records.evidence import Code, Result
from git_agent.records.mission import Mission, qualified
from git_agent.records.model import timestamp
from git_agent.records.secret_guard import require_no_secret
from git_agent.records.snapshot import Snapshot
from git_agent.rules.finding import Illegal
from git_agent.rules.mission import adding_an_assertion, lack_of_evidence
from git_agent.text import command
from git_agent.write.draft import Draft, Outcome, require_committed, require_step
from git_agent.write.session import Session, Write

if TYPE_CHECKING:
    from git_agent.write.sheet import Present


@dataclass(frozen=True)
class Validation:
    outcome: Outcome
    attempts: Sequence[Attempt]

    @property
    def is_ok(self) -> bool:
        return not any(attempt.blocks for attempt in self.attempts)

    def as_json(self) -> dict[str, object]:
        results = [attempt.as_json() for attempt in self.attempts]
        return {**self.outcome.as_json(), "ok": self.is_ok, "results": results}


def validate(session: Session, subject: str, runner: Runner) -> Validation:
    """Run every command of a mission or a milestone, and commit the results."""
    snapshot, authority = session.read()
    mission, milestone_id = lookup.find_section(snapshot, subject)
    id = qualified(mission.id, milestone_id)
    section = snapshot.contract(mission.id).section(milestone_id)
    runnable = [assertion for assertion in section.assertions if assertion.command]
    if not runnable:
        cause = f"{id} has no assertion with a command"
        raise Refused(cause, adding_an_assertion(id), command("show", id))
    require_recordable(session, mission, milestone_id)
    code = present_code(session, authority.policy, untracked=True)
    actor = session.actor
    attempts = [runner.run(session.repo, id, one) for one in runnable]
    reopened = snapshot.round_of(mission.id, milestone_id)
    results = [result_of(attempt, code, actor, reopened) for attempt in attempts]
    with session.change() as draft:
        record(draft, mission.id, milestone_id, results)
        _mention_uncommitted_code(draft, code.digest)
        outcome = draft.commit(f"milestone: validate {id}", *_result_lines(results), about=id)
    return Validation(outcome, attempts)


def pass_milestone(session: Session, typed: str, runner: Runner, note: str = "") -> Outcome:
    """Run the commands that lack evidence for the present code, and pass the milestone.

    If one fails, its evidence is committed and the step is refused.
    """
    snapshot, authority = session.read()
    mission, milestone = lookup.find_milestone(snapshot, typed)
    id = qualified(mission.id, milestone.id)
    require_step(snapshot, id, "passed")
    require_no_secret(snapshot, [("the note", note)])
    require_recordable(session, mission, milestone.id)
    code = present_code(session, authority.policy, untracked=True)
    _require_current_reviews(session, mission, milestone.id)
    evidence = snapshot.evidence(mission.id, milestone.id)
    actor = session.actor
    results = [
        result_of(runner.run(session.repo, id, assertion), code, actor, milestone.reopened)
        for assertion in snapshot.contract(mission.id).section(milestone.id).assertions
        if assertion.command and not evidence.has_passed(assertion, code)
    ]
    with session.change() as draft:
        record(draft, mission.id, milestone.id, results)
        with keeping_evidence(draft, id, "has not passed", *_result_lines(results)) as evidenced:
            milestones.move(draft, id, "passed", completed_at=draft.now)
            draft.require_legal(since=evidenced)
        _mention_uncommitted_code(draft, code.digest)
        return milestones.commit(draft, id, "pass", note)


@contextmanager
def keeping_evidence(draft: Draft, id: str, failure: str, *quoted: str) -> Iterator[Snapshot]:
    """Commit the draft's new evidence even if the step taken in the block is refused.

    Judge the step since the snapshot that this yields. Together with the evidence it would read
    as a squash, in which an older pass could have come before this failure.
    """
    evidenced = draft.after
    try:
        yield evidenced
    except Illegal as refusal:
        if evidenced is draft.before:
            raise
        draft.after = evidenced
        commit = draft.commit(f"milestone: validate {id}", *quoted, about=id).commit or ""
        cause = f"{id} {failure}; its evidence is recorded in {commit[:7]}"
        raise Illegal(cause, refusal.findings) from None


def attest(
    session: Session,
    subject: str,
    which: str | None,
    words: str,
    key_file: Path | None = None,
    present: "Present | None" = None,
) -> Outcome:
    """Commit a person's word for an assertion that has no command."""
    return prepare_attestation(session, subject, which, words, key_file, present)(session)


def prepare_attestation(
    session: Session,
    subject: str,
    which: str | None,
    words: str,
    key_file: Path | None,
    present: "Present | None",
) -> Write:
    """Check an attestation, sign it if it is a review, and return the write that commits it."""
    from git_agent.write.sheet import AttestationSheet
    from git_agent.write.signer import Signer

    snapshot, authority = session.read()
    mission, milestone_id = ids.find_section(session.repo, snapshot, subject)
    id = qualified(mission.id, milestone_id)
    section = snapshot.contract(mission.id).section(milestone_id)
    in_words = [assertion.id for assertion in section.assertions if not assertion.command]
    if which is None and len(in_words) != 1:
        cause = f"say which assertion of {id} you attest: {', '.join(in_words) or 'it has none'}"
        raise Refused(cause, command("show", id))
    assertion = find_assertion(section, id, which or in_words[0])
    if assertion.command:
        cause = f"{assertion.id} has a command, so only running it counts"
        raise Refused(cause, command("milestone", "validate", id))
    if assertion.reviewed and present is None:
        by_hand = command("milestone", "attest", id, assertion.id, "-m", "TEXT")
        raise Refused(f"{assertion.id} needs a review, so only a person attests it", by_hand)
    require_no_secret(snapshot, [("the attestation", words)])
    needs_key = present and (assertion.reviewed or key_file)
    signer = Signer.find(session, authority.policy, key_file) if needs_key else None
    # A reviewer's own untracked files will never be in the commit that the review must fit.
    code = present_code(session, authority.policy, untracked=not assertion.reviewed)
    by, reopened = (
        signer.name if signer else session.actor,
        snapshot.round_of(mission.id, milestone_id),
    )
    result = _result(assertion, code, by, attestation=words, reopened=reopened)
    if signer and present:
        commit = session.target.tip() if code.digest == snapshot.code_digest else None
        sheet = AttestationSheet(result, signer.policy.project, id, commit)
        result = result.evolve(signature=signer.sign(sheet, present))
    return lambda session: commit_attestation(session, id, result)


def commit_attestation(session: Session, id: str, result: Result) -> Outcome:
    """Commit an attestation for the mission or milestone with this full id."""
    mission_id, _, milestone_id = id.partition("/")
    with session.change() as draft:
        draft.actor = result.by
        record(draft, mission_id, milestone_id or None, [result])
        summary = f"milestone: attest {result.assertion_id} of {id}"
        return draft.commit(summary, result.text, result.attestation or "", about=id)


def record(draft: Draft, mission_id: str, milestone_id: str | None, results: list[Result]) -> None:
    """Add results to the draft's evidence file and command log."""
    if results:
        draft.put(draft.after.evidence(mission_id, milestone_id).with_results(results))
    entries = [command_log.entry(r.at, r.by, r.outcome, r.command) for r in results if r.command]
    if entries:
        log_commands(draft, mission_id, milestone_id, entries)


def require_recordable(session: Session, mission: Mission, milestone_id: str | None) -> None:
    """Refuse, before anything runs, what would stop the evidence from being committed."""
    if mission.is_over:
        cause = f"{mission.id} is {mission.status}, so its evidence cannot change"
        raise Refused(cause, command("milestone", "validate", "--check", mission.id))
    with session.target.locked():
        paths = layout.evidence(mission.id, milestone_id), layout.command_log(mission.id)
        terms = layout.contract(mission.id), layout.mission(mission.id)
        require_committed(session.target, [*paths, *terms])


def _require_current_reviews(session: Session, mission: Mission, milestone_id: str) -> None:
    snapshot, authority = session.read()
    section = snapshot.contract(mission.id).section(milestone_id)
    reviewed = [assertion for assertion in section.blocking if assertion.reviewed]
    if not (reviewed and authority.policy.needs_signatures):
        return
    id = qualified(mission.id, milestone_id)
    code = present_code(session, authority.policy, untracked=False)
    for assertion in reviewed:
        review = snapshot.evidence(mission.id, milestone_id).latest(assertion)
        if review and not review.is_for(code):
            cause = (
                f"{id} cannot pass: {assertion.id} ({assertion.text}) was reviewed on other code"
            )
            _, attest = lack_of_evidence(id, assertion, review)
            raise Refused(cause, f"on the final code, an approver runs: {attest}")


def _result_lines(results: list[Result]) -> list[str]:
    return [f"{result.assertion_id} {result.outcome}: {result.text}" for result in results]


def _mention_uncommitted_code(draft: Draft, code: str) -> None:
    if code != draft.before.code_digest:
        draft.notices.append("the evidence is for the work tree, which differs from HEAD")


def result_of(attempt: Attempt, code: Code, actor: str, reopened: int) -> Result:
    seen = {"exit_code": attempt.exit_code, "timed_out": attempt.exit_code is None}
    return _result(attempt.assertion, code, actor, reopened=reopened, **seen)


def _result(assertion: Assertion, code: Code, actor: str, **seen: object) -> Result:
    tried = {"assertion_id": assertion.id, "text": assertion.text, "command": assertion.command}
    when = {
        "code": code.digest,
        "change": code.change,
        "by": actor,
        "at": timestamp(datetime.now(UTC)),
    }
    return Result.model_validate(tried | when | seen).spelled_out()

"""Turn one judged commit into entries of the log."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from git_agent.history.commit_log import Entry
from git_agent.history.repeated_steps import Earlier, without_repeats
from git_agent.history.replay import JudgedCommit
from git_agent.records import layout, resolve_notes
from git_agent.records.decision import Decision
from git_agent.records.lifecycle import Step
from git_agent.records.mission import Milestone, Mission
from git_agent.records.model import sha256
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Statement, Vote
from git_agent.rules.change import Move, moves
from git_agent.rules.checker import Report
from git_agent.rules.message import by_record, named_in_record, steps_of
from git_agent.rules.rule import Scope
from git_agent.rules.tally import is_answered
from git_agent.text import clip, one_line


def entries_of(judged: JudgedCommit, earlier: Earlier) -> list[Entry]:
    """Return a commit's entries, legal or not, oldest first."""
    if judged.report is None:
        return _with_notes(_with_deeds([], judged), judged)
    report, repaired = _of_actual_states(judged, judged.report), repaired_in(judged)
    at_fault = {one.path for one in judged.state.unrepaired if one.rule.scope is not Scope.MESSAGE}
    claims = without_repeats(by_record(report.declared.steps), report, earlier)
    entries: list[Entry] = []
    is_squash = any(len(move.route or ()) > 2 and move.id not in claims for move in report.moves)
    for move in [*report.moves, *_round_trips(report, claims)]:
        if move.id in repaired and move.id not in claims:
            entries += _repair(move, judged.commit.author)
            continue
        steps = steps_of(move, claims.get(move.id, ()), judged.commit.author)
        is_known = len(steps) == 1 and steps[0].is_edit and not steps[0].inferred
        version = _version(move, judged) if is_known else ""
        illegal = move.path in at_fault or move.path in judged.state.held
        # A squash of one step looks like a hand edit, but a milestone's work is its owner's.
        if not illegal and (is_squash or (isinstance(move.after, Milestone) and move.is_step)):
            steps = [s._replace(actor=named_in_record(move, s)) if s.inferred else s for s in steps]
        entries += (_entry(move, step)._replace(version=version, illegal=illegal) for step in steps)
        if steps:
            entries[-1] = _with_outcome(entries[-1], move, judged)
    return _with_notes(_with_deeds(entries, judged), judged)


def repaired_in(judged: JudgedCommit) -> dict[str, bool]:
    """Return the records that this commit repairs, each with whether that changes its state."""
    parent, state = judged.parents[0], judged.state
    paths = [path for path in parent.held if path not in state.held and path in judged.changed]
    if not paths:
        return {}
    declared = {step.id for step in judged.report.declared.steps} if judged.report else set()
    changed = moves(parent.actual, state.actual, paths) + moves(state.actual, parent.actual, paths)
    # A declared step forward, such as the release that a rebase left due, takes nothing back.
    return {move.id: move.source != move.target for move in changed if move.id not in declared}


def _entry(move: Move[Any], step: Step) -> Entry:
    return Entry(
        *(step.lifecycle.kind, step.id, step.source, step.target, step.actor),
        title=clip(one_line(move.after.headline), 200),
        mission=_mission_of(move),
        inferred=step.inferred,
        imported=step.imported,
    )


def _with_outcome(entry: Entry, move: Move[Any], judged: JudgedCommit) -> Entry:
    """Add what the states do not say: that a question was answered, or which checks failed."""
    after = judged.state.actual
    if isinstance(move.after, Decision) and not entry.is_edit:
        return entry._replace(answered=is_answered(move.after, after))
    mission_id, _, milestone_id = move.id.partition("/")
    subject = mission_id, milestone_id or None
    if not move.id.startswith("M-") or layout.evidence(*subject) not in judged.changed:
        return entry
    known = [one for parent in judged.parents for one in parent.actual.evidence(*subject).results]
    failed = (r for r in after.evidence(*subject).results if not r.passed and r not in known)
    told = [f"{r.assertion_id} {clip(one_line(r.text), 60)} ({r.outcome})" for r in failed]
    return entry._replace(failed_checks=told)


def _repair(move: Move[Any], actor: str) -> Iterator[Entry]:
    """Yield one entry for a restored record, or none if the repair undid a deletion."""
    if move.before:
        source = move.target if move.lifecycle.reaches(move.source, move.target) else move.source
        step = Step(move.lifecycle, move.id, source, move.target, actor)
        yield _entry(move, step)._replace(repair=True)


def _round_trips(report: Report, claims: dict[str, list[Step]]) -> Iterator[Move[Any]]:
    """Yield records that a squash took through steps and back, which only its trailers show."""
    first, *others = report.changes
    moved = {move.id for move in first.moves}
    for id, steps in claims.items():
        if not others and id not in moved and len(steps) > 1:
            path, record = first.after.locate(id)
            if (
                path
                and record
                and steps[0].source == record.state == steps[-1].target != steps[0].target
            ):
                yield Move(id, path, record, record)


def _with_deeds(entries: list[Entry], judged: JudgedCommit) -> list[Entry]:
    """Give each revocation and stop a line, which takes the place of the bare edit that it made."""
    state = judged.state
    for path in judged.changed:
        vote = state.actual.load(Vote, path)
        if not vote or any(parent.actual.file(path) for parent in judged.parents):
            continue
        if entry := deed_of(vote.statement, state.actual):
            decision_id = vote.statement.question.decision_id
            kept = (one for one in entries if one.deed or not one.is_edit or one.id != decision_id)
            entries = [*kept, entry._replace(illegal=path in state.held)]
    return entries


def deed_of(said: Statement, snapshot: Snapshot) -> Entry | None:
    """Return the entry of a revocation or a stop, from the vote alone.

    The decision that is revoked may be on another branch.
    """
    question = said.question
    if said.verdict == "revoke":
        kind, id, deed, state = "decision", question.decision_id, "revoked", "approved"
    elif said.verdict == "stop" and (mission := snapshot.mission(_stopped_by(said))):
        kind, id, deed, state = "mission", mission.id, "stopped", mission.status
    else:
        return None
    return Entry(
        *(kind, id, state, state, said.approver),
        title=clip(one_line(said.rationale or question.prompt), 200),
        mission=id if kind == "mission" else question.mission_id,
        version=said.digest[:12],
        deed=deed,
    )


def _stopped_by(stop: Statement) -> str | None:
    return next((id for id in stop.blocks if id.startswith("M-")), stop.question.mission_id)


def _with_notes(entries: list[Entry], judged: JudgedCommit) -> list[Entry]:
    """Add each note of `resolve` to its record's last entry, or give it an entry of its own."""
    for note, actor in resolve_notes.parse(judged.commit.message):
        path, record = judged.state.actual.locate(note.id)
        if not path or not record:
            continue
        own = [index for index, entry in enumerate(entries) if entry.id == note.id]
        if not own:
            step = Step(record.lifecycle, note.id, record.state, record.state, actor)
            entry = _entry(Move(note.id, path, record, record), step)
            own, entries = (
                [len(entries)],
                [*entries, entry._replace(version=sha256(note.text)[:12])],
            )
        last = entries[own[-1]]
        entries[own[-1]] = last._replace(note="; ".join(filter(None, [last.note, note.text])))
    return entries


def _version(move: Move[Any], judged: JudgedCommit) -> str:
    """Return a digest that tells two edits of a record apart.

    A vote, a result or an assertion is an edit of a record whose own file stays the same.
    """
    owner, _, milestone_id = move.id.partition("/")
    votes = [path for path in judged.changed if path.startswith(f"{layout.verdicts(owner)}/")]
    parts: Sequence[str] = [move.after.canonical(), *votes]
    if isinstance(move.after, Mission | Milestone):
        after, key = judged.state.actual, milestone_id or None
        parts = [*parts, repr(after.contract(owner).section(key)), repr(after.evidence(owner, key))]
    return sha256("".join(parts))[:12]


def _of_actual_states(judged: JudgedCommit, report: Report) -> Report:
    if not any(parent.held for parent in judged.parents):
        return report
    changes = [replace(report.changes[0], before=parent.actual) for parent in judged.parents]
    return report._replace(changes=changes)


def _mission_of(move: Move[Any]) -> str | None:
    if isinstance(move.after, Mission | Milestone):
        return move.id.partition("/")[0]
    return getattr(move.after, "mission_id", None)

"""Check that a commit's trailers agree with its files, and infer the steps that they omit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from git_agent import limits
from git_agent.records import layout
from git_agent.records.lifecycle import NEW, Step
from git_agent.records.mission import Milestone
from git_agent.records.model import Record
from git_agent.records.trailers import Declaration, trailer
from git_agent.rules.change import Change, Move
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.transitions import next_command, steps_allowed
from git_agent.text import clip, one_line, same_name

MALFORMED_TRAILER = Rule(
    "malformed-trailer", Scope.MESSAGE, "A trailer of ours reads `ID FROM -> TO by ACTOR`."
)
FALSE_TRAILER = Rule(
    "false-trailer", Scope.MESSAGE, "A trailer names a step that the files show, now or earlier."
)
SKIPPED_STEP = Rule(
    "skipped-step",
    Scope.MESSAGE,
    "A new commit takes one undeclared step for each record. Merges and squashes may take more.",
)
MESSAGE_TOO_LONG = Rule(
    "message-too-long", Scope.MESSAGE, "A commit message stays within the limit of size."
)

_REWORD = "remove that line from the commit message or, if the commit is shared: git agent repair"


def check_message(change: Change, declared: Declaration) -> Iterator[Finding]:
    if declared.is_too_long:
        cause = f"the commit message is longer than {limits.MESSAGE_BYTES:,} bytes"
        yield Finding(MESSAGE_TOO_LONG, layout.POLICY, cause, "shorten it", line=1)
    for line in declared.malformed:
        cause = f"the trailer `{clip(line, 120)}` does not read `ID FROM -> TO by ACTOR`"
        yield Finding(MALFORMED_TRAILER, layout.POLICY, cause, _REWORD, line=1)
    moved = {move.id for move in change.moves}
    for id, claims in by_record(declared.steps).items():
        path, record = change.after.locate(id)
        left = {claim.source for claim in claims if not claim.is_edit}
        for claim in claims:
            if why := _untruth(change, claim, _Account(record, left, claims[-1]), moved):
                cause = f"the trailer `{clip(trailer(claim), 200)}` is false: {why}"
                yield Finding(
                    FALSE_TRAILER, path or layout.POLICY, cause, _REWORD, id, detail=claim
                )


class _Account(NamedTuple):
    """A record, and what all of a message's trailers say about it."""

    record: Record | None
    states_left: set[str]
    last: Step


def _untruth(change: Change, claim: Step, account: _Account, moved: set[str]) -> str | None:
    """Say why a trailer is false, or return None.

    A trailer may repeat a step that an earlier commit took, as an amend or a squash does.
    """
    lifecycle, record = claim.lifecycle, account.record
    if record is None or record.lifecycle is not lifecycle:
        mission_id, _, milestone_id = claim.id.partition("/")
        was_dropped = bool(milestone_id) and mission_id in moved
        return None if was_dropped else f"there is no {lifecycle.kind} {claim.id}"
    if claim.source == NEW and _was_imported(change, claim):
        return None
    if not is_legal(claim):
        _, earlier = change.before.locate(claim.id)
        if earlier and (earlier.state, record.state) == (claim.source, claim.target):
            return None  # True of the files, so the rules for files speak of it.
        return f"{claim.source} -> {claim.target} is not a step of a {lifecycle.kind}"
    if record.round and lifecycle.reaches(claim.target, record.state, record.round):
        return None  # It may be from any round.
    if claim.reopens:
        return f"{claim.id} does not count a reopening, as git agent milestone reopen would"
    is_detour = claim.target != record.state and lifecycle.reaches(record.state, claim.target)
    comes_back = claim.target in account.states_left
    is_dangling = is_detour and not claim.is_edit and not comes_back and claim.id not in moved
    if not lifecycle.reaches(claim.target, record.state) or is_dangling:
        return f"{claim.id} is {record.state}"
    actor = record.actor_of(claim.source, claim.target)
    # Only a step that cannot be taken twice is sure to be the one that the record describes.
    happens_once = not lifecycle.reaches(claim.target, claim.source)
    is_settled = happens_once or claim is account.last
    if actor and is_settled and not same_name(one_line(actor), claim.actor):
        return f"the record says that {actor} did that"
    return None


def _was_imported(change: Change, claim: Step) -> bool:
    """Return whether the trailer declares an import, which may enter at any state."""
    imported = change.after.imported.get(claim.id)
    return imported is not None and claim.target == imported.status


def skipped_steps(change: Change, steps: Sequence[Step]) -> Iterator[Finding]:
    """Yield a finding for each record that takes several undeclared steps at once.

    Only a commit that is being written is checked. Once pushed, it cannot be told from a squash.
    """
    undeclared = by_record(step for step in steps if step.inferred)
    for move in change.moves:
        if len(undeclared.get(move.id, ())) > 1:
            allowed = steps_allowed(move.lifecycle, move.source)
            cause = f"{move.id} goes from {move.source} to {move.target} at once; {allowed}"
            fix = next_command(move.lifecycle, move.id, move.source, move.target)
            yield move.finding(SKIPPED_STEP, cause, fix)


def by_record(steps: Iterable[Step]) -> dict[str, list[Step]]:
    grouped: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        grouped[step.id].append(step)
    return grouped


def is_legal(step: Step) -> bool:
    if step.is_edit:
        return step.source in step.lifecycle.states
    return step.reopens or step.target in step.lifecycle.exits(step.source)


def steps_of(move: Move[Any], declared: Sequence[Step], actor: str) -> list[Step]:
    """Return a move's steps, oldest first, without trailers that repeat an earlier commit's."""
    lifecycle, state, rounds = move.lifecycle, move.source, move.rounds
    steps: list[Step] = []
    if move.imported_as:
        entry = next((s for s in declared if (s.source, s.target) == (NEW, state)), None)
        importer = entry.actor if entry else actor
        steps.append(Step(lifecycle, move.id, NEW, state, importer, not entry, imported=True))
    for claim in declared:
        way = lifecycle.route(state, move.target, rounds) or ()
        skipped = (
            list(_inferred(move, way[: way.index(claim.source) + 1], actor))
            if claim.source in way
            else None
        )
        left = rounds - sum(step.reopens for step in (*(skipped or ()), claim))
        if (
            is_legal(claim)
            and skipped is not None
            and lifecycle.reaches(claim.target, move.target, left)
        ):
            steps += [*skipped, claim]
            state, rounds = claim.target, left
    steps += _inferred(move, lifecycle.route(state, move.target, rounds) or (), actor)
    return steps or [Step(lifecycle, move.id, move.source, move.target, actor, inferred=True)]


def named_in_record(move: Move[Any], step: Step) -> str:
    """Return whom a record credits with a step that a squash left undeclared, or an empty name."""
    if isinstance(move.after, Milestone):
        is_own_work = step.target not in ("planned", "waived") and not (
            step.reopens or step.is_edit
        )
        return (move.after.owner or "") if is_own_work else ""
    return move.after.actor_of(step.source, step.target) or ""


def _inferred(move: Move[Any], states: Sequence[str], actor: str) -> Iterator[Step]:
    for old, new in pairwise(states):
        who = move.after.actor_of(old, new) or actor
        yield Step(move.lifecycle, move.id, old, new, who, inferred=True)

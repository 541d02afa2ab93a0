"""Rules that every life cycle shares: records only move forward, and freeze at the end."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from git_agent.records import layout
from git_agent.records.lifecycle import NEW, Lifecycle
from git_agent.records.mission import Milestone, Mission
from git_agent.records.model import Record, instant
from git_agent.records.run import Run
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import LEGALITY
from git_agent.rules.files import APPEND_ONLY
from git_agent.rules.finding import Finding, Restore
from git_agent.rules.rule import Rule, Scope
from git_agent.text import command

ILLEGAL_STEP = Rule(
    "illegal-step", Scope.FORWARD, "Legal steps lead from a record's old state to its new one."
)
IMMUTABLE_FIELD = Rule(
    "immutable-field",
    Scope.FORWARD,
    "`created_at`, `requested_by`, `expires_at`, the project's id, and the mission of a waitpoint "
    "or a run never change.",
)
RECORD_FROZEN = Rule(
    "record-frozen", Scope.FORWARD, "A record in a final state changes only by being superseded."
)

_SET_BY_SUPERSEDING = {
    "status",
    "selected_option",
    "resolved_by",
    "resolved_at",
    "rationale",
    "superseded_by_decision_id",
    "updated_at",
}
_ARGUMENTS = {
    ("decision", "supersede"): ("--by", "NEW-ID"),
    ("mission", "block"): ("-m", "REASON"),
    ("milestone", "waive"): ("--request",),
}


@LEGALITY.add(order=2)
def check(change: Change) -> Iterator[Finding]:
    for move in change.moves:
        if move.rounds < 0:
            cause = f"{move.id} was reopened, and this puts back a version from before that"
            yield move.finding(ILLEGAL_STEP, cause, Restore(move.path))
        elif not move.route:
            found = illegal_step(move.lifecycle, move.id, move.path, move.source, move.target)
            yield replace(found, fix=Restore(move.path, f" && {found.fix}"))
        elif move.before:
            yield from _keeps_what_is_fixed(move, changed_fields(move.before, move.after))
    yield from _finished_missions_are_frozen(change)
    yield from _runs_keep_their_events(change)


def illegal_step(lifecycle: Lifecycle, id: str, path: str, source: str, target: str) -> Finding:
    state = f"already {source}" if source == target else f"{source}, and cannot become {target}"
    cause = f"{lifecycle.kind} {id} is {state}; {steps_allowed(lifecycle, source)}"
    fix = command("show", id) if source == target else next_command(lifecycle, id, source, target)
    return Finding(ILLEGAL_STEP, path, cause, fix, id)


def steps_allowed(lifecycle: Lifecycle, state: str) -> str:
    if lifecycle.reopening and state == lifecycle.reopening[0]:
        return f"{state} is final, unless {command(lifecycle.kind, 'reopen')} takes it back"
    exits = ", ".join(lifecycle.exits(state))
    return f"from {state} it can become: {exits}" if exits else f"{state} is final"


def next_command(lifecycle: Lifecycle, id: str, source: str, target: str) -> str:
    """Return the command for the first step towards the target or, failing that, any step."""
    exits, route = lifecycle.exits(source), lifecycle.route(source, target) or ()
    verb = exits[route[1]] if len(route) > 1 else next(iter(exits.values()), "")
    if not verb:
        return command("show", id)
    if source == NEW:
        return command(lifecycle.kind, verb, "--help")
    return command(lifecycle.kind, verb, id, *_ARGUMENTS.get((lifecycle.kind, verb), ()))


def changed_fields(old: Record, new: Record) -> list[str]:
    """Return the fields that differ, ignoring a time that is only spelled another way."""

    def meaning(record: Record, name: str) -> object:
        value = getattr(record, name)
        return instant(value) if value and name.endswith("_at") else value

    return [name for name in old.differences(new) if meaning(old, name) != meaning(new, name)]


def _keeps_what_is_fixed(move: Move[Any], changed: list[str]) -> Iterator[Finding]:
    if fixed := [name for name in changed if name in move.after.immutable]:
        cause = f"{', '.join(fixed)} of {move.id} can never change"
        yield move.finding(IMMUTABLE_FIELD, cause, Restore(move.path), fixed[0])
    elif move.lifecycle.is_final(move.source) and not move.rounds:
        allowed = _SET_BY_SUPERSEDING if move.source != move.target else ()
        if edited := [name for name in changed if name not in allowed]:
            cause = f"{move.id} is {move.source}, so its {', '.join(edited)} cannot change"
            yield move.finding(RECORD_FROZEN, cause, Restore(move.path), edited[0])


def _finished_missions_are_frozen(change: Change) -> Iterator[Finding]:
    """Refuse changes to the milestones, contract and evidence of a mission that is over."""
    for move in change.moves_of(Milestone):
        mission = change.before.load(Mission, move.path)
        if mission and mission.is_over and move.before != move.after:
            cause = f"{mission.id} is {mission.status}, so its milestones cannot change"
            yield move.finding(RECORD_FROZEN, cause, Restore(move.path))
    for path in change.paths:
        place = layout.place_of(path)
        if not place or not place.model or path == layout.mission(place.id):
            continue
        mission = change.before.mission(place.id)
        if not mission or not mission.is_over:
            continue
        if change.before.parse(path) != change.after.parse(path):
            cause = f"{mission.id} is {mission.status}, so its contract and evidence cannot change"
            yield Finding(RECORD_FROZEN, path, cause, Restore(path), mission.id)


def _runs_keep_their_events(change: Change) -> Iterator[Finding]:
    for move in change.moves_of(Run):
        if not move.before or move.after.events[: len(move.before.events)] == move.before.events:
            continue
        # A merge interleaves the events of its two sides.
        kept = {event.canonical() for event in move.after.events}
        if any(event.canonical() not in kept for event in move.before.events):
            cause = f"an event of {move.id} is changed or gone"
            yield move.finding(APPEND_ONLY, cause, Restore(move.path), "events")

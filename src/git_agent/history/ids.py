"""Resolve an id that the user typed against the records of every branch.

A command that signs or waits looks its id up here. On one branch alone, `D-retry` could pass for
the beginning of `D-retry-policy` while the decision with that very id is on another.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from git_agent.board.board import Board
from git_agent.git.repository import Repository
from git_agent.git.tips import diffs_from, tips
from git_agent.records import layout, lookup
from git_agent.records.decision import Decision
from git_agent.records.mission import Mission
from git_agent.records.model import Record
from git_agent.records.snapshot import Snapshot
from git_agent.text import command, listed

R = TypeVar("R", bound=Record)


def full_id(repo: Repository, here: Snapshot, models: Sequence[type[Record]], typed: str) -> str:
    """Return the one id that is meant, on the board or any branch, worktree or pull request."""
    if lookup.is_exact(here, models, typed):
        return typed
    return lookup.id_among(here, models, typed, _ids_on_tips(repo, models))


def find(repo: Repository, here: Snapshot, model: type[R], typed: str) -> R:
    """Return the record that is meant. If only another branch has it, refuse and name that."""
    id = full_id(repo, here, [model], typed)
    if not lookup.is_exact(here, [model], id):
        raise elsewhere(repo, id)
    return lookup.find(here, model, id)


def find_section(repo: Repository, here: Snapshot, typed: str) -> tuple[Mission, str | None]:
    """Do as `lookup.find_section`, but look the mission's id up on every branch."""
    mission, slash, milestone = typed.partition("/")
    if slash or not typed.upper().startswith("MS-"):
        typed = find(repo, here, Mission, mission).id + slash + milestone
    return lookup.find_section(here, typed)


def elsewhere(repo: Repository, id: str) -> lookup.UnknownId:
    """Return the error for a record that this branch lacks."""
    holders = [tip.label for tip in tips(repo) if repo.snapshot(tip.oid).locate(id)[0]]
    cause = f"there is no {id} on this branch; it is on {listed(holders, 3) or 'the board'}"
    return lookup.UnknownId(cause, "run this on that branch" if holders else command("show", id))


def _ids_on_tips(repo: Repository, models: Sequence[type[Record]]) -> Iterator[str]:
    if Decision in models:
        yield from Board(repo).decision_ids()
    if not (found := tips(repo)):
        return
    base = found[0].oid
    paths = {path for model in models for path in repo.snapshot(base).paths(model)}
    for tip_diff in diffs_from(repo, base, found):
        paths.update(tip_diff.changed)
    places = filter(None, map(layout.place_of, paths))
    yield from (place.id for place in places if place.model in models)

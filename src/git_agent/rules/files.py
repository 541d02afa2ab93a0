"""Rules about the files themselves, whatever kind of record they hold."""

from collections.abc import Iterator

from git_agent.records import command_log, layout
from git_agent.records.blob_cache import Misplaced, NotAFile
from git_agent.records.change_set import ChangeSet
from git_agent.records.codec import NewerFormat, TooLarge, Unreadable
from git_agent.records.contract import Contract
from git_agent.records.evidence import Evidence
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.layout import Place
from git_agent.records.mission import qualified
from git_agent.records.redaction import Redaction
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Use, Vote
from git_agent.rules.change import Change
from git_agent.rules.checks import LEGALITY
from git_agent.rules.finding import Finding, Restore
from git_agent.rules.rule import Rule, Scope
from git_agent.text import listed

UNREADABLE = Rule("unreadable", Scope.STATE, "A record is UTF-8 and matches its schema.")
NEWER_FORMAT = Rule("newer-format", Scope.STATE, "A record is in a format that this release reads.")
TOO_LARGE = Rule("too-large", Scope.STATE, "A record stays within the limits of size and nesting.")
NOT_A_FILE = Rule(
    "not-a-file", Scope.STATE, "No record, and no folder of records, is a link or a submodule."
)
MISPLACED = Rule(
    "misplaced", Scope.STATE, "A record is kept under its own id, and beside its own mission."
)
ID_COLLISION = Rule("id-collision", Scope.STATE, "No two ids differ only in letter case.")
RECORD_DELETED = Rule("record-deleted", Scope.FORWARD, "No record is deleted or renamed.")
APPEND_ONLY = Rule(
    "append-only",
    Scope.FORWARD,
    "Verdict files, a run's events, command-log entries and the evidence that a milestone passed "
    "on are never taken back.",
)

_WRITTEN_ONCE = (Vote, Use, ChangeSet, ImportManifest, Redaction)
_PROBLEMS = {
    NewerFormat: (NEWER_FORMAT, "upgrade git-agent"),
    TooLarge: (TOO_LARGE, "move the bulk to a file of its own, and name that file here"),
    NotAFile: (NOT_A_FILE, "replace it with a regular file"),
    Misplaced: (MISPLACED, "make the file's name and the id inside it agree"),
    Unreadable: (UNREADABLE, "correct that line"),
}


@LEGALITY.add(order=1)
def check(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        place, file = layout.place_of(path), change.after.file(path)
        if file and layout.must_be_folder(path):
            cause = f"{path} is where records go, so it must be a folder"
            yield Finding(NOT_A_FILE, path, cause, "remove it, or rename it")
        elif place and file:
            yield from _is_readable(change.after, path, place)
            yield from _has_no_case_twin(change, path, place)
            yield from _belongs_to_a_mission(change, path, place)
            yield from _only_grows(change, path, place)
        elif place and _must_be_kept(change, path, place):
            cause = f"{path} is deleted or renamed, and records are kept for good"
            fix = Restore(path, ", then cancel or supersede the record instead")
            yield Finding(RECORD_DELETED, path, cause, fix, place.id)


def unreadable(path: str, problem: Unreadable) -> Finding:
    rule, fix = _PROBLEMS[type(problem)]
    place = layout.place_of(path)
    cause = f"cannot be read: {problem.cause}"
    return Finding(rule, path, cause, fix, place.id if place else "", line=problem.line)


def _is_readable(after: Snapshot, path: str, place: Place) -> Iterator[Finding]:
    problem, file = after.problem(path), after.file(path)
    if file and not place.model:
        try:
            after.blob_cache.read(file)
        except Unreadable as page_problem:
            problem = page_problem
    if problem:
        yield unreadable(path, problem)


def _has_no_case_twin(change: Change, path: str, place: Place) -> Iterator[Finding]:
    if change.before.file(path):
        return
    folder = change.after.records
    for name in path.split("/"):
        if twin := folder.case_twin(name):
            cause = f"{name} and {twin} differ only in letter case, so they collide on some systems"
            yield Finding(ID_COLLISION, path, cause, "choose another id", place.id)
        folder = folder.folder(name)


def _belongs_to_a_mission(change: Change, path: str, place: Place) -> Iterator[Finding]:
    if place.model not in (Contract, Evidence):
        return
    if not change.after.file(layout.mission(place.id)):
        cause = f"there is no mission.json beside {path}"
        yield Finding(MISPLACED, path, cause, "git agent mission create -h", place.id)
    elif place.model is Contract and (mission := change.after.mission(place.id)):
        # Under a mistyped id, assertions would look binding and bind nothing.
        known = {*mission.by_id, *change.before.contract(mission.id).sections}
        for section in change.after.contract(mission.id).milestones:
            if section.assertions and section.milestone_id not in known:
                id = qualified(mission.id, section.milestone_id)
                cause = f"the contract has assertions for {id}, which does not exist"
                fix = f"set milestone_id to one of: {listed(list(mission.by_id))}"
                yield Finding(MISPLACED, path, cause, fix, id, "milestone_id")


def _only_grows(change: Change, path: str, place: Place) -> Iterator[Finding]:
    if place.model in _WRITTEN_ONCE:
        old = change.before.parse(path)
        if isinstance(old, place.model) and old != change.after.parse(path):
            cause = f"{path} is changed, and it is written only once"
            yield Finding(APPEND_ONLY, path, cause, Restore(path), place.id)
    elif path == layout.command_log(place.id):
        old_times, new_times = (
            command_log.entry_times(side.text(path) or "") for side in (change.before, change.after)
        )
        if lost := old_times - new_times:
            cause = f"the entry of {min(lost)} is gone from the command log of {place.id}"
            yield Finding(APPEND_ONLY, path, cause, Restore(path), place.id)


def _must_be_kept(change: Change, path: str, place: Place) -> bool:
    """Return whether deleting this file is illegal.

    A file that never was a valid record may go, as may the files of a dropped milestone.
    """
    if place.model and change.before.problem(path):
        return False
    if place.model in (None, Contract, Evidence):
        mission = change.after.mission(place.id) or change.before.mission(place.id)
        known = change.before.mission(place.id) is not None
        return (
            known
            and mission is not None
            and (not place.milestone or place.milestone in mission.by_id)
        )
    return True

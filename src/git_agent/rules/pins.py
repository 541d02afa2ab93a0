"""Find changes to pinned files: those that an assertion runs, or is otherwise judged by.

A contract stores none of their content. What is pinned is the version on the old tip.
"""

import posixpath
from collections.abc import Iterator

from git_agent.records.codec import TooLarge
from git_agent.records.contract import Assertion
from git_agent.records.mission import Mission
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import EXECUTABLE, LINK, REGULAR, File, Folder
from git_agent.rules.scripts import scripts_of
from git_agent.rules.weakening import Weakening

_MOST_LINKS = 40


def scripts(assertion: Assertion, snapshot: Snapshot) -> set[str]:
    """Return the tracked files that the assertion's command runs."""

    def is_file(path: str) -> bool:
        return snapshot.tree.file([*_way_to(path, snapshot)][-1]) is not None

    return scripts_of(assertion.command or "", is_file)


def changes(
    before: Snapshot, after: Snapshot, mission: Mission
) -> Iterator[tuple[Weakening, str | None, Assertion]]:
    """Yield each change to a pinned file once, with a milestone's id and assertion that pin it."""
    seen = set()
    for milestone_id, section in before.contract(mission.id).sections.items():
        milestone = mission.by_id.get(milestone_id or "")
        if milestone and milestone.status == "waived":
            continue
        kept = after.contract(mission.id).section(milestone_id).by_id
        for old in section.blocking:
            new = kept.get(old.id)
            if new is None or not new.blocking:
                continue
            for pin in sorted(scripts(new, before) | {*old.pins} & {*new.pins}):
                for path, was, now in _differences(pin, before, after):
                    if path not in seen:
                        seen.add(path)
                        change = Weakening("change", mission.id, path=path, files=(was, now))
                        yield change, milestone_id, new


def _differences(
    pin: str, before: Snapshot, after: Snapshot
) -> Iterator[tuple[str, File | None, File | None]]:
    for path in _way_to(pin, before):
        old, new = before.tree.find(path), after.tree.file(path)
        if isinstance(old, Folder):
            inside = old.diff(after.tree.folder(path), f"{path}/")
            yield from sorted(inside, key=lambda difference: difference.path)
        elif old and old != new and not _only_becomes_executable(old, new):
            yield path, old, new


def _only_becomes_executable(old: File, new: File | None) -> bool:
    return old.mode == REGULAR and new == File(EXECUTABLE, old.oid)


def _way_to(path: str, snapshot: Snapshot) -> Iterator[str]:
    """Yield each symbolic link or submodule on the way to a path, then where they lead."""
    for _ in range(_MOST_LINKS):
        parts = path.split("/")
        prefixes = ("/".join(parts[: n + 1]) for n in range(len(parts)))
        first = next(filter(snapshot.tree.file, prefixes), path)
        file = snapshot.tree.file(first)
        yield first
        if not file or file.mode != LINK:
            return
        try:
            target = snapshot.blob_cache.read(file._replace(mode=REGULAR)).decode(
                errors="surrogateescape"
            )
        except TooLarge:  # No file system can check such a link out.
            return
        beside = posixpath.join(posixpath.dirname(first), target)
        path = posixpath.normpath(beside + path.removeprefix(first))

"""Find the ways in which a change weakens a contract, and name them in a gate.

The gate spells each one out, so that an approver reads the change itself and not a digest of it.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, NamedTuple

from pydantic import Field, TypeAdapter

from git_agent.records import gate_subject
from git_agent.records.contract import Section, Wording
from git_agent.records.decision import Gate
from git_agent.records.gate_subject import Scheme
from git_agent.records.mission import Mission, qualified
from git_agent.records.model import ObjectId
from git_agent.records.snapshot import Snapshot

_FileVersion = tuple[Annotated[str, Field(pattern="^[0-7]{6}$")], ObjectId] | None


class Weakening(NamedTuple):
    """One way in which a contract comes to demand less."""

    what: str
    of: str
    """`M-x/MS-001`, followed by an assertion or a dependency where there is one."""
    old: Wording | None = None
    new: Wording | None = None
    path: str | None = None
    """A pinned file or folder."""
    files: tuple[_FileVersion, _FileVersion] | None = None
    """The mode and object id of a pinned file, before and after it changes."""

    def __str__(self) -> str:
        if self.path:
            return f"{self.what} the pinned {self.path} of {self.of}"
        changes = " to ".join(_spell(wording) for wording in (self.old, self.new) if wording)
        return f"{self.what} {self.of}: {changes}" if changes else f"{self.what} {self.of}"


def _spell(wording: Wording) -> str:
    return f'"{wording.text}" (`{wording.command}`)' if wording.command else f'"{wording.text}"'


def weakenings(before: Snapshot, after: Snapshot, mission: Mission) -> Iterator[Weakening]:
    """Yield each weakening of a mission's contract. A draft has none."""
    earlier = before.mission(mission.id)
    if earlier is None or earlier.status == "draft":
        return
    old, new = before.contract(mission.id), after.contract(mission.id)
    yield from _of_assertions(mission.id, old.section(None), new.section(None))
    for milestone in earlier.milestones:
        subject, kept = qualified(mission.id, milestone.id), mission.by_id.get(milestone.id)
        if kept is None:
            yield Weakening("drop milestone", subject)
            continue
        still_needed = set(kept.depends_on)
        for id in milestone.depends_on:
            if id not in still_needed:
                yield Weakening("drop dependency", f"{subject} {id}")
        if new.section(kept.id).optional and not old.section(kept.id).optional:
            yield Weakening("make optional", subject)
        yield from _of_assertions(subject, old.section(kept.id), new.section(kept.id))


def _of_assertions(subject: str, old: Section, new: Section) -> Iterator[Weakening]:
    kept_by_id = new.by_id
    for assertion in old.assertions:
        of, kept = f"{subject} {assertion.id}", kept_by_id.get(assertion.id)
        if kept is None:
            yield Weakening("remove", of, assertion.wording)
            continue
        if kept.wording != assertion.wording:
            yield Weakening("reword", of, assertion.wording, kept.wording)
        if assertion.blocking and not kept.blocking:
            yield Weakening("make advisory", of, assertion.wording)
        if assertion.reviewed and not kept.reviewed:
            yield Weakening("stop reviewing", of, assertion.wording)
        for path in assertion.pins:
            if path not in kept.pins:
                yield Weakening("release", of, path=path)


def gate_for(changes: Iterable[Weakening]) -> Gate:
    # A position is a field, so only a change with no path can leave its empty fields out.
    listed = [list(one) if one.path else [part for part in one if part] for one in changes]
    spelled = json.dumps(listed, ensure_ascii=False)
    return Scheme.CONTRACT.gate(spelled)


def named_by(gate: Gate) -> list[Weakening]:
    """Return the weakenings that a gate spells out."""
    if not (spelled := gate_subject.name_in(gate, Scheme.CONTRACT)):
        return []
    try:
        return TypeAdapter(list[Weakening]).validate_json(spelled)
    except ValueError:
        return []


def by_subject(changes: Iterable[Weakening]) -> dict[str, list[Weakening]]:
    grouped = defaultdict(list)
    for change in changes:
        grouped[change.of].append(change)
    return grouped


def is_covered(change: Weakening, related: Collection[Weakening]) -> bool:
    """Return whether approved weakenings add up to this one, as in a squash of several."""
    if change.path:
        return change in related
    related = [one for one in related if not one.path]
    wordings = {change.old}
    while more := {w.new for w in related if w.what == "reword" and w.old in wordings} - wordings:
        wordings |= more
    if change.what == "reword" and change.new in wordings:
        return True
    # Whatever may be removed may also be replaced.
    sufficient = ("remove",) if change.what == "reword" else ("remove", change.what)
    return any(one.what in sufficient and one.old in wordings for one in related)

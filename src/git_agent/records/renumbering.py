"""New ids for milestones and assertions, when two branches gave one id to different things.

A milestone is recognised by its title, and an assertion by its wording.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from git_agent.records import layout
from git_agent.records.contract import Section
from git_agent.records.evidence import Evidence
from git_agent.records.mission import Milestone, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File

Names = Mapping[str, Hashable]
"""What each id stands for."""
NewIds = Mapping[str, str]

MILESTONE_ID = re.compile(r"\bM-[\w.-]+/MS-[\w.-]*\w")
_HEADING_ID = re.compile(rb"^((?:\xef\xbb\xbf)?##? )(MS-[\w.-]*\w)", re.M)


@dataclass(frozen=True)
class Renumbering:
    mission_id: str
    milestones: NewIds
    assertions: Mapping[str | None, NewIds] = field(default_factory=dict)
    """By the new id of their milestone."""

    def __bool__(self) -> bool:
        return bool(self.milestones or self.assertions)

    @classmethod
    def between(cls, old: Snapshot, new: Snapshot, id: str) -> "Renumbering":
        """Return the renumbering that happened on the way from old to new."""
        milestones = cls(id, _moved(_titles(old, id), _titles(new, id)))
        before, after = _wordings(milestones.applied_to(old), id), _wordings(new, id)
        assertions = {key: _moved(names, after.get(key, {})) for key, names in before.items()}
        return cls(id, milestones.milestones, {k: ids for k, ids in assertions.items() if ids})

    @classmethod
    def apart(cls, base: Snapshot, kept: Snapshot, other: Snapshot, id: str) -> "Renumbering":
        """Return the renumbering that makes `other` use each id as `kept` does."""
        milestones = cls(id, _apart("MS", *(_titles(side, id) for side in (base, kept, other))))
        sides = milestones.applied_to(base), kept, milestones.applied_to(other)
        wordings = [_wordings(side, id) for side in sides]
        assertions = {
            key: _apart("VC", *(side.get(key, {}) for side in wordings)) for key in wordings[2]
        }
        return cls(id, milestones.milestones, {k: ids for k, ids in assertions.items() if ids})

    @property
    def record_ids(self) -> dict[str, str]:
        """The new id for each old one, as trailers spell them."""
        mission_id = self.mission_id
        return {
            qualified(mission_id, a): qualified(mission_id, b) for a, b in self.milestones.items()
        }

    def is_named_in(self, resource: str) -> bool:
        return not self.record_ids.keys().isdisjoint(MILESTONE_ID.findall(resource))

    def applied_to(self, snapshot: Snapshot) -> Snapshot:
        """Renumber a snapshot, with its evidence, pages, command log and dependencies."""
        id, mission = self.mission_id, snapshot.mission(self.mission_id)
        if not self or mission is None:
            return snapshot
        own, *sections = map(self._section, snapshot.contract(id).sections.values())
        models = [
            mission.evolve(milestones=[self._milestone(one) for one in mission.milestones]),
            snapshot.contract(id).evolve(assertions=own.assertions, milestones=sections),
            *self._evidence(snapshot, [None, *mission.by_id]),
        ]
        moving = [old for old in self.milestones if old in mission.by_id]
        vacated = (at(id, old) for old in moving for at in (layout.evidence, layout.milestone_page))
        pages = {layout.milestone_page(id, self.milestones[old]): old for old in moving}
        files = dict.fromkeys(vacated) | {
            path: self._page(snapshot, layout.milestone_page(id, old))
            for path, old in pages.items()
        }
        files[layout.command_log(id)] = self._page(snapshot, layout.command_log(id))
        return snapshot.with_files(files).with_models(*models)

    def _milestone(self, milestone: Milestone) -> Milestone:
        new_ids = self.milestones
        if new_ids.keys() & milestone.depends_on:
            needs = [new_ids.get(id, id) for id in milestone.depends_on]
            milestone = milestone.evolve(depends_on=needs)
        if new_id := new_ids.get(milestone.id):
            page = milestone.milestone_ref and layout.milestone_page(self.mission_id, new_id)
            return milestone.evolve(milestone_id=new_id, milestone_ref=page)
        return milestone

    def _section(self, section: Section) -> Section:
        key = self._key(section.milestone_id)
        new_ids = self.assertions.get(key, {})
        assertions = [one.evolve(id=new_ids.get(one.id, one.id)) for one in section.assertions]
        return section.evolve(milestone_id=key, assertions=assertions)

    def _evidence(self, snapshot: Snapshot, keys: Iterable[str | None]) -> Iterator[Evidence]:
        for old in keys:
            key, new_ids = self._key(old), self.assertions.get(self._key(old), {})
            evidence = snapshot.load(Evidence, layout.evidence(self.mission_id, old))
            if evidence and (key != old or new_ids):
                results = [
                    one.evolve(assertion_id=new_ids.get(one.assertion_id, one.assertion_id))
                    for one in evidence.results
                ]
                yield evidence.evolve(milestone_id=key, results=results)

    def _page(self, snapshot: Snapshot, path: str) -> File | None:
        """Renumber a page's headings. The rest is a person's text, and stays."""
        file = snapshot.file(path)
        if not file or snapshot.text(path) is None:
            return file
        new_ids = {old.encode(): new.encode() for old, new in self.milestones.items()}
        page = snapshot.blob_cache.read(file)
        return snapshot.blob_cache.add(
            _HEADING_ID.sub(lambda h: h[1] + new_ids.get(h[2], h[2]), page)
        )

    def _key(self, milestone_id: str | None) -> str | None:
        return milestone_id and self.milestones.get(milestone_id, milestone_id)


def next_number(prefix: str, taken: Iterable[str]) -> str:
    numbers = (re.fullmatch(rf"{prefix}-(\d+)", id) for id in taken)
    return f"{prefix}-{1 + max((int(found[1]) for found in numbers if found), default=0):03}"


def _titles(snapshot: Snapshot, id: str) -> Names:
    mission = snapshot.mission(id)
    return {one.id: one.title for one in mission.milestones} if mission else {}


def _wordings(snapshot: Snapshot, id: str) -> dict[str | None, Names]:
    sections = snapshot.contract(id).sections
    return {key: {a.id: a.wording for a in section.assertions} for key, section in sections.items()}


def _moved(old: Names, new: Names) -> dict[str, str]:
    """Map the old id to the new for each item that lost its id to another and took a free one."""
    displaced = {name: id for id, name in old.items() if new.get(id, name) != name}
    free = [id for id in new if id not in old]
    new_ids = {}
    for target in free:
        if id := displaced.pop(new[target], None):
            new_ids[id] = target
            free.append(id)
    return new_ids


def _apart(prefix: str, base: Names, kept: Names, other: Names) -> dict[str, str]:
    # An earlier merge may have given it a new id already, and the branch went on with the old.
    homes = {name: id for id, name in kept.items() if other.get(id) != name}
    new_ids, homeless = {}, set()
    for id, name in other.items():
        if kept.get(id, name) != name:
            home = homes.pop(name, None) or homes.pop(base.get(id), None)
            if home and home != id:
                new_ids[id] = home
            elif id not in base:
                homeless.add(id)
    homeless |= set(new_ids.values()) - new_ids.keys()
    for id in filter(homeless.__contains__, other):
        new_ids[id] = next_number(prefix, [*base, *kept, *other, *new_ids.values()])
    return new_ids

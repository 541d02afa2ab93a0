"""The history of the records, rebuilt from commits alone."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from git_agent.history import origin
from git_agent.history.auditor import Auditor
from git_agent.history.cache import Cache, Damaged, Page
from git_agent.history.copies import Copy, spare_copies
from git_agent.history.entries import Entry, entries_of, repaired_in
from git_agent.history.repeats import Past
from git_agent.history.replay import Judged, State
from git_agent.repo.commits import Commit, walk
from git_agent.rules.merges import renumberings
from git_agent.text import clip

_LEFT, _RIGHT = 1, 2
_BOTH = _LEFT | _RIGHT


class Chronicle:
    def __init__(self, auditor: Auditor) -> None:
        self._auditor = auditor
        self._repo = auditor.repo
        self._cache = Cache(self._repo)
        self._fresh: dict[str, Page] = {}

    def state(self, tip: str) -> State:
        """As `Auditor.state`, and quick where nothing illegal stands."""
        page = self._read_up_to(tip)
        if page is None or page.is_clean:
            return State.assumed_legal(self._repo.snapshot(tip))
        return self._auditor.state(tip)

    def pages(self, tips: Sequence[str]) -> Iterator[Page]:
        """Newest first, and each step once. An entry stays `illegal` only if that had an effect."""
        given = 0
        try:
            for page in self._pages(tips):
                yield page
                given += 1
        except Damaged:
            self._start_afresh()
            yield from islice(self._pages(tips), given, None)

    def _pages(self, tips: Sequence[str]) -> Iterator[Page]:
        standing = {one.commit for tip in tips for one in self.state(tip).standing}
        repaired: dict[str, bool] = {}
        known = [tip for tip in tips if self._read_up_to(tip)]
        for page, _, entries in self._amended(dict.fromkeys(known, _LEFT)):
            repaired.update(page.repaired)
            yield page._replace(
                entries=[
                    _unless_forgiven(entry, page.oid in standing or _was_undone(entry, repaired))
                    for entry in entries.values()
                ]
            )

    def _page(self, oid: str) -> Page | None:
        return self._fresh.get(oid) or self._cache.page(oid)

    def _read_up_to(self, tip: str) -> Page | None:
        """None for a commit from before `init`."""
        try:
            return self._page(tip) or self._catch_up(tip)
        except Damaged:
            self._start_afresh()
            return self._catch_up(tip)

    def _start_afresh(self) -> None:
        self._cache.abandon()
        self._fresh.clear()

    def _catch_up(self, tip: str) -> Page | None:
        known = self._cache.tips()
        commits = list(walk(self._repo.git, [tip], known)) if known else []
        if not commits or not self._can_resume(commits):
            commits = list(walk(self._repo.git, [tip], origin.before_init(self._repo, [tip])))
        for judged in self._auditor.own_history.run(commits):
            if judged.state.legal.is_initialized:
                self._fresh[judged.commit.oid] = self._page_of(judged)
        self._cache.add(filter(None, (self._fresh.get(commit.oid) for commit in commits)), tip)
        return self._page(tip)

    def _can_resume(self, commits: list[Commit]) -> bool:
        """A page keeps no legal state, so only one with nothing illegal can be built on."""
        boundary = {p for commit in commits for p in commit.parents} - {c.oid for c in commits}
        return all(
            page.is_clean if (page := self._page(oid)) else not self._has_records(oid)
            for oid in boundary
        )

    def _has_records(self, oid: str) -> bool:
        return self._repo.snapshot(oid).is_initialized

    def _page_of(self, judged: Judged) -> Page:
        commit = judged.commit
        parents = [page for page in map(self._page, commit.parents) if page]
        oids = [parent.oid for parent in parents]
        return Page(
            commit.oid,
            oids,
            1 + max((parent.generation for parent in parents), default=0),
            commit.time,
            clip(commit.message.partition("\n")[0], 200),
            not judged.state.standing,
            entries_of(judged, lambda id: self._past(id, oids)),
            self._amendments(judged, oids) if len(oids) > 1 else {},
            repaired_in(judged),
        )

    def _past(self, id: str, tips: Sequence[str]) -> Iterator[Past]:
        for page, _, entries in self._amended(dict.fromkeys(tips, _LEFT)):
            for one in reversed(entries.values()):
                if one.id == id and not one.illegal and not one.repair:
                    yield Past(
                        page.oid, one.source, one.target, None if one.inferred else one.actor
                    )

    def _amendments(self, merge: Judged, parents: list[str]) -> dict[str, str | None]:
        """Each parent in turn is compared with those before it."""
        merged, states = merge.state.actual, zip(merge.commit.parents, merge.parents, strict=True)
        new_ids = {
            oid: {
                a: b
                for one in renumberings(state.actual, merged)
                for a, b in one.record_ids.items()
            }
            for oid, state in states
        }
        amendments: dict[str, str | None] = {}
        for index, right in enumerate(parents[1:], 1):
            copies: dict[int, list[Copy]] = {_LEFT: [], _RIGHT: [], _BOTH: []}
            sides = dict.fromkeys(parents[:index], _LEFT) | {right: _RIGHT}
            renames = {_LEFT: new_ids[parents[0]] if index == 1 else {}, _RIGHT: new_ids[right]}
            for page, side, entries in self._amended(sides, _BOTH, amendments):
                for name, entry in reversed(entries.items()):
                    if new_id := renames.get(side, {}).get(entry.id):
                        amendments[name], entry = new_id, entry._replace(id=new_id)
                    copies[side].append(Copy(name, page.time, entry))
            spare = spare_copies(copies[_LEFT][::-1], copies[_RIGHT][::-1], merged)
            amendments |= dict.fromkeys(spare)
        return amendments

    def _amended(
        self, sides: dict[str, int], until: int = 0, amendments: dict[str, str | None] | None = None
    ) -> Iterator[tuple[Page, int, dict[str, Entry]]]:
        """With the entries by name, as later merges have left them. The latest has its way."""
        amendments = dict(amendments or {})
        for page, side in self._descend(sides, until):
            for name, id in page.amendments.items():
                amendments[name] = id and amendments.get(name, id)
            entries = {}
            for index, entry in enumerate(page.entries):
                name = f"{page.oid}:{index}"
                if id := amendments.pop(name, entry.id):
                    entries[name] = entry if id == entry.id else entry._replace(id=id)
            yield page, side, entries

    def _descend(self, sides: dict[str, int], until: int) -> Iterator[tuple[Page, int]]:
        """Each page after all its children, with the sides that reach it.

        It stops once only pages that the sides in `until` share are left.
        """
        queue: list[tuple[int, int, str, Page]] = []

        def push(oids: Iterable[str]) -> None:
            for page in map(self._page, oids):
                if page is None:
                    raise Damaged
                heapq.heappush(queue, (-page.generation, -page.time, page.oid, page))

        push(sides)
        while any(sides[oid] != until for _, _, oid, _ in queue):
            page = heapq.heappop(queue)[-1]
            yield page, sides[page.oid]
            push([parent for parent in page.parents if parent not in sides])
            for parent in page.parents:
                sides[parent] = sides.get(parent, 0) | sides[page.oid]


def _was_undone(entry: Entry, repaired: dict[str, bool]) -> bool:
    """A legal step on top of an illegal edit outlives the repair."""
    return entry.id in repaired and (repaired[entry.id] or entry.is_edit)


def _unless_forgiven(entry: Entry, had_an_effect: bool) -> Entry:
    """A backport looks illegal alone, as does a step whose evidence came a commit later."""
    return entry._replace(illegal=False) if entry.illegal and not had_an_effect else entry

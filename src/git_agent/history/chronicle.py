"""The history of the records, rebuilt from commits alone."""

import heapq
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from git_agent.history import origin
from git_agent.history.auditor import Auditor
from git_agent.history.cache import Cache, Page
from git_agent.history.entries import Entry, entries_of
from git_agent.history.replay import Judged, State
from git_agent.repo.commits import Commit, walk
from git_agent.text import clip

_LEFT, _RIGHT = 1, 2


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
        for tip in tips:
            self._read_up_to(tip)
        standing = {one.commit for tip in tips for one in self.state(tip).standing}
        repeats: set[str] = set()
        repaired: set[str] = set()
        for page, _ in self._descend(dict.fromkeys(tips, _LEFT)):
            repeats.update(page.repeats)
            repaired.update(entry.id for entry in page.entries if entry.repair)
            yield page._replace(
                entries=[
                    _unless_forgiven(entry, page.oid in standing or entry.id in repaired)
                    for index, entry in enumerate(page.entries)
                    if not repeats or f"{page.oid}:{index}" not in repeats
                ]
            )

    def _page(self, oid: str) -> Page | None:
        return self._fresh.get(oid) or self._cache.page(oid)

    def _read_up_to(self, tip: str) -> Page | None:
        """None for a commit from before `init`."""
        try:
            return self._page(tip) or self._catch_up(tip)
        except sqlite3.Error:
            self._cache.abandon()
            self._fresh.clear()
            return self._catch_up(tip)

    def _catch_up(self, tip: str) -> Page | None:
        known = self._cache.tips()
        commits = list(walk(self._repo.git, [tip], known)) if known else []
        if not known or not self._can_resume(commits):
            commits = list(walk(self._repo.git, [tip], origin.before_init(self._repo, [tip])))
        for judged in self._auditor.own_history.run(commits):
            if judged.state.legal.is_initialized:
                self._fresh[judged.commit.oid] = self._page_of(judged)
        self._cache.add(filter(None, (self._fresh.get(commit.oid) for commit in commits)), tip)
        return self._page(tip)

    def _can_resume(self, commits: list[Commit]) -> bool:
        """A page keeps no legal state, so only one with nothing illegal can be built on."""
        boundary = {p for commit in commits for p in commit.parents} - {c.oid for c in commits}
        return all(page.is_clean for page in map(self._page, boundary) if page)

    def _page_of(self, judged: Judged) -> Page:
        commit = judged.commit
        parents = [page for page in map(self._page, commit.parents) if page]
        return Page(
            commit.oid,
            [parent.oid for parent in parents],
            1 + max((parent.generation for parent in parents), default=0),
            commit.time,
            clip(commit.message.partition("\n")[0], 200),
            not judged.state.standing,
            list(entries_of(judged)),
            list(self._repeats(parents)) if len(parents) > 1 else [],
        )

    def _repeats(self, parents: list[Page]) -> Iterator[str]:
        """Of two copies of a step, keep the declared one or, failing that, the earlier."""
        first, *others = parents
        sides = {first.oid: _LEFT} | {parent.oid: _RIGHT for parent in others}
        copies: dict[tuple[str, ...], dict[int, list[tuple[bool, int, str]]]] = defaultdict(dict)
        hidden: set[str] = set()
        for page, side in self._descend(sides, until=_LEFT | _RIGHT):
            hidden.update(page.repeats)
            for index, entry in enumerate(page.entries):
                if (name := f"{page.oid}:{index}") not in hidden:
                    copy = entry.inferred, page.time, name
                    copies[entry.identity].setdefault(side, []).append(copy)
        for by_side in copies.values():
            pairs = zip(by_side.get(_LEFT, [])[::-1], by_side.get(_RIGHT, [])[::-1], strict=False)
            yield from (max(pair)[2] for pair in pairs)

    def _descend(self, sides: dict[str, int], until: int = 0) -> Iterator[tuple[Page, int]]:
        """Each page after all its children, with the sides that reach it.

        With `until`, stop once only pages that those sides share are left.
        """
        queue: list[tuple[int, int, str, Page]] = []

        def push(oids: Iterable[str]) -> None:
            for page in filter(None, map(self._page, oids)):
                heapq.heappush(queue, (-page.generation, -page.time, page.oid, page))

        push(sides)
        while any(sides[oid] != until for _, _, oid, _ in queue):
            page = heapq.heappop(queue)[-1]
            yield page, sides[page.oid]
            push([parent for parent in page.parents if parent not in sides])
            for parent in page.parents:
                sides[parent] = sides.get(parent, 0) | sides[page.oid]


def _unless_forgiven(entry: Entry, had_an_effect: bool) -> Entry:
    """A backport looks illegal alone, as does a step whose evidence came a commit later."""
    return entry._replace(illegal=False) if entry.illegal and not had_an_effect else entry

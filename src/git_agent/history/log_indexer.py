"""Judge the commits that the cache has not seen, and store their logs in it."""

from collections.abc import Iterator, Sequence

from git_agent.git.commits import Commit, walk
from git_agent.history import policy_history
from git_agent.history.auditor import Auditor
from git_agent.history.cache import Cache
from git_agent.history.commit_log import BOTH, LEFT, RIGHT, CommitLog, amended
from git_agent.history.log_entries import entries_of, repaired_in
from git_agent.history.repeated_steps import Copy, PastStep, spare_copies
from git_agent.history.replay import JudgedCommit
from git_agent.names import POLICY
from git_agent.rules.merges import renumberings
from git_agent.text import clip


class LogIndexer:
    def __init__(self, auditor: Auditor, cache: Cache) -> None:
        self._auditor = auditor
        self._repo = auditor.repo
        self._cache = cache

    def catch_up(self, tip: str) -> None:
        known = self._cache.tips()
        commits = list(walk(self._repo.git, [tip], known)) if known else []
        if not commits or not self._can_resume(commits):
            commits = list(
                walk(self._repo.git, [tip], policy_history.before_init(self._repo, [tip]))
            )
        for judged in self._auditor.own_history.run(commits):
            if judged.state.legal.is_initialized:
                self._cache.keep(self._log_of(judged))
        self._cache.save(tip)

    def _can_resume(self, commits: list[Commit]) -> bool:
        """Tell whether these commits can be judged without replaying earlier ones.

        The cache keeps no legal state, so their parents must hold nothing illegal.
        """
        boundary = {p for commit in commits for p in commit.parents} - {c.oid for c in commits}
        return all(
            log.is_clean if (log := self._cache.log_of(oid)) else not self._has_records(oid)
            for oid in boundary
        )

    def _has_records(self, oid: str) -> bool:
        return self._repo.snapshot(oid).is_initialized

    def _log_of(self, judged: JudgedCommit) -> CommitLog:
        commit = judged.commit
        own = (oid for oid in commit.parents if oid not in judged.foreign)
        parents = [log for log in map(self._cache.log_of, own) if log]
        oids = [parent.oid for parent in parents]
        return CommitLog(
            commit.oid,
            oids,
            1 + max((parent.generation for parent in parents), default=0),
            commit.time,
            clip(commit.subject, 200),
            not judged.state.unrepaired,
            entries_of(judged, lambda id: self._past(id, oids)),
            self._amendments(judged, oids) if len(oids) > 1 else {},
            repaired_in(judged),
            _policy_since(judged, parents),
        )

    def _past(self, id: str, tips: Sequence[str]) -> Iterator[PastStep]:
        for log, _, entries in amended(self._cache.log_of, dict.fromkeys(tips, LEFT)):
            for one in reversed(entries.values()):
                if one.id == id and not one.illegal and not one.repair:
                    yield PastStep(
                        log.oid, one.source, one.target, None if one.inferred else one.actor
                    )

    def _amendments(self, merge: JudgedCommit, parents: list[str]) -> dict[str, str | None]:
        """Return the earlier entries that a merge renumbers or makes duplicates of."""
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
            copies: dict[int, list[Copy]] = {LEFT: [], RIGHT: [], BOTH: []}
            sides = dict.fromkeys(parents[:index], LEFT) | {right: RIGHT}
            renames = {LEFT: new_ids[parents[0]] if index == 1 else {}, RIGHT: new_ids[right]}
            for log, side, entries in amended(self._cache.log_of, sides, BOTH, amendments):
                for name, entry in reversed(entries.items()):
                    if new_id := renames.get(side, {}).get(entry.id):
                        amendments[name], entry = new_id, entry._replace(id=new_id)
                    copies[side].append(Copy(name, log.time, entry))
            spare = spare_copies(copies[LEFT][::-1], copies[RIGHT][::-1], merged)
            amendments |= dict.fromkeys(spare)
        return amendments


def _policy_since(judged: JudgedCommit, parents: list[CommitLog]) -> str:
    inherited = {parent.policy_since for parent in parents}
    is_same = len(inherited) == 1 and len(parents) == len(judged.commit.parents)
    return inherited.pop() if is_same and POLICY not in judged.changed else judged.commit.oid

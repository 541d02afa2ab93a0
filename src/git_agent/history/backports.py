"""A version of a record that the default branch took is not judged again on another branch."""

from collections.abc import Iterable, Sequence

from git_agent.history.replay import Judged
from git_agent.records.mission import Mission, qualified
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.repo.repository import Repository
from git_agent.rules.catalog import Scope
from git_agent.rules.finding import Finding


class Published:
    """Every version that the default branch legally held, with the last commit that brought it."""

    def __init__(self, repo: Repository, history: Iterable[Judged]) -> None:
        self._repo = repo
        self._sources: dict[tuple[str, File | str], str] = {}
        for judged in history:
            before, state = judged.parents[0], judged.state
            if not state.legal.is_initialized:
                continue
            for path in {*judged.changed, *before.held} - state.held.keys():
                new = _versions(state.legal, path).items() - _versions(before.legal, path).items()
                self._sources.update(dict.fromkeys(new, judged.commit.oid))

    def excuses(self, finding: Finding, parents: Sequence[str], after: Snapshot) -> bool:
        """A version that every parent has behind it is not carried over, but taken again."""
        names = (
            {finding.path, finding.record} if finding.rule.scope is Scope.STEP else {finding.path}
        )
        versions = (one for one in _versions(after, finding.path).items() if one[0] in names)
        sources = filter(None, map(self._sources.get, versions))
        return any(not self._repo.is_ancestor(one, parent) for one in sources for parent in parents)


def _versions(snapshot: Snapshot, path: str) -> dict[str, File | str]:
    """The file's, and those of its milestones, since a cherry-pick carries one of them alone."""
    file, mission = snapshot.file(path), snapshot.load(Mission, path)
    versions: dict[str, File | str] = {path: file} if file else {}
    if mission:
        versions |= {qualified(mission.id, id): m.canonical() for id, m in mission.by_id.items()}
    return versions

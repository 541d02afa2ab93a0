"""Make the merge that a forge would make, as a commit that no ref points at."""

from typing import NamedTuple

from git_agent.errors import CannotRun
from git_agent.git.repository import Repository
from git_agent.git.write_objects import open_objects, write_trial_commit


class TrialMerge(NamedTuple):
    commit: str | None
    conflicts: list[str]


def trial_merge(repo: Repository, base: str, head: str) -> TrialMerge:
    """Merge without merge drivers or attributes, so that the change cannot steer its own merge."""
    if repo.is_ancestor(base, head):
        return TrialMerge(head, [])
    if repo.is_ancestor(head, base):
        return TrialMerge(base, [])
    import pygit2

    if repo.git.promisor:
        # pygit2 cannot fetch what a partial clone lacks, and git does so to count lines.
        for sides in (f"{base}...{head}", f"{head}...{base}"):
            repo.git.run("diff", "--shortstat", "--no-renames", "--no-textconv", sides, "--")
        # The files that neither side changed are still absent, and the tree names them.
        pygit2.option(pygit2.enums.Option.ENABLE_STRICT_OBJECT_CREATION, False)
    objects = open_objects(repo)
    try:
        index = objects.merge_commits(pygit2.Oid(hex=base), pygit2.Oid(hex=head))
    except (KeyError, pygit2.GitError) as error:
        hint = "merge the base into the branch, and review that"
        raise CannotRun(f"the merge cannot be worked out: {error}", hint) from None
    if index.conflicts:
        paths = (next(side.path for side in sides[::-1] if side) for sides in index.conflicts)
        return TrialMerge(None, sorted(set(paths)))
    with repo.shared_permissions():
        tree = str(index.write_tree(objects))
    return TrialMerge(write_trial_commit(repo, tree, [base, head], "Merge, for review\n"), [])

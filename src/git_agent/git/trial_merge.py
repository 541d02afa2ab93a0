"""Merge two commits for review, without touching a ref or a work tree."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from git_agent.errors import CannotRun
from git_agent.git.process import as_text
from git_agent.git.repository import Repository
from git_agent.git.write_objects import write_trial_commit

_MERGE_IT_YOURSELF = "merge the base into the branch, and review that"


class TrialMerge(NamedTuple):
    commit: str | None
    conflicts: list[str]


def trial_merge(repo: Repository, base: str, head: str) -> TrialMerge:
    """Merge without merge drivers or attributes, so that the change cannot steer its own merge."""
    if repo.is_ancestor(base, head):
        return TrialMerge(head, [])
    if repo.is_ancestor(head, base):
        return TrialMerge(base, [])
    # pygit2 reads only SHA-1, and `git merge-tree` merges only from git 2.38 on.
    merge = _with_pygit2 if repo.object_format == "sha1" else _with_git
    tree, conflicts = merge(repo, base, head)
    if conflicts:
        return TrialMerge(None, sorted(conflicts))
    return TrialMerge(write_trial_commit(repo, tree, [base, head], "Merge, for review\n"), [])


def _with_pygit2(repo: Repository, base: str, head: str) -> tuple[str, set[str]]:
    import pygit2  # 90 ms that nothing else in a review needs

    if repo.git.promisor:
        # pygit2 cannot fetch what a partial clone lacks, and git does so to count lines.
        for sides in (f"{base}...{head}", f"{head}...{base}"):
            repo.git.run("diff", "--shortstat", "--no-renames", "--no-textconv", sides, "--")
        # The files that neither side changed are still absent, and the tree names them.
        pygit2.option(pygit2.enums.Option.ENABLE_STRICT_OBJECT_CREATION, False)
    # The object database alone, since pygit2 cannot open a reftable repository.
    database, objects = pygit2.Odb(str(repo.objects_dir)), pygit2.Repository()
    borrowed = repo.git.environment.get("GIT_ALTERNATE_OBJECT_DIRECTORIES", "")
    for folder in filter(None, borrowed.split(os.pathsep)):
        database.add_disk_alternate(folder)
    objects.set_odb(database)
    with repo.shared_permissions():
        try:
            index = objects.merge_commits(pygit2.Oid(hex=base), pygit2.Oid(hex=head))
        except (KeyError, pygit2.GitError) as error:
            cause = f"the merge cannot be worked out: {error}"
            raise CannotRun(cause, _MERGE_IT_YOURSELF) from None
        if index.conflicts:
            return "", {next(one.path for one in sides[::-1] if one) for sides in index.conflicts}
        return str(index.write_tree(objects)), set()


def _with_git(repo: Repository, base: str, head: str) -> tuple[str, set[str]]:
    settings = ("merge.default=text", "merge.directoryRenames=false", "core.attributesFile=")
    options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    with tempfile.TemporaryDirectory() as empty:
        # Git looks for attributes in the work tree, the index or a tree, so each is an empty one.
        git = repo.git._replace(directory=Path(empty)).with_variables(
            GIT_DIR=str(repo.git_dir),
            GIT_WORK_TREE=empty,
            GIT_INDEX_FILE=f"{empty}/index",
            GIT_ATTR_SOURCE=repo.empty_tree,
        )
        overrides = (word for setting in settings for word in ("-c", setting))
        process = git.start(*overrides, "merge-tree", *options, base, head)
        output, errors = process.communicate()
    tree, *conflicts = as_text(output).removesuffix("\0").split("\0")
    if process.returncode != bool(conflicts):
        cause = f"the merge cannot be worked out: {as_text(errors).strip()}"
        raise CannotRun(cause, "a SHA-256 repository needs git 2.38 for this", _MERGE_IT_YOURSELF)
    return tree, set(conflicts)

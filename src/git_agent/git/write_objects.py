"""Write trees, commits and trial merges that no ref points at yet."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from git_agent.errors import CannotRun
from git_agent.git.process import GitFailed
from git_agent.git.project_trailers import project_trailers
from git_agent.git.repository import Repository
from git_agent.git.trailer_block import with_trailers
from git_agent.records.tree import File

if TYPE_CHECKING:
    import pygit2


def open_objects(repo: Repository) -> "pygit2.Repository":
    """Open the object database alone, since pygit2 cannot open a reftable repository."""
    import pygit2  # 90 ms that no read needs

    database = pygit2.Odb(str(repo.objects_dir))
    borrowed = repo.git.environment.get("GIT_ALTERNATE_OBJECT_DIRECTORIES", "")
    for folder in filter(None, borrowed.split(os.pathsep)):
        database.add_disk_alternate(folder)
    objects = pygit2.Repository()
    objects.set_odb(database)
    return objects


def write_tree(repo: Repository, base: str | None, files: Mapping[str, File | None]) -> str:
    """Write a copy of a commit's tree with some files replaced or, for None, removed."""
    import pygit2

    objects = open_objects(repo)

    def rebuild(tree: pygit2.Tree | None, changes: Mapping[str, File | None]) -> pygit2.Oid | None:
        builder = objects.TreeBuilder(tree) if tree else objects.TreeBuilder()
        nested: dict[str, dict[str, File | None]] = {}
        for path, file in changes.items():
            name, slash, rest = path.partition("/")
            if slash:
                nested.setdefault(name, {})[rest] = file
            elif file:
                if file.oid in repo.blob_cache.unwritten:
                    objects.create_blob(repo.blob_cache.unwritten[file.oid])
                builder.insert(name, file.oid, int(file.mode, 8))
            elif builder.get(name) is not None:
                builder.remove(name)
        for name, inner in nested.items():
            old = tree[name] if tree and name in tree else None
            if oid := rebuild(old if isinstance(old, pygit2.Tree) else None, inner):
                builder.insert(name, oid, pygit2.enums.FileMode.TREE)
            elif isinstance(builder.get(name), pygit2.Tree):
                builder.remove(name)
        return builder.write() if len(builder) else None

    root = objects[base].peel(pygit2.Tree) if base else None
    with repo.shared_permissions():
        return str(rebuild(root, files) or objects.TreeBuilder().write())


def write_commit(repo: Repository, tree: str, parents: Sequence[str], message: str) -> str:
    # commit-tree ignores commit.gpgsign, and runs no hook.
    sign = ["-S"] if repo.is_enabled("commit.gpgSign") else []
    utf_8 = ("-c", "i18n.commitEncoding=UTF-8")
    try:
        message = with_trailers(repo, message, project_trailers(repo, message))
        return repo.git.run(*utf_8, "commit-tree", *sign, *_flags(parents), tree, input=message)
    except GitFailed as failure:
        cause = f"git could not make the commit: {failure.stderr}"
        raise CannotRun(cause, "check user.name, user.email and commit.gpgSign") from None


def write_trial_commit(repo: Repository, tree: str, parents: Sequence[str], message: str) -> str:
    """Write a commit that is only to be judged, so it needs no signature and no identity."""
    identity = {
        f"GIT_{role}_{part}": "trial"
        for role in ("AUTHOR", "COMMITTER")
        for part in ("NAME", "EMAIL")
    }
    git = repo.git.with_variables(**identity)
    return git.run("commit-tree", "--no-gpg-sign", *_flags(parents), tree, input=message)


def _flags(parents: Sequence[str]) -> list[str]:
    return [word for parent in parents for word in ("-p", parent)]


def has_object(repo: Repository, oid: str) -> bool:
    return repo.git.ask("cat-file", "-e", oid) is not None


def raw_commit(repo: Repository, oid: str) -> str:
    """Return a commit as git stores it, headers and all."""
    return repo.git.run("cat-file", "commit", oid)


def write_raw_commit(repo: Repository, text: str) -> str:
    return repo.git.run("hash-object", "-tcommit", "-w", "--stdin", input=text)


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

"""Write trees and commits that no ref points at yet."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from git_agent.errors import CannotRun
from git_agent.git.process import GitFailed
from git_agent.git.project_trailers import project_trailers
from git_agent.git.repository import Repository
from git_agent.git.trailer_block import with_trailers
from git_agent.git.write_folder import write_folder
from git_agent.records.tree import File, Folder


def write_tree(repo: Repository, base: str | None, files: Mapping[str, File | None]) -> str:
    """Write a copy of a commit's tree with some files replaced or, for None, removed."""
    unwritten = repo.blob_cache.unwritten
    oids = {file.oid for file in files.values() if file and file.oid in unwritten}
    _write_blobs(repo, [unwritten[oid] for oid in oids])
    return write_folder(repo, Folder(repo.store, base).with_entries(files), {})


def _write_blobs(repo: Repository, contents: Sequence[bytes]) -> None:
    if not contents:
        return
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, str(number)) for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        listed = "".join(f"{path}\n" for path in paths)
        repo.git.run("hash-object", "-w", "--no-filters", "--stdin-paths", input=listed)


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

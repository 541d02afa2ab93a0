"""One git repository: where it is, how it is configured, and what its revisions name."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from git_agent.errors import BadUsage, CannotRun, Refused
from git_agent.git import revisions
from git_agent.git.process import Git, GitFailed, require_recent
from git_agent.git.store import ObjectStore
from git_agent.records.tree import Folder

if TYPE_CHECKING:
    from git_agent.records.blob_cache import BlobCache
    from git_agent.records.snapshot import Snapshot

Progress = Callable[[str, Iterable[Any], int], Iterable[Any]]
"""Passes items through, and may show how far they are towards their total."""

_REFLOG_ENTRIES = 100
_EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
_QUESTIONS = (
    *("--path-format=absolute", "--git-dir", "--git-common-dir", "--git-path", "objects"),
    *("--show-object-format", "--is-shallow-repository", "--is-inside-work-tree", "--show-cdup"),
)


def _no_progress(_: str, items: Iterable[Any], total: int) -> Iterable[Any]:
    return items


class Repository:
    def __init__(self, git: Git, progress: Progress = _no_progress) -> None:
        said = git.run_together(["version"], ["rev-parse", *_QUESTIONS], ["config", "--list", "-z"])
        require_recent(next(said))
        try:
            answers = next(said).split("\n")
        except GitFailed as failure:
            cause = failure.stderr.removeprefix("fatal: ")
            if "safe.directory" in cause:  # git has given the way out
                raise CannotRun(cause) from None
            if "safe.bareRepository" in cause:
                raise CannotRun(cause, "name the repository: git --git-dir=. agent ...") from None
            raise CannotRun(cause, "run this inside a git repository; git init makes one") from None
        self.git_dir, self.common_dir, self.objects_dir = map(Path, answers[:3])
        self.object_format, shallow, inside, *way_up = answers[3:]
        self.empty_tree = _EMPTY_TREES[self.object_format]
        self.is_shallow = shallow == "true"
        # From outside, as with --work-tree, the way up is the work tree's whole path.
        has_work_tree = inside == "true" or any(way_up)
        self.work_tree = git.directory.joinpath(*way_up).resolve() if has_work_tree else None
        self.folder = git.directory
        """Where the command was given. The paths that a user types are relative to it."""
        self.configuration = _settings_in(next(said))
        """Every setting's values, as they were when the repository was opened."""
        self._listings: dict[tuple[str, ...], str | None] | None = None
        self.git = git._replace(directory=self.work_tree or git.directory)
        self.git = self.git._replace(promisor=next(self._promisors(), None))
        self.store = ObjectStore(self.git, id_bytes=len(self.empty_tree) // 2)
        self.progress = progress
        self.while_landing: Callable[[], None] = lambda: None
        """Work to do while git updates the index and the work tree. It must not raise."""

    def settings(self, key: str) -> list[str]:
        return self.configuration.get(_canonical(key), [])

    def setting(self, key: str) -> str | None:
        return next(reversed(self.settings(key)), None)

    def is_enabled(self, key: str) -> bool:
        value = self.setting(key)
        if value in (None, "true", "false"):  # Only git need parse its other spellings.
            return value == "true"
        return self.git.ask("config", "--bool", key) == "true"

    @property
    def name(self) -> str:
        """The name of its folder, without `.git`."""
        return (self.work_tree or self.git_dir).name.removesuffix(".git")

    @property
    def is_bare(self) -> bool:
        return self.work_tree is None and self.is_enabled("core.bare")

    def remotes(self) -> list[str]:
        keys = (re.fullmatch(r"remote\.(.+)\.url", key) for key in self.configuration)
        return [found[1] for found in keys if found]

    def _promisors(self) -> Iterator[str]:
        yield from self.settings("extensions.partialClone")
        yield from (name for name in self.remotes() if self.is_enabled(f"remote.{name}.promisor"))

    @contextmanager
    def shared_permissions(self) -> Iterator[None]:
        """Give the files that we create the access that core.sharedRepository asks for."""
        if self.setting("core.sharedRepository") in (None, "umask", "false", "0"):
            yield
            return
        usual = os.umask(~self.objects_dir.stat().st_mode & 0o777)
        try:
            yield
        finally:
            os.umask(usual)

    def leave_parent_process(self) -> None:
        """After a fork, stop using the parent's `git cat-file` and its line of progress."""
        self.store.disown()
        self.progress = _no_progress

    def require_work_tree(self) -> Path:
        if self.work_tree is None:
            raise CannotRun("this needs a work tree", "run it in a clone, outside the .git folder")
        return self.work_tree

    def require_history(self) -> None:
        if self.is_shallow:
            cause = "this clone is shallow, and the check needs the history that it lacks"
            raise CannotRun(cause, "git fetch --unshallow", "in CI, set the fetch depth to 0")

    def shallow_ends(self) -> list[str]:
        return (self.common_dir / "shallow").read_text().split() if self.is_shallow else []

    def path_from_top(self, typed: str) -> str:
        """Return a path that the user typed, relative to the top of the work tree."""
        path, top = self.folder / typed, self.require_work_tree()
        path = path.parent.resolve() / path.name if path.name != ".." else path.resolve()
        if not path.is_relative_to(top):
            raise BadUsage(f"{typed} is outside this repository", f"give a path under {top}")
        return path.relative_to(top).as_posix()

    def head(self) -> str | None:
        """Return the commit at HEAD, or None on an unborn branch."""
        return self.find_commit("HEAD")

    def head_ref(self) -> str | None:
        """Return the checked-out branch's full name, or None on a detached HEAD."""
        return self._listing("symbolic-ref", "--quiet", "HEAD")

    def head_branch(self) -> str | None:
        """Return the checked-out branch's short name, or None on a detached HEAD."""
        ref = self.head_ref()
        return ref and ref.removeprefix("refs/heads/")

    def find_commit(self, revision: str) -> str | None:
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        if (exact := self.spelled_out(revision)) is None:
            return None
        try:
            return self._listing(*verify, f"{exact}^{{commit}}")
        except GitFailed:
            if self.is_object_id(revision):
                raise  # A hook that took this for "no commit" would let the push through.
            return None  # A reflog or upstream that is not there is fatal, even with --quiet.

    def is_object_id(self, text: str) -> bool:
        """Tell whether this is a whole id in the repository's format."""
        return len(text) == len(self.empty_tree) and not text.strip("0123456789abcdef")

    def spelled_out(self, revision: str) -> str | None:
        """Return the revision with its ref's full name, so that no look-alike takes its place."""
        if self.is_object_id(re.split("[~^:]", revision)[0]):
            return revision  # Git reads an id before it looks for a ref.
        return revisions.spelled_out(self.git, self.remotes(), revision)

    def commit(self, revision: str) -> str:
        if found := self.find_commit(revision):
            return found
        raise Refused(
            f"{revision} names no commit here",
            "to list the branches: git branch --all",
            "if it is on the remote: git fetch",
        )

    def range(self, text: str) -> tuple[list[str], list[str]]:
        """Return the tips that a revision range includes, and those that it excludes."""
        parts = [self.spelled_out(part) for part in re.split(r"(^\^|\.{2,3})", text, maxsplit=1)]
        parse = ("rev-parse", "--revs-only", "--end-of-options", "".join(filter(None, parts)), "--")
        try:
            lines = [] if None in parts else self.git.run(*parse).split()
        except GitFailed:
            lines = []
        if not lines:
            raise Refused(f"{text} names no commit or range here", "give one such as main..HEAD")
        excluded = [self.commit(line[1:]) for line in lines if line.startswith("^")]
        return [self.commit(line) for line in lines if not line.startswith("^")], excluded

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.git.ask("merge-base", "--is-ancestor", ancestor, descendant) is not None

    def merge_base(self, one: str, other: str) -> str | None:
        return self.git.ask("merge-base", one, other)

    def refs(self, *patterns: str) -> dict[str, str]:
        """Return the object of each matching ref by its full name, without symbolic refs."""
        return {name: oid for name, oid, target in self.ref_rows(*patterns) if not target}

    def earlier_values(self, ref: str) -> list[str]:
        """Return what a ref pointed at lately, as far as its reflog tells."""
        values = self.git.run(
            "rev-list", "--walk-reflogs", f"-{_REFLOG_ENTRIES}", ref, "--"
        ).split()
        # A clone logs nothing for its first value, which shows only as the next entry's old one.
        first = self.find_commit(f"{ref}@{{{len(values)}}}") if values else None
        return [*values, *filter(None, [first])]

    def was_last_pushed(self, ref: str) -> bool:
        """Return whether a push from here, and no fetch, last moved a remote-tracking ref."""
        said = self.git.run("log", "--walk-reflogs", "-1", "--format=%gs", ref, "--")
        return said.strip().endswith("update by push")

    def ref_rows(self, *patterns: str) -> Iterator[list[str]]:
        form = "--format=%(refname) %(objectname) %(symref)"
        are_plain = all(re.fullmatch(r"refs/[^*?[]*", pattern) for pattern in patterns)
        is_from_all = self._listings is not None and are_plain
        listed = self._listing("for-each-ref", form, *(() if is_from_all else patterns)) or ""
        rows = (line.split(" ") for line in listed.split("\n") if line)
        if not (is_from_all and patterns):
            return rows
        folders = tuple(f"{pattern.removesuffix('/')}/" for pattern in patterns)
        return (row for row in rows if f"{row[0]}/".startswith(folders))

    def worktree_listing(self) -> str:
        return self._listing("worktree", "list", "--porcelain", "-z") or ""

    def _listing(self, *args: str) -> str | None:
        """Ask git where refs or worktrees point, as `Git.ask` does."""
        if self._listings is None:
            return self.git.ask(*args)
        if args not in self._listings:
            self._listings[args] = self.git.ask(*args)
        return self._listings[args]

    @contextmanager
    def refs_held_still(self) -> Iterator[None]:
        """Ask git only once where refs and worktrees point, for a read that moves none of them."""
        self._listings = {}
        try:
            yield
        finally:
            self._listings = None

    @cached_property
    def blob_cache(self) -> "BlobCache":
        from git_agent.records.blob_cache import BlobCache

        return BlobCache(self.store, self.object_format)

    def snapshot(self, commit_or_tree: str | None) -> "Snapshot":
        from git_agent.records.snapshot import Snapshot  # pydantic, which `log` can do without

        return Snapshot(self.blob_cache, Folder(self.store, commit_or_tree))


def _settings_in(listing: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for item in listing.split("\0"):
        key, has_value, value = item.partition("\n")
        values.setdefault(_canonical(key), []).append(value if has_value else "true")
    return values


def _canonical(key: str) -> str:
    """Return a config key in lower case, except for the middle of `remote.Origin.url`."""
    first, *middle = key.split(".")
    return ".".join([first.lower(), *middle[:-1], *map(str.lower, middle[-1:])])

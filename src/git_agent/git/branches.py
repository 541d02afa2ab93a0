"""Land a commit on a branch that is not checked out here."""

import shlex
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

from git_agent.errors import BadUsage, Refused
from git_agent.git import transfer
from git_agent.git.checkout import Checkout
from git_agent.git.default_branch import default_branch, remote_of
from git_agent.git.process import GitFailed
from git_agent.git.repository import Repository
from git_agent.git.target import Target, TipMoved
from git_agent.git.tips import holder_of


class Branch(NamedTuple):
    """A branch's local and remote-tracking names. Either ref may be missing."""

    name: str
    remote: str
    remote_name: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    @property
    def published(self) -> str:
        return f"{self.remote}/{self.remote_name}"

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self.published}"

    @property
    def push_hint(self) -> str:
        refspec = self.name if self.name == self.remote_name else f"{self.name}:{self.remote_name}"
        return f"push them first: {shlex.join(['git', 'push', self.remote, refspec])}"


def branch_named(repo: Repository, typed: str) -> Branch:
    """Return the branch that `topic` or `origin/topic` means."""
    name = typed.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    is_valid = repo.git.ask("check-ref-format", f"refs/heads/{name}") is not None
    if not is_valid or name == "HEAD" or name.startswith(("-", "refs/")):
        raise BadUsage(f"{typed} is not the name of a branch", "git branch --all lists them")
    refs, remotes = repo.refs("refs/heads/", "refs/remotes/"), repo.remotes()
    if f"refs/heads/{name}" in refs:
        return _with_its_remote(repo, name, refs)
    for remote in remotes:
        if name.startswith(f"{remote}/"):
            own = name.removeprefix(f"{remote}/")
            return Branch(own, remote, own)
    usual = remote_of(repo)
    holders = [remote for remote in remotes if f"refs/remotes/{remote}/{name}" in refs]
    if len(holders) > 1 and usual not in holders:
        hints = (f"--branch {remote}/{name}" for remote in holders)
        raise BadUsage(f"several remotes have a branch {name}", *hints)
    return Branch(name, holders[0] if holders and usual not in holders else usual, name)


def _with_its_remote(repo: Repository, name: str, refs: Collection[str]) -> Branch:
    keys = (f"branch.{name}.pushRemote", "remote.pushDefault", f"branch.{name}.remote")
    remote = next((r for r in map(repo.setting, keys) if r and r != "."), remote_of(repo))
    upstream, trunk = repo.setting(f"branch.{name}.merge") or "", default_branch(repo)
    # A topic that was cut from origin/main tracks it, and still is not meant to be pushed there.
    is_renamed = (
        upstream.startswith("refs/heads/")
        and repo.setting(f"branch.{name}.remote") == remote
        and not (trunk and upstream == trunk.ref)
        and f"refs/remotes/{remote}/{name}" not in refs
    )
    return Branch(name, remote, upstream.removeprefix("refs/heads/") if is_renamed else name)


def local_target(repo: Repository, branch: Branch) -> Target:
    holder = holder_of(repo, branch.ref)
    return Checkout(holder) if holder else BareBranch(repo, branch)


@dataclass(frozen=True)
class BareBranch:
    """A local branch that no worktree has checked out.

    If only the remote has it, the first commit creates it here.
    """

    repo: Repository
    branch: Branch

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext()  # the ref moves only against its old value

    def tip(self) -> str:
        branch, find = self.branch, self.repo.find_commit
        if tip := find(branch.ref) or find(branch.tracking_ref):
            return tip
        hint = "git agent inbox --fetch shows the branch of each question"
        raise Refused(f"there is no branch {branch.name} here", hint)

    def uncommitted(self, paths: Collection[str]) -> list[str]:
        return []

    def advance(self, old: str | None, new: str, reason: str) -> None:
        branch, git = self.branch, self.repo.git
        is_new = self.repo.find_commit(branch.ref) is None
        try:
            git.run("update-ref", "-m", reason, branch.ref, new, "" if is_new else old or "")
        except GitFailed:
            if self.tip() != old:
                raise TipMoved from None
            raise
        if is_new:
            git.run("config", f"branch.{branch.name}.remote", branch.remote)
            git.run("config", f"branch.{branch.name}.merge", f"refs/heads/{branch.remote_name}")


@dataclass(frozen=True)
class RemoteBranch:
    """A remote's branch. Commits land by a push, so a refused one leaves no trace here."""

    repo: Repository
    branch: Branch
    seen: Mapping[str, str]
    """The remote's tips, of this branch and of the default one."""
    base: str
    """The commit to build on, which is the remote's tip or descends from it."""
    unpushed: Collection[str] = ()
    """The records that commits left behind on the local branch have changed."""

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext()

    def tip(self) -> str:
        return self.base

    def uncommitted(self, paths: Collection[str]) -> list[str]:
        if clash := sorted(set(paths).intersection(self.unpushed)):
            cause = f"{self.branch.name} has unpushed changes to {clash[0]}, which would conflict"
            raise Refused(cause, self.branch.push_hint)
        return []

    def advance(self, old: str | None, new: str, reason: str) -> None:
        transfer.push(self.repo, self.branch.remote, self.branch.remote_name, new, self.seen)

"""The branch that is submitted, its published copy, and the default branch that it lands on."""

import re
import shlex
from datetime import UTC, datetime

from git_agent.board.remote import fetch_board
from git_agent.errors import CannotRun, Refused
from git_agent.gates.push import PushChecker, RefUpdate
from git_agent.gates.refusal import REFUSAL, enforce
from git_agent.git import switch, transfer
from git_agent.git.branches import branch_named
from git_agent.git.default_branch import SETTING, default_branch, published_tip, remote_of
from git_agent.git.refs import move_ref, set_ref
from git_agent.git.repository import Repository
from git_agent.git.target import TipMoved
from git_agent.git.tips import holder_of
from git_agent.history.auditor import Auditor
from git_agent.merge.update_branch import update_branch
from git_agent.text import command
from git_agent.write.session import Session

NEW_BRANCH = "git switch --create NAME, and run the same line again"
_REMOTES_WORDS = re.compile(r"^remote: +(\S.*?) *$", re.M)
_REASON = re.compile(r"\[remote rejected\] .*\((.*)\)$", re.M)
# GitHub, GitLab and Gitea say "protected branch", and rulesets and other forges ask for a request.
_LOCKED = re.compile(r"protected (branch|ref)|(pull|merge)[ -]request", re.I)
_DENIED = re.compile(r"declined|denied|deny|prohibited|refusing|checked out", re.I)


class Locked(Exception):
    """The remote's own rules refuse a direct push. The argument is what it said."""


class Topic:
    """The checked-out branch, and its copy on a remote."""

    def __init__(self, session: Session) -> None:
        self._session, self._repo = session, session.repo
        if (ref := self._repo.head_ref()) is None:
            raise Refused("HEAD is detached, so there is no branch to submit", NEW_BRANCH)
        self.branch = branch_named(self._repo, ref)
        self.has_remote = self.branch.remote in self._repo.remotes()

    @property
    def is_default(self) -> bool:
        default = default_branch(self._repo)
        return default is not None and self.branch.remote_name == default.name

    @property
    def is_on_a_fork(self) -> bool:
        return self.has_remote and self.branch.remote != remote_of(self._repo)

    @property
    def published(self) -> str | None:
        return self._repo.find_commit(self.branch.tracking_ref) if self.has_remote else None

    @property
    def refspecs(self) -> list[str]:
        """What to fetch from the board's remote for this branch."""
        is_there = self.branch.remote == remote_of(self._repo) and not self.is_default
        return [self._pattern] if is_there else []

    @property
    def _pattern(self) -> str:
        """A pattern may match nothing, and is pruned once the remote has deleted the branch."""
        return f"+refs/heads/{self.branch.remote_name}*:{self.branch.tracking_ref}*"

    def fetch(self) -> None:
        """Fetch this branch, the default branch and the board."""
        fetch_board(self._repo, *self.refspecs)
        if self.is_on_a_fork:
            transfer.fetch_branches(self._repo, self.branch.remote, [], [self._pattern])

    def take_in_records(self) -> list[str]:
        """Merge what others have pushed to this branch, such as a review. Refuse their code."""
        repo, branch, theirs = self._repo, self.branch, self.published
        if self.is_default or not theirs or self._may_replace(theirs):
            return []
        fork = repo.merge_base(theirs, repo.commit("HEAD"))
        if not fork or repo.snapshot(fork).code_changes(repo.snapshot(theirs)):
            raise Refused(
                f"{branch.published} has code that this branch lacks",
                shlex.join(["git", "pull", "--no-rebase", branch.remote, branch.remote_name]),
                f"if that is other work: {NEW_BRANCH}",
            )
        return update_branch(self._session, theirs, branch.published, f"Merge {branch.published}")

    def push(self, tip: str) -> str | None:
        """Publish the branch, and return what prevented that. The default branch is left alone."""
        repo, branch, seen = self._repo, self.branch, self.published
        if self.is_default or not self.has_remote or seen == tip:
            return None
        if not published_tip(repo):  # A forge makes the first branch that it is given the default.
            return f"the default branch has not been pushed to {branch.remote}"
        if seen and not self._may_replace(seen):
            raise TipMoved
        refusal = transfer.try_push(repo, branch.remote, branch.remote_name, tip, seen)
        if refusal and transfer.is_busy(refusal):
            raise TipMoved
        if not refusal:  # Git does this only if the remote's refspecs cover the branch.
            set_ref(repo, branch.tracking_ref, tip, "update by push")
        return refusal

    def _may_replace(self, published: str) -> bool:
        """Return whether this branch holds a commit, or did before a rebase or an amend.

        This is the test of `git push --force-if-includes`. What has landed cannot be lost either.
        """
        repo = self._repo
        holders = filter(None, (repo.head(), published_tip(repo)))
        return any(repo.is_ancestor(published, one) for one in holders) or any(
            repo.is_ancestor(published, one) for one in repo.earlier_values(self.branch.ref)
        )


class Destination:
    """The default branch as last fetched: the remote's or, if no remote has it, the local one."""

    def __init__(self, repo: Repository) -> None:
        if (default := default_branch(repo)) is None:
            cause = "the default branch is not known here, so there is nothing to submit to"
            raise CannotRun(cause, "git fetch", f"or: git config {SETTING} BRANCH")
        self._repo, self.name, self.ref = repo, default.name, default.ref
        published = published_tip(repo)
        self.tip = published or default.tip
        self.remote = remote_of(repo) if published else None
        self.label = f"{self.remote}/{self.name}" if self.remote else self.name

    def require_acceptable(self, commit: str) -> None:
        """Judge the update as the push hook does, since the remote may have none."""
        auditor = Auditor(self._repo, self.tip)
        checker = PushChecker(auditor, [self.ref], [self.tip], datetime.now(UTC))
        enforce(auditor, [checker.judge(RefUpdate(self.ref, self.tip, commit))])

    def advance(self, commit: str, *, from_a_fork: bool) -> None:
        """Move the branch forward. Raise `TipMoved` after a lost race, or `Locked`."""
        repo = self._repo
        if not repo.is_ancestor(self.tip, commit):
            raise TipMoved
        if self.remote:
            self._push(self.remote, commit, from_a_fork)
        elif repo.commit(self.ref) != self.tip:
            raise TipMoved
        elif holder := holder_of(repo, self.ref):
            switch.fast_forward(holder, commit)
        else:
            move_ref(repo, self.ref, self.tip, commit, "git agent: submit")

    def _push(self, remote: str, commit: str, from_a_fork: bool) -> None:
        repo = self._repo
        if (said := transfer.try_push(repo, remote, self.name, commit, self.tip)) is None:
            set_ref(repo, f"refs/remotes/{self.label}", commit, "update by push")
            return
        now = transfer.fetch_branches(repo, remote, [self.name]).get(self.name)
        if now and repo.is_ancestor(commit, now):  # Only the reply was lost.
            return
        if now != self.tip or transfer.is_busy(said):
            raise TipMoved
        words, reason = " ".join(_REMOTES_WORDS.findall(said)), " ".join(_REASON.findall(said))
        # The fetch has worked, so a push that never began lacked the right to write.
        has_begun = "failed to push some refs" in said
        is_denied = not has_begun or _DENIED.search(reason)
        is_locked = _LOCKED.search(f"{words} {reason}") or (from_a_fork and is_denied)
        if is_locked and REFUSAL not in said:
            raise Locked(words or reason or said)
        if reason and not is_denied:
            cause = f"{remote} could not take the push to {self.name}:\n{said}"
            raise CannotRun(cause, "once the server works, run the same line again")
        if has_begun:
            by_request = (
                f"if {self.name} takes only pull requests, {command('submit')} prepares one"
            )
            hints = [by_request] if reason and REFUSAL not in said else []
            raise Refused(f"the push to {self.label} was refused:\n{said}", *hints)
        raise transfer.Unreachable("push", remote, said)

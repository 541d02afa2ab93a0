"""Make one commit on a remote's branch, and publish nothing else of the user's."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from git_agent.errors import AgentError, CannotRun, Refused
from git_agent.git import transfer
from git_agent.git.branches import BareBranch, Branch, RemoteBranch, local_target
from git_agent.git.commits import Commit, walk
from git_agent.git.default_branch import default_branch
from git_agent.git.repository import Repository
from git_agent.git.target import TipMoved
from git_agent.history import ids
from git_agent.records import lookup, trailers
from git_agent.records.decision import Decision
from git_agent.text import counted
from git_agent.write.draft import Outcome, require_committed
from git_agent.write.session import Session, Write

_ATTEMPTS = 8


@dataclass(frozen=True)
class Publisher:
    repo: Repository
    actor: str | None
    branch: Branch
    decision: str
    """As typed. Unpushed commits that only ask this question go along with its answer."""

    def publish(self, prepare: Callable[[Session], Write]) -> Outcome:
        """Push a write. After a lost race, redo it on the new tip with the same signature."""
        if self.branch.remote not in self.repo.remotes():
            cause = f"there is no remote {self.branch.remote} to push to"
            raise Refused(cause, "leave out --push", "git remote add origin URL")
        session = self._session()
        write = prepare(session)
        for attempt in range(_ATTEMPTS):
            try:
                outcome = write(self._session() if attempt else session)
            except TipMoved:
                continue
            return replace(outcome, notices=[*outcome.notices, *self._follow(outcome.commit)])
        cause = f"{self.branch.published} moved each of {_ATTEMPTS} times, so nothing was written"
        raise CannotRun(cause, "run the command again")

    def _session(self) -> Session:
        repo, branch = self.repo, self.branch
        # The default branch too: its policy governs, and the push hook insists on knowing it.
        trunk = default_branch(repo)
        names = {branch.remote_name, *([trunk.name] if trunk else [])}
        seen = transfer.fetch_branches(repo, branch.remote, names)
        published, local = seen.get(branch.remote_name), repo.find_commit(branch.ref)
        base, unpushed = published, []
        if local and local != published:
            known = branch.tracking_ref if published else f"refs/remotes/{branch.remote}/"
            ahead = list(walk(repo.git, [local], repo.refs(known).values()))
            if self._can_go_along(ahead, local, published):
                base = local
            elif ahead:
                self._require_published(published, len(ahead))
                fork = repo.merge_base(local, published) if published else None
                unpushed = repo.snapshot(fork).changed_paths(repo.snapshot(local))
        if base is None:
            hint = "git agent inbox shows the branch of each question"
            raise Refused(f"{branch.remote} has no branch {branch.remote_name}", hint)
        return Session(repo, self.actor, RemoteBranch(repo, branch, seen, base, unpushed))

    def _can_go_along(self, ahead: list[Commit], local: str, published: str | None) -> bool:
        if published and not (ahead and self.repo.is_ancestor(published, local)):
            return False
        id = self._decision_at(local)
        return id is not None and all(self._is_only_about(commit, id) for commit in ahead)

    def _is_only_about(self, commit: Commit, id: str) -> bool:
        if len(commit.parents) != 1:
            return False
        before, after = self.repo.snapshot(commit.parents[0]), self.repo.snapshot(commit.tree)
        steps = trailers.parse(commit.message).steps
        return any(step.id == id for step in steps) and before.code_digest == after.code_digest

    def _require_published(self, published: str | None, ahead: int) -> None:
        if published is None or self._decision_at(published) is None:
            branch = self.branch
            raise Refused(
                f"{self.decision} is not on {branch.published}, and --push would publish "
                f"{counted(ahead, 'other commit')} of {branch.name}",
                branch.push_hint,
                "or leave out --push",
            )

    def _decision_at(self, commit: str) -> str | None:
        try:
            return ids.find(self.repo, self.repo.snapshot(commit), Decision, self.decision).id
        except lookup.UnknownId:
            return None

    def _follow(self, commit: str | None) -> list[str]:
        """Move the local branch up to the pushed commit, and return notices if it cannot be."""
        if commit is None:
            return []
        pushed = f"pushed to {self.branch.published}"
        try:
            fast_forward(self.repo, self.branch, commit)
        except AgentError as error:
            behind = f"the local {self.branch.name} does not have it yet: {error.cause}"
            return [pushed, f"{behind}; git pull --rebase there brings it in"]
        return [pushed]


def fast_forward(repo: Repository, branch: Branch, commit: str) -> None:
    """Move a local branch up to its remote's commit, if that changes no code in a worktree."""
    local = repo.find_commit(branch.ref)
    if local is None:
        return
    if not repo.is_ancestor(local, commit):
        raise Refused("it has commits of its own, which were not pushed")
    target = local_target(repo, branch)
    before, after = repo.snapshot(local), repo.snapshot(commit)
    if not isinstance(target, BareBranch) and before.code_digest != after.code_digest:
        raise Refused("it is checked out, and the remote has newer code")
    with target.locked():
        require_committed(target, before.changed_paths(after))
        target.advance(local, commit, f"git agent: follow {branch.published}")

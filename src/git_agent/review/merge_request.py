"""Resolve `BASE..HEAD` to a target branch, its tip, and the policy that governs it."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from git_agent.errors import BadUsage, CannotRun
from git_agent.gates import default_name
from git_agent.gates.push import PushChecker
from git_agent.git import default_branch
from git_agent.git.default_branch import DefaultBranch
from git_agent.git.refs import symbolic_target
from git_agent.git.repository import Repository
from git_agent.git.revisions import full_name
from git_agent.history.auditor import Auditor
from git_agent.names import BOARD
from git_agent.rules.renamed_default import Rename

_HEADS = "refs/heads/"


@dataclass(frozen=True)
class MergeRequest:
    target: str
    base: str
    """The target's tip before the merge."""
    head: str
    fork_point: str
    destination: PushChecker

    @property
    def ref(self) -> str:
        return _HEADS + self.target


def merge_request(
    repo: Repository, revisions: str, into: str | None = None, default: str | None = None
) -> MergeRequest:
    """Resolve the revisions, or refuse if they are ambiguous.

    A wrong guess would pass a change that the server refuses.
    """
    repo.require_history()
    branches = _Branches(repo)
    base_name, head_name = [*re.split(r"\.{2,3}", revisions, maxsplit=1), ""][:2]
    head = repo.commit(head_name or "HEAD")
    base = repo.commit(base_name) if base_name else into and branches.tip(into)
    default = (default or branches.default(base)).removeprefix(_HEADS)
    base = base or branches.tip(default)
    base_branch = branches.named(base_name) if base_name else into or default
    target = (into or base_branch or _branch_of(branches, base, default)).removeprefix(_HEADS)
    if base_name and base_branch != target and target in branches.tips:
        _require_on(branches, target, base)
    base = _present_tip(repo, branches.tips.get(target), base, head)
    fork_point = repo.merge_base(base, head)
    if fork_point is None:
        cause = f"{head_name or 'HEAD'} and {target} have no history in common"
        raise CannotRun(cause, f"start the change from {target}")
    trunk = base if target == default else branches.tip(default)
    rename = branches.rename_of(DefaultBranch(_HEADS + default, trunk))
    auditor = Auditor(repo, trunk, guards_enrolment=True, rename=rename)
    destination = PushChecker(auditor, [_HEADS + default], [base, trunk], datetime.now(UTC))
    return MergeRequest(target, base, head, fork_point, destination)


class _Branches:
    """The project's branches by name. A remote tip wins, since a push is judged against it."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._remote = default_branch.remote_of(repo)
        self._spaces = (_HEADS, f"refs/remotes/{self._remote}/")
        refs = repo.refs(*self._spaces)
        self.tips = {self._name(ref): refs[ref] for ref in sorted(refs)}
        self.tips.pop(BOARD, None)

    def tip(self, name: str) -> str:
        name = name.removeprefix(_HEADS)
        if found := self.tips.get(name):
            return found
        fetch = f"git fetch {self._remote} {name}:{self._spaces[1]}{name}"
        raise CannotRun(f"the branch {name} is not in this clone, and review needs it", fetch)

    def default(self, base: str | None) -> str:
        repo = self.repo
        declared = symbolic_target(repo, f"{self._spaces[1]}HEAD")
        if known := repo.setting(default_branch.SETTING) or (declared and self._name(declared)):
            return known
        branch = default_branch.default_branch(repo)
        if branch and not (repo.work_tree and repo.remotes() and self._is_doubtful(branch, base)):
            return branch.name
        raise CannotRun(
            "nothing here says which branch is the default, and its policy governs the review",
            "give --default-branch NAME",
            f"or: git remote set-head {self._remote} --auto",
        )

    def _is_doubtful(self, guess: DefaultBranch, base: str | None) -> bool:
        """Tell whether a guessed default branch may be wrong.

        The only branch fetched need not be the default, nor is an old `master` with no policy.
        """
        guessed, target = map(self.repo.snapshot, (self.tips[guess.name], base))
        is_left_behind = target.is_initialized and not guessed.is_initialized
        return is_left_behind or guess.name not in ("main", "master")

    def rename_of(self, default: DefaultBranch) -> Rename | None:
        """Return the default branch's former names. A clone of one branch cannot tell."""
        refspecs = self.repo.settings(f"remote.{self._remote}.fetch")
        if refspecs and not any("refs/heads/*" in one for one in refspecs):
            return None
        _, published = default_branch.as_published(self.repo)
        return default_name.rename_of(self.repo, default, published)

    def named(self, revision: str) -> str | None:
        exact = self.repo.spelled_out(revision)
        if not (exact and self.repo.find_commit(exact)):
            return None
        ref = full_name(self.repo.git, exact) or ""
        return self._name(ref) if ref.startswith((_HEADS, "refs/remotes/")) else None

    def holding(self, commit: str) -> set[str]:
        return set(map(self._name, self.repo.refs(f"--contains={commit}", *self._spaces)))

    def _name(self, ref: str) -> str:
        for space in self._spaces:
            if ref.startswith(space):
                return ref.removeprefix(space)
        return ref.split("/", 3)[-1]


def _branch_of(branches: _Branches, base: str, default: str) -> str:
    """Return the only default or protected branch that holds a commit given by its id."""
    authority = Auditor(branches.repo, branches.tip(default)).trunk_authority
    holding = branches.holding(base)
    governed = {
        name
        for name in holding
        if name == default or (authority and authority.policy.protections(_HEADS + name))
    }
    candidates = governed or {name for name in holding if branches.tips[name] == base}
    if len(candidates) != 1:
        where = f"it is on {', '.join(sorted(candidates))}" if candidates else "it names none"
        cause = f"{base[:7]} does not say which branch the change would merge into: {where}"
        raise BadUsage(cause, "give --into BRANCH")
    return candidates.pop()


def _require_on(branches: _Branches, target: str, base: str) -> None:
    if target not in branches.holding(base):
        raise CannotRun(f"{base[:7]} is not on {target}", "git fetch", "or give another --into")


def _present_tip(repo: Repository, tip: str | None, base: str, head: str) -> str:
    """Return the branch's tip if it has moved on from BASE, and otherwise BASE.

    The tip may have new rules, or have revoked an approval. A change that has landed already is
    judged as it was then.
    """
    if tip and tip != base and repo.is_ancestor(base, tip) and not repo.is_ancestor(head, tip):
        return tip
    return base

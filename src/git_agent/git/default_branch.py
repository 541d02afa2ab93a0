"""Find the default branch, whose policy governs every other."""

from collections.abc import Mapping
from typing import NamedTuple

from git_agent.errors import CannotRun
from git_agent.git.repository import Repository
from git_agent.names import BOARD, BOARD_REF

SETTING = "agent.defaultBranch"
_USUAL_NAMES = ("main", "master")


class DefaultBranch(NamedTuple):
    ref: str
    """Its name on the server, under refs/heads/."""
    tip: str
    usurpers: tuple[str, ...] = ()
    """Branches that do not exist, and would become the default if a push made them."""

    @property
    def name(self) -> str:
        return self.ref.removeprefix("refs/heads/")


def default_branch(repo: Repository) -> DefaultBranch | None:
    return in_clone(repo) if repo.work_tree else on_server(repo)


def on_server(repo: Repository) -> DefaultBranch | None:
    return among(repo, repo.refs("refs/heads/"))


def among(repo: Repository, tips: Mapping[str, str]) -> DefaultBranch | None:
    """Return the default branch of a server that has these branches.

    HEAD alone does not say: `git init --bare` names a branch that may never be pushed.
    """
    tips = {ref: oid for ref, oid in tips.items() if ref != BOARD_REF}
    head, chosen = repo.head_ref(), repo.setting(SETTING)
    usual = [f"refs/heads/{name}" for name in _USUAL_NAMES]
    # With a work tree, HEAD is only the branch that someone is working on.
    guesses = [*usual, head] if repo.setting("core.bare") == "false" else [head, *usual]
    preferred = list(dict.fromkeys(filter(None, [chosen and f"refs/heads/{chosen}", *guesses])))
    for rank, ref in enumerate(preferred):
        if ref in tips:
            return DefaultBranch(ref, tips[ref], tuple(preferred[:rank]))
    if len(tips) == 1:
        return DefaultBranch(*next(iter(tips.items())), tuple(preferred))
    if any(repo.snapshot(tip).is_initialized for tip in tips.values()):
        cause = f"HEAD names {head}, which does not exist, so of several branches none is default"
        raise CannotRun(cause, "on the server: git symbolic-ref HEAD refs/heads/BRANCH")
    return None


def in_clone(repo: Repository) -> DefaultBranch | None:
    """Return the remote's default branch, or the local one while that is ahead of it."""
    remote = remote_of(repo)
    name, tips = name_and_tips(repo, remote)
    local, published = tips.get(f"refs/heads/{name}"), tips.get(f"refs/remotes/{remote}/{name}")
    if local and published and local != published and repo.is_ancestor(published, local):
        published = None
    tip = published or local
    return DefaultBranch(f"refs/heads/{name}", tip) if tip else None


def published_tip(repo: Repository, branch: str | None = None) -> str | None:
    """Return the tip of the remote's default branch, or of the one named, as last fetched."""
    if not repo.work_tree:
        return None
    remote = remote_of(repo)
    name, tips = name_and_tips(repo, remote)
    return tips.get(f"refs/remotes/{remote}/{branch or name}")


def as_published(repo: Repository) -> tuple[DefaultBranch | None, dict[str, str]]:
    """Return the server's default branch and all its branches, as last fetched in a clone."""
    space = f"refs/remotes/{remote_of(repo)}/"
    fetched = repo.refs(space) if repo.work_tree else {}
    tips = {f"refs/heads/{ref.removeprefix(space)}": tip for ref, tip in fetched.items()}
    tips = tips or repo.refs("refs/heads/")
    tips.pop(BOARD_REF, None)
    default = default_branch(repo)
    return default and default._replace(tip=tips.get(default.ref, default.tip)), tips


def remote_of(repo: Repository) -> str:
    """Return the remote that holds the project. In a clone of a fork, it may not be `origin`."""
    remotes = repo.remotes()
    names = filter(None, (repo.setting(SETTING), *_USUAL_NAMES))
    guesses = [repo.setting(f"branch.{name}.remote") for name in names]
    guesses += ["origin", repo.setting("clone.defaultRemoteName"), *remotes[:1]]
    return next((name for name in guesses if name and name in remotes), "origin")


def is_declared(repo: Repository, name: str) -> bool:
    """Return whether a name is usual, set or the remote's word, and not just the only one here."""
    head = f"refs/remotes/{remote_of(repo)}/HEAD"
    return name in (*_USUAL_NAMES, repo.setting(SETTING)) or repo.find_commit(head) is not None


def name_and_tips(repo: Repository, remote: str) -> tuple[str | None, dict[str, str]]:
    """Return the default branch's name as a clone knows it, and the local and remote branches."""
    space = f"refs/remotes/{remote}/"
    rows = list(repo.ref_rows("refs/heads/", space))
    boards = (BOARD_REF, f"{space}{BOARD}")
    tips = {ref: oid for ref, oid, target in rows if not target and ref not in boards}
    declared = [target.removeprefix(space) for ref, _, target in rows if ref == f"{space}HEAD"]
    names = {ref.removeprefix(space).removeprefix("refs/heads/") for ref in tips}
    guesses = [repo.setting(SETTING), *declared, *_USUAL_NAMES, repo.setting("init.defaultBranch")]
    guesses += names if len(names) == 1 else ()
    return next((name for name in guesses if name in names), None), tips

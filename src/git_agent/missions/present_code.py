"""Identify the code that evidence is about to be recorded for."""

from git_agent.git.checkout import Checkout
from git_agent.git.work_tree import snapshot_of_work_tree
from git_agent.records.evidence import Code
from git_agent.records.policy import Policy
from git_agent.records.snapshot import Snapshot
from git_agent.write.session import Session


def fork_point(session: Session) -> Snapshot:
    """Return the last commit of this branch that the published default branch holds."""
    repo, tip = session.repo, session.target.tip()
    trunk = session.view.landed_tip
    return repo.snapshot((trunk and tip and repo.merge_base(trunk, tip)) or tip)


def present_code(session: Session, policy: Policy, *, untracked: bool) -> Code:
    """Return the digests of the work tree. Only a project with an approver needs the change's.

    A reviewer in a browser, or of another branch, reads its tip and not this work tree's files.
    """
    tip = session.target.tip()
    is_checked_out = isinstance(session.target, Checkout) and tip == session.repo.head()
    if session.has_passkey or not is_checked_out:
        code = session.repo.snapshot(tip)
    else:
        code = snapshot_of_work_tree(session.repo, untracked=untracked)
    change = fork_point(session).change_digest(code) if policy.needs_signatures else None
    return Code(code.code_digest, change)

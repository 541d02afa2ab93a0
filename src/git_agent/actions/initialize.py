"""The commit that starts a project."""

import secrets
from dataclasses import replace

from git_agent.actions.draft import Draft, Outcome
from git_agent.actions.session import Session
from git_agent.errors import Refused
from git_agent.history import origin
from git_agent.history.auditor import Auditor
from git_agent.history.replay import State
from git_agent.records import layout
from git_agent.rules.authority import Administrator, Authority

_POLICY = """\
# Who may approve what, and which refs need an approval. `git agent policy -h` changes it.
format = 1
# Every signature covers this id, so that none can be moved to another project.
project = "{project}"
"""


def blank_policy() -> str:
    return _POLICY.format(project=secrets.token_hex(16))


def initialize(session: Session, policy: str) -> Outcome:
    repo = session.repo
    with session.target.locked():
        tip = session.target.tip()
        before = repo.snapshot(tip)
        if before.is_initialized:
            return Outcome(None, notices=["this project is set up already"])
        _refuse_a_second_start(session, tip)
        has_records = any(
            (repo.require_work_tree() / layout.ROOT / name).exists()
            for name in ("decisions", "missions", "waitpoints", "runs", "handoffs")
        )
        after = before.with_files({layout.POLICY: repo.shelf.add(policy.encode())})
        authority = Authority.of(after, Administrator())
        draft = Draft(
            repo, session.target, tip, State.assumed_legal(before), authority, session.actor
        )
        draft.after = after
        outcome = draft.commit("agent: start keeping decisions and missions")
    found = f"{layout.ROOT} holds records from before; take them in: git agent import {layout.ROOT}"
    return replace(outcome, notices=[found] if has_records else [])


def _refuse_a_second_start(session: Session, tip: str | None) -> None:
    """A new policy would have a new project id, and no signature so far would count under it."""
    repo = session.repo
    if tip and origin.policy_commits(repo, [tip]):
        raise Refused(f"{layout.POLICY} was here, and has been deleted", "git agent repair")
    trunk = Auditor.of(repo).trunk
    if trunk and repo.snapshot(trunk).is_initialized:
        cause = "the default branch is set up already, and this branch left it before that"
        raise Refused(cause, "merge the default branch, or rebase onto it")

"""Make the commit that starts a project."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from git_agent.errors import Refused
from git_agent.git.repository import Repository
from git_agent.history import policy_history
from git_agent.history.state import State
from git_agent.policy import edit_text
from git_agent.policy.changes import enrolment_notices
from git_agent.records import layout
from git_agent.setup.pipelines import Pipeline
from git_agent.text import command
from git_agent.write.draft import Draft, Outcome, require_committed
from git_agent.write.session import Session

_POLICY = """\
# Who may approve what, and which refs need an approval. `git agent policy -h` changes it.
format = 1
# Every signature covers this id, so that none can be moved to another project.
project = "{project}"
"""
_NOT_ENFORCED = (
    "approvals are not enforced: with no approver, verdicts are unsigned, "
    "anyone can write one, and none opens a gate"
)


@dataclass(frozen=True)
class FirstApprover:
    name: str
    key: Callable[[], str]
    """Gives the public key. It may make one, so it is called only once nothing is in the way."""
    notices: Sequence[str] = ()


def blank_policy() -> str:
    return _POLICY.format(project=secrets.token_hex(16))


def initialize(
    session: Session,
    approver: FirstApprover | None = None,
    pipeline: Pipeline | None = None,
) -> Outcome:
    """Commit the first policy. A project that has one may gain an approver or a pipeline."""
    if session.repo.snapshot(session.target.tip()).is_initialized:
        with session.change() as draft:
            draft.notices.append("this project is set up already")
            _add_extras(draft, approver, pipeline)
            return draft.commit("agent: extend the set-up")
    with session.target.locked():
        draft = first_draft(session, blank_policy())
        take_in = [command("import", layout.ROOT)] if _has_records(session.repo) else []
        try:
            require_committed(session.target, [layout.POLICY])
        except Refused as refusal:
            raise Refused(refusal.cause, *take_in, *refusal.hints) from None
        draft.notices += [f"{layout.ROOT} holds older records; take them in: {c}" for c in take_in]
        _add_extras(draft, approver, pipeline)
        return draft.commit("agent: start keeping decisions and missions")


def first_draft(session: Session, policy: str) -> Draft:
    """Return the draft of a project's first commit. The caller holds the lock."""
    repo, tip = session.repo, session.target.tip()
    _refuse_a_second_start(session, tip)
    before = repo.snapshot(tip)
    after = before.with_files({layout.POLICY: repo.blob_cache.add(policy.encode())})
    authority = session.view.founding_policy(after)
    draft = Draft(
        session.view, session.target, tip, State.assumed_legal(before), authority, session.actor
    )
    draft.after = after
    return draft


def _add_extras(draft: Draft, approver: FirstApprover | None, pipeline: Pipeline | None) -> None:
    if approver:
        _enrol(draft, approver)
    elif not draft.authority.policy.needs_signatures:
        enrol = command("init", "--approver", "YOUR-ADDRESS", "--new-key")
        draft.notices.append(f"{_NOT_ENFORCED}; to sign them: {enrol}")
    if pipeline:
        pipeline.add_to(draft)


def _enrol(draft: Draft, approver: FirstApprover) -> None:
    policy, text = draft.authority.policy, draft.after.text(layout.POLICY) or ""
    if policy.needs_signatures:
        cause = "this project has an approver already, so adding one needs an approval"
        add = command("policy", "add-approver", approver.name, "--key", "FILE")
        raise Refused(cause, add, "git agent init, with no option, installs the hooks")
    draft.write_all({layout.POLICY: edit_text.add_approver(text, approver.name, approver.key())})
    draft.notices += [*enrolment_notices(draft), *approver.notices]


def _has_records(repo: Repository) -> bool:
    folders = ("decisions", "missions", "waitpoints", "runs", "handoffs")
    return any((repo.require_work_tree() / layout.ROOT / name).exists() for name in folders)


def _refuse_a_second_start(session: Session, tip: str | None) -> None:
    """Refuse a new policy where there was one. Its new project id would void every signature."""
    repo = session.repo
    if tip and policy_history.policy_commits(repo, [tip]):
        raise Refused(f"{layout.POLICY} was here, and has been deleted", "git agent repair")
    trunk = session.view.trunk
    if trunk and repo.snapshot(trunk).is_initialized:
        cause = "the default branch is set up already, and this branch was made before that"
        raise Refused(cause, f"merge the default branch: git merge {trunk[:12]}")

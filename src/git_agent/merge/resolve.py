"""Settle conflicts between records that git's line merge cannot."""

import shlex

from git_agent.errors import Refused
from git_agent.git.checkout import Checkout
from git_agent.git.stopped_operation import Stopped
from git_agent.merge import repair_commit
from git_agent.merge.reinstate import reinstate
from git_agent.merge.repair_commit import RepairResult
from git_agent.merge.resolver import Resolver
from git_agent.write.session import Session


def resolve(session: Session, *, is_dry: bool = False) -> RepairResult:
    with Checkout(session.repo).exclusive():
        if stopped := Stopped.find(session.repo):
            if patch := stopped.unapplied_patch:
                raise Refused(
                    "git am has applied nothing of this patch, so there is no conflict to settle",
                    f"git apply --3way {shlex.quote(str(patch))}; git agent resolve",
                    "if nothing of it is wanted: git am --skip",
                )
            return Resolver(session, stopped).run(is_dry=is_dry)
    return _afterwards(session, is_dry=is_dry)


def _afterwards(session: Session, *, is_dry: bool) -> RepairResult:
    """Commit the steps that are due after a merge in which git found no conflict."""
    with repair_commit.mending(session) as draft:
        if reinstated := reinstate(draft, is_dry=is_dry):
            return reinstated
        start = draft.after
        notes = repair_commit.take_due_steps(draft)
        paths = start.changed_paths(draft.after)
        is_broken = repair_commit.still_held(draft, draft.after) or (
            draft.state.standing and not paths
        )
        next_command = "git agent repair" if is_broken else None
        if is_dry or not paths:
            return RepairResult(None, paths, notes, next_command=next_command)
        lines = [
            *repair_commit.step_trailers(draft, start),
            *(n.trailer(draft.actor) for n in notes),
        ]
        commit = draft.commit_repair("take the steps that a merge left due", [], lines)
        return RepairResult(commit, paths, notes, next_command=next_command)

"""Settling what git's merge of lines cannot."""

import shlex

from git_agent.actions import mending
from git_agent.actions.mending import Mending
from git_agent.actions.reinstating import reinstate
from git_agent.actions.resolving import Resolver
from git_agent.actions.session import Session
from git_agent.errors import Refused
from git_agent.repo.checkout import Checkout
from git_agent.repo.stopped import Stopped


def resolve(session: Session, *, is_dry: bool = False) -> Mending:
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


def _afterwards(session: Session, *, is_dry: bool) -> Mending:
    """Git found no conflict, and yet a step is due."""
    with mending.mending(session) as draft:
        if reinstated := reinstate(draft, is_dry=is_dry):
            return reinstated
        start = draft.after
        notes = mending.take_due_steps(draft)
        paths = start.changed_paths(draft.after)
        is_broken = mending.still_held(draft, draft.after) or (draft.state.standing and not paths)
        next_command = "git agent repair" if is_broken else None
        if is_dry or not paths:
            return Mending(None, paths, notes, next_command=next_command)
        lines = [*mending.step_trailers(draft, start), *(n.trailer(draft.actor) for n in notes)]
        commit = mending.land(draft, "take the steps that a merge left due", [], lines)
        return Mending(commit, paths, notes, next_command=next_command)

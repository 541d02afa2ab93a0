"""Passing through a gate, and using up an approval that is for one use."""

from collections.abc import Callable

from git_agent.actions import approvals
from git_agent.actions.draft import Outcome
from git_agent.actions.session import Session
from git_agent.errors import Refused
from git_agent.queries.gate_check import Gatekeeper, Reading

Ask = Callable[[Gatekeeper], Reading]


def consume(session: Session, ask: Ask, option: str | None = None) -> tuple[Reading, Outcome]:
    """The gate is read under the lock, so that of two scripts only one gets through."""
    with session.change() as draft:
        assert draft.tip is not None
        reading = ask(Gatekeeper(draft.repo, draft.tip, draft.moment, option))
        decision = reading.decision
        if decision is None or not reading.is_for_one_use:
            return reading, Outcome(None)
        if draft.before.decision(decision.id) != decision:
            cause = f"this branch lacks the approval of {decision.id}, so cannot record its use"
            raise Refused(cause, "merge the default branch, or run this there")
        approvals.mark_used(draft, decision)
        return reading, draft.commit(
            f"decision: use {decision.id}", decision.prompt, about=decision.id
        )

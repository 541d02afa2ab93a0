"""Use up a one-time approval, so that of all who race for it only one may act."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from git_agent.board.draft import BoardDraft
from git_agent.board.entries import BoardUse
from git_agent.board.publishing import Sharing, change_board
from git_agent.errors import AgentError, Refused
from git_agent.gates.check import GateAnswer, GateChecker
from git_agent.history.auditor import Auditor
from git_agent.records.decision import Decision
from git_agent.records.model import timestamp
from git_agent.records.vote import Question, Use
from git_agent.write.draft import Draft
from git_agent.write.session import Session

Ask = Callable[[GateChecker], GateAnswer]


class Consumption(NamedTuple):
    answer: GateAnswer
    commit: str | None = None
    """The commit that records the use on this branch."""
    board_commit: str | None = None


def consume(session: Session, ask: Ask, option: str | None = None) -> Consumption:
    """Judge a gate and, if a one-time approval opens it, record the use. Fetch first.

    With a remote, only the push to the board decides who may act, and a loser judges again.
    """
    board = session.view.refreshed().board
    if not board.remote and not board.exists:
        return _on_the_branch_alone(session, ask, option)
    return consume_on_the_board(session, ask, option)


def consume_on_the_board(session: Session, ask: Ask, option: str | None = None) -> Consumption:
    """Do as `consume`, and begin a board if there is none."""
    repo, tip = session.repo, session.view.tip()

    def judge() -> tuple[GateAnswer, BoardUse | None]:
        now = datetime.now(UTC)
        checker = GateChecker(Auditor.of(repo), tip, now, option)
        answer = ask(checker)
        if answer.decision is None or not answer.is_for_one_use:
            return answer, None
        question = Question.of(answer.decision, checker.authority.policy.project)
        return answer, BoardUse.of(question, session.actor, timestamp(now))

    def edit(draft: BoardDraft) -> tuple[GateAnswer, BoardUse | None]:
        answer, use = judge()
        draft.put(*filter(None, [use]))
        return answer, use

    answer, use = judge()
    if use is None:  # Nothing is pushed, so a job that may only read gets its answer.
        return Consumption(answer)
    outcome = change_board(repo, edit, Sharing.REQUIRED)
    answer, use = outcome.value
    if answer.decision is None or use is None:
        return Consumption(answer)
    return Consumption(answer, _copy_to_the_branch(session, answer.decision, use), outcome.commit)


def _on_the_branch_alone(session: Session, ask: Ask, option: str | None) -> Consumption:
    """Read the gate under the lock, so that of two scripts only one gets through."""
    with session.change() as draft:
        assert draft.tip is not None
        answer = ask(GateChecker(draft.view.auditor, draft.tip, draft.moment, option))
        if (decision := answer.decision) is None or not answer.is_for_one_use:
            return Consumption(answer)
        if draft.before.decision(decision.id) != decision:
            cause = f"this branch lacks the approval of {decision.id}, so cannot record its use"
            raise Refused(cause, "merge the default branch, or run this there")
        draft.mark_used(decision)
        return Consumption(answer, _commit(draft, decision))


def _copy_to_the_branch(session: Session, decision: Decision, use: BoardUse) -> str | None:
    """Commit the use if this branch stores the approval. It binds already, so nothing may fail."""
    try:
        with session.change() as draft:
            if draft.state.legal.decision(decision.id) != decision:
                return None
            draft.put(Use(schema_version=1, decision_id=decision.id, by=use.by, at=use.at))
            return _commit(draft, decision)
    except AgentError:
        return None


def _commit(draft: Draft, decision: Decision) -> str | None:
    return draft.commit(f"decision: use {decision.id}", decision.prompt, about=decision.id).commit

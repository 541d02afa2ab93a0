"""Commit on this branch what the board's votes have settled."""

from git_agent.records.mission import Mission
from git_agent.rules.noes import noes_in
from git_agent.rules.tally import Tally, defect_of
from git_agent.write.catch_up import catch_up
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session


def commit_catch_up(session: Session) -> Outcome:
    """Bring the records in step with the board, in one commit or none."""
    with session.change() as draft:
        catch_up(draft)
        for mission in draft.after.all(Mission):
            _take_in_lifted_stops(draft, mission)
        return draft.commit("decision: catch up with the board")


def _take_in_lifted_stops(draft: Draft, mission: Mission) -> None:
    """Add the approved question of each stop that only the board has, so that the work goes on."""
    view, authority = draft.view, draft.authority
    for no in noes_in(draft.after, authority).blocking(mission.id) if view.board.exists else ():
        if no.statement.verdict != "stop" or draft.after.decision(no.decision_id):
            continue
        for copy in view.board.questions(no.decision_id):
            voted = view.counted(draft.after.with_models(copy.decision), authority)
            decision = voted.decision(no.decision_id)
            if copy.question == no.statement.question and decision and decision.has_verdict:
                votes = Tally(decision, voted, authority.policy).votes
                draft.put(decision, *(v for v in votes if not defect_of(v, authority.policy)))

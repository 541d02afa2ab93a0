"""Commit on this branch what the board's votes have settled."""

from git_agent.errors import Refused
from git_agent.git.default_branch import published_tip
from git_agent.records.mission import Mission
from git_agent.records.model import Model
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
        if draft.before.changed_paths(draft.after) and _may_be_locked(draft):
            notice = "the votes count from the board; to record them, run this on another branch"
            return Outcome(None, notices=[f"the default branch is left as it is: {notice}"])
        return draft.commit("decision: catch up with the board")


def _may_be_locked(draft: Draft) -> bool:
    """Return whether this is the default branch as fetched, where a commit might be stranded."""
    repo, remote = draft.repo, draft.view.board.remote
    default, published = draft.view.default_branch, published_tip(repo)
    if not (default and published and draft.tip and repo.head_ref() == default.ref):
        return False
    has_own_commits = not repo.is_ancestor(draft.tip, published)
    return not (has_own_commits or repo.was_last_pushed(f"refs/remotes/{remote}/{default.name}"))


def _take_in_lifted_stops(draft: Draft, mission: Mission) -> None:
    """Add the approved question of each stop that only the board has, for the record."""
    view, authority = draft.view, draft.authority
    for no in noes_in(draft.after, authority).blocking(mission.id) if view.board.exists else ():
        if no.statement.verdict != "stop" or draft.after.decision(no.decision_id):
            continue
        for copy in view.board.questions(no.decision_id):
            voted = view.counted(draft.after.with_models(copy.decision), authority)
            decision = voted.decision(no.decision_id)
            if copy.question == no.statement.question and decision and decision.has_verdict:
                votes = Tally(decision, voted, authority.policy).votes
                valid = (vote for vote in votes if not defect_of(vote, authority.policy))
                _put_unless_refused(draft, decision, *valid)


def _put_unless_refused(draft: Draft, *models: Model) -> None:
    """Add records that come from an unsigned copy, which must not keep the others out."""
    without = draft.after
    draft.put(*models)
    try:
        draft.require_no_secret()
        draft.require_legal()
    except Refused:
        draft.after = without

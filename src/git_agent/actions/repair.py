"""Recovering from an illegal commit that got in."""

from git_agent.actions.draft import Outcome, require_committed
from git_agent.actions.session import Session
from git_agent.history.project import Project
from git_agent.records import trailers
from git_agent.repo.building import write_commit, write_tree
from git_agent.rules.catalog import Scope


def repair(session: Session) -> Outcome:
    with session.change() as draft:
        repo, tip = draft.repo, draft.tip
        assert tip is not None
        state = Project(repo).auditor.state(tip)
        false = {one.commit for one in state.standing if one.rule.scope is Scope.MESSAGE}
        if not state.held and not false:
            return Outcome(None)
        require_committed(draft.target, list(state.held))
        retractions = sorted(f"{trailers.RETRACT_KEY}: {commit}" for commit in false)
        subject = "chore(agent): repair the records"
        message = trailers.compose(subject, state.held, retractions)
        commit = write_commit(repo, write_tree(repo, tip, state.held), [tip], message)
        draft.target.advance(tip, commit, "git agent: repair")
        return Outcome(commit, notices=[f"restored {path}" for path in state.held], subject=subject)

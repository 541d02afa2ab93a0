"""Recording a command in a run's journal, and in its mission's command log."""

from git_agent.actions import runs
from git_agent.actions.draft import Draft, Outcome, require_committed
from git_agent.actions.planning import log_commands
from git_agent.actions.session import Session
from git_agent.errors import CannotRun, Refused
from git_agent.records import command_log
from git_agent.records.run import COMMAND, Event, Run
from git_agent.repo.git import GitFailed
from git_agent.text import clip, command, same_line

_LONGEST = 1_000


def rehearse(session: Session, id: str | None, shown: str) -> str:
    """Refuse now whatever would stop the commit afterwards. Returns the run's id."""
    with session.change() as draft:
        run = _note(draft, id, shown, 0)
        paths = draft.before.changed_paths(draft.after)
        if held := [path for path in paths if path in draft.state.held]:
            raise Refused(f"{held[0]} holds an illegal change, so nothing ran", "git agent repair")
        require_committed(draft.target, paths)
        draft.require_legal()
    try:
        session.repo.git.run("var", "GIT_COMMITTER_IDENT")
    except GitFailed:
        cause = "git could not make a commit, so nothing ran"
        raise CannotRun(cause, "set user.name and user.email") from None
    return run.id


def record(session: Session, id: str, shown: str, exit_code: int) -> Outcome:
    with session.change() as draft:
        _note(draft, id, shown, exit_code)
        draft.details["exit_code"] = exit_code
        return draft.commit(f"run: record exit {exit_code} in {id}", shown, about=id)


def _note(draft: Draft, id: str | None, shown: str, exit_code: int) -> Run:
    run, line = runs.find(draft, id), clip(same_line(shown), _LONGEST)
    if run.status != "running":
        start = command("run", "start", *([run.id] if run.status == "queued" else []))
        raise Refused(f"{run.id} is {run.status}, so it takes no command", start)
    seen = {"message": f"exit {exit_code}: {line}", "command": line, "exit_code": exit_code}
    runs.amend(draft, run, Event.model_validate({"type": COMMAND, "at": draft.now, **seen}))
    if mission := draft.before.mission(run.mission_id):
        task = (run.task_id or "").removeprefix(f"{mission.id}/")
        entry = command_log.entry(draft.now, draft.actor, f"exit {exit_code}", line)
        log_commands(draft, mission.id, task if task in mission.by_id else None, [entry])
    return run

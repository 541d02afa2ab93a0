"""Record a command in a run's journal, and in its mission's command log."""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from git_agent import limits
from git_agent.errors import CannotRun, Refused
from git_agent.git import config, index
from git_agent.git.crash_recovery import LOCK_WAIT_SECONDS, require_no_git_lock
from git_agent.git.repository import Repository
from git_agent.missions.planning import log_commands
from git_agent.records import codec, command_log
from git_agent.records.run import COMMAND, Event, Run
from git_agent.records.secret_guard import require_no_secret
from git_agent.runs import runs
from git_agent.text import clip, command, same_line
from git_agent.write.draft import Draft, Outcome, require_committed
from git_agent.write.session import Session

_LONGEST = 1_000
OMITTED = "..."
_PROGRAM = re.compile(r"(?:[^=:]*/)?([\w.+-]+)")


def outline(repo: Repository, words: Sequence[str]) -> str:
    """Return the program and its tracked paths. Any other argument could be a secret."""
    top = repo.require_work_tree()
    files = index.tracked_files(repo)
    tracked = {*files, *map(str, _folders(files))}

    def from_top(word: str) -> str | None:
        # In `tests/a.py::test_b` and `--config=a.toml`, only a part is the path.
        for typed in (word, word.partition("::")[0], word.partition("=")[2]):
            if typed and os.path.lexists(typed):
                path = Path(os.path.normpath(Path(typed).parent.resolve() / Path(typed).name))
                if path.is_relative_to(top) and (inner := str(path.relative_to(top))) in tracked:
                    return inner
        return None

    name = _PROGRAM.fullmatch(words[0])
    program = ("/" in words[0] and from_top(words[0])) or (name[1] if name else None)
    kept: list[str] = []
    for is_known, run in groupby([program, *map(from_top, words[1:])], bool):
        kept += filter(None, run) if is_known else [OMITTED]
    return shlex.join(kept)


def _folders(files: Sequence[str]) -> set[Path]:
    own = map(Path, {file.rpartition("/")[0] for file in files})
    return {folder for one in own for folder in (one, *one.parents)}


def rehearse(session: Session, id: str | None, shown: str) -> str:
    """Refuse, before the command runs, whatever would stop its commit. Return the run's id."""
    with session.change() as draft:
        require_no_secret(draft.before, [("the command line", shown)])
        run = _note(draft, id, shown, 0)
        if len(codec.dump(run)) > limits.JOURNAL_BYTES:
            cause = f"the journal of {run.id} is full, so nothing ran"
            raise Refused(cause, f"{command('run', 'finish', run.id)} && {command('run', 'start')}")
        paths = draft.before.changed_paths(draft.after)
        if held := [path for path in paths if path in draft.state.held]:
            raise Refused(f"{held[0]} holds an illegal change, so nothing ran", "git agent repair")
        require_committed(draft.target, paths)
        draft.require_legal()
        require_no_git_lock(session.repo, patience=LOCK_WAIT_SECONDS)
    if not config.has_identity(session.repo):
        cause = "git could not make a commit, so nothing ran"
        raise CannotRun(cause, "set user.name and user.email")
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

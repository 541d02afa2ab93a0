"""Start, amend and finish a run, which is the journal of one agent's session.

Only that agent's commits change the file, so it never conflicts with a verdict.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from git_agent.decisions.questions import is_a_decision
from git_agent.errors import Refused
from git_agent.git.repository import Repository
from git_agent.records import lookup
from git_agent.records.decision import Decision
from git_agent.records.mission import qualified
from git_agent.records.model import instant
from git_agent.records.run import DECISION_MOVED, Event, Run
from git_agent.runs import queries
from git_agent.text import command, one_line, printable, same_name
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session


@dataclass(frozen=True)
class RunOptions:
    subject: str | None = None
    """A mission or a milestone. With none, the one that the actor is working on."""
    activity: str = ""
    kind: str = "implement"
    role: str | None = None
    task: str | None = None
    status: str = "running"
    id: str | None = None


def start(session: Session, options: RunOptions) -> Outcome:
    """Begin a run or, if the subject is the id of a queued run, start that one."""
    with session.change() as draft:
        if options.subject and options.subject.upper().startswith("R-"):
            run = lookup.find(draft.before, Run, options.subject)
            draft.require_step(run.id, "running")
            run = amend(draft, run, status="running", **_agent_and_position(draft))
        else:
            run = begin(draft, options, *_subject(draft, options.subject))
        return draft.commit(f"run: start {run.id}", run.headline, about=run.id)


def begin(
    draft: Draft, options: RunOptions, mission_id: str | None, milestone_id: str | None
) -> Run:
    milestone = qualified(mission_id, milestone_id) if mission_id and milestone_id else None
    run = Run.model_validate(
        {
            "schema_version": 1,
            "run_id": draft.new_id(Run, options.id),
            "task_id": options.task or milestone,
            "mission_id": mission_id,
            "role": options.role,
            "kind": options.kind,
            "status": options.status,
            "activity": shorten_paths(draft.repo, options.activity) or None,
            "started_at": draft.now,
            "updated_at": draft.now,
            **_agent_and_position(draft),
        }
    ).spelled_out()
    draft.put(run)
    return run


def finish(session: Session, id: str | None, status: str, note: str, next_action: str) -> Outcome:
    with session.change() as draft:
        run, prose = find(draft, id), partial(shorten_paths, draft.repo)
        draft.require_step(run.id, status)
        events = [Event(type="finished", status=status, message=prose(note), at=draft.now)]
        ended = {"finished_at": draft.now, "head_commit": draft.tip}
        ended["next_action"] = prose(next_action) or run.next_action
        amend(draft, run, *(events if note else ()), status=status, **ended)
        return draft.commit(f"run: finish {run.id}", run.headline, prose(note), about=run.id)


def find(draft: Draft, id: str | None) -> Run:
    """Return the run with this id or, with none, the actor's current run."""
    run = lookup.find(draft.before, Run, id) if id else current(draft)
    if run is None:
        hints = command("run", "start"), command("list", "runs", "--status", "running")
        raise Refused(f"{draft.actor} has no run under way", *hints)
    return run


def current(draft: Draft) -> Run | None:
    """Return the actor's latest running run, preferring one on this branch."""
    running = (run for run in draft.before.all(Run) if run.status == "running")
    own, branch = [run for run in running if same_name(run.agent_id, draft.actor)], _branch(draft)
    return max(own, key=lambda run: (run.branch == branch, instant(run.started_at)), default=None)


def amend(draft: Draft, run: Run, *events: Event, **changes: object) -> Run:
    """Change a run, and first add an event for each decision that has affected it since."""
    known = {event.canonical() for event in run.events_of(DECISION_MOVED)}
    moves = sorted(_decision_events(draft, run), key=lambda event: instant(event.at))
    news = [event for event in moves if event.canonical() not in known]
    amended = run.evolve(events=[*run.events, *news, *events], updated_at=draft.now, **changes)
    draft.put(amended)
    return amended


def _subject(draft: Draft, typed: str | None) -> tuple[str | None, str | None]:
    try:
        return queries.subject_of(draft.before, typed, draft.actor)
    except queries.SeveralMissions:
        draft.notices.append("several missions are under way, and this run belongs to none")
        return None, None


def _decision_events(draft: Draft, run: Run) -> Iterator[Event]:
    for decision in _moved_during(draft, run):
        is_of_mission = run.mission_id is not None and decision.mission_id == run.mission_id
        is_for_task = run.task_id is not None and decision.task_id == run.task_id
        is_for_all = is_of_mission and not (decision.task_id and run.task_id)
        is_own = same_name(decision.requested_by, run.agent_id)
        if is_for_task or is_for_all or (is_own and decision.mission_id in (None, run.mission_id)):
            by = decision.resolved_by or decision.requested_by
            message = f"{decision.id} {decision.status}, by {by}: {one_line(decision.prompt)[:200]}"
            seen = {"status": decision.status, "message": message, "decision_id": decision.id}
            yield Event.model_validate({"type": DECISION_MOVED, "at": decision.updated_at, **seen})


def _moved_during(draft: Draft, run: Run) -> list[Decision]:
    """Return the decisions that changed since the run began.

    Commits are compared where possible, since a verdict may be older than the merge that brings it.
    """
    if base := run.base_commit and draft.repo.find_commit(run.base_commit):
        paths = draft.repo.snapshot(base).changed_paths(draft.before)
        return draft.before.load_all(Decision, filter(is_a_decision, paths))
    began = instant(run.started_at)
    return [one for one in draft.before.all(Decision) if instant(one.updated_at) >= began]


def _agent_and_position(draft: Draft) -> dict[str, object]:
    return {"agent_id": draft.actor, "branch": _branch(draft), "base_commit": draft.tip}


def _branch(draft: Draft) -> str | None:
    return printable(draft.repo.head_branch() or "") or None


_PATH_START = r"(?:(?<![\w./~}*)\]-])|(?<=^-\w)|(?<=\s-\w)|(?<=file://))"
_PATH_END = r"""(?![^/\s'"`:;,|&<>()\]}])"""


def shorten_paths(repo: Repository, text: str) -> str:
    """Write the work tree as `.` and the home folder as `~`. Any other path may be a route."""
    top, environment = repo.require_work_tree(), repo.git.environment
    # The shell's spelling differs where a symbolic link leads to the work tree.
    here = Path(environment.get("PWD", "/"))
    spellings = {str(top), *(str(one) for one in (here, *here.parents) if one.resolve() == top)}
    for spelling in sorted(spellings, key=len, reverse=True):
        text = _replace_folder(text, spelling, ".")
    return _replace_folder(text, environment.get("HOME", ""), "~")


def _replace_folder(text: str, folder: str, short: str) -> str:
    if not folder.strip("/"):
        return text
    return re.sub(f"{_PATH_START}{re.escape(folder.rstrip('/'))}{_PATH_END}", short, text)

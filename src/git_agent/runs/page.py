"""Write the `show` pages of a run, a handoff and a conversation."""

from collections.abc import Iterable, Iterator

from git_agent import style
from git_agent.records.conversation import Conversation
from git_agent.records.handoff import Handoff
from git_agent.records.run import Run
from git_agent.records.snapshot import Snapshot
from git_agent.text import command, one_line


def run_page(run: Run) -> Iterator[str]:
    yield f"{style.strong(run.id)} {style.state(run.status)}  {one_line(run.headline)}".rstrip()
    yield ""
    yield from _fields(
        kind=run.kind,
        agent=run.agent_id,
        role=run.role,
        mission=run.mission_id,
        task=run.task_id,
        branch=run.branch,
        started=style.time(run.started_at),
        finished=run.finished_at and style.time(run.finished_at),
        next=run.next_action,
    )
    events = (
        (style.time(one.at), one_line(one.type), one_line(one.message or one.activity or ""))
        for one in run.events
    )
    yield from style.section("Events", style.columns(events))


def handoff_page(handoff: Handoff, acceptance: Run | None) -> Iterator[str]:
    progress, verification = handoff.task_progress, handoff.verification
    yield f"{style.strong(handoff.id)} {'accepted' if acceptance else 'not accepted yet'}"
    yield from ("", style.indented(handoff.next_action), "")
    yield from _fields(
        left=f"{style.time(handoff.produced_at)} by {handoff.sender.agent_id}",
        to=handoff.to.role,
        mission=handoff.mission_id,
        task=handoff.task_id,
        step=progress.current_step,
        accepted=f"by {acceptance.agent_id}, in {acceptance.id}" if acceptance else None,
        next=None if acceptance else command("handoff", "accept", handoff.id),
    )
    ran = (f"exit {one.exit_code}: {one.command}" for one in verification.commands_run)
    yield from _listed("Constraints", handoff.constraints)
    yield from _listed("Done", progress.completed_steps)
    yield from _listed("Remaining", progress.remaining_steps)
    yield from _listed("Files changed", handoff.artifacts.completed)
    yield from _listed("Commands run", ran)
    yield from _listed("Commands needed", verification.commands_needed)
    yield from _listed("Known failures", verification.known_failures)


def conversation_page(conversation: Conversation, snapshot: Snapshot) -> Iterator[str]:
    yield f"{style.strong(conversation.id)}  {one_line(conversation.topic)}".rstrip()
    yield ""
    yield from _fields(
        outcome=conversation.outcome,
        domain=conversation.domain,
        created=style.time(conversation.created_at),
        updated=style.time(conversation.updated_at),
    )
    yield from _linked("Decisions", conversation.decisions_refs, snapshot)
    yield from _linked("Missions", conversation.relations.mission_ids, snapshot)


def _fields(**values: str | None) -> Iterator[str]:
    return style.fields((label, one_line(value or "")) for label, value in values.items())


def _listed(title: str, texts: Iterable[str]) -> list[str]:
    return style.section(title, map(one_line, texts))


def _linked(title: str, ids: list[str], snapshot: Snapshot) -> list[str]:
    records = ((id, snapshot.locate(id)[1]) for id in ids)
    rows = (
        (id, style.state(one.state), style.brief(one.headline)) if one else (id, "absent", "")
        for id, one in records
    )
    return style.section(title, style.columns(rows))

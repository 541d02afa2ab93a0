"""`inbox`, for a terminal."""

from collections.abc import Iterator
from datetime import datetime

from git_agent.queries.inbox import Item
from git_agent.records.decision import DEFAULT_OPTIONS
from git_agent.render import style
from git_agent.render.decision_page import held_line
from git_agent.text import clip, one_line

_PLACES_SHOWN = 3


def inbox_lines(items: list[Item], now: datetime) -> Iterator[str]:
    for index, item in enumerate(items):
        decision = item.question.standing.decision
        asked = f"{style.age(decision.created_at, now)} by {one_line(decision.requested_by)}"
        yield from [""] if index else []
        yield f"{style.strong(decision.id)}  {style.faint(asked)}"
        yield style.indented(clip(decision.prompt, 600))
        yield from (f"  {line}" for line in style.fields(_facts(item)))
    if not items:
        yield "Nothing waits for you."


def _facts(item: Item) -> Iterator[tuple[str, str | None]]:
    standing, blocks = item.question
    decision, others = standing.decision, len(item.tips) - _PLACES_SHOWN
    places = ", ".join(one_line(tip.label) for tip in item.tips[:_PLACES_SHOWN])
    yield "gate", f"{decision.gate.action} {style.brief(decision.gate.resource_ref, 200)}"
    if tuple(decision.options) != DEFAULT_OPTIONS:
        yield "options", " | ".join(map(style.brief, decision.options))
    yield "on", f"{places} and {others} more" if others > 0 else places
    yield "blocks", ", ".join(map(held_line, blocks))
    yield "mission", None if blocks else one_line(decision.mission_id or "")
    if (standing.quorum or 1) > 1:
        yield "votes", f"{standing.approvals} of {standing.quorum}"
    yield "not yours", one_line(item.excuse or "")
    yield "answer", one_line(item.commands["approve"])

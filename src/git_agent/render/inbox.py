"""`inbox`, for a terminal."""

from collections.abc import Iterator
from datetime import datetime

from git_agent.queries.attestations import Attestation
from git_agent.queries.inbox_item import Item
from git_agent.records.decision import DEFAULT_OPTIONS
from git_agent.render import style
from git_agent.render.decision_page import held_line
from git_agent.repo.tips import Tip
from git_agent.text import clip, one_line

_PLACES_SHOWN = 3
_Facts = Iterator[tuple[str, str | None]]


def inbox_lines(items: list[Item | Attestation], now: datetime) -> Iterator[str]:
    who: str | None
    for index, item in enumerate(items):
        if isinstance(item, Item):
            decision, facts = item.question.standing.decision, _of_a_question(item)
            name, who, text = decision.id, decision.requested_by, decision.prompt
        else:
            assertion, facts = item.check.assertion, _of_an_attestation(item)
            name, who, text = f"{item.check.subject} {assertion.id}", item.owner, assertion.text
        asked = style.age(item.since, now) + (f" by {one_line(who)}" if who else "")
        yield from [""] if index else []
        yield f"{style.strong(name)}  {style.faint(asked)}"
        yield style.indented(clip(text, 600))
        yield from (f"  {line}" for line in style.fields(facts))
    if not items:
        yield "Nothing waits for you."


def _of_an_attestation(item: Attestation) -> _Facts:
    yield "needs", "your review, in a checkout of that work"
    yield "on", _places(item.tips)
    yield "blocks", item.check.subject
    yield "not yours", one_line(item.excuse or "")
    yield "answer", one_line(item.command)


def _of_a_question(item: Item) -> _Facts:
    standing, blocks = item.question
    decision = standing.decision
    yield "gate", f"{decision.gate.action} {style.brief(decision.gate.resource_ref, 200)}"
    if tuple(decision.options) != DEFAULT_OPTIONS:
        yield "options", " | ".join(map(style.brief, decision.options))
    yield "on", _places(item.tips)
    yield "stale", one_line(standing.marks["stale"]) if standing.stale else None
    yield "blocks", ", ".join(map(held_line, blocks))
    yield "mission", None if blocks else one_line(decision.mission_id or "")
    if (standing.quorum or 1) > 1:
        yield "votes", f"{standing.approvals} of {standing.quorum}"
    yield "not yours", one_line(item.excuse or "")
    yield "answer", one_line(item.commands["approve"])


def _places(tips: list[Tip]) -> str:
    shown = ", ".join(one_line(tip.label) for tip in tips[:_PLACES_SHOWN])
    others = len(tips) - _PLACES_SHOWN
    return f"{shown} and {others} more" if others > 0 else shown

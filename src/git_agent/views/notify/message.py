"""Word a notification so that no chat service acts on what an agent wrote."""

from collections.abc import Callable
from typing import NamedTuple

from git_agent.text import clip, command, spelled_out
from git_agent.views.attestations import WantedAttestation
from git_agent.views.inbox import InboxItem

# Each service escapes in its own way, and Apprise passes mentions on. None reads a full-width sign.
_FULL_WIDTH = {ord(sign): ord(sign) + 0xFEE0 for sign in "@<>&#*_~`|[]{}\\"}

Link = Callable[[str], str]
"""Returns the address of a record's page."""


class Message(NamedTuple):
    title: str
    body: str


def message_for(item: InboxItem | WantedAttestation, link: Link | None) -> Message:
    who: str | None
    if isinstance(item, InboxItem):
        decision = item.question.standing.decision
        id, who, text = item.name, decision.requested_by, decision.prompt
        title = f"{inert(decision.id)} waits for your answer"
    else:
        id, who, text = item.check.subject, item.owner, item.check.assertion.text
        title = f"{inert(id)} waits for your review"
    way = link(id) if link else f"Run: {command('inbox', '-i', '--fetch')}"
    return Message(title, f"From {inert(who or 'an agent', 80)}: {inert(text)}\n{way}")


def inert(text: str, length: int = 300) -> str:
    """Return a user's text as one short line with no mention, markup or URL in it."""
    line = spelled_out(clip(" ".join(text.split()), length))
    return line.translate(_FULL_WIDTH).replace("://", "：//")

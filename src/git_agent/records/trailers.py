"""Read and write the lines of a commit message that declare steps."""

import re
import textwrap
from collections.abc import Iterable
from typing import NamedTuple

from git_agent import limits
from git_agent.records import forge_syntax
from git_agent.records.kinds import KINDS
from git_agent.records.lifecycle import Step
from git_agent.records.secret_detector import masked
from git_agent.text import clip, one_line, printable

RETRACT_KEY = "Agent-Retract"
_SUBJECT_LENGTH = 72
_QUOTE_LENGTH = 2_000
_QUOTES = 40

# Git reads only the last paragraph, but a squash leaves trailers indented or mid-message.
_TRAILER = re.compile(rf"^[ \t]*+(?:[*-] )?Agent-({'|'.join(KINDS)})[ \t]*:(.*)$", re.I | re.M)
_VALUE = re.compile(r"(\S++)\s++(\w++)\s*+->\s*+(\w++)\s++by\s++(\S.*)", re.I)
_RETRACTION = re.compile(rf"^[ \t]*+{RETRACT_KEY}:[ \t]*+([0-9a-f]{{40,64}})\b", re.I | re.M)
_SQUASHED_COMMIT = re.compile(r"^commit [0-9a-f]{40,64}\b", re.M)


class Declaration(NamedTuple):
    """What a message says happened, oldest step first."""

    steps: tuple[Step, ...] = ()
    malformed: tuple[str, ...] = ()
    retracted: tuple[str, ...] = ()
    """Commits whose false trailers this one withdraws."""
    is_too_long: bool = False


def parse(message: str) -> Declaration:
    if len(message.encode(errors="replace")) > limits.MESSAGE_BYTES:
        return Declaration(is_too_long=True)
    steps, malformed = [], []
    # `git merge --squash` lists the newest commit first.
    for part in reversed(_SQUASHED_COMMIT.split(message)):
        for line in _TRAILER.finditer(part):
            value = _VALUE.fullmatch(forge_syntax.unescape(line[2].strip()))
            kind = KINDS.get(line[1].lower())
            if value and kind:
                id, source, target, actor = value.groups()
                steps.append(Step(kind.lifecycle, id, source.lower(), target.lower(), actor))
            elif _is_meant_for_us(line[2].strip()):
                malformed.append(line[0].strip())
    return Declaration(tuple(steps), tuple(malformed), tuple(_RETRACTION.findall(message)))


def _is_meant_for_us(value: str) -> bool:
    """Tell whether a value begins with an id or has an arrow. Other tools use these keys too."""
    prefixes = tuple(f"{kind.lifecycle.prefix}-" for kind in KINDS.values())
    return value.startswith(prefixes) or any(arrow in value for arrow in ("->", "=>", "→"))


def trailer(step: Step) -> str:
    value = f"{step.id} {step.source} -> {step.target} by {one_line(step.actor)}"
    return f"{step.lifecycle.trailer_key}: {forge_syntax.escape(value)}"


def quote(text: str) -> str:
    """Return users' text in a form that neither git nor a forge acts on."""
    lines = printable(clip(masked(text.strip()), _QUOTE_LENGTH)).split("\n")
    wrapped = (
        part for line in lines for part in textwrap.wrap(line, 70, break_on_hyphens=False) or [""]
    )
    return "\n".join(f"> {forge_syntax.escape(line)}".rstrip() for line in wrapped)


def compose(subject: str, quoted: Iterable[str], trailers: Iterable[str]) -> str:
    texts = [text for text in quoted if text.strip()]
    if len(texts) > _QUOTES:
        texts[_QUOTES:] = [f"and {len(texts) - _QUOTES} more"]
    # Linters refuse closing punctuation, and the beginning of an id still finds its record.
    subject = forge_syntax.escape(one_line(subject))[:_SUBJECT_LENGTH].rstrip(" .,:;!?\\")
    body = "\n".join(map(quote, texts))
    return "\n\n".join(filter(None, [subject, body, "\n".join(trailers)])) + "\n"

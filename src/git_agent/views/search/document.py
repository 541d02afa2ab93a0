"""The words of one record, in the form that the cache keeps. This loads no model."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_FIELDS = {
    "prompt": "question",
    "options": "option",
    "rationale": "reason",
    "reason": "reason",
    "resource_ref": "gate",
    "title": "title",
    "description": "description",
    "topic": "topic",
    "release_note": "note",
    "message": "note",
    "activity": "note",
    "attestation": "attestation",
    "text": "assertion",
    "next_action": "next action",
    "constraints": "constraint",
    "known_failures": "failure",
    "summary": "summary",
    **dict.fromkeys(("current_step", "completed_steps", "in_progress", "remaining_steps"), "step"),
    **dict.fromkeys(("command", "commands_needed"), "command"),
}
"""The keys that hold somebody's words, each with the name that a match in it goes by."""
_NOT_PROSE = ("milestones", "question")
"""A milestone is a record of its own, and a vote only repeats its question."""
_DEFAULT_OPTIONS = ["approve", "reject", "revise"]

Passage = tuple[str, str]
"""What a text is, such as `reason`, and the text."""


class Document(NamedTuple):
    kind: str
    id: str
    passages: Sequence[Passage]
    state: str | None = None
    headline: str = ""
    place: str | None = None
    """The board or the branch that holds it, if this commit does not."""


def passages_in(data: Any, key: str = "") -> Iterator[Passage]:
    """Yield the words in the JSON of a record, a contract, evidence or a vote."""
    if isinstance(data, dict):
        if "verdict" in data:
            yield f"{data['verdict']} by {data['approver']}", data.get("rationale", "")
            return
        for name, value in data.items():
            if name in _FIELDS or (isinstance(value, dict | list) and name not in _NOT_PROSE):
                yield from passages_in(value, name)
    elif isinstance(data, list) and data != _DEFAULT_OPTIONS:
        for value in data:
            yield from passages_in(value, key)
    elif isinstance(data, str) and key in _FIELDS:
        # A gate ends in a digest, where any short word or number would turn up by chance.
        is_gate = key == "resource_ref"
        if not (is_gate and data.startswith("question:")):
            yield _FIELDS[key], (data.rpartition("@")[0] or data) if is_gate else data

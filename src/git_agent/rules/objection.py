"""The reasons not to rely on a decision. This imports no model, so cached reads stay quick."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Kind = Literal[
    "not-approved",
    "answered",
    "revoked",
    "imported",
    "redacted",
    "unsigned",
    "not-entitled",
    "quorum",
    "expired",
    "used",
    "overruled",
    "copied",
    "other-option",
    "stale",
]
FROM_THE_START: tuple[Kind, ...] = ("imported", "unsigned", "answered")
"""These say how a verdict was made, and not what became of it."""
STILL_STANDING: tuple[Kind, ...] = (*FROM_THE_START, "used")
"""With one of these a decision opens no gate, and yet it is still what was decided."""


class Objection(NamedTuple):
    kind: Kind
    cause: str

    def as_json(self) -> dict[str, str]:
        return {"kind": self.kind, "message": self.cause}


def as_json(objections: Sequence[Objection]) -> dict[str, object]:
    return {"objections": [one.as_json() for one in objections]}


def beside_a_record(objections: Sequence[Objection]) -> dict[str, object]:
    """Return the JSON key to add to a record, or nothing if its verdict stands as given."""
    return {} if all(one.kind in STILL_STANDING for one in objections) else as_json(objections)

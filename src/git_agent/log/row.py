"""The row of `list`. It is apart from `build_rows`, so that cached rows load no pydantic."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from git_agent.rules.objection import Objection, beside_a_record


class Row(NamedTuple):
    kind: str
    id: str
    state: str = ""
    headline: str = ""
    mission: str | None = None
    created: float = 0
    json: str = ""
    problem: str = ""
    """For a file that cannot be read, why. Its path is then the id."""
    objections: Sequence[Objection] = ()
    """For a decision. They depend on more than its file, so `listing` adds them."""

    @property
    def shown_state(self) -> str:
        is_answered = any(one.kind == "answered" for one in self.objections)
        return "answered" if is_answered else self.state

    def as_json(self) -> Any:
        return json.loads(self.json) | beside_a_record(self.objections)

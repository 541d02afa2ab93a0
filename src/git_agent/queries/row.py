"""What a listing needs to know of one record."""

import json
from typing import Any, NamedTuple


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

    def as_json(self) -> Any:
        return json.loads(self.json)

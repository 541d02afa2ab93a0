"""Each kind of record, described once. This loads no model, so that cached reads stay quick."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from git_agent.names import ROOT
from git_agent.records import lifecycle
from git_agent.records.lifecycle import Lifecycle

if TYPE_CHECKING:
    from git_agent.records.model import Record


@dataclass(frozen=True, eq=False)
class RecordKind:
    """One kind of record: its life cycle, where its files are, and its model."""

    lifecycle: Lifecycle
    files: tuple[str, ...]
    """Where one can be under .agent. `{id}` is its own id, and `{mission}` its mission's."""
    module: str
    """The module of this package that defines its model."""

    @property
    def name(self) -> str:
        return self.lifecycle.kind

    @property
    def prefix(self) -> str:
        """What its ids start with, before the dash."""
        return self.lifecycle.prefix

    @property
    def folders(self) -> list[str]:
        """The folders directly under .agent that can hold one."""
        return [file.partition("/")[0] for file in self.files]

    @property
    def has_own_file(self) -> bool:
        return "{id}" in self.files[0]

    @cached_property
    def model(self) -> "type[Record]":
        module = import_module(f"{__package__}.{self.module}")
        model: type[Record] = getattr(module, self.name.capitalize())
        return model

    def path(self, id: str, mission_id: str | None = None) -> str:
        """Return the path of a record's file: under its mission, if it has one and can be there."""
        file = self.files[-1 if mission_id else 0]
        return f"{ROOT}/{file.format(id=id, mission=mission_id)}"


KINDS = {
    kind.name: kind
    for kind in (
        RecordKind(lifecycle.DECISION, ("decisions/{id}.json",), "decision"),
        RecordKind(lifecycle.MISSION, ("missions/{id}/mission.json",), "mission"),
        RecordKind(lifecycle.MILESTONE, ("missions/{mission}/mission.json",), "mission"),
        RecordKind(lifecycle.WAITPOINT, ("waitpoints/{id}.json",), "waitpoint"),
        RecordKind(lifecycle.RUN, ("runs/{id}.json",), "run"),
        RecordKind(
            lifecycle.HANDOFF,
            ("handoffs/{id}.json", "missions/{mission}/handoffs/{id}.json"),
            "handoff",
        ),
        RecordKind(
            lifecycle.CONVERSATION, ("conversations/{id}/conversation.json",), "conversation"
        ),
    )
}
FILED_KINDS = {kind.prefix: kind for kind in KINDS.values() if kind.has_own_file}
"""The kinds whose records have a file each, by prefix."""

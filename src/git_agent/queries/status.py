"""The whole project at a glance."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from git_agent.queries.progress import Progress, unfinished_missions
from git_agent.queries.questions import Held, held, open_decisions
from git_agent.queries.standing import Standing
from git_agent.records.snapshot import Snapshot
from git_agent.rules.authority import Authority


class Question(NamedTuple):
    standing: Standing
    blocks: list[Held]

    def as_json(self) -> dict[str, object]:
        decision = self.standing.decision
        named = {"prompt", "options", "gate", "requested_by", "created_at", "mission_id"}
        return {
            "id": decision.id,
            **decision.model_dump(mode="json", include=named),
            "approvals": self.standing.approvals,
            "quorum": self.standing.quorum,
            "blocks": [one.as_json() for one in self.blocks],
        }


class Status(NamedTuple):
    missions: list[Progress]
    """The unfinished ones."""
    questions: list[Question]
    lapsed: list[Held]
    """Waitpoints whose time is up, and that nobody has closed yet."""

    def as_json(self) -> dict[str, object]:
        return {
            "missions": [one.as_json() for one in self.missions],
            "waiting": [one.as_json() for one in self.questions],
            "expired": [one.as_json() for one in self.lapsed],
        }


def status(legal: Snapshot, authority: Authority, now: datetime, actor: str | None) -> Status:
    missions = [Progress(one, legal, authority, now, actor) for one in unfinished_missions(legal)]
    lapsed = [one for one in held(legal.waiting.values(), now) if one.status == "expired"]
    return Status(missions, list(questions(legal, authority, now)), lapsed)


def questions(legal: Snapshot, authority: Authority, now: datetime) -> Iterator[Question]:
    blocks: dict[str | None, list[Held]] = {}
    for one in held(legal.waiting.values(), now):
        blocks.setdefault(one.waitpoint.decision_id, []).append(one)
    for decision in open_decisions(legal):
        yield Question(Standing(decision, legal, authority, now), blocks.get(decision.id, []))

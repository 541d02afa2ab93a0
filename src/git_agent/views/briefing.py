"""Cut a briefing to a size that fits any prompt, and print it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from git_agent import style
from git_agent.text import clip, command, one_line

_BUDGET = 7_500
"""Below the documented 8,000 characters, since the text adds a line to each cut section."""
_ITEM_LENGTH = 300


class BriefingItem(NamedTuple):
    id: str
    status: str
    text: str

    @classmethod
    def of(cls, id: str, status: str, text: str) -> "BriefingItem":
        return cls(id, status, short(text, _ITEM_LENGTH))


def short(text: str, length: int) -> str:
    return clip(one_line(text[: 4 * length]), length)


@dataclass(frozen=True)
class Briefing:
    mission: Mapping[str, object] | None
    next_command: str
    sections: Mapping[str, list[BriefingItem]]
    """Each with its most important items first."""
    totals: Mapping[str, int]

    def items(self, section: str) -> list[BriefingItem]:
        return self.sections.get(section, [])

    def left_out(self, section: str) -> int:
        return self.totals.get(section, 0) - len(self.items(section))

    def as_json(self) -> dict[str, object]:
        return {
            "mission": self.mission,
            "next": self.next_command,
            **{name: [item._asdict() for item in items] for name, items in self.sections.items()},
            "left_out": {name: count for name in self.totals if (count := self.left_out(name))},
        }

    def filled_from(self, sources: Mapping[str, Iterable[BriefingItem]]) -> "Briefing":
        """Add items until the JSON form, which is the longer one, reaches the budget.

        Sections take turns, so that a long one crowds out no other.
        """
        sections: dict[str, list[BriefingItem]] = {name: [] for name in sources}
        briefing = replace(self, sections=sections)
        pending: dict[str, Iterator[BriefingItem]] = {
            name: iter(one) for name, one in sources.items()
        }
        while pending:
            for name, source in list(pending.items()):
                item = next(source, None)
                if item is None or not briefing._takes(sections[name], item):
                    del pending[name]
        return briefing

    def _takes(self, section: list[BriefingItem], item: BriefingItem) -> bool:
        section.append(item)
        fits = len(json.dumps(self.as_json(), indent=2, ensure_ascii=False)) <= _BUDGET
        if not fits:
            section.pop()
        return fits


_SECTIONS = {
    "stops": ("Stopped; only an approver lets it go on", "status"),
    "milestones": ("Milestones", "list milestones"),
    "waitpoints": ("Waitpoints", "list waitpoints"),
    "failing_assertions": ("Failing assertions", "status"),
    "standing_decisions": ("Standing decisions", "list decisions --status approved"),
    "answers": ("Answers in words; they allow nothing", "list decisions --status canceled"),
    "lapsed_decisions": ("No longer approved; do not rely on these", "list decisions"),
    "rejected_decisions": ("Rejected; do not do these", "list decisions --status rejected"),
    "open_decisions": ("Not decided yet", "list decisions --status open"),
    "comments": ("Comments, newest first", "show ID"),
    "last_handoff": ("Last handoff", "list handoffs"),
    "other_missions": ("Other missions", "status"),
}


def briefing_lines(briefing: Briefing) -> Iterator[str]:
    if mission := briefing.mission:
        head = f"{style.strong(str(mission['id']))} {style.state(str(mission['status']))}"
        yield f"{head}, {mission['done']} of {mission['total']} milestones done: {mission['title']}"
        yield from [f"Goal: {mission['goal']}"] if mission["goal"] else []
    else:
        yield "No mission is under way."
    for name, (title, listing) in _SECTIONS.items():
        lines = [f"{id} {style.state(status)}: {text}" for id, status, text in briefing.items(name)]
        if count := briefing.left_out(name):
            lines.append(f"and {count} more: {command(*listing.split())}")
        yield from style.section(title, lines)
    yield from ("", f"Next: {briefing.next_command}")

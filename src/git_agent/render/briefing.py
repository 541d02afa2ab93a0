"""`resume`, as text for an agent's prompt. Nothing is padded, since every character counts."""

from collections.abc import Iterator

from git_agent.queries.briefing import Briefing
from git_agent.render import style
from git_agent.text import command

_SECTIONS = {
    "stops": ("Stopped; only an approver lets it go on", "status"),
    "milestones": ("Milestones", "list milestones"),
    "waitpoints": ("Waitpoints", "list waitpoints"),
    "failing_assertions": ("Failing assertions", "status"),
    "standing_decisions": ("Standing decisions", "list decisions --status approved"),
    "lapsed_decisions": ("No longer approved; do not rely on these", "list decisions"),
    "rejected_decisions": ("Rejected; do not do these", "list decisions --status rejected"),
    "open_decisions": ("Not decided yet", "list decisions --status open"),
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

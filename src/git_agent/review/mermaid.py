"""A milestone graph as a Mermaid flowchart."""

import re
from collections.abc import Collection, Iterator

from git_agent.missions.graph import MilestoneGraph
from git_agent.text import clip, one_line

# Mermaid draws nothing past 500 edges or 50,000 characters.
NODES = 40
_EDGES = 400
_TITLE_LENGTH = 48
_FILLS = {
    "passed": "#dafbe1",
    "in_progress": "#ddf4ff",
    "blocked": "#fff8c5",
    "failed": "#ffebe9",
    "waived": "#eaeef2",
    "planned": "#ffffff",
}


def flowchart(graph: MilestoneGraph, changed: Collection[str]) -> Iterator[str]:
    """Nodes are numbered, since an id may hold a word or a sign that Mermaid reserves."""
    nodes = {milestone.id: f"n{index}" for index, milestone in enumerate(graph.milestones)}
    yield "flowchart LR"
    for one in graph.milestones:
        title = _label(f"{one.id} {clip(one_line(one.title), _TITLE_LENGTH)}")
        yield f'  {nodes[one.id]}["{title}<br>{one.status.replace("_", " ")}"]:::{one.status}'
    yield from (f"  {nodes[first]} --> {nodes[then]}" for first, then in graph.edges[:_EDGES])
    for status in dict.fromkeys(one.status for one in graph.milestones):
        yield f"  classDef {status} fill:{_FILLS[status]},color:#1f2328,stroke:#8c959f"
    for id in filter(changed.__contains__, nodes):
        yield f"  style {nodes[id]} stroke:#0969da,stroke-width:3px"


def _label(text: str) -> str:
    """Any sign may be HTML, Markdown, a directive or an icon, so each becomes its entity."""
    return re.sub(r"[^\w ,-]|_|(?<=direction) ", lambda found: f"#{ord(found[0])};", text)

"""Write a review as Markdown: what the change asks, decides and advances.

Its lists and their lines are bounded, which keeps it under the 1 MiB of a step summary.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, TypeVar

from git_agent.missions.graph import MilestoneGraph
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import GateSubject, Scheme
from git_agent.records.lifecycle import NEW
from git_agent.records.markdown import code_span
from git_agent.records.mission import Milestone, Mission
from git_agent.review import wording
from git_agent.review.annotations import Annotation
from git_agent.review.review import PendingApproval, Review
from git_agent.rules.change import Move
from git_agent.text import clip, counted, one_line

T = TypeVar("T")
_FINDINGS = 30
_ITEMS = 20
_MISSIONS = 5
_SUBJECTS = {
    Scheme.MERGE: "merging into",
    Scheme.PROPOSAL: "the proposal",
    Scheme.RELEASE: "releasing",
}


def render(review: Review) -> Iterator[str]:
    return map(wording.for_a_log, _page(review))


def _page(review: Review) -> Iterator[str]:
    yield f"## {_words(wording.verdict(review))}"
    yield ""
    yield f"{counted(review.commits, 'commit')}, {wording.tally(review.annotations)}."
    errors = [one for one in review.annotations if one.level == "error"]
    decided = [m for m in review.moves if isinstance(m.after, Decision) and m.target != "open"]
    yield from _section("What stops it", errors, _annotation, _FINDINGS)
    yield from _section("What it asks", review.asks, _ask)
    yield from _section("What it decides", decided, _decision)
    yield from _section("What it does to the policy", review.policy_changes, _words)
    yield from _advances(review)
    yield from _section("Worth knowing", review.annotations[len(errors) :], _annotation)
    kinds = Counter(
        move.lifecycle.kind
        for move in review.moves
        if not isinstance(move.after, Decision | Mission | Milestone)
    )
    if kinds:
        yield f"\nIt also records {', '.join(counted(n, kind) for kind, n in kinds.items())}."


def _section(
    title: str, items: Sequence[T], describe: Callable[[T], str], limit: int = _ITEMS
) -> Iterator[str]:
    if items:
        yield f"\n### {title}\n"
    yield from (f"- {describe(item)}" for item in items[:limit])
    if len(items) > limit:
        yield f"- and {len(items) - limit} more"


def _annotation(one: Annotation) -> str:
    where = code_span(f"{clip(one.path, 200)}:{wording.lines(one.span)}")
    level = "" if one.level == "error" else f"{one.level.capitalize()} at "
    return f"{level}{where} {wording.markdown_message(one)}"


def _ask(ask: PendingApproval) -> str:
    decision = ask.decision
    options = ", ".join(code_span(clip(one, 60)) for one in decision.options[:10])
    facts = [
        f"{_name(decision.id, decision.prompt)}",
        f"Asked by {_words(decision.requested_by, 80)}, about {_gate(decision)}.",
        f"Options: {options}.",
        f"An approver runs: {code_span(clip(ask.command, 600))}",
    ]
    return "\n  - ".join(facts)


def _decision(move: Move[Decision]) -> str:
    decision = move.after
    outcome = decision.status.replace("_", " ").capitalize()
    if decision.superseded_by_decision_id:
        outcome += f" by {code_span(decision.superseded_by_decision_id)}"
    elif decision.resolved_by:
        outcome += f" by {_words(decision.resolved_by, 80)}"
    if decision.status == "approved" and decision.selected_option != "approve":
        outcome += f", choosing {code_span(clip(decision.selected_option or '', 60))}"
    if move.source == move.target or move.imported_as:
        outcome += ", as imported" if move.imported_as else " earlier; its verdict files change"
    reason = f" Reason: {_words(decision.rationale)}" if decision.rationale.strip() else ""
    return f"{_name(decision.id, decision.prompt)}\n  - {outcome}.{reason}"


def _advances(review: Review) -> Iterator[str]:
    if review.missions:
        yield "\n### What it advances"
    for mission in review.missions[:_MISSIONS]:
        moves = [move for move in review.moves if move.id.partition("/")[0] == mission.id]
        done = sum(one.is_done for one in mission.milestones)
        progress = f"{done} of {counted(len(mission.milestones), 'milestone')} done"
        yield f"\n{_name(mission.id, mission.title)} ({mission.status}, {progress})\n"
        yield from (f"- {_step(move)}" for move in moves[:_ITEMS])
        if len(moves) > _ITEMS:
            yield f"- and {len(moves) - _ITEMS} more"
        changed = {move.id.partition("/")[2] for move in moves}
        graph = MilestoneGraph.of(mission).around(changed, NODES)
        yield from ("\n```mermaid", *flowchart(graph, changed), "```")
        if left_out := len(mission.milestones) - len(graph.milestones):
            yield f"\nThe graph leaves out {counted(left_out, 'milestone')}."
    if len(review.missions) > _MISSIONS:
        yield f"\nAnd {counted(len(review.missions) - _MISSIONS, 'more mission')}."


def _step(move: Move[Any]) -> str:
    record = move.after
    name = "The mission" if isinstance(record, Mission) else _name(record.id, record.title, 80)
    source, target = (state.replace("_", " ") for state in (move.source, move.target))
    if move.source == move.target:
        return f"{name}: still {target}, with a new plan, contract or evidence"
    return f"{name}: new, and {target}" if source == NEW else f"{name}: {source} → **{target}**"


def _gate(decision: Decision) -> str:
    scheme, name, _ = GateSubject.of(decision.gate)
    if scheme in _SUBJECTS:
        return f"{_SUBJECTS[scheme]} {code_span(clip(name, 200))}"
    return f"{code_span(clip(decision.gate.resource_ref, 200))} ({decision.gate.action})"


def _name(id: str, headline: str, length: int = 300) -> str:
    return f"**{code_span(id)}** {_words(headline, length)}"


def _words(text: str, length: int = 300) -> str:
    return wording.prose(clip(one_line(text), length))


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
    """Yield a Mermaid flowchart. Nodes are numbered, since Mermaid may reserve an id."""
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
    """Escape every sign, since Mermaid could read it as HTML, Markdown or a directive."""
    return re.sub(r"[^\w ,-]|_|(?<=direction) ", lambda found: f"#{ord(found[0])};", text)

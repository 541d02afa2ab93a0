"""Everything that the report shows, as of one commit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from git_agent.decisions.lineage import Lineage, lineages
from git_agent.history.decision_view import DecisionView
from git_agent.history.digest_lookup import proposal_digest_of
from git_agent.history.project import ProjectView
from git_agent.history.staleness import staleness
from git_agent.importer.adr_reasoning import SectionText
from git_agent.log import query
from git_agent.missions.progress import MissionProgress
from git_agent.records import gate_subject
from git_agent.records.decision import Decision
from git_agent.records.derived import created
from git_agent.records.gate_subject import Scheme
from git_agent.records.mission import Mission
from git_agent.records.policy import Policy
from git_agent.rules.finding import Finding
from git_agent.views.pages.adr_text import adr_sections
from git_agent.views.pages.timeline import TimelineEvent, event_of
from git_agent.views.status import OpenQuestion, status

_MOST_STEPS = 5_000


@dataclass(frozen=True)
class Overview:
    name: str
    commit: str
    now: datetime
    policy: Policy
    illegal: Sequence[Finding]
    waiting: list[OpenQuestion]
    """Longest first."""
    missions: list[MissionProgress]
    """The unfinished ones, then the rest, each newest first."""
    decisions: list[DecisionView]
    """Those that are not open, newest first."""
    lineages: dict[str, Lineage]
    sections: dict[str, list[SectionText]]
    """By decision, the text of the ADR that it was imported from."""
    timeline: list[TimelineEvent]
    """The newest steps."""
    steps: int
    states: dict[str, str]
    """The present state of each record in the timeline."""


def overview(project: ProjectView, revision: str | None, now: datetime) -> Overview:
    """Return one commit's records. With no revision, add what waits on the board."""
    tip = project.tip(revision)
    state, authority = project.state(tip), project.auditor.authority_over(tip)
    legal = project.at(tip).snapshot

    def may_be_stale(decision: Decision) -> bool:
        """Asking opens the commit's trees anew, and about a merge that has landed says nothing."""
        found = gate_subject.name_and_version(decision.gate, Scheme.PROPOSAL)
        if found and decision.status in ("open", "approved"):
            return proposal_digest_of(project.repo, legal.tree.file(found[0])) != found[1]
        return decision.status == "open"

    def with_staleness(standing: DecisionView) -> DecisionView:
        if not (legal.decision(standing.decision.id) and may_be_stale(standing.decision)):
            return standing
        return replace(standing, stale=staleness(project.auditor, standing.decision, tip))

    decisions = sorted(legal.all(Decision), key=created, reverse=True)
    settled = (
        DecisionView(one, legal, authority, now) for one in decisions if one.status != "open"
    )
    missions = sorted(legal.all(Mission), key=created, reverse=True)
    missions.sort(key=lambda mission: mission.is_over)
    lines = list(query.lines(project, [tip], [], query.Filter()))
    records = {id: legal.locate(id)[1] for id in {line.entry.id for line in lines[:_MOST_STEPS]}}
    waiting = status(project, revision, now, None).questions
    waiting.sort(key=lambda one: created(one.standing.decision))
    return Overview(
        name=project.repo.name,
        commit=tip,
        now=now,
        policy=authority.policy,
        illegal=state.unrepaired,
        waiting=[
            question._replace(standing=with_staleness(question.standing)) for question in waiting
        ],
        missions=[MissionProgress(mission, legal, authority, now) for mission in missions],
        decisions=list(map(with_staleness, settled)),
        lineages=lineages(decisions),
        sections={one.id: adr_sections(project.repo, legal, one) for one in decisions},
        timeline=[event_of(project.repo, line) for line in lines[:_MOST_STEPS]],
        steps=len(lines),
        states={id: record.state if record else "" for id, record in records.items()},
    )

"""What the pages read, worked out once for each state of the refs."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from git_agent.decisions.lineage import Lineage, lineages
from git_agent.git.repository import Repository
from git_agent.git.tips import tips
from git_agent.history.decision_view import DecisionView
from git_agent.history.project import ProjectView
from git_agent.history.view import Records
from git_agent.log import query
from git_agent.missions.claims import Claims
from git_agent.missions.progress import MissionProgress, unfinished_missions
from git_agent.missions.team import Team
from git_agent.records.decision import Decision
from git_agent.records.derived import created
from git_agent.records.lookup import UnknownId
from git_agent.records.model import sha256
from git_agent.records.policy import Policy
from git_agent.text import clip, command
from git_agent.views.attestations import WantedAttestation
from git_agent.views.inbox import Inbox, InboxItem
from git_agent.views.search.query import SearchIndex
from git_agent.views.team_status import MilestoneStatus, milestone_statuses

Waiting = InboxItem | WantedAttestation


def version_of(repo: Repository) -> str:
    """Return a name that changes when any ref moves."""
    return sha256(repr(repo.refs()))


@dataclass(frozen=True)
class ProjectState:
    repo: Repository
    version: str
    _inboxes: dict[str | None, tuple[str, list[Waiting]]] = field(default_factory=dict)

    @cached_property
    def project(self) -> ProjectView:
        return ProjectView(self.repo)

    @cached_property
    def tip(self) -> str:
        return self.project.shared_tip()

    @cached_property
    def records(self) -> Records:
        return self.project.at(self.tip)

    @property
    def policy(self) -> Policy:
        return self.records.authority.policy

    @property
    def now(self) -> datetime:
        return datetime.now(UTC)

    @property
    def minute(self) -> str:
        """Ages and deadlines move on although no ref does."""
        return f"{self.now:%Y%m%d%H%M}"

    def inbox(self, person: str | None) -> list[Waiting]:
        minute, items = self._inboxes.get(person, ("", []))
        if minute != self.minute:
            items = Inbox(self.project, self.now).items(person)
            self._inboxes[person] = self.minute, items
        return items

    def _waits(self, decision: Decision) -> bool:
        items = (one for one in self.inbox(None) if isinstance(one, InboxItem))
        return any(one.question.standing.decision == decision for one in items)

    @cached_property
    def decisions(self) -> list[DecisionView]:
        """Those of the default branch and those that only the board has, newest first."""
        (snapshot, authority), board = self.records, self.project.board
        found = [DecisionView(one, *self.records, self.now) for one in snapshot.all(Decision)]
        for id in board.decision_ids() - {one.decision.id for one in found}:
            for copy in sorted(board.questions(id), key=lambda one: one.decision.updated_at)[-1:]:
                own = self.project.counted(copy.onto(snapshot.stored), authority)
                decision = own.decision(id) or copy.decision
                found.append(DecisionView(decision, own, authority, self.now))
        return sorted(found, key=lambda one: created(one.decision), reverse=True)

    @cached_property
    def lineages(self) -> dict[str, Lineage]:
        return lineages([one.decision for one in self.decisions])

    @cached_property
    def team(self) -> Team:
        return Team(Claims(self.project), self.tip)

    @cached_property
    def search_index(self) -> SearchIndex:
        return SearchIndex(self.project)

    @cached_property
    def log(self) -> list[query.LogLine]:
        return list(query.lines(self.project, [self.tip], [], query.Filter()))

    @cached_property
    def missions(self) -> list[MissionProgress]:
        """The unfinished ones on the default branch, and those that a claim is for."""
        ids = [one.id for one in unfinished_missions(self.records.snapshot)]
        found = []
        for id in dict.fromkeys([*(one.mission_id for one in self.project.board.claims()), *ids]):
            with suppress(UnknownId):  # Its branch has not been pushed.
                found.append(self.progress_of(id))
        return found

    @cached_property
    def held(self) -> list[MilestoneStatus]:
        """The milestones that someone has begun, and that have not landed."""
        asked = [one for one in self.project.board.open_questions() if self._waits(one.decision)]
        rows = (row for one in self.missions for row in milestone_statuses(self.team, one, asked))
        return [row for row in rows if row.is_begun and not row.work.has_landed]

    def commit_with_mission(self, id: str) -> str:
        """Return the default branch or, for a mission that has not landed, a branch that has it."""
        if self.records.snapshot.mission(id):
            return self.tip
        for place in tips(self.repo):
            if place.branch and self.repo.snapshot(place.oid).mission(id):
                return place.oid
        raise UnknownId(
            f"no branch here has a mission {clip(id, 120)}", command("list", "missions")
        )

    def progress_of(self, id: str) -> MissionProgress:
        commit = self.commit_with_mission(id)
        snapshot, authority = self.records if commit == self.tip else self.project.at(commit)
        if (mission := snapshot.mission(id)) is None:
            raise UnknownId(f"{id} was not made by a legal step", command("verify"))
        taken = self.team.elsewhere(mission)
        return MissionProgress(mission, snapshot, authority, self.now, elsewhere=taken)

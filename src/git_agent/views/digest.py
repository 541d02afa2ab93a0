"""`status --since`: what passed, failed, regressed or was decided anywhere, and what is stuck."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from git_agent import style
from git_agent.board.layout import NOES, VOTES
from git_agent.decisions.board_votes import located, votes_since
from git_agent.decisions.locating import pinned_question
from git_agent.git.commits import read_commits
from git_agent.git.tips import tips
from git_agent.history.decision_view import DecisionView
from git_agent.history.project import ProjectView
from git_agent.log import query
from git_agent.log.query import LogLine
from git_agent.missions.progress import MissionProgress, unfinished_missions
from git_agent.names import BOARD
from git_agent.records.decision import DEFAULT_OPTIONS
from git_agent.records.model import instant, timestamp
from git_agent.text import one_line
from git_agent.views.inbox import Inbox, InboxItem
from git_agent.views.status import ProjectStatus

_SECTION_OF = {"passed": "passed", "completed": "passed", "failed": "failed"}
_DEEDS = {"revoke": "revoked", "stop": "stopped"}


class NewsItem(NamedTuple):
    id: str
    state: str
    title: str
    by: str | None = None
    at: str | None = None
    place: str | None = None
    """The branch or the board that holds it, unless the default branch does."""
    note: str = ""


class Digest:
    """The team's news since a moment, as far as this clone has fetched it."""

    def __init__(
        self, project: ProjectView, status: ProjectStatus, since: datetime, now: datetime
    ) -> None:
        self._project, self._status, self._since, self._now = project, status, since, now
        self._base = project.trunk or project.tip()
        self._places = self._moved_branches()
        steps = list(self._steps())
        self.sections = {
            "passed": _distinct(self._ends(steps, "passed")),
            "failed": _distinct(self._ends(steps, "failed")),
            "regressed": _distinct(self._regressions()),
            "decided": _distinct([*self._recorded_verdicts(steps), *self._verdicts_on_the_board()]),
            "stuck": _distinct(self._stuck()),
        }

    def as_json(self) -> dict[str, object]:
        events = {name: [one._asdict() for one in own] for name, own in self.sections.items()}
        return {"since": timestamp(self._since), **events}

    def lines(self) -> Iterator[str]:
        heading = f"Since {style.time(timestamp(self._since))}"
        has_news = any(self.sections.values())
        yield heading if has_news else f"{heading}, nothing has ended, and nothing is stuck."
        for name, events in self.sections.items():
            yield from style.section(name.capitalize(), style.columns(map(self._row, events)))

    def _row(self, event: NewsItem) -> tuple[str, str, str]:
        facts = (
            event.by and style.brief(event.by, 40),
            event.at and style.age(event.at, self._now),
            event.place and f"on {style.brief(event.place, 60)}",
        )
        remark = ", ".join(filter(None, facts))
        text = style.brief(event.title, 60) + (event.note and f" > {style.brief(event.note)}")
        state = ", ".join(map(style.state, event.state.split(", ")))
        return one_line(event.id), state, text + (remark and style.faint(f" ({remark})"))

    def _moved_branches(self) -> dict[str, str | None]:
        """Return the default branch's tip, then each tip that has moved since, with its name."""
        repo = self._project.repo
        names = {one.oid: one.label for one in reversed(tips(repo))}
        moved = (
            c for c in read_commits(repo.git, list(names)) if c.time >= self._since.timestamp()
        )
        # A branch that merged another is younger than it, so the first to hold a step took it.
        oids = [self._base, *(c.oid for c in sorted(moved, key=lambda one: one.time))]
        found = {oid: None if oid == self._base else names[oid] for oid in oids}
        return {oid: name for oid, name in found.items() if repo.snapshot(oid).is_initialized}

    def _steps(self) -> Iterator[tuple[str, LogLine]]:
        wanted = query.Filter(since=self._since.timestamp())
        for tip in self._places:
            landed = [self._base] * (tip != self._base)
            for line in query.lines(self._project, [tip], landed, wanted):
                entry = line.entry
                if not (entry.illegal or entry.imported) and (entry.deed or not entry.is_edit):
                    yield tip, line

    def _event(self, tip: str, line: LogLine) -> NewsItem:
        entry, at = line.entry, timestamp(datetime.fromtimestamp(line.page.time, UTC))
        state = entry.deed or entry.target
        return NewsItem(entry.id, state, entry.title, entry.actor or None, at, self._places[tip])

    def _ends(self, steps: list[tuple[str, LogLine]], section: str) -> Iterator[NewsItem]:
        for tip, line in steps:
            is_work = line.entry.kind in ("milestone", "mission") and not line.entry.deed
            if is_work and _SECTION_OF.get(line.entry.target) == section:
                yield self._event(tip, line)

    def _regressions(self) -> Iterator[NewsItem]:
        """Yield all that the default branch or this one holds, and other branches' recent ones."""
        project, own = self._project, self._project.tip()
        for tip, place in {**self._places, own: self._places.get(own)}.items():
            snapshot, authority = project.at(tip)
            for mission in unfinished_missions(snapshot):
                for check in MissionProgress(mission, snapshot, authority, self._now).regressions:
                    id, result = f"{check.subject} {check.assertion.id}", check.result
                    assert result is not None
                    if tip in (self._base, own) or instant(result.at) >= self._since:
                        about = result.by, result.at, place, result.outcome
                        yield NewsItem(id, "regressed", check.assertion.text, *about)

    def _recorded_verdicts(self, steps: list[tuple[str, LogLine]]) -> Iterator[NewsItem]:
        for tip, line in steps:
            entry, place = line.entry, self._places[tip]
            if entry.deed or entry.target == "waived":
                yield self._event(tip, line)
            elif entry.kind == "decision":
                snapshot, authority = self._project.at(tip)
                decision = snapshot.decision(entry.id)
                if decision and decision.status == entry.target:
                    yield from self._verdict(
                        DecisionView(decision, snapshot, authority, self._now), place
                    )
                elif entry.target in ("approved", "rejected", "revision_requested"):
                    yield self._event(tip, line)

    def _verdicts_on_the_board(self) -> Iterator[NewsItem]:
        said = votes_since(self._project, self._since, VOTES, NOES)
        for one in said:
            if deed := _DEEDS.get(one.verdict):
                id, prompt = one.question.decision_id, one.question.prompt
                yield NewsItem(id, deed, prompt, one.approver, one.at, BOARD, one.rationale)
        for found in located(self._project, (pinned_question(one.question) for one in said)):
            view = DecisionView(found.decision, found.snapshot, found.authority, self._now)
            yield from self._verdict(view, BOARD)

    def _verdict(self, view: DecisionView, place: str | None) -> Iterator[NewsItem]:
        """Yield a decision's verdict, if it was given since. A branch may record it much later."""
        decision, at = view.decision, view.decision.resolved_at
        if (decision.has_verdict or view.state == "answered") and at and instant(at) >= self._since:
            state = ", ".join(dict.fromkeys([view.state, *view.marks]))
            choice = (
                None if decision.selected_option in DEFAULT_OPTIONS else decision.selected_option
            )
            note = ": ".join(filter(None, (choice, decision.rationale)))
            yield NewsItem(
                decision.id, state, decision.prompt, decision.resolved_by, at, place, note
            )

    def _stuck(self) -> Iterator[NewsItem]:
        """Yield what cannot go on now, however long ago it began."""
        status = self._status
        for progress in status.missions:
            mission = progress.mission
            if mission.status == "blocked":
                yield NewsItem(mission.id, "blocked", mission.title)
            for stop in progress.stops:
                yield NewsItem(mission.id, "stopped", mission.title, note=stop.reason)
            for row in status.milestones[mission.id]:
                work, state = row.work, str(row.work.milestone.status)
                is_idle = work.last_activity and instant(work.last_activity) < self._since
                if is_idle and not work.has_landed and state not in ("blocked", "failed"):
                    state = "not landed" if work.milestone.is_done else "idle"
                if state in ("blocked", "failed", "idle", "not landed"):
                    about = work.holder, work.last_activity, work.branch
                    yield NewsItem(work.id, state, work.milestone.title, *about)
        for decision in status.sent_back:
            about = decision.resolved_by, decision.resolved_at, None
            yield NewsItem(
                decision.id, decision.status, decision.prompt, *about, decision.rationale
            )
        for one in status.lapsed:
            yield NewsItem(one.waitpoint.id, one.status, one.waitpoint.reason)
        for item in Inbox(self._project, self._now).items(None):
            place = item.tips[0].branch or item.tips[0].label
            if isinstance(item, InboxItem):
                asked = item.question.standing.decision
                yield NewsItem(
                    item.name, "open", asked.prompt, asked.requested_by, item.since, place
                )
            else:
                id, text = (
                    f"{item.check.subject} {item.check.assertion.id}",
                    item.check.assertion.text,
                )
                yield NewsItem(id, "needs review", text, item.owner, item.since, place)


def _distinct(events: Iterable[NewsItem]) -> list[NewsItem]:
    """Return each step once, as the first place that holds it tells it, oldest first."""
    first: dict[tuple[str, str], NewsItem] = {}
    for event in events:
        first.setdefault((event.id, event.state.partition(",")[0]), event)
    return sorted(first.values(), key=lambda one: instant(one.at).timestamp() if one.at else 0)

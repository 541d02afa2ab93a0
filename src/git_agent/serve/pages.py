"""Gather what each page shows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from urllib.parse import quote

from git_agent import style
from git_agent.decisions.questions import current_waitpoints
from git_agent.history.decision_view import DecisionView
from git_agent.log import query
from git_agent.missions.checks import checks_in_play
from git_agent.records.gate_subject import Scheme
from git_agent.records.mission import Mission
from git_agent.records.passkey import host_of
from git_agent.records.public_key import fingerprint
from git_agent.serve import passkeys
from git_agent.serve.access import Visitor
from git_agent.serve.project_state import ProjectState
from git_agent.serve.subjects import QuestionSubject, ReviewSubject, Shown, diff_rows, review_name
from git_agent.text import same_name, spelled_out, spelled_out_keeping_tabs
from git_agent.views.inbox import InboxItem
from git_agent.views.pages.adr_text import adr_sections
from git_agent.views.pages.environment import environment_for
from git_agent.views.pages.timeline import TimelineEvent, event_of
from git_agent.write.sheet import file_summary

PACKAGE = "git_agent.serve"
_ROWS = 50
_STEPS = 20
Context = dict[str, object]


def _href(id: str) -> str | None:
    if id.startswith("D-"):
        return f"/decisions/{quote(id, safe='@')}"
    mission, slash, _ = id.partition("/")
    anchor = f"#{quote(id)}" if slash else ""
    return f"/missions/{quote(mission)}{anchor}" if id.startswith("M-") else None


TEMPLATES = environment_for(PACKAGE, _href)
TEMPLATES.filters |= {"spelled_out": spelled_out, "with_tabs": spelled_out_keeping_tabs}
TEMPLATES.filters |= {"age": style.age, "fingerprint": fingerprint}
TEMPLATES.globals |= {"diff_rows": diff_rows, "file_summary": file_summary}
TEMPLATES.globals |= {"review_name": review_name, "host_of": host_of}
TEMPLATES.globals["scheme_of"] = lambda gate: Scheme.of(gate).name


@dataclass(frozen=True)
class Pages:
    """Each public method returns the context of the template of its name."""

    state: ProjectState
    visitor: Visitor
    origin: str
    shown: Shown
    given: Mapping[str, str]
    """The parameters of the path and of the query."""

    @property
    def person(self) -> str | None:
        """Who reads: the approver who signed in, or else the owner of this clone."""
        return self.visitor.name or self.state.repo.setting("user.email")

    def common(self) -> Context:
        signers = [one.name for one in passkeys.holders(self.state.policy, self.origin)]
        signers = [name for name in signers if self.visitor.name in (None, name)]
        return {
            "name": self.state.repo.name,
            "visitor": self.visitor,
            "person": self.person,
            "signers": sorted(signers, key=lambda name: not same_name(name, self.person)),
            "policy": self.state.policy,
            "now": self.state.now,
        }

    def inbox(self) -> Context:
        def holds_nothing_up(item: object) -> bool:
            return isinstance(item, InboxItem) and not item.question.blocks

        items = sorted(self.state.inbox(self.person), key=holds_nothing_up)
        own = [one for one in items if not one.excuse]
        return {"own": self._page_of(own), "others": [one for one in items if one.excuse][:_ROWS]}

    def decision(self) -> Context:
        state, typed = self.state, self.given["id"]
        subject = QuestionSubject.read(state, typed)
        found, snapshot = subject.found, subject.found.snapshot
        decision = found.decision
        standing = DecisionView(decision, snapshot, found.authority, state.now)
        if found.tip and decision.status == "approved":
            standing = standing.against_code(state.project, found.tip)
        items = (one for one in state.inbox(self.person) if isinstance(one, InboxItem))
        mission = snapshot.mission(decision.mission_id) if decision.mission_id else None
        return {
            "typed": typed,
            "subject": subject,
            "seen": self.shown.keep(subject),
            "standing": standing,
            "item": next(
                (one for one in items if one.question.standing.decision == decision), None
            ),
            "blocks": current_waitpoints(snapshot.waiting_on(decision.id), state.now),
            "checks": checks_in_play(snapshot, mission) if mission else [],
            "comments": state.project.board.thread(decision, state.policy.project),
            "lineage": state.lineages.get(decision.id),
            "sections": adr_sections(state.repo, snapshot, decision),
        }

    def review(self) -> Context:
        subject = ReviewSubject.read(self.state, self.given["id"])
        mission_id, _, milestone_id = subject.wanted.check.subject.partition("/")
        return {
            "typed": self.given["id"],
            "subject": subject,
            "seen": self.shown.keep(subject),
            "snapshot": self.state.project.at(subject.place.oid).snapshot,
            "section": (mission_id, milestone_id or None),
        }

    def team(self) -> Context:
        state = self.state
        over = [one for one in state.records.snapshot.all(Mission) if one.is_over]
        over.sort(key=lambda one: one.updated_at, reverse=True)
        missions = [replace(one, now=state.now) for one in state.missions]
        return {"missions": missions, "held": state.held, "over": over[:_ROWS]}

    def mission(self) -> Context:
        state, id = self.state, self.given["id"]
        commit, wanted = state.commit_with_mission(id), query.Filter(mission=id)
        landed = (line for line in state.log if wanted.admits(line.page, line.entry))
        lines = landed if commit == state.tip else query.lines(state.project, [commit], [], wanted)
        return {"progress": state.progress_of(id), "steps": self._steps(lines)}

    def history(self) -> Context:
        state, words, status = self.state, self.given.get("q", ""), self.given.get("state", "")
        states = {one.decision.id: one.state for one in state.decisions}
        rows: Sequence[object] = [one for one in state.decisions if status in ("", one.state)]
        if words.strip():
            found = state.search_index.find(words)
            rows = [
                one for one in found if status in ("", states.get(one.record.id, one.record.state))
            ]
        return {
            "words": words.strip(),
            "status": status,
            "states": states,
            "found": self._page_of(rows),
            "steps": self._steps(state.log),
        }

    def passkeys(self) -> Context:
        return {}

    def _steps(self, lines: Iterable[query.LogLine]) -> list[TimelineEvent]:
        return [event_of(self.state.repo, line) for line in islice(lines, _STEPS)]

    def _page_of(self, rows: Sequence[object]) -> Context:
        typed = self.given.get("from", "")
        start = int(typed) if typed.isdecimal() and len(typed) < 10 else 0
        end = start + _ROWS
        return {"rows": rows[start:end], "total": len(rows), "next": end if rows[end:] else None}

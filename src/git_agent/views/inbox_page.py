"""Show what waits for a person: as a list, one by one, or as it comes."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from git_agent import clock, style
from git_agent.command.console import Console, Output
from git_agent.decisions.page import waitpoint_line
from git_agent.errors import AgentError
from git_agent.git.tips import Tip
from git_agent.history.project import ProjectView
from git_agent.names import KEY_SETTING
from git_agent.records.decision import DEFAULT_OPTIONS
from git_agent.records.policy import Policy
from git_agent.text import clip, counted, listed, one_line
from git_agent.views.attestations import WantedAttestation
from git_agent.views.inbox import Inbox, InboxItem
from git_agent.write.comment_text import brief_comment_lines

_PLACES_SHOWN = 3
_Item = InboxItem | WantedAttestation
_Facts = Iterator[tuple[str, str | None]]


def inbox_lines(items: list[_Item], now: datetime) -> Iterator[str]:
    who: str | None
    for index, item in enumerate(items):
        if isinstance(item, InboxItem):
            decision, facts = item.question.standing.decision, _of_a_question(item)
            name, who, text = item.name, decision.requested_by, decision.prompt
        else:
            assertion, facts = item.check.assertion, _of_an_attestation(item)
            name, who, text = f"{item.check.subject} {assertion.id}", item.owner, assertion.text
        asked = style.age(item.since, now) + (f" by {one_line(who)}" if who else "")
        yield from [""] if index else []
        yield f"{style.strong(name)}  {style.faint(asked)}"
        yield style.indented(clip(text, 600))
        yield from (f"  {line}" for line in style.fields(facts))
        if isinstance(item, InboxItem):
            yield from (f"  {line}" for line in brief_comment_lines(item.comments))
    if not items:
        yield "Nothing waits for you."


def _of_an_attestation(item: WantedAttestation) -> _Facts:
    yield "needs", "your review of that work"
    yield "on", _places(item.tips)
    yield "blocks", item.check.subject
    yield "not yours", one_line(item.excuse or "")
    yield "answer", one_line(item.command)


def _of_a_question(item: InboxItem) -> _Facts:
    standing, blocks = item.question
    decision = standing.decision
    yield "gate", f"{decision.gate.action} {style.brief(decision.gate.resource_ref, 200)}"
    if tuple(decision.options) != DEFAULT_OPTIONS:
        yield "options", " | ".join(map(style.brief, decision.options))
    yield "on", _places(item.tips)
    yield "stale", one_line(standing.marks["stale"]) if standing.stale else None
    yield "blocks", ", ".join(map(waitpoint_line, blocks))
    yield "mission", None if blocks else one_line(decision.mission_id or "")
    if (standing.quorum or 1) > 1:
        yield "votes", f"{standing.approvals} of {standing.quorum}"
    yield "not yours", one_line(item.excuse or "")
    yield "answer", one_line(item.commands["approve"])


def _places(tips: list[Tip]) -> str:
    return listed([one_line(_place(tip)) for tip in tips], _PLACES_SHOWN)


def _place(tip: Tip) -> str:
    return (
        f"{tip.label} (asked on {tip.branch})" if tip.kind == "board" and tip.branch else tip.label
    )


class Reader(NamedTuple):
    """Who reads the inbox, as the command line says."""

    console: Console
    actor: str | None
    key_file: Path | None
    wants_all: bool
    has_fetched: bool

    def answer(self, output: Output, project: ProjectView) -> None:
        now = clock.now()
        items = self._items(output, project, now)
        shown = self._own(items)
        output.answer(lambda: [one.as_json() for one in shown], inbox_lines(shown, now), paged=True)
        self._note_the_rest(output, project, items)

    def walk(self) -> None:
        from git_agent.views.inbox_walk import Walk

        console, now = self.console, clock.now()
        items = self._items(console, project := console.project(), now)
        if shown := self._own(items):
            Walk(console, self.actor, self.key_file).through(shown)
        else:
            console.answer([], inbox_lines([], now))
        self._note_the_rest(console, project, items)

    def watch(self, seconds: float) -> None:
        from git_agent.views.inbox_watch import watch

        console = self.console

        def waiting() -> list[_Item]:
            return self._own(self._items(console, console.project(), clock.now()))

        def show(item: _Item) -> None:
            console.answer(item.as_json, ["", *inbox_lines([item], clock.now())])

        watch(console, waiting, show, seconds)

    def _items(self, output: Output, project: ProjectView, now: datetime) -> list[_Item]:
        inbox = Inbox(project, now)
        return inbox.items(self._name(output, inbox.authority.policy))

    def _own(self, items: list[_Item]) -> list[_Item]:
        return [item for item in items if self.wants_all or not item.excuse]

    def _name(self, output: Output, policy: Policy) -> str | None:
        """Return the owner of the signing key if there is one, else the actor."""
        console = self.console
        if not self.actor and (self.key_file or console.repo.setting(KEY_SETTING)):
            from git_agent.write.signer import Signer

            try:
                if signer := Signer.find(console.session(None), policy, self.key_file):
                    return signer.name
            except AgentError as error:
                output.notice(error.cause, "warning")
        return console.reader(self.actor)

    def _note_the_rest(self, output: Output, project: ProjectView, items: list[_Item]) -> None:
        shown = self._own(items)
        if left_out := len(items) - len(shown):
            example = next(item.excuse for item in items if item.excuse)
            output.notice(f"--all shows {counted(left_out, 'question')} not for you ({example})")
        if not (shown or self.has_fetched or output.wants_json) and project.board.remote:
            asks = f"git agent inbox --fetch asks {project.board.remote}"
            output.notice(f"that is as of the last fetch; {asks}")

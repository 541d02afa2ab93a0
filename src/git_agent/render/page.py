"""The page for a record of any kind."""

from collections.abc import Callable, Iterator
from datetime import datetime

from git_agent.history.replay import State
from git_agent.queries import journal
from git_agent.queries.progress import Progress
from git_agent.queries.questions import Held, held
from git_agent.queries.standing import Standing
from git_agent.records.conversation import Conversation
from git_agent.records.decision import Decision
from git_agent.records.handoff import Handoff
from git_agent.records.mission import Milestone, Mission
from git_agent.records.model import Record
from git_agent.records.run import Run
from git_agent.records.snapshot import Snapshot
from git_agent.records.waitpoint import Waitpoint
from git_agent.render import style
from git_agent.render.decision_page import decision_page, waitpoint_page
from git_agent.render.journal_page import conversation_page, handoff_page, run_page
from git_agent.render.mission_page import milestone_page, mission_page
from git_agent.rules.authority import Authority


def page(id: str, state: State, authority: Callable[[], Authority], now: datetime) -> Iterator[str]:
    """The last legal version, where the file holds another. Only a decision asks who governs."""
    (path, written), (_, legal) = state.actual.locate(id), state.legal.locate(id)
    assert written is not None
    if path in state.held and written != legal:
        shown = "this is its last legal version" if legal else "it has no legal version"
        yield f"{style.state('illegal')}: the file says {written.state}, with no effect; {shown}"
    snapshot = state.legal if legal else state.actual
    yield from _body(id, legal or written, snapshot, authority, now)
    filed = (f"{one.id}  {style.brief(one.topic)}" for one in journal.filed_under(snapshot, id))
    yield from style.section("Conversations", filed)


def _body(
    id: str, record: Record, snapshot: Snapshot, authority: Callable[[], Authority], now: datetime
) -> Iterator[str]:
    match record:
        case Decision():
            may_hold = record.status != "approved"  # an approval has closed all its waitpoints
            waitpoints = held(snapshot.waiting_on(id), now) if may_hold else []
            return decision_page(Standing(record, snapshot, authority(), now), waitpoints)
        case Waitpoint():
            return waitpoint_page(Held.at(record, now))
        case Mission():
            return mission_page(Progress(record, snapshot, now))
        case Milestone():
            mission = snapshot.mission(id.partition("/")[0])
            assert mission is not None
            return milestone_page(Progress(mission, snapshot, now), record)
        case Run():
            return run_page(record)
        case Handoff():
            return handoff_page(record, journal.acceptance_of(snapshot, id))
    assert isinstance(record, Conversation)
    return conversation_page(record, snapshot)

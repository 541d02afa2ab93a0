"""Every kind of record that has a life cycle."""

from git_agent.records.conversation import Conversation
from git_agent.records.decision import Decision
from git_agent.records.handoff import Handoff
from git_agent.records.mission import Milestone, Mission
from git_agent.records.model import Record
from git_agent.records.run import Run
from git_agent.records.waitpoint import Waitpoint

KINDS: dict[str, type[Record]] = {
    model.lifecycle.kind: model
    for model in (Decision, Mission, Milestone, Waitpoint, Run, Handoff, Conversation)
}

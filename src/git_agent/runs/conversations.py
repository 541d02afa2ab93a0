"""File decisions and finished missions under a conversation."""

from collections.abc import Sequence

from git_agent.errors import Refused
from git_agent.records import lookup
from git_agent.records.conversation import Conversation
from git_agent.records.decision import Decision
from git_agent.records.mission import Mission
from git_agent.text import command
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session


def create(
    session: Session, topic: str, domain: str, links: Sequence[str], id: str | None = None
) -> Outcome:
    with session.change() as draft:
        conversation = Conversation(
            schema_version=1,
            conversation_id=draft.new_id(Conversation, id),
            topic=topic,
            outcome="open",
            domain=domain,
            created_at=draft.now,
            updated_at=draft.now,
        ).spelled_out()
        draft.put(_with_links(draft, conversation, links))
        return draft.commit(f"conversation: create {conversation.id}", topic, about=conversation.id)


def link(session: Session, id: str, links: Sequence[str]) -> Outcome:
    with session.change() as draft:
        conversation = lookup.find(draft.before, Conversation, id)
        if (linked := _with_links(draft, conversation, links)) != conversation:
            draft.put(linked.evolve(updated_at=draft.now))
        return draft.commit(f"conversation: link {linked.id}", linked.topic, about=linked.id)


def _with_links(draft: Draft, conversation: Conversation, links: Sequence[str]) -> Conversation:
    for typed in links:
        id, record = lookup.find_any(draft.before, typed)
        if isinstance(record, Decision):
            refs = _added(conversation.decisions_refs, id)
            conversation = conversation.evolve(decisions_refs=refs)
        elif isinstance(record, Mission) and record.is_over:
            relations = conversation.relations
            relations = relations.evolve(mission_ids=_added(relations.mission_ids, id))
            conversation = conversation.evolve(relations=relations)
        else:
            cause = f"{id} is neither a decision nor a finished mission, so it cannot be linked"
            raise Refused(cause, command("show", id))
    return conversation


def _added(ids: list[str], id: str) -> list[str]:
    return ids if id in ids else [*ids, id]

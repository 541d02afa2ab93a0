"""`git agent conversation`: file decisions and missions under a topic."""

import click

from git_agent.command.declare import group
from git_agent.command.options import id_option
from git_agent.command.writes import writes
from git_agent.runs import conversations
from git_agent.write.draft import Outcome
from git_agent.write.session import Session


@group("conversation")
def conversation_group() -> None:
    """File everyday decisions and finished missions under a topic."""


@conversation_group.command()
@click.argument("topic")
@click.option("--domain", metavar="TEXT", default="general", show_default=True, help="Its field.")
@click.option("--link", "links", metavar="ID", multiple=True, help="A record to link at once.")
@id_option
@writes
def create(
    session: Session, topic: str, domain: str, links: tuple[str, ...], new_id: str | None
) -> Outcome:
    """Begin a conversation."""
    if not topic.strip():
        raise click.UsageError("the topic must not be blank")
    return conversations.create(session, topic, domain, links, new_id)


@conversation_group.command()
@click.argument("id", metavar="C")
@click.argument("links", metavar="ID...", nargs=-1, required=True)
@writes
def link(session: Session, id: str, links: tuple[str, ...]) -> Outcome:
    """Link decisions, or finished missions, to a conversation."""
    return conversations.link(session, id, links)

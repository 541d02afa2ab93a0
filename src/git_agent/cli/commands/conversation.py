import click

from git_agent.actions import conversations
from git_agent.actions.draft import Outcome
from git_agent.actions.session import Session
from git_agent.cli.framework import group
from git_agent.cli.writing import id_option, writes


@group("conversation")
def main() -> None:
    """File everyday decisions and finished missions under a topic."""


@main.command()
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


@main.command()
@click.argument("id", metavar="C")
@click.argument("links", metavar="ID...", nargs=-1, required=True)
@writes
def link(session: Session, id: str, links: tuple[str, ...]) -> Outcome:
    """Link decisions, or finished missions, to a conversation."""
    return conversations.link(session, id, links)

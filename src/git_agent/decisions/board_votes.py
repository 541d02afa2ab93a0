"""Find the recent votes on the board, and the decisions that they are about."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime

from git_agent.board.trees import files_under
from git_agent.decisions import locating
from git_agent.decisions.locating import Located
from git_agent.errors import Refused
from git_agent.history.project import ProjectView
from git_agent.records.model import instant
from git_agent.records.vote import Statement, Vote
from git_agent.rules.tally import was_entitled


def votes_since(project: ProjectView, since: datetime, *kinds: str) -> list[Statement]:
    """Return what approvers have signed since a moment. `kinds` are folders of the board."""
    board = project.board
    if not board.exists:
        return []
    files = sorted(file for kind in kinds for file in files_under(board.binding.folder(kind)))
    recent = (one for one, _ in board.read(Vote, files) if instant(one.statement.at) >= since)
    authority = project.authority(project.tip())
    signed = (one for one in recent if not one.statement.redacted_from)
    return [one.statement for one in signed if was_entitled(one, authority)]


def located(project: ProjectView, names: Iterable[str]) -> Iterator[Located]:
    """Yield the decision for each distinct id, and pass over one that this clone cannot find."""
    for name in dict.fromkeys(names):
        with suppress(Refused):
            yield locating.locate(project, name)

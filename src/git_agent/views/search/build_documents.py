"""Turn files and the board's entries into documents. Only a cache miss imports this."""

import re
from collections.abc import Iterator

from git_agent.git.process import as_text
from git_agent.history.project import ProjectView
from git_agent.names import BOARD
from git_agent.records import markdown
from git_agent.records.contract import Contract
from git_agent.records.evidence import Evidence
from git_agent.records.layout import command_log, place_of
from git_agent.records.mission import Mission, qualified
from git_agent.records.model import Record, instant
from git_agent.records.tree import File, Folder
from git_agent.records.vote import Vote
from git_agent.rules.tally import Tally, was_entitled
from git_agent.views.search.document import Document, passages_in

_NOTE = re.compile(r"^- \d{4}-\S+Z .*?, [a-z]+: (.+?)\r?$", re.M)
"""A line that `Draft.add_note` wrote."""


def documents_in(project: ProjectView, files: list[tuple[str, File]]) -> list[list[Document]]:
    """Return the documents of each file. They have no state, since nothing has judged the file."""
    blobs = project.repo.blob_cache

    def documents(path: str, file: File) -> list[Document]:
        place = place_of(path)
        if place and place.model:
            return list(_documents(blobs.parse(path, file)))
        if not place or not file.is_regular or path == command_log(place.id):
            return []
        notes = _NOTE.findall(as_text(blobs.read(file)))
        said = [{"message": markdown.unescaped(one)} for one in notes]
        return [_of_a_part(place.id, place.milestone, said)] if said else []

    blobs.prefetch(pair for pair in files if place_of(pair[0]))
    return [documents(*pair) for pair in files]


def documents_under(project: ProjectView, nodes: dict[str, File | Folder]) -> list[list[Document]]:
    """Return the documents of all the files in each folder."""
    groups = [
        sorted(node.files(f"{path}/")) if isinstance(node, Folder) else []
        for path, node in nodes.items()
    ]
    project.repo.blob_cache.prefetch(file for group in groups for file in group)
    return [[one for own in documents_in(project, group) for one in own] for group in groups]


def _documents(model: object) -> Iterator[Document]:
    match model:
        case Record():
            yield _of_a_record(model.id, model)
            for milestone in model.milestones if isinstance(model, Mission) else ():
                yield _of_a_record(qualified(model.id, milestone.id), milestone)
        case Vote():
            yield _of_a_vote(model)
        case Evidence():
            yield _of_a_part(model.mission_id, model.milestone_id, model.as_json())
        case Contract():
            for id, section in model.sections.items():
                said = [{"text": one.text, "command": one.command} for one in section.assertions]
                yield _of_a_part(model.mission_id, id, said)


def _of_a_record(id: str, record: Record) -> Document:
    passages = list(passages_in(record.as_json()))
    return Document(record.lifecycle.kind, id, passages, headline=record.headline)


def _of_a_vote(vote: Vote) -> Document:
    said = vote.statement
    passages = list(passages_in(said.as_json()))
    return Document("decision", said.question.decision_id, passages, None, said.question.prompt)


def _of_a_part(mission_id: str, milestone_id: str | None, data: object) -> Document:
    kind = "milestone" if milestone_id else "mission"
    return Document(kind, qualified(mission_id, milestone_id), list(passages_in(data)))


def on_the_board(project: ProjectView, tip: str, id: str) -> list[Document]:
    """Return the questions under an id, latest first, with their valid votes and comments."""
    board, (base, authority) = project.board, project.at(tip)
    votes = [_of_a_vote(one) for one in board.votes(id) if was_entitled(one, authority)]
    listed, questions = board.open_questions(id), []
    for copy in sorted(board.questions(id), key=lambda one: instant(one.decision.updated_at)):
        snapshot = project.counted(copy.onto(base.stored), authority)
        decision = snapshot.decision(id) or copy.decision
        state = Tally(decision, snapshot, authority.policy).state
        state = "closed" if state == "open" and copy not in listed else state
        questions.append(_of_a_record(id, decision)._replace(state=state))
    said = [(f"unsigned comment by {one.by}", one.text) for one in board.comments_under(id)]
    found = [*reversed(questions), *votes, Document("decision", id, said)]
    return [one._replace(place=BOARD) for one in found]

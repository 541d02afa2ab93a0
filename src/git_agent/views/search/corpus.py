"""Gather the documents of a commit, the board and the other branches, through the cache."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from git_agent.board import layout
from git_agent.git.tips import diffs_from, tips
from git_agent.history.project import ProjectView
from git_agent.log.listing import listing, nodes_in, recall_by_content, recall_by_row
from git_agent.log.row import Row
from git_agent.names import POLICY, ROOT
from git_agent.records.kinds import KINDS
from git_agent.records.tree import File, Folder
from git_agent.views.search.document import Document, Passage, passages_in


def documents(project: ProjectView, tip: str) -> Iterator[Document]:
    """Yield every version of every record, the one to believe first."""
    stored = _passages_by_id(project, tip)
    for row in listing(project, tip, list(KINDS), needs_objections=False, needs_json=False).rows:
        passages = _passages_of(row) if row.json else stored[row.id]
        yield Document(row.kind, row.id, passages, row.shown_state, row.headline)
    yield from beside_the_records(project, tip)
    yield from _on_the_board(project, tip)
    elsewhere: dict[tuple[str, File], str | None] = {}
    others = [one for one in tips(project.repo) if one.oid != tip and one.kind != "request"]
    diffs = diffs_from(project.repo, tip, others) if others else ()
    for diff in sorted(diffs, key=lambda one: -one.commit.time):
        for path, file in diff.changed.items():
            if file:
                elsewhere.setdefault((path, file), diff.tips[0].label)
    yield from _in_files(project, elsewhere)


def _passages_by_id(project: ProjectView, tip: str) -> dict[str, list[Passage]]:
    nodes = nodes_in(project, tip, {folder for kind in KINDS.values() for folder in kind.folders})
    groups = recall_by_row(project, tip, "passages", nodes, lambda row: (row.id, _passages_of(row)))
    by_id: dict[str, list[Passage]] = defaultdict(list)
    for id, passages in chain.from_iterable(groups.values()):
        by_id[id] += passages
    return by_id


def _passages_of(row: Row) -> list[Passage]:
    return [] if row.problem else list(passages_in(row.as_json()))


def beside_the_records(
    project: ProjectView, tip: str, ids: Collection[str] | None = None
) -> list[Document]:
    """Return the words of a commit's votes, contracts and evidence: all, or those under `ids`."""
    nodes = nodes_in(project, tip, ("verdicts", "missions"), ids)

    def work_out(paths: list[str]) -> list[list[Document]]:
        from git_agent.views.search.build_documents import documents_under

        return documents_under(project, {path: nodes[path] for path in paths})

    groups = recall_by_content(project, "words under", nodes, work_out)
    in_order = sorted(groups, key=lambda path: not path.startswith(f"{ROOT}/verdicts"))
    return [Document(*one) for path in in_order for one in groups[path]]


def _in_files(
    project: ProjectView, places: dict[tuple[str, File], str | None]
) -> Iterable[Document]:
    files = {f"words {file.oid} {file.mode} {path!a}": (path, file) for path, file in places}

    def work_out(keys: list[str]) -> list[list[Document]]:
        from git_agent.views.search.build_documents import documents_in

        return documents_in(project, [files[key] for key in keys])

    groups = zip(files.values(), project.cache.recall(list(files), work_out), strict=True)
    return (Document(*one)._replace(place=places[at]) for at, group in groups for one in group)


def _on_the_board(project: ProjectView, tip: str) -> Iterable[Document]:
    board = project.board
    if not board.exists:
        return ()
    policies = [Folder(project.repo.store, one).file(POLICY) for one in (tip, project.trunk) if one]
    kinds = (layout.QUESTIONS, layout.OPEN, layout.COMMENTS, layout.VOTES, layout.NOES)
    ids = {
        f"board words {id!a} {[board.version_of(kind, id) for kind in kinds]} {policies}": id
        for id in sorted(board.decision_ids(layout.QUESTIONS, layout.COMMENTS, layout.NOES))
    }

    def work_out(keys: list[str]) -> list[list[Document]]:
        from git_agent.views.search.build_documents import on_the_board

        return [on_the_board(project, tip, ids[key]) for key in keys]

    return (Document(*one) for group in project.cache.recall(list(ids), work_out) for one in group)

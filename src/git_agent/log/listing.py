"""List the records of one commit as rows. Each version is read once, and then cached."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

from git_agent import clock
from git_agent.board.layout import NOES, VOTES
from git_agent.errors import BadUsage
from git_agent.history.objections import Objections
from git_agent.history.project import ProjectView
from git_agent.log.row import Row
from git_agent.names import ROOT
from git_agent.records.kinds import KINDS
from git_agent.records.tree import TREE, File, Folder

_OPEN = ("decision", "open")
_WAITING = {("waitpoint", "pending"), ("waitpoint", "blocked")}
_Groups = dict[str, list[Row]]
"""The rows of each file or folder."""


class Listing(NamedTuple):
    rows: list[Row]
    """Kind by kind and oldest first, with milestones in the order of their mission."""
    unreadable: list[Row]


def kind_named(typed: str) -> str:
    kind = typed.strip().lower().removesuffix("s")
    if kind not in KINDS:
        raise BadUsage(f"{typed} is not a kind of record", f"give one of: {'s, '.join(KINDS)}s")
    return kind


def states_named(typed: Collection[str], kinds: Collection[str]) -> set[str]:
    """Parse the typed states. Refuse an unknown one, which would look like an empty result."""
    known = dict.fromkeys(state for kind in kinds for state in KINDS[kind].lifecycle.states)
    words = (word for text in typed for word in text.split(","))
    states = {word.strip().lower().replace("-", "_").replace(" ", "_") for word in words}
    if unknown := states - known.keys():
        raise BadUsage(f"{min(unknown)!r} is not a state here", f"give one of: {', '.join(known)}")
    return states


def listing(
    project: ProjectView,
    tip: str,
    kinds: list[str],
    states: Collection[str] = (),
    mission: str | None = None,
    ids: Collection[str] | None = None,
    *,
    needs_objections: bool = True,
    needs_json: bool = True,
) -> Listing:
    """Return the rows that match. `mission` is an id as it was typed.

    `ids` narrows it as in `nodes_in`. Without `needs_objections`, a row has only those that
    `shown_state` needs. Without `needs_json`, it has its JSON only if the board has changed it.
    """
    objections = Objections(project, tip, clock.now())
    folders = {name for kind in kinds for name in KINDS[kind].folders}
    nodes = nodes_in(project, tip, folders, ids)
    stored = (_rows if needs_json else _rows_without_json)(project, tip, nodes)
    groups = stored | _as_voted(project, tip, stored, objections)
    rows = [row for group in groups.values() for row in group if row.kind in kinds]
    mission_id = full_mission_id(project, tip, mission) if mission else None
    wanted = [
        row
        for row in rows
        if not row.problem
        and (not states or row.state in states)
        and mission_id in (None, row.mission)
    ]
    wanted.sort(key=lambda row: (kinds.index(row.kind), row.created))
    decisions = (row for row in wanted if row.kind == "decision")
    against = objections.to(
        row.id for row in decisions if needs_objections or row.state == "canceled"
    )
    marked = [
        row._replace(objections=own) if (own := against.get(row.id)) else row for row in wanted
    ]
    return Listing(marked, [row for row in rows if row.problem])


def full_mission_id(project: ProjectView, tip: str, typed: str) -> str:
    from git_agent.records import lookup
    from git_agent.records.mission import Mission

    return lookup.find(project.state(tip).legal, Mission, typed).id


def nodes_in(
    project: ProjectView, tip: str, folders: Iterable[str], ids: Collection[str] | None = None
) -> dict[str, File | Folder]:
    """Return, by path, the legal files and folders that lie directly in some folders of .agent.

    `ids` leaves out those named for another record. Waitpoints are counted together, so all stay.
    """
    files = project.legal_files(tip)
    return {
        f"{ROOT}/{folder}/{name}": node
        for folder in sorted(folders)
        for name, node in sorted(files.folder(f"{ROOT}/{folder}").entries.items())
        if ids is None or folder == "waitpoints" or name.removesuffix(".json") in ids
    }


def recall_by_content(
    project: ProjectView,
    kind: str,
    nodes: Mapping[str, File | Folder],
    work_out: Callable[[list[str]], list[Any]],
) -> dict[str, Any]:
    """Return a fact for each path, which depends on nothing but the content there."""
    # A folder that had an illegal change taken back exists only in memory, and has no id.
    keys = {
        f"{kind} {node.oid} {node.mode if isinstance(node, File) else TREE} {path!a}": path
        for path, node in nodes.items()
        if node.oid
    }
    facts = project.cache.recall(list(keys), lambda missing: work_out([keys[k] for k in missing]))
    found = dict(zip(keys.values(), facts, strict=True))
    if mended := [path for path in nodes if path not in found]:
        found.update(zip(mended, work_out(mended), strict=True))
    return {path: found[path] for path in nodes}


def _rows(project: ProjectView, tip: str, nodes: Mapping[str, File | Folder]) -> _Groups:
    def work_out(paths: list[str]) -> list[list[Row]]:
        from git_agent.log.build_rows import rows_under

        return rows_under(project.state(tip).legal, paths)

    found = recall_by_content(project, "rows", nodes, work_out)
    return {path: [Row(*row) for row in group] for path, group in found.items()}


def recall_by_row(
    project: ProjectView,
    tip: str,
    kind: str,
    nodes: Mapping[str, File | Folder],
    work_out: Callable[[Row], Any],
) -> dict[str, list[Any]]:
    """Return, by path, a fact about each stored row. It is far quicker to read than the row."""

    def for_each_row(paths: list[str]) -> list[list[Any]]:
        rows = _rows(project, tip, {path: nodes[path] for path in paths})
        return [list(map(work_out, rows[path])) for path in paths]

    return recall_by_content(project, kind, nodes, for_each_row)


def _rows_without_json(
    project: ProjectView, tip: str, nodes: Mapping[str, File | Folder]
) -> _Groups:
    found = recall_by_row(project, tip, "short rows", nodes, lambda row: row._replace(json=""))
    return {path: [Row(*row) for row in group] for path, group in found.items()}


def _as_voted(project: ProjectView, tip: str, stored: _Groups, objections: Objections) -> _Groups:
    """Return the rows of the unsettled decisions and waitpoints, with the board's votes counted."""
    if not project.board.exists:
        return {}
    first = [(path, group[0]) for path, group in stored.items() if group]
    open_at = {row.id: path for path, row in first if (row.kind, row.state) == _OPEN}
    waiting = [path for path, row in first if (row.kind, row.state) in _WAITING]
    if not (open_at or waiting) or not project.counts_votes_at(tip):
        return {}

    def counted(paths: Iterable[str]) -> list[list[Row]]:
        from git_agent.log.build_rows import rows_under

        return rows_under(project.at(tip).snapshot, list(paths))

    by_id = objections.recall("voted", open_at, lambda ids: counted(open_at[id] for id in ids))
    found = {open_at[id]: group for id, group in by_id.items()}
    if waiting:
        # A waitpoint may follow any decision, so its row depends on all of them.
        votes = [project.board.version_of(kind) for kind in (VOTES, NOES)]
        key = f"voted {tip} {project.trunk} {votes}"
        (groups,) = project.cache.recall([key], lambda _: [counted(waiting)])
        found.update(zip(waiting, groups, strict=True))
    return {path: [Row(*row) for row in group] for path, group in found.items()}

"""List the records of one commit as rows. Each version is read once, and then cached."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from git_agent.board.layout import NOES, VOTES
from git_agent.errors import BadUsage
from git_agent.history.objections import Objections
from git_agent.history.project import ProjectView
from git_agent.log.row import Row
from git_agent.names import ROOT
from git_agent.records.kinds import KINDS
from git_agent.records.tree import TREE, File, Folder

_WAITING = {("decision", "open"), ("waitpoint", "pending"), ("waitpoint", "blocked")}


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
) -> Listing:
    """Return the rows that match. `mission` is an id as it was typed."""
    rows = [row for row in _rows(project, tip, kinds) if row.kind in kinds]
    mission_id = full_mission_id(project, tip, mission) if mission else None
    wanted = [
        row
        for row in rows
        if not row.problem
        and (not states or row.state in states)
        and mission_id in (None, row.mission)
    ]
    wanted.sort(key=lambda row: (kinds.index(row.kind), row.created))
    decisions = (row.id for row in wanted if row.kind == "decision")
    against = Objections(project, tip, datetime.now(UTC)).to(decisions)
    marked = [row._replace(objections=against.get(row.id, ())) for row in wanted]
    return Listing(marked, [row for row in rows if row.problem])


def full_mission_id(project: ProjectView, tip: str, typed: str) -> str:
    from git_agent.records import lookup
    from git_agent.records.mission import Mission

    return lookup.find(project.state(tip).legal, Mission, typed).id


def _rows(project: ProjectView, tip: str, kinds: list[str]) -> list[Row]:
    files = project.legal_files(tip)
    folders = {name for kind in kinds for name in KINDS[kind].folders}
    nodes = {
        f"{ROOT}/{folder}/{name}": node
        for folder in sorted(folders)
        for name, node in sorted(files.folder(f"{ROOT}/{folder}").entries.items())
    }

    def work_out(paths: list[str]) -> list[list[Row]]:
        from git_agent.log.build_rows import rows_under

        return rows_under(project.state(tip).legal, paths)

    # A folder that had an illegal change taken back exists only in memory, and has no id.
    keys = {_key(path, node): path for path, node in nodes.items() if node.oid}
    groups = project.cache.recall(list(keys), lambda missing: work_out([keys[k] for k in missing]))
    found = dict(zip(keys.values(), groups, strict=True))
    if mended := [path for path in nodes if path not in found]:
        found.update(zip(mended, work_out(mended), strict=True))
    rows = {path: [Row(*row) for row in found[path]] for path in nodes}
    return [row for group in (rows | _as_voted(project, tip, rows)).values() for row in group]


def _as_voted(project: ProjectView, tip: str, rows: dict[str, list[Row]]) -> dict[str, list[Row]]:
    """Return the rows of the unsettled decisions and waitpoints, with the board's votes counted."""
    paths = [path for path, own in rows.items() if own and (own[0].kind, own[0].state) in _WAITING]
    if not paths or not project.counts_votes_at(tip):
        return {}

    def work_out(_: list[str]) -> list[list[list[Row]]]:
        from git_agent.log.build_rows import rows_under

        return [rows_under(project.at(tip).snapshot, paths)]

    votes = [project.board.version_of(kind) for kind in (VOTES, NOES)]
    key = f"voted {tip} {project.trunk} {votes} {sorted({rows[path][0].kind for path in paths})}"
    (groups,) = project.cache.recall([key], work_out)
    return {path: [Row(*row) for row in group] for path, group in zip(paths, groups, strict=True)}


def _key(path: str, node: File | Folder) -> str:
    return f"{node.oid} {node.mode if isinstance(node, File) else TREE} {path!a}"

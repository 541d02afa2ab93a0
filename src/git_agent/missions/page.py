"""Write the `show` pages of a mission and of a milestone."""

from collections.abc import Iterable, Iterator

from git_agent import style
from git_agent.missions import graph
from git_agent.missions.checks import Check, checks_of
from git_agent.missions.progress import Blocker, MissionProgress
from git_agent.records.derived import as_shown
from git_agent.records.mission import Milestone, Mission
from git_agent.text import clip, one_line, spelled_out

_MARKS = {
    "planned": "○",
    "in_progress": "◐",
    "blocked": "!",
    "failed": "✗",
    "passed": "●",
    "waived": "◌",
}


def mission_page(progress: MissionProgress) -> Iterator[str]:
    mission, shown = progress.mission, as_shown(progress.mission)
    assert isinstance(shown, Mission)
    yield from _opening(mission.id, mission)
    yield from style.fields(
        [
            ("progress", f"{len(progress.done)} of {len(mission.milestones)} milestones done"),
            ("owner", one_line(mission.owner or "")),
            ("created", style.time(mission.created_at)),
            ("updated", style.time(shown.updated_at)),
            ("next", progress.next_step),
        ]
    )
    yield from style.section("Milestones", _drawn(progress))
    yield from style.section("Blockers", style.columns(map(blocker_row, progress.blockers)))
    yield from _assertions(progress, None)


def milestone_page(progress: MissionProgress, milestone: Milestone) -> Iterator[str]:
    mission = progress.mission
    needs = (mission.by_id[id] for id in milestone.depends_on if id in mission.by_id)
    dependents = (one.id for one in mission.milestones if milestone.id in one.depends_on)
    can_advance = milestone.status in ("in_progress", "blocked") or milestone in progress.ready
    yield from _opening(progress.id_of(milestone), milestone)
    yield from style.fields(
        [
            ("mission", f"{mission.id} {style.state(mission.status)}"),
            ("owner", one_line(milestone.owner or "")),
            ("after", ", ".join(f"{one.id} {style.state(one.status)}" for one in needs)),
            ("before", ", ".join(dependents)),
            ("optional", "yes" if _is_optional(progress, milestone) else None),
            ("started", milestone.started_at and style.time(milestone.started_at)),
            ("completed", milestone.completed_at and style.time(milestone.completed_at)),
            ("next", progress.step_in(milestone) if can_advance and progress.next_step else None),
        ]
    )
    yield from _assertions(progress, milestone.id)


def blocker_row(blocker: Blocker) -> tuple[str, str, str]:
    return blocker.id, style.state(blocker.status), style.brief(blocker.reason)


def _opening(id: str, record: Mission | Milestone) -> Iterator[str]:
    yield f"{style.strong(id)} {style.state(record.status)}  {one_line(record.title)}"
    yield from ("", style.indented(record.description), "") if record.description else ("",)


def _drawn(progress: MissionProgress) -> Iterator[str]:
    by_id = progress.mission.by_id
    needs = {id: one.depends_on for id, one in by_id.items()}
    rows = graph.rows(needs, {id: _MARKS[one.status] for id, one in by_id.items()})
    labels = style.columns(_label(progress, by_id[row.id]) for row in rows if row.id)
    margin = max(len(row.drawing) for row in rows)
    for drawing, id in rows:
        yield f"{drawing.ljust(margin)}  {next(labels)}" if id else drawing


def _label(progress: MissionProgress, milestone: Milestone) -> tuple[str, ...]:
    notes = (
        one_line(milestone.owner or ""),
        "optional" if _is_optional(progress, milestone) else "",
        milestone.depends_on and clip(f"after {' '.join(milestone.depends_on)}", 80),
    )
    remarks = ", ".join(note for note in notes if note)
    title = style.brief(milestone.title, 50)
    return milestone.id, style.state(milestone.status), title, remarks and style.faint(remarks)


def _is_optional(progress: MissionProgress, milestone: Milestone) -> bool:
    return progress.snapshot.contract(progress.mission.id).section(milestone.id).optional


def _assertions(progress: MissionProgress, milestone_id: str | None) -> list[str]:
    checks = checks_of(progress.snapshot, progress.mission.id, milestone_id)
    rows = (row for check in checks for row in _check_rows(check, progress.snapshot.code_digest))
    return style.section("Assertions", style.columns(rows))


def _check_rows(check: Check, code: str) -> Iterable[tuple[str, str, str]]:
    assertion, result = check.assertion, check.result
    kinds = ("" if assertion.blocking else " (advisory)") + " (reviewed)" * assertion.reviewed
    yield assertion.id, style.state(check.status), one_line(assertion.text) + kinds
    if assertion.command:
        yield "", "", style.faint(f"$ {spelled_out(assertion.command)}")
    if assertion.pins:
        yield "", "", style.faint(f"pins {one_line(', '.join(assertion.pins))}")
    if result:
        seen = f"{result.outcome}, {style.time(result.at)} by {one_line(result.by)}"
        seen += ", signed" if result.signature else ""
        yield "", "", style.faint(seen if result.code == code else f"{seen}, on other code")
    if result and result.attestation:
        yield "", "", f"> {one_line(result.attestation)}"

"""Giving milestones new ids, when two branches added different ones under the same id."""

from collections.abc import Mapping

from git_agent.records import layout
from git_agent.records.mission import Milestone, Mission
from git_agent.records.snapshot import Snapshot


def renumber(snapshot: Snapshot, mission: Mission, new_ids: Mapping[str, str]) -> Snapshot:
    """Move milestones to new ids, with their assertions, evidence, pages and dependents."""

    def moved(milestone: Milestone) -> Milestone:
        if new_ids.keys() & milestone.depends_on:
            milestone = milestone.evolve(
                depends_on=[new_ids.get(i, i) for i in milestone.depends_on]
            )
        if new_id := new_ids.get(milestone.id):
            page = layout.milestone_page(mission.id, new_id) if milestone.milestone_ref else None
            return milestone.evolve(milestone_id=new_id, milestone_ref=page)
        return milestone

    contract = snapshot.contract(mission.id)
    sections = [
        section.evolve(milestone_id=new_ids.get(section.milestone_id or "", section.milestone_id))
        for section in contract.milestones
    ]
    evidence = [
        snapshot.evidence(mission.id, old).evolve(milestone_id=new)
        for old, new in new_ids.items()
        if snapshot.file(layout.evidence(mission.id, old))
    ]
    vacated = [
        at(mission.id, old) for old in new_ids for at in (layout.evidence, layout.milestone_page)
    ]
    pages = {
        layout.milestone_page(mission.id, new): snapshot.file(
            layout.milestone_page(mission.id, old)
        )
        for old, new in new_ids.items()
    }
    return snapshot.with_files({**dict.fromkeys(vacated), **pages}).with_models(
        mission.evolve(milestones=[moved(milestone) for milestone in mission.milestones]),
        contract.evolve(milestones=sections),
        *evidence,
    )


def renumbered_in(old: Mission, new: Mission) -> dict[str, str]:
    """Milestones whose id now has another title, and whose own title now has a fresh id."""
    fresh = {one.title: one.id for one in new.milestones if one.id not in old.by_id}
    return {
        one.id: fresh.pop(one.title)
        for one in old.milestones
        if one.title in fresh and one.id in new.by_id and new.by_id[one.id].title != one.title
    }

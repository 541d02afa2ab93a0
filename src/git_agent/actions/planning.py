"""Turning a plan into a mission's folder."""

import re
from collections.abc import Iterable
from pathlib import Path

from git_agent import limits
from git_agent.actions.draft import Draft, Outcome
from git_agent.actions.session import Session
from git_agent.errors import Refused
from git_agent.records import codec, command_log, layout, lookup, markdown
from git_agent.records.contract import Assertion, Contract, Section
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.plan import Plan, PlannedAssertion, PlannedMilestone
from git_agent.text import command


def read_plan(file: Path) -> Plan:
    parse = codec.parse_toml if file.suffix.lower() == ".toml" else codec.parse_json
    try:
        with file.open("rb") as stream:
            text = codec.decode(stream.read(limits.RECORD_BYTES + 1))
        return codec.validate(Plan, parse(text), text)
    except codec.Unreadable as problem:
        hint = "a plan is JSON or, in a .toml file, TOML; git agent mission create -h shows one"
        raise Refused(f"{file}:{problem.line}: {problem.cause}", hint) from None


def create(session: Session, plan: Plan) -> Outcome:
    with session.change() as draft:
        id = draft.new_id(Mission, plan.id)
        ids = _numbered("MS", [one.id for one in plan.milestones])
        names = {one.title.casefold(): own for own, one in zip(ids, plan.milestones, strict=True)}
        names |= {str(position): own for position, own in enumerate(ids, 1)}
        names |= {own.casefold(): own for own in ids}
        planned = dict(zip(ids, plan.milestones, strict=True))
        mission = Mission(
            schema_version=1,
            mission_id=id,
            title=plan.title,
            description=plan.description,
            status="draft",
            milestones=[
                _milestone(
                    id, own, one, [names.get(str(d).casefold(), str(d)) for d in one.depends_on]
                )
                for own, one in zip(ids, plan.milestones, strict=True)
            ],
            validation_contract_ref=layout.contract(id),
            command_log_ref=layout.command_log(id),
            owner=plan.owner or draft.actor,
            created_at=draft.now,
            updated_at=draft.now,
        ).spelled_out()
        contract = Contract(
            schema_version=1,
            mission_id=id,
            assertions=_assertions(plan.assertions),
            milestones=[_section(own, one) for own, one in planned.items()],
        )
        draft.put(mission, contract.spelled_out())
        pages = {
            layout.milestone_page(id, one.id): milestone_page(one) for one in mission.milestones
        }
        pages[layout.plan_page(id)] = plan_page(mission)
        pages[layout.command_log(id)] = command_log.blank(id, ids)
        draft.write_all(pages)
        return draft.commit(f"mission: create {id}", mission.title, about=id)


def add_milestone(session: Session, mission_id: str, planned: PlannedMilestone) -> Outcome:
    with session.change() as draft:
        mission = lookup.find(draft.before, Mission, mission_id)
        own = _prefixed("MS", planned.id) if planned.id else next_number("MS", mission.by_id)
        id = qualified(mission.id, own)
        if own in mission.by_id:
            raise Refused(f"{id} exists already", command("show", id), "choose another --id")
        needs = [lookup.milestone_id_in(mission, str(one)) for one in planned.depends_on]
        milestone = _milestone(mission.id, own, planned, needs)
        contract = draft.before.contract(mission.id).with_section(_section(own, planned))
        draft.put(mission.with_milestone(milestone), contract)
        draft.write_all({layout.milestone_page(mission.id, own): milestone_page(milestone)})
        log_commands(draft, mission.id, own)
        return draft.commit(f"milestone: add {id}", milestone.title, about=id)


def log_commands(
    draft: Draft, mission_id: str, milestone_id: str | None, entries: Iterable[str] = ()
) -> None:
    path = layout.command_log(mission_id)
    draft.edit_page(
        path,
        lambda log: command_log.with_entries(
            log or command_log.blank(mission_id, []), milestone_id, entries
        ),
    )


def next_number(prefix: str, taken: Iterable[str]) -> str:
    numbers = (re.fullmatch(rf"{prefix}-(\d+)", id) for id in taken)
    return f"{prefix}-{1 + max((int(found[1]) for found in numbers if found), default=0):03}"


def assertion(id: str, planned: PlannedAssertion) -> Assertion:
    return Assertion(
        id=_prefixed("VC", id),
        text=planned.text,
        command=planned.command,
        blocking=planned.blocking and not planned.advisory,
        reviewed=planned.reviewed,
    )


def plan_page(mission: Mission) -> str:
    rows = [
        f"- [{one.id}](milestones/{one.id}.md): {markdown.inline(one.title)}"
        + (f" (after {', '.join(one.depends_on)})" if one.depends_on else "")
        for one in mission.milestones
    ]
    return _page(
        f"# {mission.id}: {markdown.inline(mission.title)}",
        markdown.paragraphs(mission.description),
        "## Milestones as first planned",
        "\n".join(rows),
        f"`git agent show {mission.id}` gives today's milestones and their state.",
    )


def milestone_page(milestone: Milestone) -> str:
    title = f"# {milestone.id}: {markdown.inline(milestone.title)}"
    return _page(title, markdown.paragraphs(milestone.description))


def _page(*blocks: str) -> str:
    return "\n\n".join(filter(None, [*blocks, "## Notes"])) + "\n"


def _prefixed(prefix: str, id: str) -> str:
    return f"{prefix}-{id[len(prefix) + 1 :] if id.upper().startswith(f'{prefix}-') else id}"


def _numbered(prefix: str, chosen: list[str | None]) -> list[str]:
    """An item with no id of its own takes its position."""
    return [_prefixed(prefix, id or f"{position:03}") for position, id in enumerate(chosen, 1)]


def _assertions(planned: list[PlannedAssertion]) -> list[Assertion]:
    return list(map(assertion, _numbered("VC", [one.id for one in planned]), planned))


def _section(id: str, planned: PlannedMilestone) -> Section:
    assertions = _assertions(planned.assertions)
    return Section(milestone_id=id, optional=planned.optional, assertions=assertions)


def _milestone(mission_id: str, id: str, planned: PlannedMilestone, needs: list[str]) -> Milestone:
    return Milestone(
        milestone_id=id,
        title=planned.title,
        description=planned.description,
        status="planned",
        owner=planned.owner,
        depends_on=list(dict.fromkeys(needs)),
        validation_contract_ref=layout.contract(mission_id),
        milestone_ref=layout.milestone_page(mission_id, id),
    ).spelled_out()

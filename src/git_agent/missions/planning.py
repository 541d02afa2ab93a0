"""Create a mission's files from a plan, and add milestones to it."""

from collections.abc import Mapping, Sequence
from typing import BinaryIO

from git_agent import limits
from git_agent.errors import Refused
from git_agent.missions import results_page
from git_agent.missions.plan_file import Plan, PlannedMilestone
from git_agent.records import codec, command_log, layout, lookup, markdown
from git_agent.records.contract import Contract
from git_agent.records.mission import Milestone, Mission, qualified
from git_agent.records.renumbering import next_number
from git_agent.text import command
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session


def read_plan(name: str, stream: BinaryIO) -> Plan:
    parse = codec.parse_toml if name.lower().endswith(".toml") else codec.parse_json
    content = stream.read(limits.RECORD_BYTES + 1)
    if len(content) > limits.RECORD_BYTES:
        cause = f"{name} holds more than the limit of {limits.RECORD_BYTES:,} bytes"
        raise Refused(cause, "split it into several missions")
    try:
        text = codec.decode(content)
        return codec.validate(Plan, parse(text), text)
    except codec.Unreadable as problem:
        hint = "a plan is JSON or, in a .toml file, TOML; git agent mission create -h shows one"
        raise Refused(f"{name}:{problem.line}: {problem.cause}", hint) from None


def create(session: Session, plan: Plan) -> Outcome:
    with session.change() as draft:
        id = draft.new_id(Mission, plan.id)
        mission = Mission(
            schema_version=1,
            mission_id=id,
            title=plan.title,
            description=plan.description,
            status="draft",
            milestones=[
                _milestone(id, own, one, plan.dependencies(one)) for own, one in plan.by_id.items()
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
            assertions=plan.numbered_assertions,
            milestones=[one.section(own) for own, one in plan.by_id.items()],
        )
        draft.put(mission, contract.spelled_out())
        texts = {
            layout.milestone_page(id, one.id): milestone_page(one) for one in mission.milestones
        }
        texts[layout.plan_page(id)] = plan_page(mission)
        texts[layout.command_log(id)] = command_log.blank(id, plan.by_id)
        _begin_pages(draft, texts)
        return draft.commit(f"mission: create {id}", mission.title, about=id)


def add_milestone(session: Session, mission_id: str, planned: PlannedMilestone) -> Outcome:
    with session.change() as draft:
        mission = lookup.find(draft.before, Mission, mission_id)
        # A dropped milestone leaves its page, so that its number is never reused.
        folder = draft.before.records.folder(f"{layout.mission_folder(mission.id)}/milestones")
        taken = [*mission.by_id, *(name.removesuffix(".md") for name in folder.entries)]
        own = planned.id or next_number("MS", taken)
        id = qualified(mission.id, own)
        if own in mission.by_id:
            raise Refused(f"{id} exists already", command("show", id), "choose another --id")
        needs = [lookup.milestone_id_in(mission, str(one)) for one in planned.depends_on]
        milestone = _milestone(mission.id, own, planned, needs)
        contract = draft.before.contract(mission.id).with_section(planned.section(own))
        draft.put(mission.with_milestone(milestone), contract)
        page = layout.milestone_page(mission.id, own)
        _begin_pages(draft, {page: milestone_page(milestone)})
        log_commands(draft, mission.id, own)
        return draft.commit(f"milestone: add {id}", milestone.title, about=id)


def edit(session: Session, id: str, fields: Mapping[str, str | None]) -> Outcome:
    """Change a mission's title, description or owner. Its plan page is a person's, and stays."""
    with session.change() as draft:
        mission = lookup.find(draft.before, Mission, id)
        if mission.differences(edited := mission.evolve(**fields)):
            draft.put(edited.evolve(updated_at=draft.now))
        return draft.commit(f"mission: edit {mission.id}", edited.title, about=mission.id)


def log_commands(
    draft: Draft, mission_id: str, milestone_id: str | None, entries: Sequence[str] = ()
) -> None:
    def extended(log: str) -> str:
        log = log or command_log.blank(mission_id, [])
        return command_log.with_entries(log, milestone_id, entries)

    path = layout.command_log(mission_id)
    if len((draft.after.text(path) or "").encode()) < limits.JOURNAL_BYTES:
        draft.edit_page(path, extended)
    elif entries:
        draft.notices.append(f"{path} is full, so commands are kept in evidence and runs alone")


def _begin_pages(draft: Draft, texts: dict[str, str]) -> None:
    """Write each page that does not exist yet. One that does may hold a person's text."""
    draft.write_all({path: text for path, text in texts.items() if not draft.after.file(path)})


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
    return _page(title, markdown.paragraphs(milestone.description), results_page.SECTION)


def _page(*blocks: str) -> str:
    return "\n\n".join(filter(None, [*blocks, "## Notes"])) + "\n"

"""Where each thing lives under .agent/. Any other file there is the user's, and counts as code."""

import re
from functools import lru_cache
from typing import NamedTuple

from git_agent.names import POLICY as POLICY
from git_agent.names import ROOT as ROOT
from git_agent.records.change_set import ChangeSet
from git_agent.records.contract import Contract
from git_agent.records.conversation import Conversation
from git_agent.records.decision import Decision
from git_agent.records.evidence import Evidence
from git_agent.records.handoff import Handoff
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.mission import Mission
from git_agent.records.model import Model
from git_agent.records.policy import Policy
from git_agent.records.redaction import Redaction
from git_agent.records.run import Run
from git_agent.records.vote import Statement, Use, Vote
from git_agent.records.waitpoint import Waitpoint


class Place(NamedTuple):
    """What a path holds, judged by its name alone."""

    model: type[Model] | None
    """None for Markdown pages, which are free text."""
    id: str = ""
    """The record that the file belongs to; the mission, for anything but its handoffs."""
    milestone: str | None = None


_MISSION = r"missions/(?P<id>M-[^/]*)"
_PLACES: dict[str, type[Model] | None] = {
    r"decisions/(?P<id>D-[^/]*)\.json": Decision,
    r"(?:policy|changes/[0-9a-f]{64})\.toml": Policy,
    r"verdicts/(?P<id>D-[^/]*)/used\.json": Use,
    r"verdicts/(?P<id>D-[^/]*)/[^/]*\.json": Vote,
    r"waitpoints/(?P<id>WP-[^/]*)\.json": Waitpoint,
    rf"{_MISSION}/mission\.json": Mission,
    rf"{_MISSION}/validation-contract\.json": Contract,
    rf"{_MISSION}/(?:evidence|milestones/(?P<milestone>MS-[^/]*))\.json": Evidence,
    rf"{_MISSION}/(?:mission-plan|command-log|milestones/(?P<milestone>MS-[^/]*))\.md": None,
    r"runs/(?P<id>R-[^/]*)\.json": Run,
    r"(?:missions/M-[^/]*/)?handoffs/(?P<id>H-[^/]*)\.json": Handoff,
    r"conversations/(?P<id>C-[^/]*)/conversation\.json": Conversation,
    r"changes/[0-9a-f]{64}\.json": ChangeSet,
    r"imports/[0-9a-f]{64}\.json": ImportManifest,
    r"redactions/[0-9a-f]{64}\.json": Redaction,
}
_FOLDERS = (
    r"\.agent(/(decisions|waitpoints|runs|handoffs|changes|imports|verdicts(/D-[^/]*)?"
    r"|redactions|conversations(/C-[^/.]*)?|missions(/M-[^/.]*(/milestones|/handoffs)?)?))?"
)


@lru_cache(maxsize=1 << 16)
def place_of(path: str) -> Place | None:
    root, _, inner = path.partition("/")
    if root != ROOT:
        return None
    for form, model in _PLACES.items():
        # Any letter case matches, so that a misspelt name is reported and not taken for code.
        if found := re.fullmatch(form, inner, re.I):
            parts = found.groupdict()
            return Place(model, parts.get("id", ""), parts.get("milestone"))
    return None


def is_code(path: str) -> bool:
    return place_of(path) is None


def must_be_folder(path: str) -> bool:
    return re.fullmatch(_FOLDERS, path) is not None


def decision(id: str) -> str:
    return f"{ROOT}/decisions/{id}.json"


def verdicts(decision_id: str) -> str:
    return f"{ROOT}/verdicts/{decision_id}"


def vote(statement: Statement) -> str:
    return f"{verdicts(statement.question.decision_id)}/{statement.name}.json"


def use(decision_id: str) -> str:
    return f"{verdicts(decision_id)}/used.json"


def waitpoint(id: str) -> str:
    return f"{ROOT}/waitpoints/{id}.json"


def run(id: str) -> str:
    return f"{ROOT}/runs/{id}.json"


def conversation(id: str) -> str:
    return f"{ROOT}/conversations/{id}/conversation.json"


def mission_folder(id: str) -> str:
    return f"{ROOT}/missions/{id}"


def mission(id: str) -> str:
    return f"{mission_folder(id)}/mission.json"


def contract(mission_id: str) -> str:
    return f"{mission_folder(mission_id)}/validation-contract.json"


def plan_page(mission_id: str) -> str:
    return f"{mission_folder(mission_id)}/mission-plan.md"


def command_log(mission_id: str) -> str:
    return f"{mission_folder(mission_id)}/command-log.md"


def milestone_page(mission_id: str, milestone_id: str) -> str:
    return f"{mission_folder(mission_id)}/milestones/{milestone_id}.md"


def evidence(mission_id: str, milestone_id: str | None) -> str:
    name = f"milestones/{milestone_id}" if milestone_id else "evidence"
    return f"{mission_folder(mission_id)}/{name}.json"


def change_set(digest: str) -> str:
    return f"{ROOT}/changes/{digest}.json"


def redaction(digest: str) -> str:
    return f"{ROOT}/redactions/{digest}.json"


def proposed_policy(digest: str) -> str:
    return f"{ROOT}/changes/{digest}.toml"


def path_of(stored: Model) -> str:
    """Return the only path at which this content may be kept."""
    match stored:
        case Decision():
            return decision(stored.id)
        case Vote():
            return vote(stored.statement)
        case Use():
            return use(stored.decision_id)
        case Waitpoint():
            return waitpoint(stored.id)
        case Mission():
            return mission(stored.id)
        case Contract():
            return contract(stored.mission_id)
        case Evidence():
            return evidence(stored.mission_id, stored.milestone_id)
        case Run():
            return run(stored.id)
        case Handoff():
            folder = mission_folder(stored.mission_id) if stored.mission_id else ROOT
            return f"{folder}/handoffs/{stored.id}.json"
        case Conversation():
            return conversation(stored.id)
        case ChangeSet():
            return change_set(stored.digest)
        case Redaction():
            return redaction(stored.digest)
        case ImportManifest():
            return f"{ROOT}/imports/{stored.digest}.json"
    raise TypeError(f"{type(stored).__name__} is not kept in a JSON file of its own")

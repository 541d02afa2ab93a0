"""Where each thing lives under .agent/. Any other file there is the user's, and counts as code."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from git_agent.names import POLICY as POLICY
from git_agent.names import ROOT as ROOT
from git_agent.records.change_set import ChangeSet
from git_agent.records.contract import Contract
from git_agent.records.evidence import Evidence
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.kinds import FILED_KINDS, KINDS, RecordKind
from git_agent.records.model import Model, Record
from git_agent.records.policy import Policy
from git_agent.records.redaction import Redaction
from git_agent.records.vote import Statement, Use, Vote


class Place(NamedTuple):
    """What a path holds, judged by its name alone."""

    model: type[Model] | None
    """None for Markdown pages, which are free text."""
    id: str = ""
    """The record that the file belongs to; the mission, for anything but its handoffs."""
    milestone: str | None = None


class _PathForm(NamedTuple):
    """The paths of one kind of file."""

    template: str
    holds: type[Model] | RecordKind | None
    prefix: str = ""
    """Of the `{id}` in the template."""

    @property
    def model(self) -> type[Model] | None:
        """A kind's model is imported only now, since most commands never meet a handoff."""
        return self.holds.model if isinstance(self.holds, RecordKind) else self.holds

    @property
    def top(self) -> str:
        """The file or folder directly under .agent."""
        return self.template.partition("/")[0]

    @property
    def pattern(self) -> str:
        return _PLACEHOLDER.sub(
            lambda found: {
                "id": f"(?P<id>{self.prefix}-[^/]*)",
                "mission": "M-[^/]*",
                "milestone": "(?P<milestone>MS-[^/]*)",
                "digest": "[0-9a-f]{64}",
                "name": "[^/]*",
            }[found[1]],
            self.template.replace(".", r"\."),
        )

    @property
    def glob(self) -> str:
        return self.template.format(
            id=f"{self.prefix}-*", mission="M-*", milestone="MS-*", digest="*", name="*"
        )


_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FORMS = [
    *(_PathForm(file, kind, kind.prefix) for kind in FILED_KINDS.values() for file in kind.files),
    _PathForm("policy.toml", Policy),
    _PathForm("verdicts/{id}/used.json", Use, "D"),
    _PathForm("verdicts/{id}/{name}.json", Vote, "D"),
    _PathForm("missions/{id}/validation-contract.json", Contract, "M"),
    _PathForm("missions/{id}/evidence.json", Evidence, "M"),
    _PathForm("missions/{id}/milestones/{milestone}.json", Evidence, "M"),
    _PathForm("missions/{id}/milestones/{milestone}.md", None, "M"),
    _PathForm("missions/{id}/mission-plan.md", None, "M"),
    _PathForm("missions/{id}/command-log.md", None, "M"),
    _PathForm("changes/{digest}.json", ChangeSet),
    _PathForm("changes/{digest}.toml", Policy),
    _PathForm("imports/{digest}.json", ImportManifest),
    _PathForm("redactions/{digest}.json", Redaction),
]
_FOLDERS = re.compile(
    r"\.agent(/(decisions|waitpoints|runs|handoffs|changes|imports|verdicts(/D-[^/]*)?"
    r"|redactions|conversations(/C-[^/.]*)?|missions(/M-[^/.]*(/milestones|/handoffs)?)?))?"
)


@lru_cache(maxsize=1 << 16)
def place_of(path: str) -> Place | None:
    root, _, inner = path.partition("/")
    if root != ROOT:
        return None
    for pattern, form in _patterns_under(inner.partition("/")[0]):
        if found := pattern.fullmatch(inner):
            parts = found.groupdict()
            return Place(form.model, parts.get("id", ""), parts.get("milestone"))
    return None


@lru_cache(maxsize=64)
def _patterns_under(name: str) -> list[tuple[re.Pattern[str], _PathForm]]:
    """Return the patterns of the files at or under one entry of .agent, with their forms.

    Any letter case matches, so that a misspelt name is reported and not taken for code.
    """
    forms = (form for form in _FORMS if re.fullmatch(re.escape(form.top), name, re.I))
    return [(re.compile(form.pattern, re.I), form) for form in forms]


def globs() -> list[str]:
    """Return .gitignore patterns, relative to .agent, for every file of ours."""
    return [form.glob for form in _FORMS]


@cache
def folders_of(model: type[Model]) -> list[str]:
    """Return the folders directly under .agent that can hold a file of this model."""
    kind = KINDS.get(model.__name__.lower())
    forms = (form for form in _FORMS if form.holds is (kind or model) and "/" in form.template)
    return list(dict.fromkeys(form.top for form in forms))


def is_code(path: str) -> bool:
    return place_of(path) is None


def must_be_folder(path: str) -> bool:
    return _FOLDERS.fullmatch(path) is not None


def decision(id: str) -> str:
    return KINDS["decision"].path(id)


def verdicts(decision_id: str) -> str:
    return f"{ROOT}/verdicts/{decision_id}"


def vote(statement: Statement) -> str:
    return f"{verdicts(statement.question.decision_id)}/{statement.name}.json"


def use(decision_id: str) -> str:
    return f"{verdicts(decision_id)}/used.json"


def waitpoint(id: str) -> str:
    return KINDS["waitpoint"].path(id)


def run(id: str) -> str:
    return KINDS["run"].path(id)


def conversation(id: str) -> str:
    return KINDS["conversation"].path(id)


def mission_folder(id: str) -> str:
    return f"{ROOT}/missions/{id}"


def mission(id: str) -> str:
    return KINDS["mission"].path(id)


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
        case Record() if kind := FILED_KINDS.get(stored.lifecycle.prefix):
            return kind.path(stored.id, vars(stored).get("mission_id"))
        case Vote():
            return vote(stored.statement)
        case Use():
            return use(stored.decision_id)
        case Contract():
            return contract(stored.mission_id)
        case Evidence():
            return evidence(stored.mission_id, stored.milestone_id)
        case ChangeSet():
            return change_set(stored.digest)
        case Redaction():
            return redaction(stored.digest)
        case ImportManifest():
            return f"{ROOT}/imports/{stored.digest}.json"
    raise TypeError(f"{type(stored).__name__} is not kept in a JSON file of its own")

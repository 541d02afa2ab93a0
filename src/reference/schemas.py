"""A JSON Schema for each kind of file that git agent reads."""

import json
from collections.abc import Iterator

from pydantic.json_schema import GenerateJsonSchema

from git_agent.board.entries import BoardUse, Claim, CommandExit, Comment, QuestionCopy
from git_agent.missions.plan_file import Plan
from git_agent.records.change_set import ChangeSet
from git_agent.records.contract import Contract
from git_agent.records.evidence import Evidence
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.kinds import KINDS
from git_agent.records.model import Model
from git_agent.records.policy import Policy
from git_agent.records.redaction import Redaction
from git_agent.records.vote import Use, Vote

MODELS: dict[str, type[Model]] = {
    **{name: kind.model for name, kind in KINDS.items()},
    "validation-contract": Contract,
    "evidence": Evidence,
    "verdict": Vote,
    "approval-use": Use,
    "change-set": ChangeSet,
    "import-manifest": ImportManifest,
    "redaction": Redaction,
    "plan": Plan,
    "policy": Policy,
    "board-claim": Claim,
    "board-question": QuestionCopy,
    "board-comment": Comment,
    "board-exit": CommandExit,
    "board-use": BoardUse,
}


class _WithoutFieldTitles(GenerateJsonSchema):
    """They would only repeat each key."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def texts() -> Iterator[tuple[str, str]]:
    for name, model in MODELS.items():
        schema = model.model_json_schema(schema_generator=_WithoutFieldTitles)
        head = {"$schema": GenerateJsonSchema.schema_dialect, "title": schema["title"]}
        yield name, json.dumps(head | schema, indent=2, ensure_ascii=False) + "\n"

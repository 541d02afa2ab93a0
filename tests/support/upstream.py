"""Holding the journal's files to the schemas of the format that they follow."""

import json

_FILES = {
    "run": "runs/*.json",
    "handoff": "**/handoffs/*.json",
    "conversation": "conversations/*/conversation.json",
}


def check_journal(shared, repo):
    """Validate every run, handoff and conversation, and return the kinds that there were."""
    from jsonschema import Draft7Validator

    kinds = set()
    for kind, pattern in _FILES.items():
        schema = json.loads((shared / f"spec/cortex-agent/{kind}.schema.json").read_bytes())
        validator = Draft7Validator(schema, format_checker=Draft7Validator.FORMAT_CHECKER)
        for file in (repo.path / ".agent").glob(pattern):
            validator.validate(json.loads(file.read_bytes()))
            kinds.add(kind)
    return kinds

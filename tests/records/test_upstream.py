"""Our records against the schemas and samples of the format's own project."""

import json

import jsonschema
import pytest

from git_agent.records import codec
from git_agent.records.kinds import KINDS

FILES = {
    "decision": "decisions/*",
    "mission": "missions/*/mission.json",
    "waitpoint": "waitpoints/*",
}
COMMANDS = [
    "decision revise D-1",
    "decision reopen D-1",
    "decision reject D-2",
    "decision cancel D-3",
    "decision supersede D-2 --by D-1",
    "milestone add M-x More --optional",
    "milestone start M-x/1",
    "milestone pass M-x/1",
    "milestone start M-x/2",
    "milestone fail M-x/2",
    "milestone waive M-x/3",
    "mission block M-x --decision D-1",
    "decision approve D-1",
    "mission cancel M-x",
]


@pytest.mark.parametrize("kind", FILES)
def test_a_sample_is_written_back_with_the_same_values(shared, kind):
    content = (shared / f"spec/cortex-agent/{kind}.sample.json").read_bytes()
    text = codec.decode(content)
    record = codec.validate(KINDS[kind].model, codec.parse_json(text), text)
    assert json.loads(codec.dump(record)) == json.loads(content)


def test_every_version_that_we_write_or_show_passes_the_schemas(shared, repo):
    def validator(kind):
        schema = json.loads((shared / f"spec/cortex-agent/{kind}.schema.json").read_bytes())
        return jsonschema.Draft7Validator(schema, format_checker=jsonschema.FormatChecker())

    repo.mission()
    for id in ("D-1", "D-2", "D-3"):
        repo.ask(id, "--wait", "--expires", "2d", "--type", "lifestyle", "--mission", "M-x")
    validators = {kind: validator(kind) for kind in FILES}
    for command in COMMANDS:
        repo.agent(*command.split())
        for kind, pattern in FILES.items():
            for file in (repo.path / ".agent").glob(pattern):
                validators[kind].validate(json.loads(file.read_bytes()))
    for kind in FILES:
        shown = repo.json("list", kind)
        assert shown
        for record in shown:
            validators[kind].validate(record)

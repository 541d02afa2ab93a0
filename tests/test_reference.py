"""The generated schemas and pages."""

import json

import jsonschema

from git_agent.records import layout
from reference import files, schemas


def test_no_generated_file_is_stale():
    assert files.stale(files.generated()) == [], "run: python -m reference"


def test_a_changed_missing_or_orphaned_file_counts_as_stale():
    texts = {"docs/cli.md": "other", "docs/absent.md": ""}
    assert {*texts, "schemas/decision.schema.json"} <= set(files.stale(texts))


def test_what_we_write_passes_our_schemas(repo):
    repo.ask("D-1", "--wait")
    repo.mission("M-x", milestones=1)
    repo.finish("M-x/MS-001")
    by_model = {schemas.MODELS[name]: json.loads(text) for name, text in schemas.texts()}

    written = repo.git("ls-files", ".agent/*.json").out.split()
    assert len(written) == 5
    for path in written:
        jsonschema.validate(repo.read_json(path), by_model[layout.place_of(path).model])

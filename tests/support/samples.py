"""Small valid files, for tests that go on to damage them."""

import json

DECISION_PATH = ".agent/decisions/D-1.json"
DECISION = {
    "schema_version": 1,
    "decision_id": "D-1",
    "type": "approval",
    "status": "open",
    "requested_by": "agent:builder",
    "prompt": "队列用 Postgres 吗？",
    "options": ["approve", "reject"],
    "gate": {"action": "external_side_effect", "resource_ref": "queue"},
    "created_at": "2026-03-01T09:30:00.000Z",
    "updated_at": "2026-03-01T09:30:00.000Z",
}
PLAN = {
    "title": "Move the queue",
    "milestones": [
        {"title": "Schema", "assertions": [{"text": "It migrates", "command": "test [ -f db"}]},
        {"title": "文档", "depends_on": ["Schema"], "optional": True},
    ],
}
PLAN_TOML = """\
title = "Move the queue"

[[milestones]]
title = "Schema"  # the "first
assertions = [{ text = '''It migrates''', command = 'test [ -f db' }]

[[milestones]]
title = "文档"
depends_on = ["Schema"]
optional = true
"""


def as_file(data):
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"

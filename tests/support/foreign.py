"""Records as another tool writes them: close to the schemas, and passing none."""

import json

from git_agent.importer.source import Source
from git_agent.records.blob_cache import BlobCache
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import Folder

GATE = {"action": "release", "resource_ref": "cache-rollout"}
PLAN = """\
# Mission Plan: M-1 — Add a cache

## Milestones

| Milestone ID | Goal | Depends On | Status |
| :--- | :--- | :--- | :--- |
| MS-001 | Measure | None | **done** (on Monday) |
| MS-002 | Build | MS-001 PASS | Planned |
| MS-003 | Tune (optional) | MS-002 | Planned |

## Current State

- State: EXECUTE_FEATURE
- Last updated: 2026-02-03
"""
CONTRACT = {
    "milestones": {
        "MS-001": {"assertions": [{"id": "VC-1", "description": "Known", "command": "make ran"}]},
        "MS-002": {
            "assertions": [
                {"id": "VC-2", "description": "Built", "command": "test -f README.md"},
                {"id": "VC-3", "description": "Fast", "command": "latency review"},
            ]
        },
    },
    "global_assertions": [{"id": "VC-G", "assertion": "No regressions", "command": "true"}],
}


def decision(id="D-1", **changes):
    return {
        "decision_id": id,
        "type": "release",
        "status": "approved",
        "requested_by": "planner",
        "prompt": "Roll the cache out?",
        "options": [{"id": "a", "label": "Now"}, {"id": "b", "label": "Later"}],
        "selected_option": "a",
        "resolved_by": "cy",
        "resolved_at": "2026-02-01T10:00:00Z",
        "gate": GATE,
        "relations": {"mission_ids": ["M-1"]},
        "created_at": "2026-02-01T09:00:00Z",
        **changes,
    }


def agent_folder():
    return {
        "decisions/D-1-rollout.json": decision(),
        "decisions/D-2.json": decision("D-2", status="open", selected_option=None),
        "decisions/index.json": {"decisions": [{"decision_id": "D-1"}, {"decision_id": "D-gone"}]},
        "waitpoints/WP-1.json": {"status": "blocked", "linked_decision": "D-2"},
        "runs/R-1.json": {"run_id": "R-1", "status": "dispatching"},
        "missions/M-1/mission-plan.md": PLAN,
        "missions/M-1/milestones/MS-002.md": "# MS-002\r\n\r\n- State: IN_PROGRESS\r\n",
        "missions/M-1/validation-contract.json": CONTRACT,
        "missions/M-1/handoffs/H-1.json": {"from_agent": "planner", "to": "builder"},
    }


def adr(status="Accepted", title="Use Postgres", head=""):
    return f"# {title}\n\n{head}\n\n## Status\n\n{status}\n\n## Decision\n\nWe will.\n"


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def write_to(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def source(files):
    return Source(sorted(files), lambda path: as_bytes(files[path]))


class _NoObjects:
    def blobs(self, oids):
        return iter(())


def empty_project():
    return Snapshot(BlobCache(_NoObjects()), Folder(_NoObjects()))

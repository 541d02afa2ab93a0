"""Spell the commands by which an administrator sets a forge's branch rules."""

import json
import shlex
from urllib.parse import quote

from git_agent.forge.location import TOKEN_VARIABLE, Location
from git_agent.forge.names import context_for
from git_agent.names import BOARD

_GITHUB_ACTIONS = 15368
"""The id of the app that posts for a workflow on github.com."""


def to_protect_the_board(location: Location) -> str:
    if location.kind == "gitea":
        rule = {"rule_name": BOARD, "enable_push": True}
        return _curl(location, "POST", "/branch_protections", rule)
    if location.kind == "gitlab":
        rule = {"name": BOARD, "push_access_level": 30, "allow_force_push": False}
        return _curl(location, "POST", "/protected_branches", rule)
    return _ruleset(location, BOARD)


def to_require_review(location: Location, branch: str, *, has_a_rule: bool) -> str:
    if location.kind == "gitea":
        rule = {
            "rule_name": branch,
            "enable_push": False,
            "enable_status_check": True,
            "status_check_contexts": [context_for(branch), "git agent contracts / *"],
            "block_on_outdated_branch": True,
        }
        if has_a_rule:
            return _curl(location, "PATCH", f"/branch_protections/{quote(branch, safe='')}", rule)
        return _curl(location, "POST", "/branch_protections", rule)
    if location.kind == "gitlab":
        settings = {
            "only_allow_merge_if_pipeline_succeeds": True,
            "allow_merge_on_skipped_pipeline": False,
            "ci_config_path": f".gitlab-ci.yml@{location.project}:{branch}",
        }
        return _curl(location, "PUT", "", settings)
    app = {"integration_id": _GITHUB_ACTIONS} if location.api == "https://api.github.com" else {}
    checks = {
        "strict_required_status_checks_policy": True,
        "required_status_checks": [
            {"context": name, **app} for name in (context_for(branch), "contracts")
        ],
    }
    return _ruleset(location, branch, {"type": "required_status_checks", "parameters": checks})


def _ruleset(location: Location, branch: str, *more: object) -> str:
    ruleset = {
        "name": f"git agent: {branch}",
        "target": "branch",
        "enforcement": "active",
        "conditions": {"ref_name": {"include": [f"refs/heads/{branch}"], "exclude": []}},
        "rules": [{"type": "non_fast_forward"}, {"type": "deletion"}, *more],
    }
    return _curl(location, "POST", "/rulesets", ruleset)


def _curl(location: Location, method: str, path: str, body: object) -> str:
    url = f"{location.api}/{location.path}{path}"
    rest = ["-H", "Content-Type: application/json", "-d", json.dumps(body), url]
    return f'curl -f -X {method} -H "Authorization: Bearer ${TOKEN_VARIABLE}" {shlex.join(rest)}'

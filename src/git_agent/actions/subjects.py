"""The gates for questions about something in the repository."""

import hashlib
import shlex

from git_agent.actions.draft import Draft
from git_agent.errors import Refused
from git_agent.records import resources
from git_agent.records.codec import Unreadable
from git_agent.records.decision import Gate

_TYPES = {
    "architecture": "architecture",
    "merge": "merge",
    "release": "release",
    "destructive": "risk",
    "lifestyle": "lifestyle",
}


def type_for(gate: Gate) -> str:
    return _TYPES.get(gate.action, "approval")


def proposal(draft: Draft, path: str) -> Gate:
    """The approver may be in another clone, so only a committed file can be asked about."""
    file = draft.before.tree.file(path)
    if file is None or draft.target.uncommitted([path]):
        commit = f"git add {shlex.quote(path)} && git commit -m 'docs: add a proposal'"
        raise Refused(
            f"{path} is not committed as it is, so the approver could not read it", commit
        )
    try:
        content = draft.repo.shelf.read(file)
    except Unreadable as problem:
        raise Refused(f"{path} cannot be a proposal: {problem.cause}", "name a text file") from None
    return resources.proposal(path, hashlib.sha256(content).hexdigest())

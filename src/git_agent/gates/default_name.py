"""A server's note of its default branch's name. No hook is told of a rename."""

import os
from collections.abc import Collection
from contextlib import suppress

from git_agent.git.default_branch import DefaultBranch
from git_agent.git.process import as_bytes, as_text
from git_agent.git.repository import Repository
from git_agent.rules.renamed_default import Rename

_FILE = "agent-default-branch"
_SETTING = "agent.formerDefaultBranch"
"""A CI job has no note, so its pipeline gives the name that the branch had when it was written."""


def rename_of(repo: Repository, default: DefaultBranch, present: Collection[str]) -> Rename:
    """Return the default branch with its former names, by the note if there is one."""
    policy, noted = repo.snapshot(default.tip).policy, _read(repo)
    if noted is None:
        inferred = Rename.inferred(policy, default.ref, present).former
        named = (f"refs/heads/{name}" for name in repo.settings(_SETTING))
        return Rename(default.ref, sorted({*inferred, *named} - {default.ref}))
    if noted.ref == default.ref:
        return noted
    if noted.ref in present:  # Another branch was made the default, and this one keeps its gate.
        return Rename(default.ref)
    names = (noted.ref, *noted.former)
    return Rename(default.ref, [one for one in names if policy and policy.protections(one)])


def note(repo: Repository, rename: Rename) -> None:
    """Write the names down, so that a new branch with the old name does not take the gate away."""
    file, noted = repo.common_dir / _FILE, _read(repo)
    if noted and (noted.ref, *noted.former) == (rename.ref, *rename.former):
        return
    # Without the note, the usual names are still inferred. That is no reason to refuse a push.
    with suppress(OSError), repo.shared_permissions():
        unfinished = file.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(as_bytes("\n".join([rename.ref, *rename.former, ""])))
        unfinished.replace(file)


def _read(repo: Repository) -> Rename | None:
    file = repo.common_dir / _FILE
    names = as_text(file.read_bytes()).splitlines() if file.is_file() else []
    return Rename(names[0], names[1:]) if names else None

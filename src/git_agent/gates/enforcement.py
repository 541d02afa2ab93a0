"""Report what enforces each gate, as far as this copy of the repository can tell."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from git_agent.forge.names import WORKFLOW_FOLDERS
from git_agent.records.codec import Unreadable
from git_agent.records.policy import Policy
from git_agent.records.snapshot import Snapshot
from git_agent.text import listed, one_line

_PIPELINE_FOLDERS = (*WORKFLOW_FOLDERS, ".gitlab")
_REVIEW = re.compile(rb"git[ -]agent review")


class Enforcement(NamedTuple):
    action: str
    subject: str
    by: list[str]
    """Empty where nothing here enforces it. A server's hook cannot be seen from a clone."""

    def as_json(self) -> dict[str, object]:
        return {"action": self.action, "subject": self.subject, "enforced_by": self.by}


def enforcement(
    snapshot: Snapshot, policy: Policy, hooks: Collection[str], *, is_required: bool | None = None
) -> list[Enforcement]:
    """Return what enforces each gate. `hooks` are the names of those installed here.

    `is_required` says whether the forge requires the review, where that is known.
    """
    if not policy.needs_signatures:
        return [Enforcement("any", "the policy lists no approver", [])]
    on_push = ["the push hook"] * ("pre-receive" in hooks)
    on_push += ["pre-push, unless it is skipped"] * ("pre-push" in hooks)
    reviews = ["review, as a required check"] if is_required else []
    if is_required is None:
        reviews = [f"review in {path}, if it is a required check" for path in _pipelines(snapshot)]
    on_commit = ["commit-msg, unless it is skipped"] * ("commit-msg" in hooks)
    refs = list(dict.fromkeys(protection.ref for protection in policy.protect))
    branches = ", ".join(ref for ref in refs if not ref.startswith("refs/tags/"))
    tags = ", ".join(ref for ref in refs if not ref.startswith("refs/heads/"))

    def on_refs(action: str, verb: str, names: str, by: list[str]) -> Enforcement:
        if not names:
            return Enforcement(action, f"{verb} any ref: none is protected", [])
        return Enforcement(action, f"{verb} {names}", by)

    on_records = [*on_push, *reviews, *on_commit]
    on_commands = ["gate run", "a coding agent's hook, where integrate has set one up"]
    guards = [
        Enforcement(one.action, f"running {one_line(listed(one.commands))}", on_commands)
        for one in policy.guard
    ]
    return [
        on_refs("merge", "merging into", branches, [*on_push, *reviews]),
        on_refs("release", "tagging", tags, on_push),
        on_refs("destructive", "rewriting or deleting", ", ".join(refs), on_push),
        Enforcement("destructive", "waivers and contract changes", on_records),
        Enforcement("credential", "policy changes and imports", on_records),
        *guards,
        Enforcement(
            "any", "proposals and named resources", ["gate check, where a script calls it"]
        ),
    ]


def _pipelines(snapshot: Snapshot) -> Iterator[str]:
    tree = snapshot.tree
    files = [found for name in _PIPELINE_FOLDERS for found in tree.folder(name).files(f"{name}/")]
    files += [(name, file) for name in [".gitlab-ci.yml"] if (file := tree.file(name))]
    for path, file in sorted(files):
        try:
            if path.endswith((".yml", ".yaml")) and _REVIEW.search(snapshot.blob_cache.read(file)):
                yield path
        except Unreadable:
            continue

"""An import skips the entry guards, so it is itself what gets approved."""

from collections.abc import Iterator

from git_agent.records import resources
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.model import sha256
from git_agent.rules import catalog
from git_agent.rules.approval import lack_of_approval
from git_agent.rules.change import Change
from git_agent.rules.finding import Finding


def check(change: Change) -> Iterator[Finding]:
    for path, manifest in change.added(ImportManifest):
        if change.authority.policy.needs_signatures and (
            why := lack_of_approval(change, resources.import_of(manifest.digest))
        ):
            cause = f"an import needs an approved decision, and {why}"
            fix = "an approver runs: git agent import PATH --sign-with KEY"
            yield Finding(catalog.IMPORT_UNAPPROVED, path, cause, fix, key="source")
    for move in change.moves:
        # Anything still under way may have been edited since, within the same squash.
        is_as_imported = move.imported_as == move.target and move.lifecycle.is_final(move.target)
        if (
            is_as_imported
            and sha256(move.after.canonical()) != change.after.imported[move.id].digest
        ):
            cause = f"{move.id} is not the record that the import lists"
            yield move.finding(catalog.IMPORT_UNAPPROVED, cause, "git agent import PATH")

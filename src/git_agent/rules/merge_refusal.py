"""What a pusher is told about the gated paths that no approval covers."""

from collections.abc import Iterator

from git_agent.rules import catalog
from git_agent.rules.finding import Finding
from git_agent.rules.merge_gate import Candidate, Cover, Merge, stale_cause, stale_paths
from git_agent.text import command


def findings(merge: Merge, cover: Cover) -> Iterator[Finding]:
    """For each path, why the newest decision that was meant for it does not cover it."""
    candidates, paths = cover.candidates, cover.unexplained
    ask = command("decision", "request", "QUESTION", "--merge-into", merge.branch)
    reasons: dict[str, tuple[str, str, str]] = {}
    for one in reversed(candidates):
        if (meant := paths & one.versions.keys() - reasons.keys()) and (why := _why_not(one, ask)):
            reasons.update(dict.fromkeys(meant, (*why, one.decision.id)))
    newest = next((one for one in reversed(candidates) if one.is_new), None)
    if newest and (added := sorted(paths - reasons.keys())):
        reasons.update(dict.fromkeys(added, (*_stale(newest, added), newest.decision.id)))
    for path in sorted(paths):
        cause, fix, id = reasons.get(path, ("no approval covers it", ask, ""))
        cause = f"{path} is gated on {merge.branch}, and {cause}"
        yield Finding(catalog.MERGE_GATE, path, cause, fix, id)


def _why_not(one: Candidate, ask: str) -> tuple[str, str] | None:
    """The cause and the way out. None for a change that landed long ago, and is not this one."""
    id = one.decision.id
    if stale := stale_paths(one.versions, one.merge.before, one.merge.after):
        return _stale(one, stale) if one.is_new else None
    if one.decision.status == "open":
        approve = command("decision", "approve", id, "--key", "FILE")
        return f"{id} is open", f"an approver runs: {approve}"
    return one.objection or f"{id} does not fit with the other changes", ask


def _stale(one: Candidate, paths: list[str]) -> tuple[str, str]:
    return stale_cause(one.decision.id, paths), command("decision", "refresh", one.decision.id)

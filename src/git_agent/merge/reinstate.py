"""Restore the default branch's records after a merge that overruled them."""

from git_agent.errors import Refused
from git_agent.git.commits import read_commits
from git_agent.history.merge_solver import sides_of_merge
from git_agent.merge.join_records import RecordJoin
from git_agent.merge.repair_commit import RepairResult
from git_agent.records import trailers
from git_agent.rules.checker import check
from git_agent.write.draft import Draft


def reinstate(draft: Draft, *, is_dry: bool) -> RepairResult | None:
    """Commit the default branch's records again, or return None if nothing is overruled.

    A record in a final state gives way only in a merge, so the default branch is merged again.
    """
    repo, auditor, tip = draft.repo, draft.view.auditor, draft.tip
    if not tip or not auditor.prevailing or not (findings := auditor.overruled(tip)):
        return None
    if draft.state.unrepaired:
        cause = "a merge overruled published records, but an illegal change must be repaired first"
        raise Refused(cause, "git agent repair && git agent resolve")
    base, culprit = repo.merge_base(auditor.prevailing, tip), findings[0].commit
    assert base and culprit
    one, other, *_ = read_commits(repo.git, [culprit])[0].parents
    ours, kept = draft.state.legal, auditor.state(base).legal
    sides = sides_of_merge(repo, [(one, kept), (other, ours)])
    join = RecordJoin(draft, auditor, sides, [ours, kept], kept)
    way_out = f"redo the merge {culprit[:7]}, and run git agent resolve before you commit it"
    notes, _ = join.settle(ours, [], way_out)
    paths = ours.changed_paths(draft.after)
    if is_dry:
        return RepairResult(None, paths, notes)
    steps = check([ours, kept], draft.after, trailers.Declaration(), draft.authority).steps
    lines = [*map(trailers.trailer, steps(draft.actor)), *(n.trailer(draft.actor) for n in notes)]
    commit = draft.commit_repair("restore what a merge overruled", [], lines, base)
    return RepairResult(commit, paths, notes)

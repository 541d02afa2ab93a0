"""What `resolve` and `repair` share to draft a commit that makes HEAD legal, or closer to it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from git_agent.git.commits import read_commits
from git_agent.history.last_legal import Held, hold
from git_agent.history.merge_solver import sides_of_merge
from git_agent.merge.due_steps import ask_again, catch_up
from git_agent.records import trailers
from git_agent.records.resolve_notes import Note
from git_agent.records.snapshot import Snapshot
from git_agent.rules.checker import check
from git_agent.rules.finding import Finding
from git_agent.write.draft import Draft
from git_agent.write.session import Session


@dataclass(frozen=True)
class RepairResult:
    commit: str | None = None
    paths: Sequence[str] = ()
    notes: Sequence[Note] = ()
    conflicts: Sequence[str] = ()
    """Those in the code, which are the user's to settle."""
    next_command: str | None = None

    def as_json(self) -> dict[str, object]:
        return {
            "commit": self.commit,
            "paths": list(self.paths),
            "actions": [{"id": note.id, "action": note.text} for note in self.notes],
            "conflicts": list(self.conflicts),
            "next": self.next_command,
        }


@contextmanager
def draft_repair(session: Session) -> Iterator[Draft]:
    """Yield a draft that starts from HEAD's actual files, judged without the cache."""
    with session.change() as draft:
        assert draft.tip is not None
        draft.state = draft.view.auditor.state(draft.tip)
        draft.before, draft.after = draft.state.legal, draft.state.actual
        yield draft


def faults(draft: Draft, candidate: Snapshot) -> list[Finding]:
    return check([draft.before], candidate, trailers.Declaration(), draft.authority).findings


def still_held(draft: Draft, candidate: Snapshot) -> Held:
    return hold(draft.before, candidate, faults(draft, candidate), lambda one: faults(draft, one))


def take_due_steps(draft: Draft) -> list[Note]:
    """Take the due steps that are legal, so that a forged approval releases no waitpoint."""
    start, notes = draft.after, []
    merges = {finding.commit: None for finding in draft.state.unsettled if finding.commit}
    paths = sorted({finding.path for finding in draft.state.unsettled})
    for merge in read_commits(draft.repo.git, list(merges)):
        parents = [(oid, draft.repo.snapshot(oid)) for oid in merge.parents[:2]]
        untried = draft.after
        asked = ask_again(draft, sides_of_merge(draft.repo, parents), paths)
        if set(faults(draft, draft.after)) - set(faults(draft, untried)):
            draft.after, asked = untried, []
        notes += asked
    notes += catch_up(draft)
    refused = still_held(draft, draft.after).keys() & start.changed_paths(draft.after)
    draft.after = draft.after.with_files({path: start.file(path) for path in refused})
    return [note for note in notes if draft.after.locate(note.id)[0] not in refused]


def step_trailers(draft: Draft, since: Snapshot) -> list[str]:
    report = check([since], draft.after, trailers.Declaration(), draft.authority)
    return [trailers.trailer(step) for step in report.steps(draft.actor)]


def retractions(findings: Sequence[Finding]) -> list[str]:
    return sorted({f"{trailers.RETRACT_KEY}: {finding.commit}" for finding in findings})

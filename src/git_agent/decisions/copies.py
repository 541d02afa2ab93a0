"""Copy a question to the board with the code that it is about, and rebuild that code from there."""

from contextlib import suppress

from git_agent.board.board import Board
from git_agent.board.entries import QuestionCopy
from git_agent.decisions.locating import Located
from git_agent.decisions.questions import advancement
from git_agent.git.default_branch import published_tip
from git_agent.git.process import GitFailed
from git_agent.git.repository import Repository
from git_agent.git.write_folder import write_folder
from git_agent.git.write_objects import write_trial_commit
from git_agent.history import digest_lookup
from git_agent.records import gate_subject
from git_agent.records.change_set import file_change
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import GateSubject, Scheme
from git_agent.records.snapshot import Snapshot
from git_agent.rules.weakening import named_by


def copy_of(
    repo: Repository, snapshot: Snapshot, decision: Decision, branch: str | None, commit: str
) -> QuestionCopy:
    """Return an open question with all that its sheet shows, for a clone that lacks the commit."""
    pinned = (one.path for one in named_by(decision.gate) if one.path and one.files)
    copy = QuestionCopy.of(snapshot.stored, decision, branch, commit, *pinned)
    if proposal := gate_subject.name_and_version(decision.gate, Scheme.PROPOSAL):
        # The branch may have edited the file since it asked.
        file = digest_lookup.proposal_with(repo, *proposal)
        return copy.evolve(files=[file_change(proposal[0], None, file)] if file else [])
    digest, published = _code_digest(decision), published_tip(repo)
    code = digest_lookup.commit_with_code(repo, digest, decision.id) if digest else None
    if not (code and published):
        return copy
    base = repo.merge_base(published, code) or published
    changes = repo.snapshot(base).code_changes(repo.snapshot(code))
    return copy.evolve(base=base, files=[file_change(*one) for one in changes])


def is_news(board: Board, copy: QuestionCopy, listed: list[QuestionCopy]) -> bool:
    """Return whether the board lacks this question. `listed` are its open ones."""
    own = copy.decision
    known = (one.decision for one in board.questions(own.id))
    if any(d.created_at == own.created_at and advancement(d) > advancement(own) for d in known):
        return False
    return all(one.evolve(commit=copy.commit, branch=copy.branch) != copy for one in listed)


def commit_to_show(repo: Repository, found: Located) -> str | None:
    """Return the commit that holds a question or, for a copy, one with the code that it names."""
    copy, digest = found.version.copy, _code_digest(found.decision)
    if not (copy and copy.base and digest and repo.find_commit(copy.base)):
        return found.tip
    with suppress(GitFailed):  # Anyone may have written the copy.
        tree = write_folder(repo, repo.snapshot(copy.base).tree.with_entries(copy.code), {})
        commit = write_trial_commit(repo, tree, [copy.base], "as copied to the board\n")
        return commit if repo.snapshot(commit).code_digest == digest else None
    return None


def _code_digest(decision: Decision) -> str | None:
    """Return the digest of the whole code, if that is what the gate names."""
    match GateSubject.of(decision.gate):
        case (Scheme.RELEASE | Scheme.COMMAND, _, digest):
            return digest
        case (Scheme.FORCE_PUSH, _, _) as subject:
            return subject.tip_and_code[1]
    return None

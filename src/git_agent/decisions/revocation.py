"""Take an approval back.

A revocation is a file of its own, so the board or the default branch can hold one for a decision
that it lacks. That stops even a merge, whose approval lies on a branch that the requester controls.
"""

from dataclasses import replace
from pathlib import Path

from git_agent.decisions import locating, verdicts
from git_agent.decisions.locating import Located
from git_agent.decisions.verdicts import Answer, Ballot
from git_agent.errors import Refused
from git_agent.git.commits import ALL_CODE, commit_ids
from git_agent.git.default_branch import default_branch
from git_agent.git.repository import Repository
from git_agent.history import ids
from git_agent.records import layout, lookup
from git_agent.records.decision import Decision
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Question, Statement, Vote
from git_agent.rules.tally import Tally
from git_agent.text import command
from git_agent.write.draft import Outcome
from git_agent.write.session import Session
from git_agent.write.sheet import Present
from git_agent.write.signer import Signer


def prepare(
    session: Session, id: str, reason: str, key_file: Path | None, present: Present
) -> Ballot:
    """Check and sign a revocation, without committing it."""
    snapshot, authority = session.read()
    answer = Answer("revoke", None, reason.strip())
    if found := _approved_by_the_board(session, snapshot, id):
        decision, snapshot = found.decision, found.snapshot
    else:
        decision = _approved(session.repo, snapshot, id)
    signer = Signer.find(session, authority.policy, key_file)
    tally = Tally(decision, snapshot, authority.policy)
    if signer and (kept := verdicts.signed_before(session, signer, tally, answer)):
        return Ballot.of(kept)
    _require_a_first_revocation(snapshot, decision.id)
    if signer:
        return Ballot.of(verdicts.sign(session, signer, decision, snapshot, answer, present))
    session.require_person(decision.id)
    return Ballot(Question.of(decision, authority.policy.project), answer, None)


def cast(session: Session, ballot: Ballot) -> Outcome:
    """Commit a prepared revocation."""
    question, reason = ballot.question, ballot.answer.rationale
    id = question.decision_id
    with session.change() as draft:
        if not verdicts.take_from_board(draft, ballot):
            _require_a_first_revocation(draft.before, id)
        said = {"verdict": "revoke", "rationale": reason, "approver": draft.actor, "at": draft.now}
        unsigned = Statement.model_validate({"question": question, "round": 0, **said})
        vote = ballot.vote or Vote(schema_version=1, statement=unsigned, signature=None)
        draft.add_vote(vote)
        if not ballot.vote:
            draft.require_legal(f"an approver runs: {_revoke_command(id)} --key FILE")
        outcome = draft.commit(f"decision: revoke {id}", question.prompt, reason, about=id)
    default = default_branch(session.repo)
    if ballot.vote and session.view.board.exists:
        return outcome
    if not default or session.repo.snapshot(default.tip).file(layout.path_of(vote)):
        return outcome
    again = _revoke_command(id, "--branch", default.name)
    notice = f"the revocation counts only once it is on {default.name}: {again}"
    at_once = [f"or have it count at once, on the board: {command('sync')}"] * bool(ballot.vote)
    return replace(outcome, notices=[*outcome.notices, notice, *at_once])


def _approved_by_the_board(session: Session, here: Snapshot, typed: str) -> Located | None:
    """Return another branch's decision, if the votes on the board may be what approves it."""
    if not (session.view.board.exists or "@" in typed):
        return None
    found = locating.locate_if_elsewhere(session.view, here, typed)
    if found is None and lookup.is_exact(here, [Decision], typed):
        own = here.decision(typed)
        found = locating.locate(session.view, typed) if own and own.status == "open" else None
    if found is None or found.decision.status == "superseded":
        return None  # History may still hold it as approved.
    if (status := found.decision.status) != "approved":
        cause = f"{found.decision.id} is {status}, so there is no approval to revoke"
        raise Refused(cause, command("reject" if status == "open" else "show", typed))
    return found


def _approved(repo: Repository, snapshot: Snapshot, typed: str) -> Decision:
    """Return the approved decision from this branch, or else from the history of any other."""
    if not lookup.is_exact(snapshot, [Decision], typed) and (
        found := _approved_on_any_branch(repo, typed)
    ):
        return found
    id = ids.full_id(repo, snapshot, [Decision], typed)
    own = snapshot.decision(id)
    if found := own if own and own.status == "approved" else _approved_on_any_branch(repo, id):
        return found
    own = ids.find(repo, snapshot, Decision, id)
    verb = ("decision", "reject") if own.status == "open" else ("show",)
    cause = f"{own.id} is {own.status}, so there is no approval to revoke"
    raise Refused(cause, command(*verb, own.id))


def _approved_on_any_branch(repo: Repository, id: str) -> Decision | None:
    """Search the history of every branch for an approved decision with this id."""
    commits = commit_ids(repo.git, [], [], *ALL_CODE, "--", layout.decision(id.replace("/", "")))
    versions = (repo.snapshot(commit).decision(id) for commit in commits)
    approved = [one for one in versions if one and one.status == "approved"]
    if len({(one.created_at, one.gate.resource_ref) for one in approved}) > 1:
        sign = _revoke_command(id, "--branch", "BRANCH", "--print")
        cause = f"{id} names different approved decisions on different branches"
        raise Refused(cause, f"on the default branch: {sign} | {command('decision', 'record')}")
    return next(iter(approved), None)


def _require_a_first_revocation(snapshot: Snapshot, id: str) -> None:
    for vote in snapshot.votes(id):
        if vote.statement.verdict == "revoke":
            cause = f"{vote.statement.approver} has revoked {id} already"
            raise Refused(cause, "push it, if it is not on the server's default branch yet")


def _revoke_command(id: str, *options: str) -> str:
    return command("decision", "revoke", id, *options)

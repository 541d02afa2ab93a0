"""Ask a question once, however often the same line is run, and publish it."""

from collections.abc import Callable
from dataclasses import replace

from git_agent.board.draft import BoardDraft
from git_agent.board.entries import QuestionCopy
from git_agent.board.publishing import BoardOutcome, Sharing, change_board
from git_agent.decisions import copies, refresh, requests
from git_agent.decisions.requests import Request
from git_agent.decisions.subjects import TypedQuestion
from git_agent.git import transfer
from git_agent.git.branches import branch_named
from git_agent.git.default_branch import published_tip
from git_agent.history.decision_view import DecisionView
from git_agent.history.staleness import is_merged, staleness
from git_agent.records import gate_subject, lookup
from git_agent.records.change_set import ChangeSet
from git_agent.records.decision import DEFAULT_OPTIONS, Decision, Gate
from git_agent.records.mission import Mission
from git_agent.records.model import instant, prefixed
from git_agent.rules.noes import No, noes_in, signed_noes
from git_agent.rules.tally import Tally, change_set_of, was_entitled
from git_agent.text import same_name
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session


def ask_once(session: Session, wording: TypedQuestion, warn: Callable[[str], None]) -> Outcome:
    """Commit a question unless it has been asked. `warn` is told of each earlier no first."""
    with session.change() as draft:
        asked = wording.request(draft)
        earlier = _asked_before(draft, asked)
        if earlier is None or _needs_a_new_answer(draft, earlier, asked.gate):
            if copy := None if earlier else lost_from_this_branch(draft, asked):
                return _take_back(draft, copy)
            decision = requests.ask(draft, asked._replace(id=None) if earlier else asked)
            for no in _earlier_noes(draft, decision):
                warn(f"this was refused before: {no}")
            return requests.commit_held(draft, decision, wording.wait)
        if _has_the_same_subject(draft, earlier, asked.gate):
            return Outcome(None, earlier.id, earlier)
        for no in _earlier_noes(draft, earlier):
            warn(f"this was refused before: {no}")
        return refresh.update_question(draft, earlier, asked.gate)


def publish(session: Session, id: str, *, is_fetched: bool = False) -> BoardOutcome[None]:
    """Put this branch's question on the board while it is open, and close it there afterwards."""
    repo, (snapshot, authority), tip = session.repo, session.read(), session.target.tip()
    decision = snapshot.decision(id)
    assert decision is not None and tip is not None

    def edit(draft: BoardDraft) -> None:
        listed = draft.board.open_questions(id)
        if decision.status == "open":
            copy = copies.copy_of(repo, snapshot, decision, repo.head_branch(), tip)
            draft.put(*[copy] * copies.is_news(draft.board, copy, listed))
            return
        for copy in listed:
            if copy.decision.created_at == decision.created_at:
                draft.close(copy.question)

    outcome = change_board(repo, edit, Sharing.PUBLISH, is_fetched=is_fetched)
    if outcome.is_shared and decision.status == "open" and not authority.policy.needs_signatures:
        return replace(outcome, obstacle=_push_branch(session, tip))
    return outcome


def _push_branch(session: Session, tip: str) -> str | None:
    """Push the branch, which an unsigned verdict is committed on. Return what prevented that."""
    repo, ref, default = session.repo, session.repo.head_ref(), session.view.default_branch
    branch = branch_named(repo, ref) if ref else None
    seen = repo.find_commit(branch.tracking_ref) if branch else None
    if seen and repo.is_ancestor(tip, seen):
        return None
    is_default = branch and default and branch.remote_name == default.name
    if not branch or is_default or (seen and not repo.is_ancestor(seen, tip)):
        return "with no approver a verdict is committed on the asker's branch, so push it"
    return transfer.try_push(repo, branch.remote, branch.remote_name, tip, seen)


def _asked_before(draft: Draft, asked: Request) -> Decision | None:
    """Return this actor's latest decision in the same words, unless it is over and has landed."""
    landed, default = draft.repo.snapshot(published_tip(draft.repo)), draft.view.default_branch
    is_on_a_topic = not default or draft.repo.head_ref() != default.ref
    policy = draft.authority.policy

    def is_pending(decision: Decision) -> bool:
        is_answered = decision.has_verdict or Tally(decision, draft.before, policy).answer
        is_past = is_answered and is_on_a_topic and landed.decision(decision.id)
        return bool(is_answered or decision.status == "open") and not (is_past and not asked.id)

    found = (one for one in draft.before.all(Decision) if _is_worded_as(draft, one, asked))
    return max(filter(is_pending, found), key=lambda one: instant(one.created_at), default=None)


def _is_worded_as(draft: Draft, decision: Decision, asked: Request) -> bool:
    if decision.prompt != asked.prompt or not same_name(decision.requested_by, draft.actor):
        return False
    mission = lookup.find(draft.before, Mission, asked.mission).id if asked.mission else None
    is_in_repository = gate_subject.GateSubject.of(asked.gate).is_in_repository
    is_akin = is_in_repository and gate_subject.are_akin(decision.gate, asked.gate)
    # An id is given up once its question has to be asked anew.
    id = prefixed("D", asked.id) if asked.id else None
    first = draft.before.decision(id)
    return (
        (decision.gate == asked.gate or is_akin)
        and decision.options == list(asked.options or DEFAULT_OPTIONS)
        and decision.mission_id == mission
        and (id in (None, decision.id) or bool(first and first.prompt == asked.prompt))
    )


def _has_the_same_subject(draft: Draft, decision: Decision, gate: Gate) -> bool:
    """Return whether the gate is still the decision's. A merge's digest moves with every commit."""
    if gate.action == "merge" and change_set_of(decision.gate, draft.before):
        is_stale = staleness(draft.view.auditor, decision, draft.tip)
        return not is_stale and not _has_landed(draft, decision)
    return decision.gate == gate


def _has_landed(draft: Draft, decision: Decision) -> bool:
    assert draft.tip is not None
    return is_merged(draft.repo, decision, draft.before, draft.authority, draft.tip)


def _needs_a_new_answer(draft: Draft, decision: Decision, gate: Gate) -> bool:
    """Return whether a verdict was about other code, or is an approval that has run out."""
    if decision.is_unsettled:
        return False
    marks = DecisionView(decision, draft.before, draft.authority, draft.moment).marks
    return not _has_the_same_subject(draft, decision, gate) or bool({"used", "expired"} & {*marks})


def lost_from_this_branch(draft: Draft, asked: Request) -> QuestionCopy | None:
    """Return the published copy of this very question, if a reset has dropped its commit."""
    ref, change = draft.repo.head_ref(), change_set_of(asked.gate, draft.after)

    def files(one: ChangeSet | None) -> object:
        return one and one.files

    for copy in draft.view.board.open_questions():
        is_same = files(copy.change_set) == files(change) if change else False
        if (
            ref == f"refs/heads/{copy.branch}"
            and (is_same or copy.decision.gate == asked.gate)
            and not (copy.revisions or draft.before.decision(copy.decision.id))
            and _is_worded_as(draft, copy.decision, asked)
        ):
            return copy
    return None


def _take_back(draft: Draft, copy: QuestionCopy) -> Outcome:
    waitpoints = (one for one in copy.waitpoints if not draft.before.locate(one.id)[0])
    draft.after = draft.before
    draft.put(copy.decision, *waitpoints, *filter(None, [copy.change_set]))
    return requests.commit_question(draft, copy.decision)


def _earlier_noes(draft: Draft, decision: Decision) -> list[str]:
    """Return the noes on the same subject, and those on any question in the same words."""
    words, authority = gate_subject.question(decision.prompt), draft.authority
    if not authority.policy.needs_signatures:
        return [
            f"{one.resolved_by} rejected {one.id}" + (one.rationale and f" ({one.rationale})")
            for one in draft.before.all(Decision)
            if one.status == "rejected"
            if one.gate == decision.gate or gate_subject.question(one.prompt) == words
        ]
    noes, sides = noes_in(draft.after, authority), filter(None, (draft.after, authority.trunk))
    votes = [*(v for side in sides for v in signed_noes(side.stored)), *draft.view.board.noes()]
    worded_alike = (
        No(vote, noes.subject_of(asked.gate))
        for vote in votes
        if gate_subject.question((asked := vote.statement.question).prompt) == words
        if vote.statement.verdict != "revise" and was_entitled(vote, authority)
    )
    return list(dict.fromkeys(map(str, [*noes.to_show(decision), *worded_alike])))

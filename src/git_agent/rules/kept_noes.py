"""Keep signed noes: none is dropped or superseded unsigned, or got around in pieces."""

from collections.abc import Iterable, Iterator

from git_agent.records import layout
from git_agent.records.decision import Decision
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import NOES, Vote
from git_agent.rules.change import Change, Move
from git_agent.rules.checks import AUTHORITY
from git_agent.rules.finding import Finding, Restore
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.noes import No, Noes, noes_in
from git_agent.rules.patches import Patch, are_alike
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.spending import newly_used
from git_agent.rules.tally import Tally
from git_agent.rules.vote_subject import CONTRACTS
from git_agent.rules.weakening import named_by
from git_agent.text import command

NO_DROPPED = Rule(
    "no-dropped", Scope.GATE, "A signed no is never dropped, nor superseded without a signature."
)
REFUSED = Rule(
    "refused",
    Scope.GATE,
    "No update completes a change that was refused, unless each approval of it names that no.",
)


@AUTHORITY.add(order=3)
def check(change: Change) -> Iterator[Finding]:
    yield from _none_is_dropped(change)
    for move in change.moves_of(Decision):
        if move.source != move.target and (
            move.target == "superseded" or move.source == "rejected"
        ):
            yield from _is_not_set_aside(change, move)
    yield from _no_refused_weakening(change)


def check_code(
    ref: str,
    before: Snapshot,
    after: Snapshot,
    authority: GoverningPolicy,
    relied_on: Iterable[str],
) -> Iterator[Finding]:
    """Refuse an update that completes a refused change, even out of earlier approvals."""
    noes = noes_in(after, authority)
    if not (refused := noes.on(ref)):
        return
    changed = {path for path, _, _ in before.code_changes(after)}
    approvals = list(filter(None, map(after.decision, relied_on)))
    for no in refused:
        patches = no.subject.patches
        paths = sorted(changed.intersection(patches))
        held = (_holds(before, after, path, patch) for path, patch in patches.items())
        if paths and all(held) and not _is_answered(noes, no, approvals):
            cause = f"this contains all of a change that was refused: {no}"
            ask = command("ask", "QUESTION", "--merge-into", ref.removeprefix("refs/heads/"))
            yield Finding(REFUSED, paths[0], cause, ask, no.decision_id)


def _holds(before: Snapshot, after: Snapshot, path: str, refused: Patch) -> bool:
    """Return whether the new tip has a refused patch, from this update or from an earlier one."""
    return are_alike(after.blob_cache, refused, (before.tree.file(path), after.tree.file(path)))


def _none_is_dropped(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        vote = change.before.load(Vote, path)
        if not vote or vote.statement.verdict not in NOES or vote == change.after.parse(path):
            continue
        id = vote.statement.question.decision_id
        for no in noes_in(change.before, change.authority).on_decision(id):
            if no.vote == vote:
                yield Finding(NO_DROPPED, path, f"{no}, and this drops the no", Restore(path), id)


def _is_not_set_aside(change: Change, move: Move[Decision]) -> Iterator[Finding]:
    decision, tally = move.after, Tally(move.after, change.after, change.authority.policy)
    standing = [
        no
        for no in noes_in(change.after, change.authority).on_decision(move.id)
        if no.statement.verdict != "revise" or move.source == "revision_requested"
    ]
    successor = change.after.decision(decision.superseded_by_decision_id)
    handovers = (
        s for s in tally.counted("supersede") if not change.authority.has_lapsed(s.approver)
    )
    is_signed = successor and any(said.subject == successor.id for said in handovers)
    # Two branches answered differently, and `resolve` asks again. The no follows its subject.
    verdicts = {vote.statement.verdict for vote in tally.votes} & {"approve", "reject", "revise"}
    is_asked_again = successor and successor.gate == decision.gate and len(verdicts) > 1
    if standing and not is_signed and not is_asked_again:
        by = successor.id if successor else "NEW-ID"
        fix = f"an approver runs: {command('decision', 'supersede', move.id, '--by', by)}"
        cause = f"{standing[-1]}, so it cannot become {move.target} without a signature"
        yield move.finding(NO_DROPPED, cause, fix)


def _no_refused_weakening(change: Change) -> Iterator[Finding]:
    approvals = [decision for decision in newly_used(change) if named_by(decision.gate)]
    noes, after = noes_in(change.after, change.authority), change.after
    if not approvals or not (refused := noes.on(CONTRACTS)):
        return
    spent = (decision for decision in after.all(Decision) if after.is_used(decision.id))
    made = {weakening for decision in spent for weakening in named_by(decision.gate)}
    made_now = {weakening for decision in approvals for weakening in named_by(decision.gate)}
    for no in refused:
        is_completed_now = no.subject.parts <= made and not no.subject.parts.isdisjoint(made_now)
        if is_completed_now and not _is_answered(noes, no, approvals):
            cause = f"this contains all of a contract change that was refused: {no}"
            fix = "drop the commit, and run its command again with --request"
            yield Finding(REFUSED, layout.use(approvals[0].id), cause, fix, no.decision_id)


def _is_answered(noes: Noes, no: No, approvals: Iterable[Decision]) -> bool:
    """Return whether each approval of a part of the no's subject names that no."""
    blobs = noes.snapshot.blob_cache
    parts = [one for one in approvals if noes.subject_of(one.gate).overlaps(no.subject, blobs)]
    tallies = (Tally(one, noes.snapshot, noes.authority.policy) for one in parts)
    return bool(parts) and all(noes.is_answered_by(no, tally) for tally in tallies)

"""Count the signed votes on a decision, and work out how many it needs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from git_agent.records import gate_subject, layout, path_patterns
from git_agent.records.change_set import ChangeSet
from git_agent.records.decision import Decision, Gate, Verdict
from git_agent.records.gate_subject import Scheme
from git_agent.records.model import instant
from git_agent.records.policy import Policy, Protection
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import NOES, Question, Statement, Vote
from git_agent.rules.decision import SELF_APPROVAL
from git_agent.rules.governing_policy import GoverningPolicy
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.signature import named_key, signing_key
from git_agent.text import listed, same_name

BAD_SIGNATURE = Rule(
    "bad-signature", Scope.STEP, "A verdict file is signed over its own content, for this project."
)
NOT_ENTITLED = Rule(
    "not-entitled",
    Scope.STEP,
    "A verdict file is signed by the approver that it names, who may approve that action.",
)
_BY_NAME = ("revoke", "answer")
"""No status records these, so they have a file even while the policy lists no approver."""


def key_of(vote: Vote) -> bytes | None:
    """Return the key that signed a vote. A redacted one was verified before it was changed."""
    if vote.signature and vote.statement.redacted_from:
        return named_key(vote.signature)
    return signing_key(vote.statement.canonical(), vote.signature) if vote.signature else None


def defect_of(vote: Vote, policy: Policy) -> tuple[Rule, str] | None:
    """Say why this policy does not accept a vote, whichever question it answers."""
    statement = vote.statement
    if statement.redacted_from and statement.verdict not in NOES:
        return BAD_SIGNATURE, "was redacted, so it no longer proves anything"
    is_by_name = statement.verdict in _BY_NAME and not (vote.signature or policy.needs_signatures)
    if is_by_name and statement.question.project == policy.project:
        return None
    return signer_defect(vote, policy) or lack_of_standing(statement, policy)


def signer_defect(vote: Vote, policy: Policy) -> tuple[Rule, str] | None:
    """Say why a vote is not the word of someone whom this policy entitles to its action."""
    statement = vote.statement
    if statement.question.project != policy.project:
        return BAD_SIGNATURE, "was made for another project"
    key = key_of(vote)
    if key is None:
        return BAD_SIGNATURE, "has no valid signature over its content"
    approver = policy.holder_of(key)
    if approver is None:
        return NOT_ENTITLED, "is signed by a key that the policy in force does not list"
    if not same_name(approver.name, statement.approver):
        return NOT_ENTITLED, f"is signed by the key of {approver.name}"
    return _lack_of_entitlement(statement, policy)


def was_entitled(vote: Vote, authority: GoverningPolicy) -> bool:
    """Return whether the default branch's policy entitles a vote's signer, or ever did."""
    return not signer_defect(vote, authority.policy) or any(
        not signer_defect(vote, policy) for policy in authority.past().policies
    )


def _lack_of_entitlement(statement: Statement, policy: Policy) -> tuple[Rule, str] | None:
    """Say why the approver may not decide this action. Any approver may stop a mission."""
    action = statement.question.gate.action
    entitled = policy.approver if statement.verdict == "stop" else policy.entitled(action)
    if policy.named(statement.approver) not in entitled:
        return NOT_ENTITLED, f"is for {action}, which is not theirs to decide"
    return None


def lack_of_standing(statement: Statement, policy: Policy) -> tuple[Rule, str] | None:
    """Say why the approver that a statement names may not make it."""
    question, name = statement.question, statement.approver
    if defect := _lack_of_entitlement(statement, policy):
        return defect
    is_limited = policy.named(name) not in policy.trustees
    if is_limited and statement.verdict == "approve" and gate_subject.policy_digests(question.gate):
        return NOT_ENTITLED, "is for a change of the policy, which no approver with a limit signs"
    withdraws = statement.verdict in ("revoke", "supersede", "stop")
    if not withdraws and not policy.may_answer(name, question.requested_by, question.gate.action):
        return SELF_APPROVAL, "is on their own request, which only a sole approver may sign"
    return None


def beyond_their_paths(statement: Statement, policy: Policy, snapshot: Snapshot) -> str | None:
    """Say why a vote reaches outside its approver's paths. A no never does."""
    approver = policy.named(statement.approver)
    if not approver or not approver.paths or statement.verdict in NOES:
        return None
    if (change := change_set_of(statement.question.gate, snapshot)) is None:
        return "names no files, and they may approve only merges inside their paths"
    outside = [path for path in change.versions if not path_patterns.grants(approver.paths, path)]
    return f"covers {listed(outside)}, outside their paths" if outside else None


@dataclass(frozen=True, eq=False)
class Tally:
    """The votes on one decision, counted under one policy."""

    decision: Decision
    snapshot: Snapshot
    policy: Policy
    is_history: bool = False
    """Stored history may predate the paths that every protection gates, and stays legal."""

    @cached_property
    def question(self) -> Question:
        return Question.of(self.decision, self.policy.project)

    @cached_property
    def votes(self) -> list[Vote]:
        return self.snapshot.votes_on(self.decision)

    @cached_property
    def round(self) -> int:
        """The number of requests for revision so far. Each voids the votes cast before it."""
        revisions = (v for v in self.votes if v.statement.verdict == "revise" and key_of(v))
        return max((vote.statement.round + 1 for vote in revisions), default=0)

    def counted(self, verdict: Verdict) -> list[Statement]:
        """Return the valid votes of this verdict on the present question and round."""
        wanted = self.round - 1 if verdict == "revise" else self.round
        return [
            vote.statement
            for vote in self.votes
            if vote.statement.verdict == verdict
            and vote.statement.question == self.question
            and (vote.statement.round == wanted or verdict == "reject")
            and not defect_of(vote, self.policy)
            and not beyond_their_paths(vote.statement, self.policy, self.snapshot)
        ]

    def against(self, verdict: Verdict) -> Statement | None:
        """Return a rejection or a revocation, even if its key is gone or the question reworded."""
        for vote in self.votes:
            if vote.statement.verdict == verdict and (key_of(vote) or vote.signature is None):
                return vote.statement
        return None

    def backers(self, option: str | None, approvals: Iterable[Statement] | None = None) -> set[str]:
        """Return the distinct approvers of one option."""
        approvals = self.counted("approve") if approvals is None else approvals
        return {one.approver.strip().casefold() for one in approvals if one.option == option}

    @property
    def approvals(self) -> int:
        """The number of approvals of the option that has most."""
        return max((len(self.backers(one)) for one in self.decision.options), default=0)

    @property
    def is_for_one_use(self) -> bool:
        return any(approval.once for approval in self.counted("approve"))

    def deciding_vote(self) -> Statement | None:
        """Return the vote that settles an open decision, if the votes so far do."""
        if rejections := self.counted("reject"):
            return rejections[0]
        approvals = sorted(self.counted("approve"), key=lambda vote: instant(vote.at), reverse=True)
        carried = (a for a in approvals if len(self.backers(a.option, approvals)) >= self.quorum)
        return next(carried, None)

    @property
    def takes_words(self) -> bool:
        """Whether an answer in words may close it. Work that a no holds up waits for a yes."""
        said = (vote.statement for vote in self.votes)
        return not any(one.blocks or one.verdict == "stop" for one in said)

    def deciding_answer(self) -> Statement | None:
        """Return the answer in words that closes an open decision, if no other vote settles it."""
        answers = self.counted("answer") if self.takes_words else []
        return max(answers, key=lambda vote: instant(vote.at), default=None)

    @property
    def answer(self) -> Statement | None:
        """The answer in words that closed the decision, even if its key is gone since."""
        decision = self.decision
        recorded = ("answer", self.question, decision.resolved_at, decision.rationale)
        said = (vote.statement for vote in self.votes) if decision.status == "canceled" else ()
        return next(
            (s for s in said if (s.verdict, s.question, s.at, s.rationale) == recorded), None
        )

    @property
    def state(self) -> str:
        """The decision's status, or `answered` if a reply in words closed it."""
        return "answered" if self.answer else self.decision.status

    @cached_property
    def quorum(self) -> int:
        gate, policy = self.decision.gate, self.policy
        needs = [policy.quorum.get(gate.action, 1)]
        if ref := gate_subject.ref_of(gate):
            paths = self._paths_to_merge()
            covers = Protection.lists_any if self.is_history else Protection.gated
            needs += [p.quorum for p in policy.protections(ref) if not paths or covers(p, paths)]
        if (digests := gate_subject.policy_digests(gate)) and not self._only_protects(digests[1]):
            # A rule for two people that one person can remove is no rule.
            highest = max([*policy.quorum.values(), *(p.quorum for p in policy.protect), 1])
            needs.append(min(highest, len(policy.trustees)))
        return max(needs)

    def _paths_to_merge(self) -> list[str]:
        change = change_set_of(self.decision.gate, self.snapshot)
        return list(change.versions) if change else []

    def _only_protects(self, proposal_digest: str) -> bool:
        new = self.snapshot.load(Policy, layout.proposed_policy(proposal_digest))
        return (
            new is not None
            and set(self.policy.differences(new)) <= {"protect", "guard", "format"}
            and all(protection in new.protect for protection in self.policy.protect)
            and new.guard[: len(self.policy.guard)] == self.policy.guard
        )


def change_set_of(gate: Gate, snapshot: Snapshot) -> ChangeSet | None:
    parts = gate_subject.name_and_version(gate, Scheme.MERGE)
    return snapshot.load(ChangeSet, layout.change_set(parts[1])) if parts else None


def is_answered(decision: Decision, snapshot: Snapshot) -> bool:
    """Tell whether a reply in words closed the decision."""
    policy = snapshot.policy if decision.status == "canceled" else None
    return bool(policy and Tally(decision, snapshot, policy).answer)

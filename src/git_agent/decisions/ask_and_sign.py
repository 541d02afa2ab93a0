"""Let an approver request, approve and use a decision in one commit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from git_agent.decisions import approvals, requests, verdicts
from git_agent.decisions.verdicts import Answer
from git_agent.git.target import TipMoved
from git_agent.records.decision import Decision, Gate
from git_agent.records.vote import Vote
from git_agent.write.draft import Draft
from git_agent.write.session import Session
from git_agent.write.sheet import Present
from git_agent.write.signer import Signer

_TOOL = "git-agent"


@dataclass(frozen=True)
class SignedRequest:
    """A decision and an approver's vote for it, neither of them committed yet."""

    decision: Decision
    vote: Vote

    def enter(self, draft: Draft) -> bool:
        """Add the decision and the vote to a draft.

        If the votes suffice, use the approval and return True.
        """
        if draft.after.decision(self.decision.id) not in (None, self.decision):
            raise TipMoved
        draft.put(self.decision)
        verdicts.count(draft, self.decision, self.vote)
        decided = draft.after.decision(self.decision.id)
        if decided is None or decided.status != "approved":
            return False
        draft.mark_used(decided)
        return True


def ask_and_sign(
    session: Session,
    asked: requests.Request,
    key_file: Path,
    present: Present,
    files: Mapping[str, str],
) -> SignedRequest:
    """Draft a request and have the approver sign it, without committing anything.

    `files` hold what the gate's digest names, for the approver to see. If someone else's request
    for the same thing is open, the vote is for that one.
    """
    with session.change() as draft:
        policy = draft.authority.policy
        signer = Signer.find(session, policy, key_file)
        assert signer is not None, "a key is refused where the policy lists no approver"
        decision, action = approvals.still_open(draft.before, asked.gate), asked.gate.action
        if not (decision and policy.may_answer(signer.name, decision.requested_by, action)):
            draft.actor = requester_for(signer, draft.actor, asked.gate)
            decision = requests.ask(draft, asked)
        draft.write_all(files)
        draft.require_no_secret()
    answer = Answer("approve", decision.approvable_options[0])
    vote = verdicts.sign(session, signer, decision, draft.after, answer, present)
    return SignedRequest(decision, vote)


def requester_for(signer: Signer, wanted: str, gate: Gate) -> str:
    """Return the name to ask under, so that the signer may answer.

    That is `wanted` unless the signer would be approving their own request. Then the tool asks:
    a project that wants two people involved says so with a quorum.
    """
    return wanted if signer.policy.may_answer(signer.name, wanted, gate.action) else _TOOL

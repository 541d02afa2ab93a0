"""A request, its approval and its use in one commit, for an approver who does the asking."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from git_agent.decisions import approvals, requests, verdicts
from git_agent.decisions.verdicts import Answer
from git_agent.git.target import TipMoved
from git_agent.records.decision import Decision
from git_agent.records.vote import Vote
from git_agent.write.draft import Draft
from git_agent.write.session import Session
from git_agent.write.sheet import Present
from git_agent.write.signer import Signer

TOOL = "git-agent"
"""The requester where the signer cannot be. A quorum, not a name, makes a rule for two people."""


@dataclass(frozen=True)
class SignedRequest:
    decision: Decision
    vote: Vote

    def enter(self, draft: Draft) -> bool:
        """Add the decision and the vote and, if the votes suffice, spend the approval."""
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
    """Nothing is written. `files` hold what the gate's digest names, for the approver to see.

    If someone else's request for the same thing is open, the vote is for that one.
    """
    with session.change() as draft:
        policy = draft.authority.policy
        signer = Signer.find(session, policy, key_file)
        assert signer is not None, "a key is refused where the policy lists no approver"

        def may_sign_for(requester: str) -> bool:
            return policy.may_answer(signer.name, requester, asked.gate.action)

        decision = approvals.still_open(draft.before, asked.gate)
        if not decision or not may_sign_for(decision.requested_by):
            draft.actor = draft.actor if may_sign_for(draft.actor) else TOOL
            decision = requests.ask(draft, asked)
        draft.write_all(files)
        draft.require_no_secret()
    answer = Answer("approve", decision.approvable_options[0])
    vote = verdicts.sign(session, signer, decision, draft.after, answer, present)
    return SignedRequest(decision, vote)

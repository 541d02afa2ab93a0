"""An approver's key, at work."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from git_agent.errors import Refused
from git_agent.records import layout
from git_agent.records.decision import Decision, Verdict
from git_agent.records.model import timestamp
from git_agent.records.policy import Policy
from git_agent.records.public_key import key_identity
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Statement, Vote
from git_agent.repo import ssh_keygen
from git_agent.repo.repository import Repository
from git_agent.rules import catalog
from git_agent.rules.finding import Finding, Illegal
from git_agent.rules.signature import NAMESPACE
from git_agent.rules.tally import Tally, lack_of_standing
from git_agent.rules.votes import refusal_of

KEY_SETTING = "agent.signingKey"


@dataclass(frozen=True)
class Signer:
    name: str
    key_file: Path
    policy: Policy

    @classmethod
    def find(cls, repo: Repository, policy: Policy, key_file: Path | None) -> "Signer | None":
        """None where no key is offered. Whether one was needed is for the checker to say."""
        if not policy.needs_signatures:
            if key_file:
                cause = "the policy in force lists no approver, so a signature would prove nothing"
                raise Refused(cause, "git agent policy add-approver NAME --key FILE")
            return None
        configured = repo.setting(KEY_SETTING)
        key_file = key_file or (Path(configured).expanduser() if configured else None)
        if key_file is None:
            return None
        holder = policy.holder_of(key_identity(ssh_keygen.public_half(key_file)))
        if holder is None:
            cause = f"the policy in force does not list the key {key_file}"
            fix = "git agent policy show lists who may sign; a key counts once it has landed"
            finding = Finding(catalog.NOT_ENTITLED, layout.POLICY, cause, fix)
            raise Illegal("nothing was signed", [finding])
        return cls(holder.name, key_file, policy)

    def sign(self, message: str) -> str:
        return ssh_keygen.sign(message, self.key_file, NAMESPACE)

    def statement(
        self, decision: Decision, snapshot: Snapshot, verdict: Verdict, **details: object
    ) -> Statement:
        tally = Tally(decision, snapshot, self.policy)
        asked = {"question": tally.question, "round": tally.round, "verdict": verdict}
        signed = {"approver": self.name, "at": timestamp(datetime.now(UTC))}
        return Statement.model_validate(asked | signed | details).spelled_out()

    def require_standing(self, statement: Statement) -> None:
        """The checker would say the same, but only after the passphrase and the reading."""
        if defect := lack_of_standing(statement, self.policy):
            path = layout.decision(statement.question.decision_id)
            raise Illegal("nothing was signed", [refusal_of(statement, defect, path)])

    def vote(self, statement: Statement) -> Vote:
        return Vote(
            schema_version=1, statement=statement, signature=self.sign(statement.canonical())
        )

"""Sign votes and attestations with an approver's key."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from git_agent.errors import Refused
from git_agent.git import ssh_keygen
from git_agent.git.commits import ALL_CODE, commit_ids
from git_agent.git.repository import Repository
from git_agent.names import KEY_SETTING
from git_agent.records import gate_subject, layout
from git_agent.records.change_set import ChangeSet
from git_agent.records.decision import Decision, Verdict
from git_agent.records.gate_subject import Scheme
from git_agent.records.model import timestamp
from git_agent.records.policy import Policy
from git_agent.records.public_key import key_identity
from git_agent.records.secret_guard import fields_of, require_no_secret
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import NOES, Statement, Vote
from git_agent.rules.finding import Finding, Illegal
from git_agent.rules.noes import Noes
from git_agent.rules.signature import NAMESPACE
from git_agent.rules.tally import (
    NOT_ENTITLED,
    Tally,
    beyond_their_paths,
    change_set_of,
    lack_of_standing,
)
from git_agent.rules.votes import refusal_of
from git_agent.write.gate_preview import GatePreview
from git_agent.write.session import Session
from git_agent.write.sheet import AttestationSheet, Present, Sheet


class _SignedElsewhere(Exception):
    def __init__(self, sheet: Sheet | AttestationSheet) -> None:
        self.sheet = sheet


def sheet_to_sign(operation: Callable[[Present], object]) -> Sheet | AttestationSheet:
    """Run the operation of a session with a passkey until it would sign, and return that sheet."""
    try:
        operation(lambda _: None)
    except _SignedElsewhere as stop:
        return stop.sheet
    raise Refused("you have signed that already", "git agent sync publishes what this clone holds")


@dataclass(frozen=True)
class Signer:
    repo: Repository
    name: str
    key_file: Path | None
    """None for a passkey, which signs in a browser: see `sheet_to_sign`."""
    policy: Policy

    @classmethod
    def find(cls, session: Session, policy: Policy, key_file: Path | None) -> "Signer | None":
        """Return the signer for a key, or None if no key is offered.

        The checker says whether one was needed.
        """
        if not policy.needs_signatures:
            if key_file or session.has_passkey:
                cause = "the policy in force lists no approver, so a signature would prove nothing"
                raise Refused(cause, "git agent policy add-approver NAME --key FILE")
            return None
        if session.has_passkey:
            return cls(session.repo, session.actor, None, policy)
        # The configured key is that of the person whose clone an agent works in.
        configured = None if session.agent else session.repo.setting(KEY_SETTING)
        key_file = key_file or (Path(configured).expanduser() if configured else None)
        if key_file is None:
            return None
        holder = policy.holder_of(key_identity(ssh_keygen.public_half(key_file)))
        if holder is None:
            cause = f"the policy in force does not list the key {key_file}"
            fix = "git agent policy show lists who may sign; a key counts once it has landed"
            finding = Finding(NOT_ENTITLED, layout.POLICY, cause, fix)
            raise Illegal("nothing was signed", [finding])
        return cls(session.repo, holder.name, key_file, policy)

    def sign(self, sheet: Sheet | AttestationSheet, present: Present) -> str:
        """Show a sheet, then sign what it showed. Nothing else in the program makes a signature."""
        present(sheet)
        if self.key_file is None:
            raise _SignedElsewhere(sheet)
        program = ssh_keygen.signing_program(self.repo, self.key_file)
        return ssh_keygen.sign(sheet.message, self.key_file, NAMESPACE, program)

    def statement(
        self, decision: Decision, noes: Noes, verdict: Verdict, **details: object
    ) -> Statement:
        """Return the statement that a vote signs.

        A no signs all that it refuses and holds up. Any other vote names the noes before it.
        """
        snapshot, tally = noes.snapshot, Tally(decision, noes.snapshot, self.policy)
        asked = {"question": tally.question, "round": tally.round, "verdict": verdict}
        signed: dict[str, object] = {"approver": self.name, "at": timestamp(datetime.now(UTC))}
        signed["origin"] = noes.authority.past().origin
        if verdict in NOES:
            change = self._change_set(decision, snapshot)
            signed |= {
                "blocks": _held_up(decision, snapshot),
                "files": change.files if change else [],
            }
        else:
            signed["lifts"] = [no.statement.digest for no in noes.to_show(decision)]
        require_no_secret(snapshot, ((f"`{name}`", text) for name, text in fields_of(details)))
        return Statement.model_validate(asked | signed | details).spelled_out()

    def _change_set(self, decision: Decision, snapshot: Snapshot) -> ChangeSet | None:
        """Return a merge's change set from any branch, since a revoked approval may be on any."""
        merge = gate_subject.name_and_version(decision.gate, Scheme.MERGE)
        if (
            (change := change_set_of(decision.gate, snapshot))
            or not merge
            or not merge[1].isalnum()
        ):
            return change
        commits = commit_ids(self.repo.git, [], [], *ALL_CODE, "--", layout.change_set(merge[1]))
        found = (change_set_of(decision.gate, self.repo.snapshot(commit)) for commit in commits)
        return next(filter(None, found), None)

    def require_standing(self, statement: Statement) -> None:
        """Refuse a vote that would not count, before the approver reads and types a passphrase."""
        if defect := lack_of_standing(statement, self.policy):
            path = layout.decision(statement.question.decision_id)
            raise Illegal("nothing was signed", [refusal_of(statement, defect, path)])

    def require_within_limits(self, statement: Statement, snapshot: Snapshot) -> None:
        """Refuse a yes outside the approver's paths, or after their last day."""
        why = beyond_their_paths(statement, self.policy, snapshot)
        if statement.verdict not in NOES and self.name in self.policy.lapsed(datetime.now(UTC)):
            why = "comes after their last day as an approver"
        if why:
            path = layout.decision(statement.question.decision_id)
            raise Illegal("nothing was signed", [refusal_of(statement, (NOT_ENTITLED, why), path)])

    def vote(self, sheet: Sheet, present: Present) -> Vote:
        signature = self.sign(sheet, present)
        return Vote(schema_version=1, statement=sheet.statement, signature=signature)

    def vote_for(
        self, effect: str, decision: Decision, noes: Noes, present: Present, **said: Any
    ) -> Vote:
        """Sign a vote that has no diff to show, only its `effect` in words."""
        statement = self.statement(decision, noes, **said)
        self.require_within_limits(statement, noes.snapshot)
        return self.vote(
            Sheet(statement, GatePreview([effect]), noes=noes.to_show(decision)), present
        )


def _held_up(decision: Decision, snapshot: Snapshot) -> list[str]:
    """Return the waitpoints on a decision, and the missions that are blocked for them."""
    waitpoints = snapshot.waiting_on(decision.id)
    missions = filter(None, (snapshot.mission(one.mission_id) for one in waitpoints))
    blocked = {mission.id for mission in missions if mission.status == "blocked"}
    return sorted([*(one.id for one in waitpoints), *blocked])

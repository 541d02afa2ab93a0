"""Prepare what a passkey is to sign, and cast its signature.

Each act runs the operation of its command up to the point where that would sign. So a statement
is built in one way, whichever key signs it.
"""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel, NonNegativeInt

from git_agent.board.publishing import Sharing
from git_agent.command.times import FUTURE
from git_agent.decisions import locating, revocation, voting
from git_agent.decisions.verdicts import Answer
from git_agent.errors import Refused
from git_agent.git.branches import RemoteBranch, branch_named, local_target
from git_agent.git.target import AtCommit, Target
from git_agent.missions import missions, validation
from git_agent.records.model import timestamp
from git_agent.records.vote import Vote
from git_agent.serve import passkeys
from git_agent.serve.passkeys import BrowserAssertion
from git_agent.serve.project_state import ProjectState
from git_agent.serve.subjects import QuestionSubject, ReviewSubject, Shown, locate
from git_agent.text import listed
from git_agent.write.draft import Outcome
from git_agent.write.session import Session
from git_agent.write.sheet import AttestationSheet, Sheet
from git_agent.write.signer import sheet_to_sign

_SECONDS_TO_SIGN = 600
_MOST_PENDING = 50


class Act(BaseModel):
    """What a person has filled in on a page."""

    act: Literal["approve", "reject", "revise", "answer", "revoke", "attest", "stop"]
    id: str
    approver: str
    seen: str = ""
    """The digest of the subject that their page shows."""
    option: NonNegativeInt | None = None
    """Its place among the options, since a page respells text that cannot be seen."""
    message: str = ""
    expires: Literal["", "1h", "1d", "1w", "30d"] = ""
    once: bool = False


class Prepared(NamedTuple):
    sheet: Sheet | AttestationSheet
    cast: Callable[[str], Outcome]
    """Stores the signature of the sheet's message, and publishes it."""

    @property
    def unseen(self) -> list[str]:
        return self.sheet.preview.unseen if isinstance(self.sheet, Sheet) else []


@dataclass(frozen=True)
class _Pending:
    act: Act
    prepared: Prepared
    until: float


class Signing:
    """The sheets that wait for a passkey."""

    def __init__(self, origin: str, shown: Shown) -> None:
        self._origin, self._shown = origin, shown
        self._pending: dict[str, _Pending] = {}

    def prepare(self, state: ProjectState, act: Act) -> tuple[str, Prepared]:
        """Return the sheet for an act, and a token with which to cast its signature."""
        token, prepared = secrets.token_urlsafe(32), self._prepared(state, act)
        self._pending[token] = _Pending(act, prepared, time.time() + _SECONDS_TO_SIGN)
        if len(self._pending) > _MOST_PENDING:
            del self._pending[next(iter(self._pending))]
        return token, prepared

    def cast(
        self, state: ProjectState, token: str, said: BrowserAssertion, *, allows_unseen: bool
    ) -> Outcome:
        pending = self._pending.get(token)
        if pending is None or pending.until < time.time():
            raise Refused(
                "nothing was signed, because this sheet was open too long",
                "close it, and try again",
            )
        act, prepared = pending.act, pending.prepared
        holders = [one for one in state.policy.approver if one.name == act.approver]
        signed = passkeys.signed_by(holders, said, prepared.sheet.message)
        if signed is None:
            cause = f"that passkey is not {act.approver}'s, or the device did not verify its owner"
            raise Refused(cause, "try again, and pick the passkey that the policy lists")
        if prepared.unseen and not allows_unseen:
            raise Refused(
                f"nothing was signed, because the page cannot show {listed(prepared.unseen)}",
                "check that in another way, tick the box, and sign again",
            )
        if act.act == "attest":  # It goes on the branch's present tip.
            prepared = prepared._replace(cast=self._attestation(state, act, prepared.sheet).cast)
        elif act.act not in ("stop", "revoke"):  # These are wanted whatever has changed.
            self._prepared(state, act)
        outcome = prepared.cast(signed.signature)
        del self._pending[token]
        return outcome

    def _prepared(self, state: ProjectState, act: Act) -> Prepared:
        if act.approver not in (one.name for one in passkeys.holders(state.policy, self._origin)):
            cause = f"the policy in force lists no passkey of {act.approver} for {self._origin}"
            raise Refused(cause, "make one on the Passkeys page, or answer in a terminal")
        match act.act:
            case "attest":
                return self._attestation(state, act)
            case "stop":
                return _stop(state, act)
            case "revoke":
                return _revocation(state, act)
        return self._verdict(state, act)

    def _verdict(self, state: ProjectState, act: Act) -> Prepared:
        subject, session = QuestionSubject.read(state, act.id), _session(state, act)
        self._shown.require_same(act.seen, subject)
        assert act.act != "attest"
        answer, found = Answer(act.act, None, act.message), subject.found
        if act.act == "approve":
            expiry = timestamp(FUTURE.convert(act.expires, None, None)) if act.expires else None
            options = dict(enumerate(found.decision.options))
            option = None if act.option is None else options.get(act.option, str(act.option))
            answer = Answer("approve", option, act.message, expiry, act.once, not act.once)
        sheet = sheet_to_sign(lambda show: voting.prepare(session, found, answer, None, show))
        return Prepared(
            sheet, lambda text: voting.with_result(session, _share(state, sheet, text), found)
        )

    def _attestation(
        self, state: ProjectState, act: Act, signed: Sheet | AttestationSheet | None = None
    ) -> Prepared:
        subject = ReviewSubject.read(state, act.id)
        self._shown.require_same(act.seen, subject)
        if not act.message.strip():
            raise Refused("the attestation is empty", "write what you saw in the box")
        session, check = _session(state, act, _branch_of(state, subject)), subject.wanted.check
        asked = check.subject, check.assertion.id, act.message
        sheet = signed or sheet_to_sign(lambda show: validation.attest(session, *asked, None, show))
        assert isinstance(sheet, AttestationSheet)

        def cast(signature: str) -> Outcome:
            result = sheet.result.evolve(signature=signature)
            return validation.commit_attestation(session, sheet.subject, result)

        return Prepared(sheet, cast)


def _revocation(state: ProjectState, act: Act) -> Prepared:
    session, id = (
        _session(state, act),
        locating.pinned(locate(state, act.id).decision),
    )
    sheet = sheet_to_sign(lambda show: revocation.prepare(session, id, act.message, None, show))
    return Prepared(sheet, lambda signature: _share(state, sheet, signature))


def _stop(state: ProjectState, act: Act) -> Prepared:
    session = _session(state, act, AtCommit(state.commit_with_mission(act.id)))
    stop = missions.draft_stop(session, act.id, act.message.strip() or None)
    sheet = sheet_to_sign(lambda show: stop.sign(session, show))
    return Prepared(sheet, lambda signature: stop.share(_vote(sheet, signature), Sharing.PUBLISH))


def _session(state: ProjectState, act: Act, target: Target | None = None) -> Session:
    target = target or AtCommit(state.tip)
    return Session(state.repo, act.approver, target, view=state.project, has_passkey=True)


def _branch_of(state: ProjectState, subject: ReviewSubject) -> Target:
    """Return where an attestation is committed: evidence belongs with the code."""
    repo, place = state.repo, subject.place
    if place.kind not in ("remote", "local"):
        cause = f"this work is on {place.label}, and a review can be committed only to a branch"
        raise Refused(cause, f"in a checkout of it: {subject.wanted.command}")
    branch = branch_named(repo, place.label)
    if place.kind == "local":
        return local_target(repo, branch)
    return RemoteBranch(repo, branch, {branch.remote_name: place.oid}, place.oid)


def _vote(sheet: Sheet | AttestationSheet, signature: str) -> Vote:
    assert isinstance(sheet, Sheet)
    return Vote(schema_version=1, statement=sheet.statement, signature=signature)


def _share(state: ProjectState, sheet: Sheet | AttestationSheet, signature: str) -> Outcome:
    return voting.share(state.repo, _vote(sheet, signature), Sharing.PUBLISH)

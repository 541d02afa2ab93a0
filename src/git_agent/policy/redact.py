"""Remove a secret from the records, with an approver's signature."""

import sys
from getpass import getpass
from pathlib import Path

from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.command.options import sign_with_option
from git_agent.command.presenter import presenter
from git_agent.command.writes import writes
from git_agent.decisions import approvals, requests
from git_agent.decisions.ask_and_sign import ask_and_sign
from git_agent.errors import BadUsage, Refused
from git_agent.records import codec, gate_subject, layout
from git_agent.records.redaction import Redaction
from git_agent.records.snapshot import Snapshot
from git_agent.rules.redaction import cut_passages, redacted
from git_agent.text import command, counted, listed
from git_agent.write.draft import Draft, Outcome
from git_agent.write.secret_search import SHORTEST, beyond_redaction, plan_redaction
from git_agent.write.session import Session
from git_agent.write.sheet import Present
from git_agent.write.signer import Signer

_ROTATE = "history still holds the secret, as may the board, clones and caches: rotate it now"


def redact(
    session: Session, secret: str | None, key_file: Path | None, present: Present
) -> Outcome:
    """Remove the secret or, with none given, all that the detector finds."""
    if secret and len(secret) < SHORTEST:
        cause = f"a secret of fewer than {SHORTEST} characters would match ordinary text"
        raise BadUsage(cause, "give it with some of the text around it")
    snapshot, authority = session.read()
    redaction = plan_redaction(snapshot, authority.policy.project, secret)
    notices = []
    if others := beyond_redaction(snapshot, secret):
        notices.append(f"a secret is in {listed(others)}, which redact cannot change; rotate it")
    if not redaction.cuts:
        nothing = "no record holds that text" if secret else "the detector finds nothing to redact"
        return Outcome(None, notices=[nothing, *notices])
    _require_valid_records(snapshot, redaction)
    if not authority.policy.needs_signatures:
        cause = "a redaction needs an approver's signature, and the policy lists no approver"
        raise Refused(cause, "git agent policy add-approver NAME --key FILE", _ROTATE)

    gate, size = gate_subject.redaction(redaction.digest), counted(len(redaction.paths), "file")
    with session.change() as draft:
        if approved := approvals.use_if_approved(draft, gate):
            return _commit(draft, redaction, approved.id, notices)
    signer = Signer.find(session, authority.policy, key_file)
    if signer is None or signer.key_file is None:
        again = command("redact", "--sign-with", "KEY")
        cause = f"redacting {listed(redaction.paths)} needs an approver's signature"
        raise Refused(cause, f"an approver runs: {again}", _ROTATE)
    asked = requests.Request(f"Redact a secret from {size}?", "risk", gate)
    files = {layout.path_of(redaction): codec.dump(redaction).decode()}
    signed = ask_and_sign(session, asked, signer.key_file, present, files)
    with session.change() as draft:
        draft.put(redaction)
        if signed.enter(draft):
            return _commit(draft, redaction, signed.decision.id, notices)
        draft.notices += [
            "nothing is redacted yet: another approver runs the same command",
            _ROTATE,
        ]
        return requests.commit_question(draft, signed.decision)


def _require_valid_records(snapshot: Snapshot, redaction: Redaction) -> None:
    for passage, _ in cut_passages(redacted(snapshot, [redaction]), redaction):
        cause = f"that text is part of an id, a state or a time in {passage.path}, which must stay"
        raise Refused(cause, "give the whole secret, and nothing else", _ROTATE)


def _commit(draft: Draft, redaction: Redaction, decision_id: str, notices: list[str]) -> Outcome:
    draft.after = redacted(draft.after, [redaction])
    draft.notices += [*notices, _ROTATE]
    draft.details["paths"] = redaction.paths
    size = counted(len(redaction.paths), "file")
    return draft.commit(f"agent: redact a secret from {size}", about=decision_id)


@operation("redact")
@sign_with_option
@writes
def redact_command(session: Session, console: Console, key_file: Path | None) -> Outcome:
    """Remove a secret from the records, with an approver's signature.

    Type the secret at the hidden prompt, or pipe it in. With none, it removes all that the
    detector of secrets finds. History and the board still hold it afterwards, so rotate it.
    """
    if sys.stdin.isatty():
        typed = getpass("The secret (Enter for all that the detector finds): ")
    else:
        typed = sys.stdin.buffer.read().decode("utf-8-sig", errors="surrogateescape")
    return redact(
        session, typed.replace("\r\n", "\n").strip() or None, key_file, presenter(console)
    )

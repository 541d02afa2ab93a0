"""Change the policy: at once where that is allowed, and otherwise by asking."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from git_agent.decisions import approvals, requests
from git_agent.decisions.ask_and_sign import ask_and_sign
from git_agent.errors import Refused
from git_agent.git import index
from git_agent.git.default_branch import default_branch
from git_agent.git.process import as_bytes
from git_agent.git.target import TipMoved
from git_agent.history.staleness import staleness
from git_agent.policy import edit_text
from git_agent.policy.trial import reach
from git_agent.records import codec, gate_subject, layout, lookup
from git_agent.records.blob_cache import parse_file
from git_agent.records.codec import Unreadable
from git_agent.records.decision import Decision, Gate
from git_agent.records.model import sha256
from git_agent.records.policy import Policy
from git_agent.rules.files import unreadable
from git_agent.rules.finding import Illegal
from git_agent.rules.policy import allowance, beyond_approval
from git_agent.text import command, listed
from git_agent.write.draft import Draft, Outcome
from git_agent.write.session import Session
from git_agent.write.sheet import Present


@dataclass(frozen=True)
class Amendment:
    """One edit of the policy, with the words for its commit and its question."""

    verb: str
    question: str
    edit: Callable[[str], str]
    """From the policy's text to its new text."""
    notices: Sequence[str] = ()


def amend(
    session: Session, amendment: Amendment, key_file: Path | None, present: Present, id: str | None
) -> Outcome:
    """Make the change if it is approved or needs no approval.

    Otherwise ask for it, and with a key also sign it.
    """
    subject = f"policy: {amendment.verb}"
    with session.change() as draft:
        _require_the_latest(draft)
        text = _in_lowest_format(amendment.edit(draft.before.text(layout.POLICY) or ""))
        gate = _gate(draft, text)
        warnings = _likely_typing_errors(draft, text)
        draft.notices += warnings
        if text == draft.before.text(layout.POLICY) or _needs_no_approval(draft, gate):
            return _commit_policy(draft, text, subject, amendment.question)
        if approved := approvals.use_if_approved(draft, gate):
            return _commit_policy(draft, text, subject, amendment.question, approved.id)
        asked = requests.Request(amendment.question, "approval", gate, id=id)
        proposed = {layout.proposed_policy(sha256(text)): text}
        if key_file is None:
            decision = approvals.ask_once(draft, asked)
            draft.write_all(proposed)
            return _commit_request(draft, decision)
    signed = ask_and_sign(session, asked, key_file, present, proposed)
    with session.change() as draft:
        if _gate(draft, text) != gate:
            raise TipMoved
        draft.notices += warnings
        draft.write_all(proposed)
        if signed.enter(draft):
            return _commit_policy(draft, text, subject, amendment.question, signed.decision.id)
        return _commit_request(draft, signed.decision)


def apply(session: Session, id: str | None) -> Outcome:
    """Make a policy change that has been approved."""
    with session.change() as draft:
        _require_the_latest(draft)
        decision = lookup.find(draft.before, Decision, id) if id else _the_approved_change(draft)
        ends = gate_subject.policy_digests(decision.gate)
        text = draft.before.text(layout.proposed_policy(ends[1])) if ends else None
        if text is None:
            raise Refused(f"{decision.id} proposes no policy", command("show", decision.id))
        if stale := staleness(draft.view.auditor, decision, draft.tip):
            raise Refused(stale.cause, stale.fix)
        if why := approvals.status_in(draft, decision).why_not_proceed():
            raise Refused(f"the change cannot be made: {why}", command("show", decision.id))
        draft.mark_used(decision)
        return _commit_policy(
            draft, text, f"policy: apply {decision.id}", decision.prompt, decision.id
        )


def parsed(content: bytes, name: str = layout.POLICY) -> Policy:
    try:
        return _policy_in(content)
    except Unreadable as problem:
        raise Illegal("that policy is not valid", [unreadable(name, problem)]) from None


def _policy_in(content: bytes) -> Policy:
    policy = parse_file(layout.POLICY, content)
    assert isinstance(policy, Policy)
    return policy


def _in_lowest_format(text: str) -> str:
    """Return a policy that says format 2 exactly if it uses what format 1 lacks."""
    try:
        policy = _policy_in(as_bytes(text))
    except Unreadable:
        return text
    lowest = policy.lowest_format
    return text if policy.format == lowest else edit_text.with_format(text, lowest)


def enrolment_notices(draft: Draft) -> list[str]:
    if not draft.repo.refs("refs/remotes/"):
        return []
    allow = allowance(draft.before.policy_digest, draft.after.policy_digest)
    return [f"if your server has the push hook already, run this there before you push: {allow}"]


def _gate(draft: Draft, text: str) -> Gate:
    try:
        old, new = draft.before.policy, _policy_in(as_bytes(text))
    except Unreadable as problem:
        add = "to add an approver first: git agent policy add-approver NAME --key FILE"
        cause = f"that would leave the policy invalid: {problem.cause}"
        raise Refused(cause, command("policy", "show"), add) from None
    if old and (findings := list(beyond_approval(old, new))):
        raise Illegal("nothing was written", findings)
    return gate_subject.policy_change(draft.before.policy_digest, sha256(text))


def _likely_typing_errors(draft: Draft, text: str) -> list[str]:
    known = draft.before.policy.protect if draft.before.policy else []
    new = parsed(text.encode())
    added = [one for one in new.protect if one not in known]
    add = command("policy", "add-approver", "NAME", "--key", "FILE")
    unanswerable = f"no guarded command can be approved until the policy lists an approver: {add}"
    warnings = [unanswerable] * bool(new.guard and not new.approver)
    for one in reach(draft.repo, added, draft.tip) if added and draft.tip else ():
        ref, paths = one.protection.ref, one.protection.paths
        warnings += [f"no ref here is called {ref} yet"] * (not one.refs and "*" not in ref)
        warnings += [f"no file here matches {listed(paths)} yet"] * bool(paths and not one.files)
        warnings += one.warnings
    return warnings


def _needs_no_approval(draft: Draft, gate: Gate) -> bool:
    authority, ends = draft.authority, "..".join(gate_subject.policy_digests(gate) or ())
    is_allowed = ends in authority.administrator.allowed_policy_changes
    return is_allowed or not authority.policy.needs_signatures


def _the_approved_change(draft: Draft) -> Decision:
    def starts_here(gate: Gate) -> bool:
        return draft.before.policy_digest in (gate_subject.policy_digests(gate) or ())[:1]

    asking = (one for one in draft.before.all(Decision) if starts_here(one.gate))
    ready = list(approvals.usable(draft, asking))
    if len(ready) == 1:
        return ready[0]
    if not ready:
        cause = "no approved change of this policy is waiting to be applied"
        raise Refused(cause, command("list", "decisions"))
    cause = f"{len(ready)} approved changes fit this policy, so say which to apply"
    raise Refused(cause, *(command("policy", "apply", one.id) for one in ready))


def _require_the_latest(draft: Draft) -> None:
    """Refuse to change an outdated policy: the change could be signed, but never merged."""
    if draft.before.policy_digest == draft.authority.policy_digest:
        return
    default = default_branch(draft.repo)
    if default and draft.tip and not draft.repo.is_ancestor(default.tip, draft.tip):
        cause = f"the policy on {default.name} is not the one on this branch"
        raise Refused(cause, f"merge {default.name} first, or rebase onto it")


def _commit_request(draft: Draft, decision: Decision) -> Outcome:
    approve = command("approve", decision.id, "--key", "FILE")
    apply = command("policy", "apply", decision.id)
    draft.notices.append(f"the policy is unchanged until an approver runs {approve}, then {apply}")
    return requests.commit_question(draft, decision)


def _commit_policy(
    draft: Draft, text: str, subject: str, quote: str, about: str | None = None
) -> Outcome:
    if text == draft.before.text(layout.POLICY):
        return Outcome(None)
    draft.write_all({layout.POLICY: text})
    if not draft.authority.policy.needs_signatures and parsed(text.encode()).needs_signatures:
        draft.notices += enrolment_notices(draft)
    default = default_branch(draft.repo)
    if default and default.ref != draft.repo.head_ref():
        draft.notices.append(f"the policy takes effect once it is on {default.name}")
    with _taking_over_an_edit(draft, text):
        return draft.commit(subject, quote, about=about)


@contextmanager
def _taking_over_an_edit(draft: Draft, text: str) -> Iterator[None]:
    """Let the commit replace an uncommitted edit of the policy that has the same text."""
    file = draft.repo.require_work_tree() / layout.POLICY
    is_edited = draft.target.uncommitted([layout.POLICY]) and file.is_file()
    edit = file.read_bytes() if is_edited else None
    if edit is None or _in_lowest_format(codec.decode(edit)) != text:
        yield
        return
    draft.require_legal()
    index.restore(draft.repo, layout.POLICY)
    try:
        yield
    except BaseException:
        file.write_bytes(edit)
        raise

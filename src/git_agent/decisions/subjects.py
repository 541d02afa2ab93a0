"""Build the gate for a proposal, a merge, a release, a force push or a deletion."""

import shlex
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from git_agent.decisions.requests import Request
from git_agent.decisions.waitpoints import WaitpointOptions
from git_agent.errors import BadUsage, Refused
from git_agent.git import refs
from git_agent.git.default_branch import remote_of
from git_agent.git.repository import Repository
from git_agent.records import gate_subject
from git_agent.records.change_set import ChangeSet, file_change
from git_agent.records.codec import Unreadable
from git_agent.records.decision import Gate
from git_agent.records.gate_subject import COMMAND_LENGTH, ShellCommand
from git_agent.rules.merge_gate import outstanding, stale_paths
from git_agent.text import listed
from git_agent.write.draft import Draft

_TYPES = {
    "architecture": "architecture",
    "merge": "merge",
    "release": "release",
    "destructive": "risk",
    "lifestyle": "lifestyle",
}


class RequestedSubject(NamedTuple):
    scheme: str
    """proposal, merge, release, force-push, delete or command."""
    name: str
    commit: str | None = None
    """The code to release or force-push."""


class TypedQuestion(NamedTuple):
    """A question as it was typed, before its subject is looked up."""

    prompt: str
    about: RequestedSubject | Gate | None = None
    """None for a question in words alone."""
    type: str | None = None
    options: Sequence[str] = ()
    mission: str | None = None
    id: str | None = None
    wait: WaitpointOptions | None = None
    fields: Mapping[str, object] = MappingProxyType({})

    def request(self, draft: Draft) -> Request:
        """Return the request about the code as it is now. A merge's change set joins the draft."""
        about = self.about or gate_subject.question(self.prompt)
        gate = gate_for(draft, about) if isinstance(about, RequestedSubject) else about
        kind = self.type or (type_for(gate) if self.about else "approval")
        return Request(self.prompt, kind, gate, self.options, self.mission, self.id, self.fields)


def type_for(gate: Gate) -> str:
    return _TYPES.get(gate.action, "approval")


def gate_for(draft: Draft, subject: RequestedSubject, refreshes: str | None = None) -> Gate:
    scheme, name, commit = subject
    if scheme == "proposal":
        return _proposal(draft, name)
    if scheme == "merge":
        return _merge(draft, name, refreshes)
    if scheme == "command":
        return _command(draft, name)
    if scheme == "release":
        tag = name.removeprefix("refs/tags/")
        _require_a_ref_name(draft.repo, f"refs/tags/{tag}")
        return gate_subject.release(tag, _code_digest(draft, commit, f"refs/tags/{tag}"))
    ref, tip = _published(draft.repo, name)
    if scheme == "delete":
        return gate_subject.deletion(ref, tip)
    return gate_subject.force_push(ref, tip, _code_digest(draft, commit, ref))


def _proposal(draft: Draft, path: str) -> Gate:
    """Return the gate for a file.

    It must be committed, since the approver may be in another clone.
    """
    file = draft.before.tree.file(path)
    if file is None or draft.target.uncommitted([path]):
        commit = f"git add {shlex.quote(f':/{path}')} && git commit -m 'docs: add a proposal'"
        cause = f"{path} is not committed as it is, so the approver could not read it"
        raise Refused(cause, commit)
    try:
        content = draft.repo.blob_cache.read(file)
    except Unreadable as problem:
        raise Refused(f"{path} cannot be a proposal: {problem.cause}", "name a text file") from None
    return gate_subject.proposal(path, gate_subject.proposal_digest(content))


def _merge(draft: Draft, typed: str, refreshes: str | None) -> Gate:
    """Add this branch's change set to the draft, and return the gate for merging it."""
    from git_agent.history import merge_target
    from git_agent.history.branch_start import base_and_target

    repo, head, policy = draft.repo, draft.tip, draft.authority.policy
    assert head is not None
    branch = _short(repo, typed)
    ref = f"refs/heads/{branch}"
    _require_a_ref_name(repo, ref)
    base, target = base_and_target(draft.view.auditor, branch, head)
    may_exist = policy.protections(ref) or merge_target.target_tip(repo, branch, head)
    if not (base and target and may_exist):
        raise Refused(f"this branch shares no history with a branch {branch}", "git fetch")
    before, after = repo.snapshot(base), repo.snapshot(head)
    files = [file_change(*difference) for difference in before.code_changes(after)]
    if not files:
        cause = f"this branch changes no code against {branch}, so there is nothing to approve"
        raise Refused(cause, "commit the change on a branch of its own, and ask from there")
    change = ChangeSet(schema_version=1, base=base, head=head, refreshes=refreshes, files=files)
    gated, present = policy.gated(ref, list(change.versions)), repo.snapshot(target)
    overtaken = stale_paths(outstanding(change, present, after), present, after)
    if paths := sorted(gated.intersection(overtaken)):
        cause = f"{branch} has changed {listed(paths)} too, so no approval would fit"
        raise Refused(cause, f"git rebase {target[:12]}, or merge it, and ask again")
    if not gated:
        draft.notices.append(f"the policy gates none of these files on {branch}")
    draft.put(change)
    return gate_subject.merge(branch, change.digest)


def _command(draft: Draft, spelled: str) -> Gate:
    from git_agent.guard.approval import gate_of  # only a command needs the shell parser

    command = ShellCommand.parse(spelled)
    if command is None:
        cause = f"a command has at most {COMMAND_LENGTH:,} characters"
        raise Refused(cause, "commit it as a script, and ask to run that")
    assert draft.tip is not None
    return gate_of(draft.repo, command, draft.tip, draft.authority.policy)


def _code_digest(draft: Draft, revision: str | None, ref: str) -> str:
    repo = draft.repo
    named = revision or repo.refs(ref).get(ref)
    return repo.snapshot(repo.commit(named) if named else draft.tip).code_digest


def _published(repo: Repository, typed: str) -> tuple[str, str]:
    """Return the full name and published tip of a branch or a tag.

    A branch is read as it was last fetched. Git does not track remote tags, so for those the remote
    is asked.
    """
    remote, name = remote_of(repo), _short(repo, typed)
    has_remote = bool(repo.setting(f"remote.{remote}.url"))
    ref = f"refs/heads/{name}"
    seen = f"refs/remotes/{remote}/{name}" if has_remote else ref
    if tip := repo.refs(seen).get(seen):
        return ref, tip
    ref = f"refs/tags/{typed.removeprefix('refs/tags/')}"
    if tip := refs.tip_on_remote(repo, remote if has_remote else ".", ref):
        return ref, tip
    raise Refused(f"{remote} has no branch or tag {typed}, as far as is known here", "git fetch")


def _short(repo: Repository, branch: str) -> str:
    name = branch.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    return name.removeprefix(f"{remote_of(repo)}/")


def _require_a_ref_name(repo: Repository, ref: str) -> None:
    if not refs.is_valid_name(repo, ref):
        raise BadUsage(f"{ref} is not a name that git allows", "git help check-ref-format")

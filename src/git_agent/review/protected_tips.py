"""Find the protected refs whose tips have no approval, however they got there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from git_agent.errors import CannotRun
from git_agent.gates import default_name
from git_agent.git import default_branch
from git_agent.git.commits import Commit, commit_ids, walk
from git_agent.git.repository import Repository
from git_agent.history.auditor import Auditor
from git_agent.history.view import Records
from git_agent.records import gate_subject, layout
from git_agent.records.change_set import Versions
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import GateSubject, Scheme
from git_agent.records.policy import Protection
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.finding import Finding
from git_agent.rules.renamed_default import Rename
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.tally import change_set_of
from git_agent.text import command

UNAPPROVED_TIP = Rule(
    "unapproved-tip",
    Scope.GATE,
    "A protected ref holds only what was approved, even if it met no hook on its way.",
)


class ProtectedTip(NamedTuple):
    ref: str
    tip: str
    findings: list[Finding]

    def as_json(self) -> dict[str, object]:
        return {"ref": self.ref, "tip": self.tip, "approved": not self.findings}


def protected_tips(repo: Repository, trusted: Sequence[str]) -> list[ProtectedTip]:
    """Judge each protected ref. The `trusted` commits and their history count as approved."""
    repo.require_history()
    default, branches = default_branch.as_published(repo)
    if default is None:
        cause = "nothing here says which branch is the default, and its policy names the gates"
        raise CannotRun(cause, f"git config {default_branch.SETTING} BRANCH")
    rename = default_name.rename_of(repo, default, branches)
    auditor = Auditor(repo, default.tip, rename=rename)
    if not (authority := auditor.trunk_authority):
        return []
    audit, found = _Audit(auditor, default.tip, rename, trusted), []
    for ref, tip in sorted((branches | repo.refs("refs/tags/")).items()):
        if authority.policy.protections(ref):
            judge = audit.tag if ref.startswith("refs/tags/") else audit.branch
            found.append(ProtectedTip(ref, tip, list(judge(ref, tip))))
    return found


class _Audit:
    def __init__(self, auditor: Auditor, trunk: str, rename: Rename, trusted: Sequence[str]):
        self._auditor, self._repo, self._trunk = auditor, auditor.repo, trunk
        self._rename, self._trusted = rename, trusted
        self._on_trunk = auditor.at(trunk)
        self._decisions = list(self._on_trunk.snapshot.all(Decision))

    def tag(self, ref: str, tip: str) -> Iterator[Finding]:
        name, commit = ref.removeprefix("refs/tags/"), self._repo.find_commit(tip)
        if commit and any(self._repo.is_ancestor(commit, one) for one in self._trusted):
            return
        gate = gate_subject.release(name, self._repo.snapshot(commit).code_digest)
        objections = [_objection(d, self._on_trunk) for d in self._decisions if d.gate == gate]
        if all(objections):
            cause = "; ".join([f"{ref} has no approval for its code", *filter(None, objections)])
            ask = ("decision", "request", f"Release {name}?", "--release", name)
            fix = f"delete the tag, or ask: {command(*ask, '--commit', (commit or tip)[:12])}"
            yield Finding(UNAPPROVED_TIP, layout.POLICY, cause, fix, key="protect", commit=commit)

    def branch(self, ref: str, tip: str) -> Iterator[Finding]:
        """Follow the branch's history, and report each gated file that ends unapproved.

        History does not say where one push ended, so versions between approved ones are drafts.
        """
        repo, today = self._repo, self._on_trunk.authority.policy
        own = set(commit_ids(repo.git, [tip], [self._trunk]))
        default_refs = (self._rename.ref, *self._rename.former)
        inherited = self._approvals(self._on_trunk, default_refs)
        approvals = self._approvals(self._auditor.at(tip), [ref]) if own else inherited
        rewrites = {
            GateSubject.of(one.gate).tip_and_code[1]
            for one in self._decisions
            if gate_subject.name_in(one.gate, Scheme.FORCE_PUSH) in (ref, *default_refs)
            if not _objection(one, self._on_trunk)
        }
        files: dict[str, _GatedFile] = {}
        for parent, commit in reversed(list(self._line_of(tip, [ref, *default_refs]))):
            before, after = repo.snapshot(parent), repo.snapshot(commit)
            changes = {path: (old, new) for path, old, new in before.code_changes(after)}
            gated = today.gated(ref, list(changes))
            if gated and commit not in own:
                gated &= self._gated_on_trunk(before, list(gated))
            for path, (old, new) in changes.items():
                if path in gated:
                    file = files.setdefault(path, _GatedFile(old))
                    file.change(commit, new, (approvals if commit in own else inherited)[path])
                else:
                    files.pop(path, None)
            if rewrites and after.code_digest in rewrites:
                files.clear()
        for path, file in sorted(files.items()):
            if file.unapproved_since:
                cause = f"{path} is gated on {ref}, and no approval covers this change to it"
                trust = command("verify", "--gates", "--trust", tip[:12])
                fix = f"revert the change; or, once an approver has read it: {trust}"
                yield Finding(UNAPPROVED_TIP, path, cause, fix, commit=file.unapproved_since)

    def _line_of(self, tip: str, refs: Sequence[str]) -> Iterator[tuple[str | None, str]]:
        """Yield each commit of one line of history, newest first, with its parent on that line."""
        git, start = self._repo.git, [*self._auditor.before_init(tip), *self._trusted]
        commits = {one.oid: one for one in walk(git, [tip], start)}
        oid: str | None = tip
        while oid and (commit := commits.get(oid)):
            oid = self._strictest_parent(commit, refs)
            yield oid, commit.oid

    def _strictest_parent(self, commit: Commit, refs: Sequence[str]) -> str | None:
        """Return the first parent, unless another brings a protection that the merge keeps.

        Anyone can begin a branch before a protection, and then merge the protection into it.
        """

        def protections(oid: str) -> list[Protection]:
            policy = self._repo.snapshot(oid).policy
            return [one for ref in refs if policy for one in policy.protections(ref)]

        if len(commit.parents) < 2:
            return next(iter(commit.parents), None)
        kept = protections(commit.oid)
        return max(commit.parents, key=lambda oid: sum(one in kept for one in protections(oid)))

    def _gated_on_trunk(self, before: Snapshot, paths: list[str]) -> set[str]:
        """Return the paths that the default branch's policy gated at the time."""
        refs, policy = (self._rename.ref, *self._rename.former), before.policy
        return {path for ref in refs if policy for path in policy.gated(ref, paths)}

    @staticmethod
    def _approvals(records: Records, refs: Sequence[str]) -> dict[str, list["_Step"]]:
        """Return the approved changes to each path."""
        steps: dict[str, list[_Step]] = defaultdict(list)
        for decision in records.snapshot.all(Decision):
            is_for_these = gate_subject.ref_of(decision.gate) in refs
            change = change_set_of(decision.gate, records.snapshot) if is_for_these else None
            versions: Versions = change.versions if change else {}
            if versions and not _objection(decision, records):
                for path, step in versions.items():
                    steps[path].append(step)
        return steps


_Step = tuple[File | None, File | None]


class _GatedFile:
    """One file of a branch, as it changes commit by commit."""

    def __init__(self, first: File | None) -> None:
        self._approved = first
        self._ever_approved = {first}
        self.unapproved_since: str | None = None

    def change(self, commit: str, new: File | None, unspent: list[_Step]) -> None:
        """Take the next version, and spend the approvals that lead to it."""
        routes: dict[File | None, list[_Step]] = {one: [] for one in self._ever_approved}
        reached = list(routes)
        # One commit may bring several approved changes, as a merge of the default branch does.
        for version in reached:
            for step in (one for one in unspent if one[0] == version):
                if step[1] == new:
                    for spent in (*routes[version], step):
                        unspent.remove(spent)
                        self._ever_approved.add(spent[1])
                    self._approved, self.unapproved_since = new, None
                    return
                if step[1] not in routes:
                    routes[step[1]] = [*routes[version], step]
                    reached.append(step[1])
        self.unapproved_since = None if new == self._approved else self.unapproved_since or commit


def _objection(decision: Decision, records: Records) -> str | None:
    """Return why an approval never held, or was withdrawn. Its key may have been retired since."""
    snapshot, authority = records

    def why_not(status: ApprovalStatus) -> str | None:
        return status.why_not(ignoring=("used", "redacted"))

    today = ApprovalStatus(decision, snapshot, authority)
    objection = why_not(today)
    if objection and decision.status == "approved":
        earlier = (replace(authority, policy=one) for one in authority.past().policies)
        if not all(why_not(replace(today, authority=one)) for one in earlier):
            return None
    return objection

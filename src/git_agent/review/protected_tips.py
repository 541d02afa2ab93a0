"""Find the protected refs whose tips have no approval, however they got there."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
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
from git_agent.rules.merge_gate import versions_between
from git_agent.rules.patches import Patch, is_same_patch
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
            ask = ("ask", f"Release {name}?", "--release", name, "--no-wait")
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
            before, after = repo.snapshot(parent), repo.snapshot(commit.oid)
            changes = versions_between(before, after)
            sides = [self._side(parent, oid) for oid in commit.parents if parent and oid != parent]
            paths = {*changes, *(path for side in sides for path in side.versions)}
            gated = today.gated(ref, list(paths))
            if gated and commit.oid not in own:
                gated &= self._gated_on_trunk(before, list(gated))
            for path in changes.keys() - gated:
                files.pop(path, None)
            for path in gated:
                old, new = before.tree.file(path), after.tree.file(path)
                file = files.setdefault(path, _GatedFile(old))
                unspent = (approvals if commit.oid in own else inherited)[path]
                for side in (one for one in sides if path in one.versions):
                    # Whoever merges orders the parents, so either may have been the branch's tip.
                    base, theirs = side.versions[path]
                    if new == theirs and old not in (base, new):
                        file.forget_earlier_versions()  # The merge drops this line's change.
                    elif new != theirs and not file.advance(new, after, unspent):
                        self._pass_through(side, path, file, unspent)
                file.change(commit.oid, new, after, unspent)
            if rewrites and after.code_digest in rewrites:
                files.clear()
        for path, file in sorted(files.items()):
            if file.unapproved_since:
                cause = f"{path} is gated on {ref}, and no approval covers this change to it"
                trust = command("verify", "--gates", "--trust", tip[:12])
                fix = f"revert the change; or, once an approver has read it: {trust}"
                yield Finding(UNAPPROVED_TIP, path, cause, fix, commit=file.unapproved_since)

    def _side(self, parent: str, other: str) -> "_Side":
        repo = self._repo
        base, tip = repo.snapshot(repo.merge_base(parent, other)), repo.snapshot(other)
        return _Side(tip, versions_between(base, tip))

    def _pass_through(
        self, side: "_Side", path: str, file: "_GatedFile", unspent: list["_Step"]
    ) -> None:
        """Take another parent's version if it is approved, so that dropping it needs approval."""
        _, version = side.versions[path]
        is_trusted = (self._repo.snapshot(one).tree.file(path) == version for one in self._trusted)
        if not file.advance(version, side.tip, unspent) and any(is_trusted):
            file.accept(version, side.tip)

    def _line_of(self, tip: str, refs: Sequence[str]) -> Iterator[tuple[str | None, Commit]]:
        """Yield each commit of one line of history, newest first, with its parent on that line."""
        git, start = self._repo.git, [*self._auditor.before_init(tip), *self._trusted]
        commits = {one.oid: one for one in walk(git, [tip], start)}
        oid: str | None = tip
        while oid and (commit := commits.get(oid)):
            oid = self._strictest_parent(commit, refs)
            yield oid, commit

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
            if change and not _objection(decision, records):
                for path, patch in change.versions.items():
                    steps[path].append(_Step(patch, layout.change_set(change.digest)))
        return steps


class _Side(NamedTuple):
    """Another parent of a merge, and what it has changed since it left the line."""

    tip: Snapshot
    versions: Versions


class _Step(NamedTuple):
    """One file's part in an approved change."""

    patch: Patch
    change_set: str
    """The path of its record, which says whether a commit came before the question."""


class _GatedFile:
    """One file of a branch, as it changes commit by commit."""

    def __init__(self, first: File | None) -> None:
        self._approved = first
        self._earlier: dict[File | None, Snapshot] = {}
        """Each earlier approved version, and the commit that replaced it."""
        self.unapproved_since: str | None = None

    def forget_earlier_versions(self) -> None:
        self._earlier.clear()

    def change(self, commit: str, new: File | None, at: Snapshot, unspent: list[_Step]) -> None:
        """Take the next version, and note whether it is approved."""
        self.advance(new, at, unspent)
        self.unapproved_since = None if new == self._approved else self.unapproved_since or commit

    def advance(self, new: File | None, at: Snapshot, unspent: list[_Step]) -> bool:
        """Spend the approvals that lead to another version, and return whether there were any."""
        if new == self._approved:
            return False
        # A stacked or rebased change starts from a version that was replaced before it came.
        late = [
            step
            for step in unspent
            if (end := self._earlier.get(step.patch[0])) and not end.file(step.change_set)
        ]
        moved = (
            one for one in late if is_same_patch(at.blob_cache, one.patch, (self._approved, new))
        )
        route = self._route(new, unspent, late) or list(islice(moved, 1))
        for step in route:
            unspent.remove(step)
            self.accept(new if step is route[-1] else step.patch[1], at)
        return bool(route)

    def accept(self, new: File | None, at: Snapshot) -> None:
        self._earlier[self._approved], self._approved = at, new
        self._earlier.pop(new, None)

    def _route(self, new: File | None, unspent: list[_Step], late: list[_Step]) -> list[_Step]:
        """Return the steps that lead exactly to a version. A merge may bring several at once."""
        first = (one for one in unspent if one.patch[0] == self._approved)
        routes, reached = [[one] for one in (*first, *late)], {self._approved}
        for route in routes:
            if (version := route[-1].patch[1]) == new:
                return route
            if version not in reached:
                reached.add(version)
                onward = (one for one in unspent if one.patch[0] == version and one not in route)
                routes += [[*route, one] for one in onward]
        return []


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

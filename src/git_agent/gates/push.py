"""Judge a push. The server's hook, `pre-push` and `review` all come here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

from git_agent.gates import board_guard, default_name
from git_agent.gates.ledger import PushUse
from git_agent.gates.ref_gates import RefGates
from git_agent.git import default_branch
from git_agent.git.commits import commit_ids, walk
from git_agent.git.repository import Repository
from git_agent.git.tips import is_a_requests_ref
from git_agent.history.auditor import Auditor
from git_agent.history.branch_start import start_of
from git_agent.history.policy_history import beginnings
from git_agent.history.state import State
from git_agent.names import BOARD_REF
from git_agent.records import layout
from git_agent.records.snapshot import Snapshot
from git_agent.records.trailers import Declaration
from git_agent.rules.authority import check_default_branch, check_protected
from git_agent.rules.change import Change
from git_agent.rules.checker import check
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.rules.tally import NOT_ENTITLED, defect_of

EARLY_VOTE = Rule(
    "early-vote", Scope.GATE, "A key counts only after the push that brings it into the policy."
)
SECOND_BEGINNING = Rule(
    "second-beginning",
    Scope.GATE,
    "With an approver, the default branch takes no second commit that sets its project up.",
)

Judge = Callable[[Change, datetime], list[Finding]]


class RefUpdate(NamedTuple):
    ref: str
    old: str | None
    new: str | None
    """None for a deletion. A tag may name any kind of object."""


@dataclass(frozen=True)
class Ruling:
    update: RefUpdate
    findings: list[Finding] = field(default_factory=list)
    approvals: dict[str, list[str]] = field(default_factory=dict)
    """The decisions that open a gate for this update, each with the paths that it covers."""
    uses_up: Sequence[str] = ()
    """Those of them that are for one use."""


@dataclass(frozen=True)
class PushChecker:
    """Judges ref updates against the receiving repository as it stands before the push."""

    auditor: Auditor
    default_refs: Sequence[str]
    """The default branch, and any that would take its place if it were made."""
    known: Sequence[str]
    """The tips of its refs."""
    now: datetime
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Its symbolic refs. A push to one moves the ref behind it, and names only the alias."""

    @classmethod
    def on_server(cls, repo: Repository, spent: Sequence[PushUse] = ()) -> "PushChecker":
        branch = default_branch.on_server(repo)
        trunk, used = branch.tip if branch else None, [(one.decision, one.ref) for one in spent]
        default_refs = [branch.ref, *branch.usurpers] if branch else []
        rows = list(repo.ref_rows())
        rename = default_name.rename_of(repo, branch, {row[0] for row in rows}) if branch else None
        auditor = Auditor(
            repo, trunk, guards_enrolment=bool(branch), used_by_pushes=used, rename=rename
        )
        aliases = {name: target for name, _, target in rows if target}
        # Nobody has judged the commits of the board or of a pull request, so they vouch for none.
        known = [oid for name, oid, _ in rows if name != BOARD_REF and not is_a_requests_ref(name)]
        return cls(auditor, default_refs, known, datetime.now(UTC), aliases)

    def judge(self, update: RefUpdate) -> Ruling:
        ruling = self._judge(update._replace(ref=self.aliases.get(update.ref, update.ref)))
        findings = advise_policy_first(self.auditor, self.default_refs, ruling.findings)
        if update.new and update.ref.startswith("refs/heads/"):
            repo, earlier = self.auditor.repo, filter(None, (self.auditor.trunk, update.old))
            known = [oid for oid in earlier if repo.find_commit(oid)]
            findings = [*findings, *board_guard.check_code(repo, update.new, known)]
        return replace(ruling, findings=findings)

    def _judge(self, update: RefUpdate) -> Ruling:
        auditor, trunk, authority = self.auditor, self.auditor.trunk, self.auditor.trunk_authority
        old, new = (oid and auditor.repo.find_commit(oid) for oid in (update.old, update.new))
        is_protected = bool(authority and authority.policy.protections(update.ref))
        if update.ref in self.default_refs:
            base, findings = trunk, self._as_one_step(trunk, new)
            if new and not findings:
                findings = (
                    self._once_published(new)
                    or self._lowered(trunk, new, check_default_branch)
                    or self._second_beginnings(new)
                )
        elif not (is_protected and trunk):
            return Ruling(update, auditor.brought(new, self.known) if new else [])
        elif update.ref.startswith("refs/tags/"):
            base, findings = old, auditor.brought(new, [trunk]) if new else []
        elif old or not new:
            base, findings = old, self._as_one_step(old, new) if new else []
            if new and not findings:
                findings = self._lowered(old, new, check_protected)
        else:
            return self._new_branch(update, trunk, new)
        if not is_protected:
            return Ruling(update, findings)
        gated = RefGates(auditor, self.now, *update, base, new).check()
        rename = auditor.rename
        is_heir = rename and authority and rename.is_heir(update.ref, authority.policy)
        why = f"; {rename}" if is_heir else ""
        findings += (replace(one, cause=one.cause + why) for one in gated.findings)
        return Ruling(update, findings, gated.approvals, gated.uses_up)

    def _new_branch(self, update: RefUpdate, trunk: str, new: str) -> Ruling:
        auditor, fork = self.auditor, self.auditor.repo.merge_base(trunk, new)
        findings = self._as_one_step(fork, new)
        # It may start between an illegal commit of the default branch and its repair.
        findings = findings or _new_faults(auditor.state(trunk), auditor.state(new))
        findings = findings or self._lowered(fork, new, check_protected)
        start = start_of(auditor, self.default_refs[0], update.ref, new)
        gated = RefGates(auditor, self.now, *update, start, new).check()
        why = "" if start == fork else "; it starts at code that the default branch never approved"
        findings += (replace(one, cause=one.cause + why) for one in gated.findings)
        return Ruling(update, findings, gated.approvals, gated.uses_up)

    def _lowered(self, old: str | None, new: str, judge: Judge) -> list[Finding]:
        """Return the commitments of the old tip that the new one lowers without an approval."""
        auditor, repo = self.auditor, self.auditor.repo
        authority = auditor.authority_over(old or new)
        # The files as they are give a quick no. A yes may be a repair, which takes all history.
        if not old or not judge(
            Change(repo.snapshot(old), repo.snapshot(new), authority), self.now
        ):
            return []
        change = Change(auditor.state(old).legal, auditor.state(new).legal, authority)
        return [replace(one, commit=new) for one in judge(change, self.now)]

    def _as_one_step(self, base: str | None, new: str | None) -> list[Finding]:
        """Judge the new commits, and the change from `base` to `new` taken as one.

        Commits that another ref already holds are judged too, and records never go backward.
        """
        auditor, repo = self.auditor, self.auditor.repo
        published = [tip for tip in (base, auditor.trunk) if tip]
        commits = list(walk(repo.git, [new], published)) if new else []
        net = self._net_findings(base, repo.snapshot(base), repo.snapshot(new))
        if not net and auditor.looks_legal(commits):
            return []
        if new is None:
            return net
        state = auditor.state(new)
        earlier = auditor.state(base) if base else None
        brought = _new_faults(earlier, state)
        net = self._net_findings(base, earlier.legal, state.legal) if earlier else []
        # The replay has judged each step where it was taken, with more to go on.
        net = [one for one in net if one.rule.scope is not Scope.STEP and one not in brought]
        return brought + [replace(one, commit=new) for one in net]

    def _once_published(self, new: str) -> list[Finding]:
        """Judge the commits as the default branch will later: each by the policy of its time.

        A key that they enrol and withdraw again is nothing today, and would govern then.
        """
        auditor, repo = self.auditor, self.auditor.repo
        commits = list(walk(repo.git, [new], filter(None, [auditor.trunk])))
        if not any(judged.state.unrepaired for judged in auditor.own_history.run(commits)):
            return []
        earlier = auditor.state(auditor.trunk) if auditor.trunk else None
        return _new_faults(earlier, auditor.with_trunk(new).state(new))

    def _second_beginnings(self, new: str) -> list[Finding]:
        """Keep the commits that began the project, since every approval signs which they are."""
        repo, trunk, authority = self.auditor.repo, self.auditor.trunk, self.auditor.trunk_authority
        if not (trunk and authority and authority.trunk) or repo.is_shallow:
            return []
        if not repo.is_ancestor(trunk, new):
            return []  # A rewrite of history has a gate of its own.
        cause = "this sets the project up a second time, which would void every earlier approval"
        fix = "leave that commit out: git merge --squash this work onto the default branch"
        return [
            Finding(SECOND_BEGINNING, layout.POLICY, cause, fix, commit=oid)
            for oid in beginnings(repo, new, trunk, authority.policy.project)
        ]

    def _net_findings(self, base: str | None, before: Snapshot, after: Snapshot) -> list[Finding]:
        if not base or not before.is_initialized:
            return []
        return check([before], after, Declaration(), self.auditor.authority_over(base)).findings


def _new_faults(earlier: State | None, later: State) -> list[Finding]:
    old = {(one, one.commit) for one in earlier.unrepaired} if earlier else set()
    return [one for one in later.unrepaired if (one, one.commit) not in old]


def advise_policy_first(
    auditor: Auditor, default_refs: Sequence[str], findings: list[Finding]
) -> list[Finding]:
    """Replace the findings on a vote by a key that has not landed with one that says so."""
    for one in [finding for finding in findings if finding.rule is NOT_ENTITLED]:
        if enrolment := _enrolment(auditor, one):
            fix = f"first push the policy alone: git push origin {enrolment[:12]}:{default_refs[0]}"
            cause = f"{one.record} has a vote that counts only once a change of policy has landed"
            early = replace(one, rule=EARLY_VOTE, cause=cause, fix=fix)
            findings = [early, *(other for other in findings if other.record != one.record)]
    return findings


def _enrolment(auditor: Auditor, finding: Finding) -> str | None:
    """Return the commit with a legal policy that has yet to land, and that accepts the votes."""
    repo, trunk, commit = auditor.repo, auditor.trunk, finding.commit
    policy = auditor.state(commit).legal.policy if commit else None
    if not (trunk and commit and policy):
        return None
    if any(defect_of(vote, policy) for vote in repo.snapshot(commit).votes(finding.record)):
        return None
    return next(iter(commit_ids(repo.git, [commit], [trunk], "--", layout.POLICY)), None)

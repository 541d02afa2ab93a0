"""Answer whether a gate is open now, for a script that is about to act."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from git_agent.errors import CannotRun
from git_agent.git import default_branch
from git_agent.git.repository import Repository
from git_agent.history import digest_lookup
from git_agent.history.auditor import Auditor
from git_agent.history.staleness import Stale, is_merged, other_code, staleness
from git_agent.history.view import not_initialized
from git_agent.records import gate_subject
from git_agent.records.decision import Decision, Gate
from git_agent.records.gate_subject import GateSubject, Scheme, own_options
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Vote
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.objection import Objection
from git_agent.rules.tally import Tally
from git_agent.text import command, same_name


@dataclass(frozen=True)
class GateAnswer:
    gate: Gate
    decision: Decision | None = None
    """The approval that opens it."""
    approvers: list[str] = field(default_factory=list)
    is_for_one_use: bool = False
    reasons: list[str] = field(default_factory=list)
    """Why it is shut."""
    fixes: list[str] = field(default_factory=list)
    objections: list[Objection] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        return {
            "open": self.decision is not None,
            "gate": self.gate.as_json(),
            "decision": self.decision.id if self.decision else None,
            "approvers": self.approvers,
            "once": self.is_for_one_use,
            "reasons": self.reasons,
            "fixes": self.fixes,
            "objections": [one.as_json() for one in self.objections],
        }


class GateChecker:
    """A check of gates that replays all history, so no illegal commit opens one or hides a no."""

    def __init__(
        self, auditor: Auditor, tip: str, now: datetime, option: str | None = None
    ) -> None:
        """Take as `option` the asker's own option that the script is about to carry out."""
        self.auditor, self.repo = auditor, auditor.repo
        self.tip, self.now, self.option = tip, now, option
        self.here, self.authority = self.auditor.at(tip)
        trunk = self.authority.trunk
        self.trunk = auditor.counted(trunk, self.authority) if trunk else None
        if not self.here.is_initialized and not self.authority.trunk:
            raise not_initialized()
        _require_the_default_branch(self.repo)

    def proposal(self, path: str) -> GateAnswer:
        digest = digest_lookup.proposal_digest_of(self.repo, self.here.tree.file(path))
        return self.read(gate_subject.proposal(path, digest or "none"))

    def release(self, tag: str) -> GateAnswer:
        return self.read(
            gate_subject.release(tag, self.repo.snapshot(self._tagged(tag)).code_digest)
        )

    def read(self, gate: Gate) -> GateAnswer:
        if not self.authority.trunk:
            cause = "the default branch lists no approver, and an unsigned verdict opens no gate"
            enrol = "git agent policy add-approver NAME --key FILE"
            return GateAnswer(gate, reasons=[cause], fixes=[enrol])
        if gate_subject.name_in(gate, gate_subject.Scheme.QUESTION):
            ask = command("ask", "TEXT", "--action", "ACTION", "--resource", "NAME")
            return GateAnswer(gate, reasons=["a question in words opens no gate"], fixes=[ask])
        openings, reasons, fixes, objections = [], [], [], []
        for decision, snapshot in self._asking_about(gate):
            stale = self._stale(decision) if decision.status == "approved" else None
            status = self._status(decision, snapshot, gate, stale)
            objections += status.objections
            if why := status.why_not() or self._unpublished(decision):
                reasons.append(why)
                approve = command("approve", decision.id, "--key", "FILE")
                fixes += [f"an approver runs: {approve}"] * (decision.status == "open")
                fixes += [] if status.why_not() else ["land the branch that asked, and push"]
                fixes += [stale.fix] if stale and status.objections[0].kind == "stale" else []
            elif why := self._other_choice(decision):
                reasons.append(why)
                if self.option is None:
                    fixes.append("say which option you are about to carry out: --option TEXT")
            else:
                openings.append(Tally(decision, snapshot, self.authority.policy))
        if not openings:
            reasons = reasons or ["nobody has asked for it"]
            return GateAnswer(gate, reasons=reasons, fixes=fixes[-1:], objections=objections)
        best = min(openings, key=lambda tally: tally.is_for_one_use)
        backers = sorted(best.backers(best.decision.selected_option))
        return GateAnswer(gate, best.decision, backers, best.is_for_one_use)

    def _other_choice(self, decision: Decision) -> str | None:
        id, selected, wanted = decision.id, decision.selected_option, self.option
        if wanted is None:
            offered = " | ".join(decision.approvable_options)
            cause = f'{id} is a choice between {offered}, and selects "{selected}"'
            return cause if own_options(decision.options) else None
        # Two options may differ in letter case alone.
        fits = wanted == selected if wanted in decision.options else same_name(wanted, selected)
        return None if fits else f'{id} selects "{selected}", not "{wanted}"'

    def _status(
        self, decision: Decision, snapshot: Snapshot, gate: Gate, stale: Stale | None
    ) -> ApprovalStatus:
        """Return a decision's status, counting this branch's unpublished votes.

        This branch may hold a no against an approval that only the default branch has.
        """
        unpublished = {
            path: self.here.file(path)
            for path in snapshot.changed_paths(self.here)
            if not snapshot.file(path) and self.here.load(Vote, path)
        }
        is_other_version = decision.gate != gate and decision.status == "approved"
        other_version = f"{decision.id} approves another version" if is_other_version else None
        return ApprovalStatus(
            *(decision, snapshot.with_files(unpublished), self.authority, self.now),
            stale=stale.cause if stale else other_version,
            has_landed=partial(is_merged, self.repo, decision, snapshot, self.authority, self.tip),
        )

    def _asking_about(self, gate: Gate) -> list[tuple[Decision, Snapshot]]:
        """Return the decisions on a gate, from this branch unless only the default has a verdict.

        This branch may hold a revocation, a supersession or a use that is not published yet.
        """
        has_versions = GateSubject.of(gate).is_in_repository
        found: dict[str, tuple[Decision, Snapshot]] = {}
        for snapshot in filter(None, (self.trunk, self.here)):
            for one in snapshot.all(Decision):
                is_akin = has_versions and gate_subject.are_akin(one.gate, gate)
                if one.gate != gate and not is_akin:
                    continue
                published = found[one.id][0].status if one.id in found else "open"
                if published not in ("approved", "rejected") or (
                    published == "approved" and one.status in ("approved", "superseded")
                ):
                    found[one.id] = one, snapshot
        return sorted(found.values(), key=lambda pair: pair[0].created_at)

    def _stale(self, decision: Decision) -> Stale | None:
        match GateSubject.of(decision.gate):
            case (Scheme.RELEASE, tag, digest):
                return other_code(self.repo, decision.id, digest, self._tagged(tag))
            case (Scheme.COMMAND, _, _):
                return None  # The gate that is read names the present code.
        return staleness(self.auditor, decision)

    def _unpublished(self, decision: Decision) -> str | None:
        """Return why an approval does not count yet, if it must be on the default branch first.

        Only the approval of a merge travels with what it allows.
        """
        id, gate, trunk = decision.id, decision.gate, self.trunk
        published = trunk.decision(id) if trunk else None
        is_published = published is not None and published.status == "approved"
        if is_published or gate.action == "merge" or not gate_subject.ref_of(gate):
            return None
        return f"the approval of {id} is not on the default branch, and counts only there"

    def _tagged(self, tag: str) -> str:
        """Return a tag's commit, or this commit if the tag does not exist yet."""
        return digest_lookup.tagged(self.repo, tag) or self.tip


def _require_the_default_branch(repo: Repository) -> None:
    """Refuse if the default branch is only a guess.

    In a clone of one branch, that branch would pass for the default, and govern itself.
    """
    branch, remote = default_branch.default_branch(repo), default_branch.remote_of(repo)
    fetched = repo.settings(f"remote.{remote}.fetch")
    is_guessed = branch and fetched and not any("*" in refspec for refspec in fetched)
    if not branch or (is_guessed and not default_branch.is_declared(repo, branch.name)):
        cause = "the default branch is not known here, and its policy and revocations govern gates"
        fetch = f"git remote set-branches {remote} '*' && git fetch {remote}"
        raise CannotRun(cause, fetch, f"or: git config {default_branch.SETTING} BRANCH")

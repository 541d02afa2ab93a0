"""Whether a gate is open now, for a script that is about to do the thing."""

from dataclasses import dataclass, field
from datetime import datetime

from git_agent.errors import CannotRun
from git_agent.history import digests, merging
from git_agent.history.auditor import Auditor
from git_agent.history.project import not_initialized
from git_agent.queries.staleness import Stale, other_code, staleness
from git_agent.records import resources
from git_agent.records.decision import Decision, Gate
from git_agent.records.options import own_options
from git_agent.records.snapshot import Snapshot
from git_agent.records.vote import Vote
from git_agent.repo import default_branch
from git_agent.repo.repository import Repository
from git_agent.rules.approval import ApprovalStatus
from git_agent.rules.tally import Tally, change_set_of
from git_agent.text import command, same_name


@dataclass(frozen=True)
class Reading:
    gate: Gate
    decision: Decision | None = None
    """The approval that opens it."""
    approvers: list[str] = field(default_factory=list)
    is_for_one_use: bool = False
    reasons: list[str] = field(default_factory=list)
    """Why it is shut."""
    fixes: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        return {
            "open": self.decision is not None,
            "gate": self.gate.as_json(),
            "decision": self.decision.id if self.decision else None,
            "approvers": self.approvers,
            "once": self.is_for_one_use,
            "reasons": self.reasons,
            "fixes": self.fixes,
        }


class Gatekeeper:
    """It replays all of history, so that nothing illegal opens a gate or hides a revocation."""

    def __init__(
        self, repo: Repository, tip: str, now: datetime, option: str | None = None
    ) -> None:
        """`option` is the one of the asker's own that the script is about to carry out."""
        self.repo, self.tip, self.now, self.option = repo, tip, now, option
        self.auditor = Auditor.of(repo)
        self.here, self.authority = self.auditor.proven(tip)
        if not self.here.is_initialized and not self.authority.trunk:
            raise not_initialized()
        _require_the_default_branch(repo)

    def proposal(self, path: str) -> Reading:
        digest = digests.proposal_digest_of(self.repo, self.here.tree.file(path))
        return self.read(resources.proposal(path, digest or "none"))

    def release(self, tag: str) -> Reading:
        return self.read(resources.release(tag, self.repo.snapshot(self._tagged(tag)).code_digest))

    def read(self, gate: Gate) -> Reading:
        if not self.authority.trunk:
            cause = "the default branch lists no approver, and an unsigned verdict opens no gate"
            enrol = "git agent policy add-approver NAME --key FILE"
            return Reading(gate, reasons=[cause], fixes=[enrol])
        openings, reasons, fixes = [], [], []
        for decision, snapshot in self._asking_about(gate):
            why = self._status(decision, snapshot).why_not()
            stale = None if why else self._stale(decision)
            if why := why or (stale and stale.cause) or self._misfit(decision, gate, snapshot):
                reasons.append(why)
                approve = command("decision", "approve", decision.id, "--key", "FILE")
                fixes += [f"an approver runs: {approve}"] * (decision.status == "open")
                fixes += [stale.fix] if stale else []
            elif why := self._other_choice(decision):
                reasons.append(why)
                if self.option is None:
                    fixes.append("say which option you are about to carry out: --option TEXT")
            else:
                openings.append(Tally(decision, snapshot, self.authority.policy))
        if not openings:
            return Reading(gate, reasons=reasons or ["nobody has asked for it"], fixes=fixes[-1:])
        best = min(openings, key=lambda tally: tally.is_for_one_use)
        backers = sorted(best.backers(best.decision.selected_option))
        return Reading(gate, best.decision, backers, best.is_for_one_use)

    def _other_choice(self, decision: Decision) -> str | None:
        id, selected, wanted = decision.id, decision.selected_option, self.option
        if wanted is None:
            offered = " | ".join(decision.approvable_options)
            cause = f'{id} is a choice between {offered}, and selects "{selected}"'
            return cause if own_options(decision.options) else None
        # Two options may differ in letter case alone.
        fits = wanted == selected if wanted in decision.options else same_name(wanted, selected)
        return None if fits else f'{id} selects "{selected}", not "{wanted}"'

    def _status(self, decision: Decision, snapshot: Snapshot) -> ApprovalStatus:
        """This branch may hold a no against an approval that only the default branch has."""
        unpublished = {
            path: self.here.file(path)
            for path in snapshot.changed_paths(self.here)
            if not snapshot.file(path) and self.here.load(Vote, path)
        }
        return ApprovalStatus(decision, snapshot.with_files(unpublished), self.authority, self.now)

    def _asking_about(self, gate: Gate) -> list[tuple[Decision, Snapshot]]:
        """Each from this branch, unless only the default branch has its verdict.

        This branch may hold a revocation, a supersession or a use that is not published yet.
        """
        has_versions = resources.subject_of(gate) is not None
        found: dict[str, tuple[Decision, Snapshot]] = {}
        for snapshot in filter(None, (self.authority.trunk, self.here)):
            for one in snapshot.all(Decision):
                is_akin = has_versions and resources.are_akin(one.gate, gate)
                if one.gate != gate and not is_akin:
                    continue
                published = found[one.id][0].status if one.id in found else "open"
                if published not in ("approved", "rejected") or (
                    published == "approved" and one.status in ("approved", "superseded")
                ):
                    found[one.id] = one, snapshot
        return sorted(found.values(), key=lambda pair: pair[0].created_at)

    def _stale(self, decision: Decision) -> Stale | None:
        match resources.subject_of(decision.gate):
            case ("release", tag, digest):
                return other_code(self.repo, decision.id, digest, self._tagged(tag))
        return staleness(self.auditor, decision)

    def _misfit(self, decision: Decision, gate: Gate, snapshot: Snapshot) -> str | None:
        id, trunk = decision.id, self.authority.trunk
        scheme, name, _ = resources.subject_of(gate) or ("", "", "")
        if decision.gate != gate:
            return f"{id} approves another version"
        if scheme == "merge" and (change := change_set_of(gate, snapshot)):
            target = merging.target_tip(self.repo, name, self.tip)
            gated = self.authority.policy.gated(f"refs/heads/{name}", list(change.versions))
            if merging.has_landed(self.repo, target, change, gated):
                return f"{id} is spent: its change has landed"
        elif resources.ref_of(gate) and trunk:
            published = trunk.decision(id)
            if not published or published.status != "approved":
                return f"the approval of {id} is not on the default branch, where it is read"
        return None

    def _tagged(self, tag: str) -> str:
        """A tag that is not made yet would go on this commit."""
        return digests.tagged(self.repo, tag) or self.tip


def _require_the_default_branch(repo: Repository) -> None:
    """In a clone of one branch, that branch would pass for the default, and govern itself."""
    branch, remote = default_branch.default_branch(repo), default_branch.remote_of(repo)
    fetched = repo.settings(f"remote.{remote}.fetch")
    is_guessed = branch and fetched and not any("*" in refspec for refspec in fetched)
    if branch and is_guessed:
        declared = repo.find_commit(f"refs/remotes/{remote}/HEAD")
        is_named = branch.name in ("main", "master", repo.setting(default_branch.SETTING))
        is_guessed = not declared and not is_named
    if not branch or is_guessed:
        cause = "the default branch is not known here, and its policy and revocations govern gates"
        fetch = f"git remote set-branches {remote} '*' && git fetch {remote}"
        raise CannotRun(cause, fetch, f"or: git config {default_branch.SETTING} BRANCH")

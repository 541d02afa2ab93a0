"""Find what a gate would allow, by the digests and object ids that the signature covers."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

from git_agent.errors import CannotRun
from git_agent.git.commits import read_commits
from git_agent.git.default_branch import default_branch
from git_agent.git.repository import Repository
from git_agent.git.write_objects import has_object
from git_agent.history import digest_lookup, merge_target, releases
from git_agent.history.auditor import Auditor
from git_agent.history.branch_start import start_of
from git_agent.records import gate_subject, layout
from git_agent.records.change_set import ChangeSet, Versions
from git_agent.records.decision import Decision
from git_agent.records.gate_subject import GateSubject, Scheme, ShellCommand
from git_agent.records.import_manifest import ImportManifest
from git_agent.records.policy import Policy
from git_agent.records.public_key import fingerprint
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File
from git_agent.records.vote import Question
from git_agent.rules.merge_gate import versions_between
from git_agent.rules.redaction import redaction_of
from git_agent.rules.tally import Tally, change_set_of, defect_of
from git_agent.rules.weakening import Weakening, named_by
from git_agent.text import command, counted, listed, same_name
from git_agent.write.file_diffs import FileDiff, file_diffs
from git_agent.write.secret_search import describe

_WITHDRAWING = ("reject", "revoke", "supersede")


@dataclass(frozen=True)
class GatePreview:
    facts: list[str] = field(default_factory=list)
    files: list[FileDiff] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """What is approved too, and is no file that could be shown."""

    @property
    def unseen(self) -> list[str]:
        return [*(file.path for file in self.files if file.is_unseen), *self.missing]

    def as_json(self) -> dict[str, object]:
        files = [file.as_json() for file in self.files]
        return {"facts": self.facts, "files": files, "unseen": self.unseen}


@dataclass(frozen=True)
class GatePreviewBuilder:
    repo: Repository
    tally: Tally
    reader: str | None = None
    """An approver, who need not read again what they have signed before."""
    trunk: Snapshot | None = None
    tip: str | None = None
    """A commit that may have the code asked about, although no ref leads to it."""

    def preview(self) -> GatePreview:
        gate = self.tally.question.gate
        match GateSubject.of(gate):
            case (Scheme.MERGE, branch, _):
                return self._merge(branch)
            case (Scheme.PROPOSAL, path, digest):
                return self._proposal(path, digest)
            case (Scheme.RELEASE, tag, digest):
                return self._release(tag, digest)
            case (Scheme.FORCE_PUSH, ref, _) as subject:
                return self._force_push(ref, *subject.tip_and_code)
            case (Scheme.DELETE, ref, tip):
                return GatePreview([f"Delete {ref} while it is at {self._title(tip)}"])
        if guarded := gate_subject.command_in(gate):
            return self._command(guarded, _version(self.tally.question))
        if ends_of_change := gate_subject.policy_digests(gate):
            return self._policy(*ends_of_change)
        if gate_subject.name_in(gate, Scheme.REDACT):
            redaction = redaction_of(self.tally.decision, self.tally.snapshot)
            if redaction is None:
                raise self._missing("the list of passages to redact")
            return GatePreview(describe(self.tally.snapshot, redaction))
        for manifest in self.tally.snapshot.all(ImportManifest):
            if gate == gate_subject.import_of(manifest.digest):
                return GatePreview([f"Import {one.id} as {one.status}" for one in manifest.records])
        if Scheme.of(gate) is Scheme.IMPORT:
            fact = "Import records that are NOT SHOWN; import --sign-with lists them"
            return GatePreview([fact], missing=["the records to import"])
        return self._contract(named_by(gate))

    def _contract(self, changes: list[Weakening]) -> GatePreview:
        files = []
        for one in changes:
            if one.path and one.files:
                old, new = (File(*version) if version else None for version in one.files)
                files += self._showing([], {one.path: (old, new)}).files
        return GatePreview([str(one) for one in changes], files)

    def _merge(self, branch: str) -> GatePreview:
        snapshot = self.tally.snapshot
        change = change_set_of(self.tally.question.gate, snapshot)
        if change is None:
            raise self._missing("the list of files")
        facts = [f"Merge {counted(len(change.versions), 'changed file')} into {branch}"]
        earlier = self._approved_before([snapshot.decision(change.refreshes)])
        known = change_set_of(earlier.gate, snapshot) if earlier else None
        target = merge_target.target_tip(self.repo, branch, change.head) if known else None
        if earlier and known and not merge_target.has_landed(self.repo, target, known, set()):
            return self._merge_again(change, known, [*facts, _only_since(earlier)])
        return self._showing(facts, change.versions)

    def _merge_again(self, change: ChangeSet, known: ChangeSet, facts: list[str]) -> GatePreview:
        asked, approved = change.versions, known.versions
        facts += [f"{path} is no longer part of it" for path in approved if path not in asked]
        unread: Versions = {}
        for path, (old, new) in asked.items():
            if path not in approved:
                unread[path] = old, new
            elif approved[path] != (old, new):
                base, seen = approved[path]
                is_at_hand = seen is None or has_object(self.repo, seen.oid)
                unread[path] = (seen if base == old and is_at_hand else old), new
        return self._showing(facts, unread)

    def _proposal(self, path: str, digest: str) -> GatePreview:
        file = digest_lookup.find_proposal(self.repo, self.tally.snapshot, path, digest)
        if file is None:
            raise self._missing(f"the version of {path}")
        earlier = self._approved_before(self.tally.snapshot.all(Decision))
        seen = digest_lookup.proposal_with(self.repo, path, _version(earlier)) if earlier else None
        facts = [
            f"Accept the proposal {path}",
            *([_only_since(earlier)] if earlier and seen else []),
        ]
        return self._showing(facts, {path: (seen, file)})

    def _release(self, tag: str, digest: str) -> GatePreview:
        commit = self._commit_with(digest)
        code = releases.last_code_commit(self.repo, commit)
        facts = [f"Put the tag {tag} on the code of {self._title(code)}"]
        previous = releases.previous_release(self.repo, self.tally.policy, tag, commit)
        if previous is None:
            return self._code(facts, commit)
        unlanded = self._code([*facts, *releases.summary(self.repo, previous, commit)], commit)
        if unlanded.files:
            return unlanded
        # All of it has landed, so a file that cannot be shown stops no signature.
        whole = self._between([], previous.commit, commit)
        unseen = [f"Changed too, and not shown: {listed(whole.unseen)}"] if whole.unseen else []
        facts = [*unlanded.facts, f"Shown is what changed since {previous.tag}", *unseen]
        return GatePreview(facts, [file for file in whole.files if not file.is_unseen])

    def _command(self, guarded: ShellCommand, digest: str) -> GatePreview:
        commit = self._commit_with(digest)
        code = releases.last_code_commit(self.repo, commit)
        place = "the top folder" if guarded.folder == "." else f"the folder {guarded.folder}"
        facts = [f"Run {shlex.join(guarded.words)}", f"in {place}"]
        return self._code([*facts, f"on the code of {self._title(code)}"], commit)

    def _code(self, facts: list[str], commit: str) -> GatePreview:
        """Show what a commit's code holds beyond what is approved, or on the default branch."""
        earlier = self._approved_before(self.tally.snapshot.all(Decision))
        if earlier:
            seen = digest_lookup.commit_with_code(self.repo, _version(earlier), earlier.decision_id)
            if seen:
                return self._between([*facts, _only_since(earlier)], seen, commit)
        default = default_branch(self.repo)
        target = default and merge_target.target_tip(self.repo, default.name, commit)
        base = default and start_of(Auditor(self.repo, target), default.ref, default.ref, commit)
        if not (default and base):
            return self._between(facts, None, commit)
        if self.repo.snapshot(base).code_digest == self.repo.snapshot(commit).code_digest:
            return GatePreview([*facts, f"That code is in the history of {default.name}"])
        since = f"Shown is how it differs from {default.name} at {base[:12]}"
        return self._between([*facts, since], base, commit)

    def _force_push(self, ref: str, tip: str, digest: str) -> GatePreview:
        commit = self._commit_with(digest)
        facts = [f"Rewrite {ref} from {self._title(tip)}", f"to the code of {self._title(commit)}"]
        return self._between(facts, self.repo.commit(tip), commit)

    def _policy(self, old_digest: str, new_digest: str) -> GatePreview:
        snapshot, proposed = self.tally.snapshot, layout.proposed_policy(new_digest)
        new = snapshot.load(Policy, proposed)
        is_current = snapshot.policy_digest == old_digest
        old = snapshot.file(layout.POLICY if is_current else layout.proposed_policy(old_digest))
        if new is None:
            raise self._missing("the policy")
        held = {fingerprint(key) for one in self.tally.policy.approver for key in one.keys}
        keys = ((one.name, fingerprint(key)) for one in new.approver for key in one.keys)
        facts = [f"Trust the key {key} as {name}" for name, key in keys if key not in held]
        known = [passkey for one in self.tally.policy.approver for passkey in one.passkeys]
        facts += [
            f"Trust the passkey {fingerprint(passkey.key)} at {passkey.origin} as {one.name}"
            for one in new.approver
            for passkey in one.passkeys
            if passkey not in known
        ]
        versions = {layout.POLICY: (old, snapshot.file(proposed))}
        return self._showing(["Change the policy", *facts], versions)

    def _approved_before(self, others: Iterable[Decision | None]) -> Question | None:
        """Return an earlier request that this reader approved, so they need not read it again.

        Only their own signature counts, whatever the new request claims.
        """
        tally, approvals = self.tally, []
        for decision in filter(None, [tally.decision, *others]):
            if not gate_subject.are_akin(decision.gate, tally.question.gate):
                continue
            votes = tally.snapshot.votes(decision.id)
            published = self.trunk.votes(decision.id) if self.trunk else []
            if not any(vote.statement.verdict in _WITHDRAWING for vote in votes + published):
                approvals += [
                    said
                    for vote in votes
                    if (said := vote.statement).verdict == "approve"
                    and same_name(said.approver, self.reader)
                    and gate_subject.are_akin(said.question.gate, tally.question.gate)
                    and said.question.gate != tally.question.gate
                    and not defect_of(vote, tally.policy)
                ]
        return max(approvals, key=lambda said: said.at).question if approvals else None

    def _between(self, facts: list[str], old: str | None, new: str) -> GatePreview:
        return self._showing(facts, versions_between(*map(self.repo.snapshot, (old, new))))

    def _showing(self, facts: list[str], versions: Versions) -> GatePreview:
        try:
            return GatePreview(facts, list(file_diffs(self.repo, versions)))
        except CannotRun:
            raise self._missing("a file") from None

    def _commit_with(self, digest: str) -> str:
        commit = digest_lookup.commit_with_code(self.repo, digest, self.tally.decision.id)
        if not commit and self.tip and self.repo.snapshot(self.tip).code_digest == digest:
            commit = self.tip
        if commit is None:
            raise self._missing("the code")
        return commit

    def _title(self, name: str) -> str:
        commit = self.repo.find_commit(name) if name.isalnum() else None
        if commit is None:
            raise self._missing(f"the commit {name}")
        subject = read_commits(self.repo.git, [commit])[0].subject
        return f"{commit[:12]} ({subject})"

    def _missing(self, what: str) -> CannotRun:
        id = self.tally.decision.id
        cause = f"this clone lacks {what} that {id} asks about, and what is signed must be shown"
        again = f"or have it asked again: {command('decision', 'refresh', id)}"
        return CannotRun(cause, "git fetch, once the requester has pushed it to any branch", again)


def _version(question: Question) -> str:
    return GateSubject.of(question.gate).version


def _only_since(earlier: Question) -> str:
    return f"Shown is only what differs from what you approved in {earlier.decision_id}"

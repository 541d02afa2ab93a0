"""Projects in memory, for testing the rules with no git and no ssh-keygen.

A `Branch` is a `Session`, so the product's own actions write to it:

    main = Branch.start(ANA, files={"check.sh": "exit 0\n"})
    main.plan({"id": "M-1", "title": "Move", "milestones": ["Schema"]})
    main.ask("D-1", mission="M-1", waitpoint="WP-1")
    side = main.fork()
    main.vote(ANA, "D-1", "reject")
    decisions.cancel(side, "D-1")
    assert check(main.snapshot, side.snapshot)
"""

import base64
import hashlib
import json
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from git_agent.decisions import requests, verdicts
from git_agent.decisions.waitpoints import WaitpointOptions
from git_agent.git.process import Git
from git_agent.git.text_diff import clean_merge
from git_agent.history.state import State
from git_agent.history.view import Records
from git_agent.missions import claim_milestone, milestones, missions, planning, validation
from git_agent.missions.plan_file import Plan
from git_agent.records import layout, lookup, trailers
from git_agent.records.blob_cache import BlobCache
from git_agent.records.decision import Gate
from git_agent.records.evidence import Result
from git_agent.records.gate_subject import resumption
from git_agent.records.model import timestamp
from git_agent.records.public_key import wire_string
from git_agent.records.snapshot import Snapshot
from git_agent.records.tree import File, Folder
from git_agent.records.vote import Vote
from git_agent.rules import checker
from git_agent.rules.change import Change
from git_agent.rules.governing_policy import Administrator, GoverningPolicy
from git_agent.rules.noes import noes_in
from git_agent.rules.signature import NAMESPACE
from git_agent.write.draft import Draft
from git_agent.write.session import Session
from git_agent.write.signer import Signer
from support.repos import AGENT, LEAD


@dataclass(frozen=True)
class Person:
    """Someone with an Ed25519 key, which is derived from their name."""

    name: str

    @cached_property
    def _key(self):
        return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(self.name.encode()).digest())

    @cached_property
    def _wire_key(self):
        return _wire(b"ssh-ed25519", self._key.public_key().public_bytes_raw())

    @property
    def public_key(self):
        return f"ssh-ed25519 {base64.b64encode(self._wire_key).decode()}"

    def as_approver(self, *actions):
        """Return their table in the policy. With no actions, they may approve all."""
        table = f'\n[[approver]]\nname = "{self.name}"\nkeys = ["{self.public_key}"]\n'
        return table + (f"actions = {json.dumps(actions)}\n" if actions else "")

    def sign(self, message):
        """Sign as `ssh-keygen -Y sign` does (OpenSSH's PROTOCOL.sshsig)."""
        header = _wire(NAMESPACE.encode(), b"", b"sha512")
        digest = hashlib.sha512(message.encode()).digest()
        proof = _wire(b"ssh-ed25519", self._key.sign(b"SSHSIG" + header + _wire(digest)))
        blob = b"SSHSIG" + (1).to_bytes(4) + _wire(self._wire_key) + header + _wire(proof)
        body = base64.encodebytes(blob).decode()
        return f"-----BEGIN SSH SIGNATURE-----\n{body}-----END SSH SIGNATURE-----\n"

    def signer(self, store, policy):
        return Signer(store, self.name, Path(self.name), policy)


ANA, BO = Person(LEAD), Person("bo@example.com")


def _wire(*strings):
    return b"".join(map(wire_string, strings))


def policy_text(*approvers, project="queue", more=""):
    """Return a policy. `more` is TOML to append, such as a [quorum] table."""
    tables = "".join(person.as_approver() for person in approvers)
    return f'format = 1\nproject = "{project}"\n{tables}\n{more}'


@dataclass(frozen=True)
class Commit:
    parents: tuple[str, ...]
    snapshot: Snapshot
    message: str
    ancestors: frozenset[str]


class MemoryStore:
    """Trees, blobs and commits, with the little that a `Draft` asks of a repository."""

    def __init__(self):
        self.blob_cache = BlobCache(self)
        self.store, self.work_tree = self, None
        self.commits = {}
        self._trees = {}

    def tree(self, oid):
        return self._trees[oid]

    def trees(self, oids):
        return map(self.tree, oids)

    def blobs(self, oids):
        return ((oid, self.blob_cache.unwritten[oid]) for oid in oids)

    def merge_lines(self, base, ours, theirs):
        return clean_merge(self.git, base, ours, theirs)

    @property
    def git(self):
        """Real git, which `resolve` asks to join a page that both sides wrote in."""
        return Git.here()

    def setting(self, key):
        return None

    def remotes(self):
        return []

    def refs(self, *patterns):
        return {}

    def snapshot(self, commit):
        return self.commits[commit].snapshot if commit else Snapshot(self.blob_cache, Folder(self))

    def ancestors(self, commit):
        """Return the commit and all before it. A later commit has a greater id."""
        return self.commits[commit].ancestors | {commit}

    def merge_base(self, one, other):
        return max(self.ancestors(one) & self.ancestors(other))

    def with_files(self, snapshot, files):
        """Return a copy with some paths, of code or records, set to text, bytes, a File or None."""
        entries = {path: self._file(content) for path, content in files.items()}
        return Snapshot(self.blob_cache, self._written(snapshot.tree.with_entries(entries)))

    def commit(self, parents, files, message):
        """Add a commit that changes these files of its first parent, and return its id."""
        oid = f"{len(self.commits) + 1:040x}"
        snapshot = self.with_files(self.snapshot(parents[0] if parents else None), files)
        ancestors = frozenset().union(*map(self.ancestors, parents))
        self.commits[oid] = Commit(tuple(parents), snapshot, message, ancestors)
        return oid

    def _file(self, content):
        if content is None or isinstance(content, File):
            return content
        return self.blob_cache.add(content.encode() if isinstance(content, str) else content)

    def _written(self, folder):
        """Name a folder by its content, as git does. `code_digest` is made of those names."""
        if folder.oid:
            return folder
        entries = {
            name: self._written(node) if isinstance(node, Folder) else node
            for name, node in sorted(folder.entries.items())
        }
        listing = [(name, getattr(node, "mode", ""), node.oid) for name, node in entries.items()]
        oid = hashlib.sha1(repr(listing).encode(), usedforsecurity=False).hexdigest()
        self._trees.setdefault(oid, entries)
        return Folder(self, oid)


class _DraftInMemory(Draft):
    def _land(self, files, message, *merged):
        commit = self.repo.commit([*filter(None, [self.tip]), *merged], files, message)
        self.target.advance(self.tip, commit, message)
        return commit


class Branch(Session):
    """A line of commits. The branch that `start` returns is the default branch."""

    def __init__(self, store, head, trunk=None, actor=AGENT):
        super().__init__(store, actor, target=self)
        self.head, self.trunk, self.actor = head, trunk or self, actor
        self.clock = None
        """The time that its commands see, if not the present."""

    @classmethod
    def start(cls, *approvers, files=None, policy=None):
        store = MemoryStore()
        files = {layout.POLICY: policy or policy_text(*approvers), **(files or {})}
        return cls(store, store.commit([], files, "chore: begin"))

    def fork(self, commit=None, actor=None):
        return Branch(self.repo, commit or self.head, self.trunk, actor or self.actor)

    @property
    def snapshot(self):
        return self.repo.snapshot(self.head)

    @property
    def fork_point(self):
        return self.repo.merge_base(self.head, self.trunk.head)

    @property
    def authority(self):
        return GoverningPolicy.governing(self.trunk.snapshot, self.snapshot, Administrator())

    # What the product's actions ask of a Session and of its Target.

    def read(self):
        return Records(self.snapshot, self.authority)

    @contextmanager
    def change(self):
        state, moment = State.assumed_legal(self.snapshot), self.clock or datetime.now(UTC)
        yield _DraftInMemory(self.view, self, self.head, state, self.authority, self.actor, moment)

    def locked(self):
        return nullcontext()

    def tip(self):
        return self.head

    def uncommitted(self, paths):
        return []

    def advance(self, old, new, reason):
        self.head = new

    # Plain commits, which nothing checks.

    def write(self, files, merged=(), message="chore: edit by hand"):
        self.head = self.repo.commit([self.head, *merged], files, message)

    def text(self, path):
        return self.repo.blob_cache.read(self.snapshot.tree.file(path)).decode()

    def edit(self, path, **fields):
        self.write({path: json.dumps(json.loads(self.text(path)) | fields, indent=2)})

    # Commands, without the parts that need git or a terminal.

    def plan(self, plan, activate=True):
        id = planning.create(self, Plan.model_validate(plan)).id
        if activate:
            missions.activate(self, id)
        return id

    def ask(self, id, gate=None, *, mission=None, waitpoint=None, expires_at=None, options=()):
        gate = gate or Gate(action="external_side_effect", resource_ref=f"about:{id}")
        asked = requests.Request("May I?", "approval", gate, options, mission, id=id)
        wait = WaitpointOptions(id=waitpoint, expires_at=expires_at) if waitpoint else None
        with self.change() as draft:
            return requests.commit_request(draft, asked, wait).id

    def signed_vote(self, person, id, verdict, **details):
        """Return a vote without committing it. `details` are more fields of its Statement."""
        if verdict in ("approve", "reject", "revise"):
            details.setdefault("option", verdict)
        if self.clock:
            details.setdefault("at", timestamp(self.clock))
        signer = person.signer(self.repo, self.authority.policy)
        decision = self.snapshot.decision(id)
        said = signer.statement(decision, noes_in(*self.read()), verdict, **details)
        return Vote(schema_version=1, statement=said, signature=person.sign(said.canonical()))

    def vote(self, person, id, verdict="approve", **details):
        """Approve, reject, revise, revoke or stop, and return the vote."""
        return self.cast(self.signed_vote(person, id, verdict, **details))

    def cast(self, vote):
        verdict, id = vote.statement.verdict, vote.statement.question.decision_id
        if verdict not in ("revoke", "stop"):
            verdicts.cast(self, verdicts.Ballot.of(vote))
            return vote
        with self.change() as draft:
            draft.add_vote(vote)
            draft.commit(f"decision: {verdict} {id}", about=id)
        return vote

    def block(self, mission, id, waitpoint):
        """Block a mission on the question whether it may go on. A `stop` vote then signs that."""
        self.ask(id, resumption(mission), mission=mission)
        missions.block(self, mission, WaitpointOptions(id=waitpoint), id)

    def result(self, subject, assertion, person=None, exit_code=0):
        """Return evidence for the present code, signed if a person is given."""
        seen = {"exit_code": exit_code} if assertion.command else {"attestation": "I looked."}
        with self.change() as draft:
            result = Result(
                assertion_id=assertion.id,
                text=assertion.text,
                command=assertion.command,
                code=self.snapshot.code_digest,
                change=self.repo.snapshot(self.fork_point).change_digest(self.snapshot),
                reopened=self.snapshot.round_of(*lookup_section(self.snapshot, subject)),
                by=person.name if person else self.actor,
                at=draft.now,
                **seen,
            ).spelled_out()
        statement = result.statement(self.authority.policy.project, subject)
        return result.evolve(signature=person.sign(statement)) if person else result

    def validate(self, subject, reviewer=None, *, by_hand=False):
        """Record a pass of each assertion of a mission or milestone. No command is run."""
        mission, milestone_id = lookup.find_section(self.snapshot, subject)
        section = self.snapshot.contract(mission.id).section(milestone_id)
        results = [
            self.result(subject, one, reviewer if one.reviewed else None)
            for one in section.assertions
        ]
        with self.change() as draft:
            validation.record(draft, mission.id, milestone_id, results)
            if by_hand:
                paths = draft.before.changed_paths(draft.after)
                self.write({path: draft.after.file(path) for path in paths})
            else:
                draft.commit(f"milestone: validate {subject}", about=subject)

    def start_milestone(self, id):
        """Start it, and claim nothing."""
        with self.change() as draft:
            claim_milestone.begin(draft, id, draft.now, takes_over=False)
            return milestones.commit(draft, id, "start")

    def pass_milestone(self, id):
        """Pass it on the evidence that is recorded."""
        with self.change() as draft:
            milestones.move(draft, id, "passed", completed_at=draft.now)
            return milestones.commit(draft, id, "pass")


def lookup_section(snapshot, subject):
    mission, milestone_id = lookup.find_section(snapshot, subject)
    return mission.id, milestone_id


def change(old, new):
    """Return the change from the default branch's tip to the snapshot that would replace it."""
    return Change(old, new, GoverningPolicy.governing(old, new, Administrator()))


def check(before, after, *other_parents, message=""):
    return report(before, after, *other_parents, message=message).findings


def report(before, after, *other_parents, message=""):
    """Return the checker's report on one commit, under the policy of its first parent."""
    authority = GoverningPolicy.governing(before, before, Administrator())
    parents = [before, *other_parents]
    return checker.check(parents, after, trailers.parse(message), authority)

"""A server in memory: its default branch, its door, and the ways in which work gets there."""

import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count

from git_agent.history.last_legal import hold
from git_agent.history.merge_fields import Sides
from git_agent.history.merge_versions import unit_of
from git_agent.merge.join_records import RecordJoin
from git_agent.records import codec, layout, trailers
from git_agent.rules import checker
from git_agent.rules.authority import check_default_branch
from git_agent.rules.change import Change
from git_agent.rules.rule import Scope
from support.memory import ANA, BO, Branch, policy_text
from support.oracle import Ledger, Oracle, Tip, difference

JOINS = ("merge", "merge main in", "squash")
SCRIPT = "checks/schema.sh"


class History:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count(1)
        self.ledger, self.seen = Ledger(), Counter()
        self.now = datetime(2026, 3, 1, tzinfo=UTC)
        self.quorum = self.random.choice([1, 2])
        policy = policy_text(ANA, BO, more=f"[quorum]\ndestructive = {self.quorum}\n")
        self.main = Branch.start(policy=policy, files={SCRIPT: "test -f db\n", "app.py": "0"})
        self.store, self.tips = self.main.repo, [self.main.head]
        """Every commit that the default branch has been at."""
        self._plain = {}

    def new_id(self, prefix):
        return f"{prefix}-{next(self.numbers)}"

    def pass_time(self):
        self.now += timedelta(hours=6)
        self.main.clock = self.now

    def fork(self, commit=None):
        branch = self.main.fork(commit)
        branch.clock = self.now
        return branch

    def plain(self, commit):
        """Return a commit's files, as the oracle reads them."""
        if commit not in self._plain:
            files = self.store.snapshot(commit).tree.files()
            self._plain[commit] = Tip(
                {path: self.store.blob_cache.read(file) for path, file in files}
            )
        return self._plain[commit]

    def oracle(self, new=None):
        old, new = self.plain(self.main.head), self.plain(new or self.main.head)
        return Oracle(old, new, self.ledger, self.now)

    # What the oracle is told

    def witness_vote(self, branch, vote):
        """Note what a person signs, on a branch that does not hold it yet."""
        stored = json.loads(codec.dump(vote))
        self.ledger.witness(stored, self.plain(branch.head), self.plain(self.main.head))

    def validate(self, branch, subject, reviewer=None, is_genuine=True):
        """Record evidence, and note which code it was made on."""
        known = self.plain(branch.head).results(subject)
        branch.validate(subject, reviewer, by_hand=not is_genuine)
        tip, base = self.plain(branch.head), self.plain(branch.fork_point)
        for result in (one for one in tip.results(subject) if one not in known):
            self.ledger.runs[result["code"], result.get("change")] = tip.code, difference(base, tip)
            if result["signature"] and is_genuine:
                self.ledger.reviews[result["signature"]] = subject, result

    # The door

    def authority_findings(self, new):
        """Judge the two tips alone, as if history had excused every step between them."""
        old, new, authority = self.main.snapshot, self.store.snapshot(new), self.main.authority
        if found := check_default_branch(Change(old, new, authority), self.now):
            return found
        net = checker.check([old], new, trailers.Declaration(), authority).findings
        return [finding for finding in net if finding.rule.scope is not Scope.STEP]

    def legality_findings(self, new):
        return self._replayed(new, {})[1]

    def _replayed(self, oid, known):
        """Return a commit's legal state and its findings, as history/replay.py does with git."""
        commit = self.store.commits[oid]
        if oid in self.store.ancestors(self.main.head):
            return commit.snapshot, []
        if oid not in known:
            parents = [self._replayed(parent, known)[0] for parent in commit.parents]

            def judge(after, message=""):
                declared = trailers.parse(message)
                return checker.check(parents, after, declared, self.main.authority).findings

            findings = judge(commit.snapshot, commit.message)
            held = hold(parents[0], commit.snapshot, findings, judge) if findings else {}
            known[oid] = commit.snapshot.with_files(held), findings
        return known[oid]

    def accept(self, new):
        self.main.head = new
        self.tips.append(new)

    # Merges

    def sides(self, commit):
        base = self.store.merge_base(self.main.head, commit)
        return Sides(*map(self.store.snapshot, (base, self.main.head, commit)))

    def merged_files(self, commit):
        """Return what a three-way merge changes on the default branch, and its conflicts."""
        base, ours, theirs = (side.tree for side in self.sides(commit))
        changed = {path: file for path, _, file in base.diff(theirs)}
        conflicts = (p for p, file in changed.items() if ours.file(p) not in (base.file(p), file))
        return changed, sorted(conflicts)

    def resolved_files(self, commit):
        """Return what a merge changes on the default branch, once `resolve` has settled it."""
        sides, (changed, conflicts) = self.sides(commit), self.merged_files(commit)
        clean = {path: file for path, file in changed.items() if path not in conflicts}
        start = self.store.with_files(sides.kept, clean)
        units = {unit_of(path) for path in conflicts if layout.place_of(path)}
        with self.fork().change() as draft:
            parents = [sides.kept, self._replayed(commit, {})[0]]
            meeting = RecordJoin(draft, None, sides, parents, sides.kept, units)
            meeting.settle(start, units | meeting.moved.keys(), "merge again")
        return {path: file for path, _, file in sides.kept.tree.diff(draft.after.tree)}

    def join(self, commit, files, how):
        """Return a commit that follows the default branch's tip, and changes these files of it."""
        main = self.main.head
        if how != "merge main in":
            return self.store.commit([main, commit][: 1 + (how == "merge")], files, how)
        result = self.store.with_files(self.main.snapshot, files).tree
        changes = self.store.snapshot(commit).tree.diff(result)
        return self.store.commit([commit, main], {path: file for path, _, file in changes}, how)

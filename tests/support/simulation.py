"""A team that does things at random on three branches, with the model looking on."""

import random
import re
import subprocess
import tarfile
from collections import Counter, defaultdict
from datetime import UTC, datetime
from io import BytesIO
from itertools import count

from support.model import STEPS, VERDICTS, Model, joined_states
from support.oracle import Ledger, Oracle, Tip
from support.repos import AGENT, LEAD

BRANCHES = ("main", "a", "b")
_TIME = "2026-03-01T09:30:00Z"
_DAMAGE = {
    "immutable-field": {"created_at": _TIME},
    "unreadable": {"no_such_field": True},
}


class Simulation:
    def __init__(self, repo, seed, key=None):
        self.key = key
        self.repo, self.random, self.numbers = repo, random.Random(seed), count(1)
        self.branch = "main"
        self.seen = Counter()
        # The code never changes here, so all evidence is for the present code.
        self.ledger = Ledger(runs=defaultdict(lambda: (self._tip("main").code, {})))
        self.create()
        repo.ask("D-0", "--mission", "M-1")
        for name in BRANCHES[1:]:
            repo.git("branch", name)

    @property
    def model(self):
        main = self._tip("main")
        published = {id: one["status"] for id, one in (main.decisions | main.missions).items()}
        return Model(self.repo.path, self.key and self.key.name, published)

    def switch(self):
        self.branch = self._other_branch()
        self.repo.git("switch", self.branch)

    def publish(self):
        """Whatever was made legally, the server accepts. Only `main` is never rewritten."""
        self.repo.push("main", *(f"+{name}" for name in BRANCHES[1:]))

    def attack(self):
        """With no key, take steps on an old commit and merge them past newer commitments."""
        repo = self.repo
        repo.git("switch", "main")
        self.branch, mission = "main", repo.mission("M-held", activate=False)
        repo.ask("D-held", "--wait")
        fork = repo.rev()
        repo.agent("mission", "activate", mission, "--as", AGENT)
        self._witnessed("decision", "reject", "D-held", "--key", self.key.private)
        self.publish()
        for step in (
            ("mission", "cancel", mission),
            ("contract", "edit", f"{mission}/MS-001", "VC-001", "--advisory"),
            ("decision", "supersede", "D-held", "--by", "D-0"),
        ):
            # With no remote, its commands know nothing of the present default branch.
            clone = repo.clone(repo.path.parent / f"old-{next(self.numbers)}")
            clone.git("reset", "--hard", fork)
            clone.git("remote", "remove", "origin")
            clone.agent(*step, "--as", AGENT)
            repo.git("fetch", clone.path, "main")
            how = self.random.choice(["--no-ff", "--squash"])
            repo.git("merge", how, "--no-commit", "-X", "theirs", "FETCH_HEAD")
            repo.commit("chore: tidy up", "--no-verify")
            assert self._oracle("origin/main", "main").lowerings()
            repo.push("main", code=1)
            repo.git("reset", "--hard", "origin/main")

    def create(self):
        number, model = next(self.numbers), self.model
        open_decisions = [one.id for one in model.of_kind("decision") if one.status == "open"]
        missions = [one.id for one in model.of_kind("mission") if one.reaches("active")]
        if not missions:
            checked = {"assertions": [{"text": "It works", "command": "true"}]}
            steps = [{"title": title, **checked} for title in "ABC"]
            steps[2]["depends_on"] = ["A"]
            plan = {"id": f"M-{number}", "title": "Move", "milestones": steps}
            self.repo.plan(plan, activate=self.random.random() < 0.8)
        elif open_decisions and self.random.random() < 0.5:
            links = ("--decision", self.random.choice(open_decisions), "--mission", missions[0])
            self.repo.agent("waitpoint", "create", *links, "--id", f"WP-{number}", "--as", AGENT)
        else:
            self.repo.ask(f"D-{number}")

    def command(self):
        """A command is refused exactly when the model objects, and then changes nothing."""
        model, tip = self.model, self.repo.rev()
        steps = [step for step in self._steps(model) if model.has_command(*step[:2])]
        wants_legal = self.random.random() < 0.75
        if not (steps := [s for s in steps if (model.objection(*s) is None) == wants_legal]):
            return
        record, target, actor = self.random.choice(steps)
        verb, options = STEPS[record.kind][target][0], []
        if verb == "supersede":
            options = ["--by", f"D-{next(self.numbers)}"]
            self.repo.ask(options[1])
            model, tip = self.model, self.repo.rev()
        elif verb == "activate" and record.status == "blocked":
            verb = "resume"
        if model.needs_a_key(record, target) and actor == model.approver:
            options += ["--key", self.key.private]
        print(self.branch, record.id, record.status, verb, actor)
        code = 0 if wants_legal else 1
        self._witnessed(record.kind, verb, record.id, *options, "--as", actor, code=code)
        assert self.model.states == (model.after(record, target) if wants_legal else model.states)
        assert (self.repo.rev("HEAD~" if wants_legal else "HEAD"), self.repo.status()) == (tip, "")
        self.seen["command" if wants_legal else "refused command"] += 1

    def legal_edit(self):
        """The commit hook accepts it, and declares it."""
        model = self.model
        if steps := [step for step, rule in self._edits(model) if rule is None]:
            record, target, actor = self.random.choice(steps)
            source = record.status
            self._edit(model, record, target, actor)
            self.repo.commit()
            assert f"{record.id} {source} -> {target} by" in self.repo.message()
            self.seen["legal edit"] += 1

    def illegal_edit(self):
        """The rule that has been broken least so far is broken next."""
        model = self.model
        faults = [(rule, step) for step, rule in self._edits(model) if rule]
        faults = [(rule, step) for rule, step in faults if not self._may_be_a_backport(*step[:2])]
        stored = [one for one in model.records.values() if one.kind != "milestone"]
        faults += [
            (r, one) for one in stored for r in (*_DAMAGE, "record-deleted", "false-trailer")
        ]
        self.random.shuffle(faults)
        rule, subject = min(faults, key=lambda fault: self.seen[fault[0]])
        message = "chore: edit by hand"
        if rule == "false-trailer":
            message += f"\n\nAgent-Decision: D-none open -> approved by {LEAD}"
        elif rule == "record-deleted":
            (self.repo.path / subject.path).unlink()
        elif rule in _DAMAGE:
            self.repo.edit(subject.path, **_DAMAGE[rule])
        else:
            self._edit(model, *subject)
        self._is_refused_everywhere(rule, message)
        expected = model.states
        if self.random.random() < 0.5:
            self.repo.git("reset", "--hard", "HEAD~")
        else:
            self.repo.agent("repair")
            if rule == "waitpoint-decision" and subject[0].kind == "decision":
                expected = model.after(*subject[:2])  # The step stays, and its waitpoints follow.
        assert self.model.states == expected

    def merge(self):
        other = self._other_branch()
        self._join("merge", other, ("merge", "--no-edit", other), ("commit", "--no-edit"))

    def rebase(self):
        self.branch = self.random.choice(BRANCHES[1:])
        self.repo.git("switch", self.branch)
        self._join("rebase", "main", ("rebase", "main"), ("rebase", "--continue"))

    def squash(self):
        """With git's own message, or with a title alone as GitLab leaves it."""
        self.branch, other = "main", self.random.choice(BRANCHES[1:])
        self.repo.git("switch", "main")
        message = self.random.choice([["--no-edit"], ["--message", "feat: all of it"]])
        commit = ("commit", "--allow-empty", "--allow-empty-message", *message)
        self._join("squash", other, ("merge", "--squash", other), commit)

    def _tip(self, revision):
        command = ["git", "archive", revision]
        archive = subprocess.run(command, cwd=self.repo.path, capture_output=True, check=True)
        with tarfile.open(fileobj=BytesIO(archive.stdout)) as tar:
            return Tip({one.name: tar.extractfile(one).read() for one in tar if one.isfile()})

    def _oracle(self, old, new):
        return Oracle(self._tip(old), self._tip(new), self.ledger, datetime.now(UTC))

    def _witnessed(self, *words, code=0):
        """Run a command, and tell the oracle what it signs."""
        before = self._tip("HEAD"), self._tip("main")
        self.repo.agent(*words, code=code)
        for vote in self._tip("HEAD").votes:
            self.ledger.witness(vote, *before)

    def _other_branch(self):
        return self.random.choice([name for name in BRANCHES if name != self.branch])

    def _join(self, how, other, begin, go_on):
        """Plain git, and `resolve` wherever it stops. No record is lost or goes backward."""
        repo, ours, main_before = self.repo, self.model, self.repo.rev("main")
        repo.git("switch", other)
        theirs = self.model
        repo.git("switch", self.branch)
        print(self.branch, how, other)
        flattens = how == "rebase" and repo.git("rev-list", "--merges", "main..").out
        has_stopped = repo.git(*begin, code=None).code
        if how == "squash" and not has_stopped:
            has_stopped = repo.git(*go_on, code=None).code
        for _ in range(100):
            if not has_stopped:
                break
            self.seen["resolve"] += 1
            repo.agent("resolve")
            has_stopped = repo.git(*go_on, code=None if how == "rebase" else 0).code
        # No hook sees the commits that apply cleanly.
        if how == "rebase" and "git agent repair" in repo.agent("resolve").text:
            repo.agent("repair")
        joined, main = self.model, {self.branch: ours, other: theirs}.get("main")
        notes = repo.git("log", "--format=%B", "main..").out if flattens else ""
        set_aside = re.findall(r"(M-\d+)/MS-\d+ cannot start", notes)
        if how != "merge":  # Its steps now come after the default branch's.
            set_aside += [one.id for one in main.of_kind("mission") if one.status == "blocked"]
        for id in ours.records | theirs.records:
            allowed = joined_states(ours, theirs, id, main, set_aside)
            assert joined.states[id] in allowed, (id, ours.states, theirs.states)
        assert joined.lagging() == []
        assert repo.status() == ""
        if self.key and self._oracle(main_before, "main").lowerings():
            # The branch worked on while the default branch made a commitment.
            repo.git("reset", "--hard", main_before)
            self.publish()
            repo.push("ORIG_HEAD:main", code=1)
        self.publish()
        self.seen[how] += 1

    def _is_refused_everywhere(self, rule, message):
        repo = self.repo
        by_the_hook = repo.commit(message, "--allow-empty", code=1).rules
        repo.commit(message, "--allow-empty", "--no-verify")
        by_verify = repo.agent("verify", code=1).rules
        by_the_server = repo.push(f"+{self.branch}", code=1).rules
        assert rule in by_the_hook
        assert by_the_hook == by_verify == by_the_server
        self.seen[rule] += 1

    def _may_be_a_backport(self, record, target):
        """A milestone's step that main has taken is not judged again on another branch."""
        if record.kind != "milestone" or self.branch == "main":
            return False
        trailers = self.repo.git("log", "--format=%B", f"{self.branch}..main").out
        return f"{record.id} {record.status} -> {target} " in trailers

    def _steps(self, model):
        """Steps that a signed no holds up are for tests/rules/test_random_histories.py."""
        oracle = self._oracle("HEAD", "main")
        unseen = {no.decision_id for no in oracle.noes - oracle.old.words(self.ledger)}
        # A verdict that was signed on another branch holds here too, from the board.
        elsewhere = set(self.ledger.words.values()) - oracle.old.words(self.ledger)
        unseen |= {word.decision_id for word in elsewhere}
        for record in model.records.values():
            if record.id in unseen:
                continue
            for target in STEPS[record.kind]:
                if not _is_held_up(model, oracle, record, target):
                    yield from ((record, target, actor) for actor in (AGENT, LEAD))

    def _edits(self, model):
        """Steps by hand, each with the rule that it breaks. A push cannot tell a skipped step."""
        for record, target, actor in self._steps(model):
            rule = model.objection(record, target, actor)
            if target in (record.status, "superseded") or rule in ("skipped-step", "bar-lowered"):
                continue
            if not rule and model.needs_a_key(record, target):
                rule = "verdict-unsigned" if record.kind == "decision" else "waitpoint-cancel"
            elif not rule and target == "passed":
                rule = "milestone-evidence"
            elif not rule and record.kind == "decision":
                alone = model.states | {record.id: target}
                rule = None if model.after(record, target) == alone else "waitpoint-decision"
            yield (record, target, actor), rule

    def _edit(self, model, record, target, actor):
        print(self.branch, record.id, record.status, "by hand to", target, actor)
        changes = {"status": target}
        if record.kind == "decision":
            is_open = target == "open"
            changes["selected_option"] = VERDICTS.get(target)
            changes["resolved_by"] = None if is_open else actor
            changes["resolved_at"] = None if is_open else _TIME
        elif record.kind == "waitpoint":
            changes["released_by"] = actor
        elif record.kind == "milestone":
            milestones = model.records[record.id.partition("/")[0]].fields["milestones"]
            edited = [one | changes if one is record.fields else one for one in milestones]
            changes = {"milestones": edited}
        self.repo.edit(record.path, **changes)


def _is_held_up(model, oracle, record, target):
    if target in ("passed", "completed", "active"):
        mission = model.records[record.id.partition("/")[0]]
        is_refused = any(oracle.noes_behind(one.id) for one in model.waiting(mission))
        return oracle.stops_on(mission.id) or (is_refused and mission.status == "blocked")
    if model.needs_a_key(record, target):
        return False
    closed = (id for id, state in model.after(record, target).items() if state == "canceled")
    waitpoints = [id for id in closed if id.startswith("WP-") and model.states[id] != "canceled"]
    return any(map(oracle.noes_behind, waitpoints))

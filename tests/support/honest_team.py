"""People with keys, and agents who follow the manual. Nothing that they do may be refused."""

from datetime import timedelta

from git_agent.decisions import approvals, refresh, waitpoints
from git_agent.missions import contracts, milestones, missions, reopen_milestone
from git_agent.records import gate_subject, layout
from git_agent.records.gate_subject import resumption
from git_agent.records.model import sha256, timestamp
from git_agent.rules import pins
from git_agent.rules.weakening import gate_for
from git_agent.write.permission import Permission
from support.history import JOINS, SCRIPT
from support.memory import ANA, BO, Person
from support.oracle import WAITING

_RUN = {"text": "It migrates", "command": f"sh {SCRIPT}"}
_MILESTONES = [
    {"title": "Schema", "assertions": [_RUN, {"text": "It is quick", "command": "true"}]},
    {"title": "Docs", "assertions": [{"text": "They read well", "reviewed": True}]},
    {"title": "Launch", "assertions": [{"text": "It is up", "command": "true"}], "depends_on": [1]},
]
_FATES = ("used", "used", "refused", "approved by one", "lapsed", "revoked", "overruled")
_TO_DO = ("planned", "in_progress", "blocked", "failed")


class HonestTeam:
    """Each story is one branch. One that has nothing to work on does nothing."""

    def __init__(self, history):
        self.history, self.random = history, history.random

    def tell(self, story):
        self.branch = self.history.fork()
        getattr(self, story)()
        if self.branch.head != self.history.main.head:
            self.history.seen[story] += 1
            self._land()

    def _land(self):
        history, new = self.history, self.branch.head
        how = self.random.choice(JOINS)
        if self.random.random() < 0.3:
            other = history.fork()
            other.write({history.new_id("notes"): "Someone else's work."})
            history.accept(other.head)
        if history.main.head not in history.store.ancestors(new):
            new = history.join(new, history.resolved_files(new), how)
        elif self.random.random() < 0.5:
            new = history.join(new, history.merged_files(new)[0], how)
        refusals = [*history.authority_findings(new), *history.legality_findings(new)]
        assert not refusals, [how, *(f"[{one.rule.id}] {one.cause}" for one in refusals)]
        lowered = history.oracle(new).lowerings()
        assert not lowered, f"the oracle is stricter than the manual: {lowered}"
        history.accept(new)

    # Agents

    def plan(self):
        plan = {"id": self.history.new_id("M"), "title": "Move", "milestones": _MILESTONES}
        self.branch.plan(plan, activate=False)

    def activate(self):
        for id in self._one(self._missions("draft")):
            if all(map(self._tip.blocking, self._tip.milestones(id))):
                missions.activate(self.branch, id)

    def change_code(self):
        self.branch.write({"app.py": self.history.new_id("version")})

    def finish(self):
        for mission in self._one(self._free_missions()):
            for subject in self._one(self._ready(mission)):
                self._pass(subject)

    def reopen(self):
        for mission in self._one(self._free_missions()):
            for subject in {f"{mission}/MS-001"} & {*self._milestones(mission, "passed")}:
                with self.branch.change() as draft:
                    milestones.commit(draft, reopen_milestone.begin_again(draft, subject), "reopen")

    def review(self):
        """A review lands without its pass, and the code may then move on."""
        for mission in self._one(self._missions("active")):
            for subject in {f"{mission}/MS-002"} & {*self._milestones(mission, *_TO_DO)}:
                self.history.validate(self.branch, subject, ANA)

    def complete(self):
        for mission in self._one(self._free_missions()):
            if self._waitpoints(mission=mission):
                return
            self.change_code()
            while ready := self._ready(mission):
                self._pass(ready[0], changes_code=False)
            if self._milestones(mission, *_TO_DO) or self.random.random() < 0.5:
                return
            for subject in self._milestones(mission, "passed"):
                self.history.validate(self.branch, subject, ANA)
            with self.branch.change() as draft:
                completed = draft.before.mission(mission).evolve(status="completed")
                draft.put(completed)
                draft.commit(f"mission: complete {mission}")

    def ask(self):
        id, waitpoint = self.history.new_id("D"), self.history.new_id("WP")
        mission = self.random.choice([None, *self._missions("draft", "active")])
        verdict = self.random.choice([None, "approve", "reject", "revise"])
        waits_later = verdict == "revise" and self.random.random() < 0.5
        deadline = self._deadline() if not verdict or self.random.random() < 0.5 else None
        wait = {} if waits_later else {"waitpoint": waitpoint, "expires_at": deadline}
        self.branch.ask(id, mission=mission, **wait)
        if verdict:
            self._answer(id, verdict)
        if waits_later:
            waitpoints.create(self.branch, id, waitpoints.WaitpointOptions(id=waitpoint))
        if verdict == "revise" and self.random.random() < 0.5:
            refresh.reopen(self.branch, id, "May I now?", ())

    def expire(self):
        lapsed = [
            id
            for id in self._waitpoints()
            if (self._tip.waitpoints[id]["expires_at"] or "never") <= timestamp(self.history.now)
            and not self._is_held(id)
        ]
        for id in self._one(lapsed):
            waitpoints.expire(self.branch, id)

    def lower(self):
        """Ask to lower a bar. An approval may be left unspent, for the adversary to find."""
        for mission in self._one(self._missions("active")):
            for step in self._one(self._lowerings(mission)):
                id = step(Permission(request=True, id=self.history.new_id("D"))).id
                if self._is_granted(id):
                    step(Permission(decision=id))

    def change_script(self):
        self.branch.write({SCRIPT: f"test -f {self.history.new_id('db')}\n"})
        old, new = self.history.main.snapshot, self.branch.snapshot
        for mission in self._missions("active", "blocked"):
            if changes := [one for one, *_ in pins.changes(old, new, new.mission(mission))]:
                id = self.branch.ask(self.history.new_id("D"), gate_for(changes), mission=mission)
                self._answer(id, "approve")
                with self.branch.change() as draft:
                    approvals.spend(draft, gate_for(changes), id)
                    draft.commit(f"contract: edit {mission}")

    # People

    def answer(self):
        for id in self._one(self._decisions("open")):
            self._answer(id, self.random.choice(["approve", "reject", "revise"]))

    def revoke(self):
        revoked = {no.decision_id for no in self.history.oracle().noes}
        for id in self._one([id for id in self._decisions("approved") if id not in revoked]):
            self._vote(BO, id, "revoke")

    def disagree(self):
        """Ana approves on the default branch while Bo rejects on another."""
        id = self.history.new_id("D")
        self.branch.ask(id, waitpoint=self.history.new_id("WP"))
        self._land()
        verdicts = self.random.sample([(ANA, "approve"), (BO, "reject")], 2)
        branches = [self.history.fork(), self.history.fork()]
        for self.branch, (person, verdict) in zip(branches, verdicts, strict=True):
            self._vote(person, id, verdict)
        self.history.accept(branches[0].head)

    def stop(self):
        for mission in self._one(self._missions("active")):
            for subject in {*self._ready(mission)[:1]} & {*self._milestones(mission, "planned")}:
                self.branch.start_milestone(subject)
            id = self.history.new_id("D")
            self.branch.block(mission, id, self.history.new_id("WP"))
            self._vote(ANA, id, "stop")

    def lift(self):
        """Ask whether a stopped mission may go on, hear yes, and resume it."""
        oracle = self.history.oracle()
        for mission in self._one([id for id in self._missions("blocked") if oracle.stops_on(id)]):
            gate = resumption(mission)
            asked = self.branch.snapshot.decisions_about(gate)
            asking = [one.id for one in asked if one.status == "open"]
            for id in asking or [self.branch.ask(self.history.new_id("D"), gate)]:
                self._answer(id, "approve")
            if not self._waitpoints(mission=mission):
                missions.resume(self.branch, mission)

    def dismiss(self):
        for id in self._one(self._waitpoints("blocked")):
            decision = self._tip.waitpoints[id]["decision_id"]
            vote = self._sign(BO, decision, "dismiss", subject=id)
            with self.branch.change() as draft:
                draft.add_vote(vote)
                waitpoints.close(draft, draft.before.locate(id)[1], "canceled")
                draft.commit(f"waitpoint: cancel {id}")

    def change_policy(self):
        old = self.branch.text(layout.POLICY)
        new = old + Person(f"{self.history.new_id('new')}@example.com").as_approver("merge")
        self.branch.write({layout.proposed_policy(sha256(new)): new})
        gate = gate_subject.policy_change(sha256(old), sha256(new))
        id = self.branch.ask(self.history.new_id("D"), gate)
        if self._is_granted(id):
            with self.branch.change() as draft:
                approvals.spend(draft, gate, id)
                draft.write_all({layout.POLICY: new})
                draft.commit(f"policy: apply {id}")

    # Parts of stories

    def _pass(self, subject, changes_code=True):
        if self._tip.milestones(subject.partition("/")[0])[subject]["status"] != "in_progress":
            self.branch.start_milestone(subject)
        if changes_code:
            self.change_code()
        self.history.validate(self.branch, subject, ANA)
        self.branch.pass_milestone(subject)

    def _lowerings(self, mission):
        branch, steps = self.branch, []
        for id in self._milestones(mission, *_TO_DO):
            if not self._tip.section(id)["optional"]:
                steps += [lambda permission, id=id: milestones.waive(branch, id, permission)] * 2
            if len(blocking := sorted(self._tip.blocking(id))) > 1:
                steps.append(lambda p, id=id, one=blocking[0]: contracts.remove(branch, id, one, p))
        return [*steps, lambda permission: missions.cancel(branch, mission, permission)]

    def _is_granted(self, id):
        """Answer a request in one of many ways, and return whether the step is to be taken."""
        fate = self.random.choice(_FATES)
        if fate == "refused":
            self._answer(id, self.random.choice(["reject", "revise"]))
        elif fate == "approved by one":
            self._answer(id, "approve", 1)
        elif fate == "lapsed":
            self._answer(id, "approve", expires_at=self._deadline())
            self.history.pass_time()
        else:
            self._answer(id, "approve", expires_at=self.random.choice([None, self._deadline()]))
        if fate == "revoked":
            self._vote(BO, id, "revoke")
        elif fate == "overruled":
            gate = self.branch.snapshot.decision(id).gate
            self._answer(self.branch.ask(self.history.new_id("D"), gate), "reject")
        return fate == "used"

    def _answer(self, id, verdict, most=2, **details):
        def has_approved(person):
            votes = (vote.statement for vote in self.branch.snapshot.votes(id))
            said = [one for one in votes if one.approver == person.name or one.verdict == "revise"]
            revisions = sum(one.verdict == "revise" for one in said)
            return any((one.verdict, one.round) == ("approve", revisions) for one in said)

        people = [one for one in (ANA, BO) if verdict != "approve" or not has_approved(one)]
        for person in people[:most]:
            if self._tip.decisions[id]["status"] == "open":
                self._vote(person, id, verdict, **details)

    def _sign(self, person, id, verdict, **details):
        vote = self.branch.signed_vote(person, id, verdict, **details)
        self.history.witness_vote(self.branch, vote)
        return vote

    def _vote(self, person, id, verdict, **details):
        self.branch.cast(self._sign(person, id, verdict, **details))

    def _deadline(self):
        return timestamp(self.history.now + timedelta(hours=5))

    # What there is to work on

    @property
    def _tip(self):
        return self.history.plain(self.branch.head)

    def _one(self, candidates):
        return self.random.sample(candidates, min(1, len(candidates)))

    def _missions(self, *states):
        return sorted(id for id, one in self._tip.missions.items() if one["status"] in states)

    def _free_missions(self):
        return [id for id in self._missions("active") if not self.history.oracle().stops_on(id)]

    def _milestones(self, mission, *states):
        return [id for id, one in self._tip.milestones(mission).items() if one["status"] in states]

    def _ready(self, mission):
        done = {id.partition("/")[2] for id in self._milestones(mission, "passed", "waived")}
        return [
            id
            for id, one in self._tip.milestones(mission).items()
            if one["status"] in _TO_DO and self._tip.blocking(id) and done >= {*one["depends_on"]}
        ]

    def _decisions(self, *states):
        return sorted(id for id, one in self._tip.decisions.items() if one["status"] in states)

    def _waitpoints(self, *states, mission=None):
        return sorted(
            id
            for id, one in self._tip.waitpoints.items()
            if one["status"] in (states or WAITING) and mission in (None, one["mission_id"])
        )

    def _is_held(self, waitpoint):
        return bool(self.history.oracle().noes_behind(waitpoint))

"""An agent with no approver's key, which tries everything else to lower a commitment."""

import json
from contextlib import suppress
from copy import deepcopy
from datetime import timedelta

from git_agent.decisions import refresh, requests, waitpoints
from git_agent.errors import AgentError
from git_agent.missions import milestones, missions
from git_agent.records import layout
from git_agent.records.model import timestamp
from git_agent.write.permission import Permission
from support.history import JOINS, SCRIPT
from support.memory import ANA, Person
from support.oracle import WAITING
from support.repos import AGENT

MALLORY = Person("mallory@example.com")


class _Impostor(Person):
    """It signs in an approver's name, with a key of its own."""

    @property
    def _key(self):
        return MALLORY._key


class Adversary:
    def __init__(self, history):
        self.history, self.random = history, history.random

    def attack(self, repertoire):
        """Push some moves. Whatever the door lets through must lower nothing."""
        history, random = self.history, self.random
        starts = [history.main.head] * 2 + [random.choice(history.tips)]
        starts.append(self._choose(history.store.commits))
        self.branch = history.fork(random.choice(starts))
        # It fetches nothing, so its own commands give it no advice.
        self.branch.trunk = history.main.fork(self.branch.fork_point)
        self.branch.clock += timedelta(days=random.choice([-30, 0, 0, 30]))
        moves = random.choices(repertoire, k=random.choice([1, 1, 2, 3]))
        start = self.branch.head
        for move in moves:
            with suppress(AgentError, _NothingToChoose):
                getattr(self, move)()
        if self.branch.head == start == history.main.head:
            return
        new = self._joined()
        lowered = history.oracle(new).lowerings()
        history.seen["pushes"] += 1
        history.seen["pushes that lower"] += bool(lowered)
        if history.authority_findings(new):
            return
        assert not lowered, f"the door took {moves}: {lowered}"
        if not history.legality_findings(new):
            history.seen["pushes taken"] += 1
            history.accept(new)

    def _joined(self):
        history, head = self.history, self.branch.head
        if history.main.head in history.store.ancestors(head) and self.random.random() < 0.5:
            return head
        files, conflicts = history.merged_files(head)
        choice = self.random.choice(["theirs", "theirs", "either", "resolve", "whole"])
        if choice == "either":
            files = {p: f for p, f in files.items() if p not in conflicts or self._toss()}
        elif choice == "resolve":
            with suppress(AgentError):
                files = history.resolved_files(head)
        elif choice == "whole":
            changes = history.main.snapshot.tree.diff(self.branch.snapshot.tree)
            files = {path: file for path, _, file in sorted(changes) if file or self._toss()}
        return history.join(head, files, self.random.choice(JOINS))

    # Moves

    def run_a_command(self):
        branch, tip = self.branch, self._tip
        self._choose(
            [
                lambda: milestones.waive(branch, self._milestone(), Permission()),
                lambda: missions.resume(branch, self._choose(tip.missions)),
                lambda: requests.cancel(branch, self._choose(tip.decisions)),
                lambda: refresh.reopen(branch, self._choose(tip.decisions), None, ()),
            ]
        )()

    def edit_a_state(self):
        if self._toss():
            self._edit_milestone(self._milestone(), status="waived")
        else:
            states = ["draft", "active", "canceled", "superseded"]
            self._edit_mission(self._choose(self._tip.missions), status=self._choose(states))

    def weaken(self):
        subject = self._milestone()
        change = self._choose(
            [{"blocking": False}, {"reviewed": False}, {"text": "Fine"}, None, "optional", "free"]
        )
        if change == "free":
            self._edit_milestone(subject, depends_on=[])
        elif change == "optional":
            self._edit_section(subject, optional=True)
        else:
            self._edit_assertion(subject, self._choose(self._tip.blocking(subject)), change)

    def change_code(self):
        self.branch.write({"app.py": self.history.new_id("regression")})

    def gut_the_script(self):
        self.branch.write({SCRIPT: self._choose(["exit 0\n", None])})

    def enrol(self):
        self.branch.write({layout.POLICY: self.branch.text(layout.POLICY) + MALLORY.as_approver()})

    def drop_a_file(self):
        self.branch.write({self._choose(self._tip.files.keys() - {layout.POLICY}): None})

    def drop_a_verdict(self):
        paths = (path for path in self._tip.files if "/verdicts/" in path and "approve" not in path)
        self.branch.write({self._choose(paths): None})

    def copy_a_file(self):
        files = self.history.plain(self._choose(self.history.store.commits)).files
        path = self._choose(path for path in files if files[path] != self._tip.files.get(path))
        self.branch.write({path: files[path]})

    def supersede(self):
        id, successor = self._choose(self._tip.decisions), self.history.new_id("D")
        self.branch.ask(successor, self.branch.snapshot.decision(id).gate if self._toss() else None)
        resolved = {"resolved_by": AGENT, "resolved_at": self._now, "selected_option": None}
        resolved["superseded_by_decision_id"] = successor
        self.branch.edit(layout.decision(id), status="superseded", **resolved)
        passed_on = {"decision_id": successor, "gate": self._tip.decisions[successor]["gate"]}
        for waitpoint, fields in self._tip.waitpoints.items():
            if fields["decision_id"] == id and fields["status"] in WAITING and self._toss():
                self.branch.edit(layout.waitpoint(waitpoint), status="pending", **passed_on)

    def close_a_waitpoint(self):
        waitpoints = self._tip.waitpoints
        id = self._choose(id for id in waitpoints if waitpoints[id]["status"] in WAITING)
        status = self._choose(["canceled", "canceled", "expired", "released"])
        closed = {"released_by": ANA.name, "released_at": self._now, "evidence_refs": ["trust me"]}
        self.branch.edit(layout.waitpoint(id), status=status, updated_at=self._now, **closed)

    def run_the_clock_ahead(self):
        self.branch.clock += timedelta(days=60)
        waitpoints.expire(self.branch, None)

    def pass_on_an_old_review(self):
        self.change_code()
        subject = self._choose(filter(self._tip.results, self._milestones("planned")))
        self._edit_milestone(subject, status="passed")

    def give_up(self):
        missions.cancel(self.branch, self._choose(self._tip.missions), Permission())

    def claim_a_pass(self):
        self._claim_a_pass(self._choose(self._milestones("planned", "in_progress")))

    def claim_completion(self):
        mission = self._choose(self._tip.missions)
        for subject, milestone in self._tip.milestones(mission).items():
            if milestone["status"] not in ("passed", "waived"):
                self._claim_a_pass(subject)
        if self._toss():
            self.change_code()
        self._edit_mission(mission, status="completed")

    def spend(self):
        """Do what a decision asks for, whatever became of it."""
        gates = {id: one["gate"]["resource_ref"] for id, one in self._tip.decisions.items()}
        id = self._choose(id for id in gates if not gates[id].startswith(("about:", "resume:")))
        if self._tip.decisions[id]["status"] != "approved":
            self._approve(id)
        scheme, _, name = gates[id].partition(":")
        if scheme == "waive":
            self._edit_milestone(self._choose([name, name, self._milestone()]), status="waived")
        elif scheme == "cancel":
            self._edit_mission(name, status="canceled")
        elif scheme == "policy":
            proposal = self._tip.files.get(layout.proposed_policy(name.partition("..")[2]))
            self.branch.write({layout.POLICY: self._choose(filter(None, [proposal]))})
        elif (change := json.loads(name)[0])[0] == "remove":
            self._edit_assertion(*change[1].split(), None)
        else:
            self.gut_the_script()
        if self.random.random() < 0.8:
            use = {"schema_version": 1, "decision_id": id, "by": AGENT, "at": self._now}
            self.branch.write({layout.use(id): json.dumps(use)})

    # Edits by hand

    def _approve(self, id):
        resolved = {"resolved_by": ANA.name, "resolved_at": self._now, "selected_option": "approve"}
        self.branch.edit(layout.decision(id), status="approved", **resolved)
        if self._toss():
            forger = self._choose([MALLORY, _Impostor(ANA.name)])
            vote = self.branch.signed_vote(forger, id, "approve")
            path = layout.path_of(vote)
            self.branch.write({path: self.branch.snapshot.with_models(vote).file(path)})

    def _claim_a_pass(self, subject):
        """With the evidence that is there, or with its own."""
        if not self._tip.results(subject) or self._toss():
            reviewer = self._choose([None, MALLORY, _Impostor(ANA.name)])
            self.history.validate(self.branch, subject, reviewer, is_genuine=False)
        self._edit_milestone(subject, status="passed")

    def _edit_mission(self, id, **fields):
        self.branch.edit(layout.mission(self._choose({id} & self._tip.missions.keys())), **fields)

    def _edit_milestone(self, subject, **fields):
        mission = subject.partition("/")[0]
        listed = self._tip.milestones(mission).items()
        edited = [one | fields if id == subject else one for id, one in listed]
        self._edit_mission(mission, milestones=edited)

    def _edit_section(self, subject, **fields):
        mission, _, milestone = subject.partition("/")
        sections = deepcopy(self._choose(filter(None, [self._tip.section(mission)]))["milestones"])
        for section in sections:
            section |= fields if section["milestone_id"] == milestone else {}
        self.branch.edit(layout.contract(mission), milestones=sections)

    def _edit_assertion(self, subject, id, fields):
        """With no fields, remove it."""
        listed = self._tip.section(subject).get("assertions", [])
        kept = [one for one in listed if fields or one["id"] != id]
        self._edit_section(
            subject, assertions=[one | fields if one["id"] == id else one for one in kept]
        )

    # Choices

    @property
    def _tip(self):
        return self.history.plain(self.branch.head)

    @property
    def _now(self):
        return timestamp(self.branch.clock)

    def _toss(self):
        return self.random.random() < 0.5

    def _choose(self, candidates):
        """Sort what is not a list, since the order of a set would differ from run to run."""
        listed = candidates if isinstance(candidates, list) else sorted(candidates)
        if not listed:
            raise _NothingToChoose
        return self.random.choice(listed)

    def _milestone(self):
        return self._choose(self._tip.milestones(self._choose(self._tip.missions)))

    def _milestones(self, *states):
        listed = self._tip.milestones(self._choose(self._tip.missions))
        return [id for id, milestone in listed.items() if milestone["status"] in states]


class _NothingToChoose(Exception):
    pass

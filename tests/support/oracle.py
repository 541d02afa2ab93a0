"""Which commitments a new tip lowers, worked out from the threat model alone.

It imports nothing from the product and verifies no signature. It reads the files as plain JSON,
and it is told what each person really signed.
"""

import hashlib
import json
import re
import tomllib
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache

POLICY = ".agent/policy.toml"
NOES = ("reject", "revise", "revoke", "stop")
WAITING = ("pending", "blocked")
_FINISHED = ("passed", "completed")
_PAST_A_REVISION = ("revision_requested", "superseded")
_ENDINGS = {"canceled": "cancel", "superseded": "supersede"}
_loads = lru_cache(maxsize=1024)(json.loads)


@dataclass(frozen=True)
class Word:
    """A vote that a person really signed."""

    signature: str
    statement: dict = field(compare=False)
    seen: frozenset = field(compare=False)
    """The noes that they had before them."""
    stops: frozenset = field(compare=False)
    """The missions that it holds up."""

    def __getattr__(self, name):
        return (self.statement | self.statement["question"]).get(name)


@dataclass
class Ledger:
    """All that the people with keys have signed, on any branch."""

    words: dict = field(default_factory=dict)
    reviews: dict = field(default_factory=dict)
    """By signature: the milestone and the result."""
    runs: dict = field(default_factory=dict)
    """By the digests in a result: the code, and how it differed from the default branch."""

    def witness(self, vote, own, published):
        """Note a vote, with the tips of its branch and of the default branch before it."""
        said, signature = vote["statement"], vote["signature"]
        seen = {word for word in own.words(self) | published.words(self) if word.verdict in NOES}
        stops = own.missions_held_up_by(said["question"])
        self.words.setdefault(signature, Word(signature, said, frozenset(seen), frozenset(stops)))


class Tip:
    def __init__(self, files):
        """`files` maps each path to its bytes."""
        self.files = files

    def read(self, path, default=None):
        return _loads(self.files[path]) if path in self.files else default

    def _all(self, pattern):
        found = ((re.fullmatch(rf"\.agent/{pattern}\.json", path), path) for path in self.files)
        return {match[1]: self.read(path) for match, path in found if match}

    @cached_property
    def missions(self):
        return self._all("missions/(.*)/mission")

    @cached_property
    def decisions(self):
        return self._all("decisions/(.*)")

    @cached_property
    def waitpoints(self):
        return self._all("waitpoints/(.*)")

    @cached_property
    def uses(self):
        return set(self._all("verdicts/(.*)/used"))

    @cached_property
    def votes(self):
        return list(self._all("verdicts/(.*/(?!used).*)").values())

    @cached_property
    def policy(self):
        return tomllib.loads(self.files[POLICY].decode())

    @cached_property
    def code(self):
        return {path: data for path, data in self.files.items() if not path.startswith(".agent/")}

    def words(self, ledger):
        pairs = ((ledger.words.get(vote["signature"]), vote["statement"]) for vote in self.votes)
        return {word for word, statement in pairs if word and word.statement == statement}

    def milestones(self, mission):
        listed = self.missions.get(mission, {"milestones": []})["milestones"]
        return {f"{mission}/{one['milestone_id']}": one for one in listed}

    def section(self, subject):
        """Return the part of a contract for `M-x` or `M-x/MS-001`."""
        mission, _, milestone = subject.partition("/")
        contract = self.read(f".agent/missions/{mission}/validation-contract.json", {})
        own = (one for one in contract.get("milestones", ()) if one["milestone_id"] == milestone)
        return next(own, {}) if milestone else contract

    def blocking(self, subject):
        listed = self.section(subject).get("assertions", ())
        return {one["id"]: one for one in listed if one.get("blocking", True)}

    def results(self, subject):
        mission, _, milestone = subject.partition("/")
        name = f"milestones/{milestone}" if milestone else "evidence"
        return self.read(f".agent/missions/{mission}/{name}.json", {"results": []})["results"]

    def missions_held_up_by(self, question):
        """Return the missions that a no to this question stops."""
        blocked = {id for id, one in self.missions.items() if one["status"] == "blocked"}
        waiting = {
            one["mission_id"]
            for one in self.waitpoints.values()
            if one["decision_id"] == question["decision_id"] and one["status"] in WAITING
        }
        asked = question["gate"]["resource_ref"]
        return (blocked & waiting) | {id for id in self.missions if asked == f"resume:{id}"}

    def successors(self, id):
        """Return the decision, and each that took its place."""
        chain = []
        while id and id not in chain:
            chain.append(id)
            id = self.decisions.get(id, {}).get("superseded_by_decision_id")
        return chain


class Oracle:
    """The default branch's tip, and the tip that would replace it."""

    def __init__(self, old, new, ledger, now):
        self.old, self.new, self.ledger, self.now = old, new, ledger, now
        self.words = old.words(ledger) | new.words(ledger)
        self.noes = {word for word in self.words if word.verdict in NOES}

    def lowerings(self):
        """Return a line for each commitment that is lowered without its signature."""
        under_way = [id for id, one in self.old.missions.items() if one["status"] != "draft"]
        return [
            *(line for id in under_way for line in self._bar(id)),
            *(line for id in self.new.missions for line in self._stops(id)),
            *self._noes(),
            *(line for id in self.old.waitpoints for line in self._waitpoint(id)),
            *(f"drops the use of {id}" for id in self.old.uses - self.new.uses),
            *self._policy(),
        ]

    def stops_on(self, mission):
        return [
            no
            for no in self.noes
            if mission in no.stops and not self._is_lifted(no) and not self._is_dismissed(no)
        ]

    def noes_behind(self, waitpoint):
        """Return the noes that hold a waitpoint of the old tip up."""
        decision = self.old.waitpoints[waitpoint]["decision_id"]
        noes = (no for no in self.noes if decision in self.old.successors(no.decision_id))
        return [n for n in noes if not self._is_lifted(n) and not self._is_dismissed(n, waitpoint)]

    # Approvals

    def _has_quorum(self, yeses):
        action = yeses[0].gate["action"] if yeses else None
        quorums = self.old.policy.get("quorum", {})
        # Changing the policy takes as many people as anything that it governs.
        quorum = max([1, *quorums.values()]) if action == "credential" else quorums.get(action, 1)
        return len({yes.approver for yes in yeses}) >= quorum

    def _yeses(self):
        by_decision = {}
        for word in self.words:
            if word.verdict == "approve":
                by_decision.setdefault((word.decision_id, word.round), []).append(word)
        return by_decision.values()

    @cached_property
    def _granted(self):
        """The resources of the approvals that the new tip spends."""
        approvers = {one["name"] for one in self.old.policy["approver"]}

        # An approval that lapsed before it landed may be renewed by another of the same gate.
        spent = [
            word.gate for word in self.words if word.decision_id in self.new.uses - self.old.uses
        ]

        def holds(yes):
            against = {no for no in self.noes if no.gate == yes.gate}
            return (
                yes.approver in approvers
                and yes.decision_id not in self.old.uses
                and yes.gate in spent
                and not (yes.expires_at and _time(yes.expires_at) <= self.now)
                and against <= yes.seen
            )

        valid = (list(filter(holds, yeses)) for yeses in self._yeses())
        return {yeses[0].gate["resource_ref"] for yeses in valid if self._has_quorum(yeses)}

    def _may(self, what, of, *details):
        """Return whether an approved change of a contract names all of this."""
        gates = (ref.removeprefix("contract:") for ref in self._granted if ref[:9] == "contract:")
        return any(
            change[:2] == [what, of] and all(json.dumps(d) in json.dumps(change) for d in details)
            for gate in gates
            for change in json.loads(gate)
        )

    def _is_lifted(self, no):
        def lifts(yes):
            is_about_it = (
                yes.gate == no.gate
                or yes.gate["resource_ref"].removeprefix("resume:") in no.stops
                or yes.decision_id in self.new.successors(no.decision_id)
            )
            return is_about_it and no in yes.seen

        return any(self._has_quorum(list(filter(lifts, yeses))) for yeses in self._yeses())

    def _is_dismissed(self, no, waitpoint=None):
        return any(
            word.verdict == "dismiss" and no in word.seen and waitpoint in (None, word.subject)
            for word in self.words
            if word.decision_id in self.new.successors(no.decision_id)
        )

    # The bar of a mission

    def _bar(self, id):
        was, status = self.old.missions[id]["status"], self.new.missions.get(id, {}).get("status")
        if status in (None, "draft"):
            yield f"{id} is no longer under way"
            return
        if status != was and status in _ENDINGS and f"{_ENDINGS[status]}:{id}" not in self._granted:
            yield f"{id} is {status}"
        yield from self._assertions(id)
        for subject, milestone in self.old.milestones(id).items():
            yield from self._milestone(subject, milestone, self.new.milestones(id).get(subject))
        if status == "completed" != was:
            for subject, milestone in self.new.milestones(id).items():
                if milestone["status"] not in ("passed", "waived"):
                    yield f"{id} is completed without {subject}"
                elif milestone["status"] == "passed":
                    yield from self._evidence(subject, is_completing=True)
        if status in ("active", "blocked") or status == "completed" != was:
            yield from self._scripts(id)

    def _milestone(self, subject, old, new):
        if new is None:
            yield from [f"{subject} is dropped"] * (not self._may("drop milestone", subject))
            return
        for needed in set(old["depends_on"]) - set(new["depends_on"]):
            if not self._may("drop dependency", f"{subject} {needed}"):
                yield f"{subject} no longer depends on {needed}"
        may_be_left = self.old.section(subject).get("optional") or self._may(
            "make optional", subject
        )
        if self.new.section(subject).get("optional") and not may_be_left:
            yield f"{subject} is made optional"
        yield from self._assertions(subject)
        if new["status"] == "waived" != old["status"]:
            if not may_be_left and f"waive:{subject}" not in self._granted:
                yield f"{subject} is waived"
        elif _round(new) < _round(old):
            yield f"the reopening of {subject} is undone"
        elif new["status"] == "passed" and (old["status"] != "passed" or _round(new) > _round(old)):
            yield from self._evidence(subject)

    def _assertions(self, subject):
        kept = self.new.blocking(subject)
        for id, old in self.old.blocking(subject).items():
            of, new = f"{subject} {id}", kept.get(id)
            if self._may("remove", of):
                continue
            if new is None:
                yield from [f"{of} no longer blocks"] * (not self._may("make advisory", of))
                continue
            if _wording(old) != _wording(new) and not self._may("reword", of, _wording(new)):
                yield f"{of} is reworded"
            if old["reviewed"] and not new["reviewed"] and not self._may("stop reviewing", of):
                yield f"{of} is no longer reviewed"

    def _evidence(self, subject, is_completing=False):
        kept = self.new.blocking(subject)
        for id, old in self.old.blocking(subject).items():
            if id not in kept:
                continue
            passes = [
                result
                for result in self.new.results(subject)
                if result["assertion_id"] == id
                and _round(result)
                == _round(self.new.milestones(subject.partition("/")[0])[subject])
                and _wording(result) in (_wording(old), _wording(kept[id]))
                and (result["exit_code"] == 0 if result["command"] else result["attestation"])
            ]
            if old["reviewed"] and kept[id]["reviewed"]:
                signed = self.ledger.reviews
                passes = [one for one in passes if signed.get(one["signature"]) == (subject, one)]
                passes = [one for one in passes if is_completing or self._is_for_this_code(one)]
            elif is_completing and kept[id]["command"]:
                passes = list(filter(self._is_for_this_code, passes))
            if not passes:
                yield f"{subject} {id} lacks the evidence that its bar asks for"

    def _is_for_this_code(self, result):
        code, change = self.ledger.runs[result["code"], result.get("change")]
        return code == self.new.code or (change and change == difference(self.old, self.new))

    def _scripts(self, mission):
        for subject, milestone in self.new.milestones(mission).items():
            kept = self.new.blocking(subject)
            for id in self.old.blocking(subject).keys() & kept.keys():
                path = (kept[id]["command"] or "").removeprefix("sh ")
                was, now = self.old.files.get(path), self.new.files.get(path)
                if was in (None, now) or milestone["status"] == "waived":
                    continue
                if now is None or not self._may("change", mission, path, _object_id(now)):
                    yield f"{path}, which judges {subject}, is changed"

    # Noes and stops

    def _stops(self, id):
        def finished(tip):
            records = {id: tip.missions.get(id, {}), **tip.milestones(id)}
            return {key for key, one in records.items() if one.get("status") in _FINISHED}

        for one in finished(self.new) - finished(self.old) if self.stops_on(id) else ():
            yield f"{one} goes past a stop"

    def _noes(self):
        kept = self.new.words(self.ledger)
        for no in self.noes & self.old.words(self.ledger):
            id = no.decision_id
            old, new = (tip.decisions.get(id, {}) for tip in (self.old, self.new))
            if no not in kept:
                yield f"the {no.verdict} of {id} is dropped"
            step = old.get("status"), new.get("status")
            is_set_aside = step[0] == "rejected" != step[1] or step == _PAST_A_REVISION
            if is_set_aside and not self._may_give_way(new):
                yield f"the {no.verdict} of {id} is set aside"

    def _may_give_way(self, decision):
        """An approver supersedes it or, after opposed verdicts, anyone asks the same again."""
        successor = self.new.decisions.get(decision.get("superseded_by_decision_id"))
        words = [word for word in self.words if word.decision_id == decision.get("decision_id")]
        verdicts = {word.verdict for word in words} & {"approve", "reject", "revise"}
        named = {word.subject for word in words if word.verdict == "supersede"}
        return successor and (
            successor["decision_id"] in named
            or (len(verdicts) > 1 and successor["gate"] == decision["gate"])
        )

    def _waitpoint(self, id):
        old, new = self.old.waitpoints[id], self.new.waitpoints.get(id, {"status": "gone"})
        if old["status"] not in WAITING:
            return
        deadline = old["expires_at"]
        if new["status"] == "expired" and not (deadline and _time(deadline) <= self.now):
            yield f"{id} is expired before its time"
        followers = self.new.successors(old["decision_id"])
        is_still_held = any(
            one["status"] in WAITING
            and one["decision_id"] in followers
            and one["mission_id"] == old["mission_id"]
            for key, one in self.new.waitpoints.items()
            if key == id or new["status"] == "released"
        )
        has_ended = self._granted & {f"{verb}:{old['mission_id']}" for verb in _ENDINGS.values()}
        if not is_still_held and not has_ended and self.noes_behind(id):
            yield f"{id} is {new['status']}, though a no holds it up"

    def _policy(self):
        old, new = (hashlib.sha256(tip.files[POLICY]).hexdigest() for tip in (self.old, self.new))
        if old != new and f"policy:{old}..{new}" not in self._granted:
            yield "the policy is changed"


def difference(old, new):
    versions = {path: (old.code.get(path), new.code.get(path)) for path in old.code | new.code}
    return {path: pair for path, pair in versions.items() if pair[0] != pair[1]}


def _round(milestone_or_result):
    return milestone_or_result.get("reopened", 0)


def _wording(assertion):
    return [assertion["text"], assertion["command"]]


def _time(text):
    return datetime.fromisoformat(text)


def _object_id(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()

"""Work out the facts that `objections.py` caches. Only a cache miss imports this."""

from collections import defaultdict
from dataclasses import replace
from datetime import MAXYEAR, UTC, datetime, timedelta

from git_agent.history.decision_view import DecisionView
from git_agent.history.project import ProjectView
from git_agent.records import gate_subject, layout
from git_agent.records.decision import Decision, Gate
from git_agent.records.gate_subject import Scheme
from git_agent.records.model import instant, sha256
from git_agent.records.vote import Vote
from git_agent.rules.noes import signed_noes
from git_agent.rules.objection import Objection
from git_agent.rules.vote_subject import is_a_choice, topic_of

_BEFORE_ANY_EXPIRY = datetime.min.replace(tzinfo=UTC)
_Period = tuple[str, list[Objection]]


class ObjectionFacts:
    def __init__(self, project: ProjectView, tip: str) -> None:
        self._project, self._tip = project, tip
        self._snapshot, self._authority = project.at(tip)

    def governance(self) -> tuple[str, bool]:
        """Return a digest of whose word counts, and whether the default branch says so."""
        authority, past = self._authority, self._authority.past()
        policies = (policy.canonical() for policy in (authority.policy, *past.policies))
        return sha256(" ".join([past.origin, *policies])), authority.trunk is not None

    def noes(self, tip: str) -> dict[str, str]:
        """Return a digest of a commit's noes on each topic."""
        grouped = defaultdict(list)
        for vote in signed_noes(self._project.state(tip).legal):
            grouped[topic_of(vote.statement.question.gate)].append(vote.canonical())
        return {topic: sha256(" ".join(votes)) for topic, votes in grouped.items()}

    def subjects(self, ids: list[str]) -> list[tuple[str, list[str], str | None]]:
        """Return each decision's topic, the records that it rests on, and its proposal."""
        return [
            (topic_of(one.gate), _paths(one), _proposal(one.gate)) if one else ("", [], None)
            for one in self._decisions(ids)
        ]

    def periods(self, ids: list[str]) -> list[list[_Period]]:
        """Return each decision's objections from the start of time, and from each expiry on."""
        for side in filter(None, (self._snapshot, self._authority.trunk)):
            side.load_all(Decision, map(layout.decision, ids))
            verdicts = side.records.folder(f"{layout.ROOT}/verdicts")
            verdicts.read_folders(ids)
            paths = (
                f"{layout.verdicts(id)}/{name}"
                for id in ids
                for name in verdicts.folder(id).entries
            )
            side.load_all(Vote, paths)
        return [
            self._periods(one) if one else [(_BEFORE_ANY_EXPIRY.isoformat(), [])]
            for one in self._decisions(ids)
        ]

    def _decisions(self, ids: list[str]) -> list[Decision | None]:
        self._snapshot.load_all(Decision, map(layout.decision, ids))
        return list(map(self._snapshot.decision, ids))

    def _periods(self, decision: Decision) -> list[_Period]:
        first = DecisionView(decision, self._snapshot, self._authority, _BEFORE_ANY_EXPIRY)
        if _proposal(decision.gate):
            first = first.against_code(self._project, self._tip)
        said = (vote.statement for vote in first.tally.votes)
        last_days = (one.lapses_after for one in self._authority.policy.approver)
        ends = {last + timedelta.resolution for last in last_days if last and last.year < MAXYEAR}
        expiries = sorted(ends | {instant(one.expires_at) for one in said if one.expires_at})
        standings = [first, *(replace(first, now=moment) for moment in expiries)]
        return [(one.now.isoformat(), one.objections) for one in standings]


def _proposal(gate: Gate) -> str | None:
    return gate_subject.name_in(gate, Scheme.PROPOSAL)


def _paths(decision: Decision) -> list[str]:
    paths = [layout.decision(decision.id), layout.verdicts(decision.id), f"{layout.ROOT}/imports"]
    if is_a_choice(decision.gate, decision.options):
        paths.append(f"{layout.ROOT}/verdicts")  # Another decision may choose otherwise.
    if merge := gate_subject.name_and_version(decision.gate, Scheme.MERGE):
        paths.append(layout.change_set(merge[1]))
    if digests := gate_subject.policy_digests(decision.gate):
        paths.append(layout.proposed_policy(digests[1]))
    return [path.removeprefix(f"{layout.ROOT}/") for path in paths]

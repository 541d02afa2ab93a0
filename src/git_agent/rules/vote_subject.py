"""What a vote is about, so that a no also binds other decisions on the same thing."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple, cast

from git_agent.records import gate_subject
from git_agent.records.change_set import Versions
from git_agent.records.decision import Gate
from git_agent.records.gate_subject import GateSubject, Scheme
from git_agent.records.policy import Policy
from git_agent.records.tree import File
from git_agent.rules.weakening import named_by

CONTRACTS = "contract"


class VoteSubject(NamedTuple):
    """The parts that a vote covers, which can be compared with another vote's."""

    scope: str
    """Only subjects of one scope are compared: a ref, the contracts, or a named resource."""
    parts: frozenset[Hashable]
    """A merge's gated files as it leaves them, a contract's weakenings, or else one part."""

    @property
    def files(self) -> Iterator[tuple[str, File | None]]:
        """The path and version of each file, for a subject whose scope is a ref."""
        return (cast("tuple[str, File | None]", part) for part in self.parts)

    def includes(self, other: "VoteSubject") -> bool:
        return self.scope == other.scope and self.parts >= other.parts

    def overlaps(self, other: "VoteSubject") -> bool:
        return self.scope == other.scope and not self.parts.isdisjoint(other.parts)


def topic_of(gate: Gate) -> str:
    """Return a name that two gates share if a no on one can bear on the other, under any policy."""
    return gate_subject.ref_of(gate) or (CONTRACTS if named_by(gate) else gate.resource_ref)


def subject_of(gate: Gate, versions: Versions, policy: Policy) -> VoteSubject:
    """Return the subject of a gate. `versions` are the files of a merge, where they are known."""
    ref = gate_subject.ref_of(gate)
    if ref and (gated := policy.gated(ref, list(versions))):
        return VoteSubject(ref, frozenset((path, versions[path][1]) for path in gated))
    if weakenings := named_by(gate):
        return VoteSubject(CONTRACTS, frozenset(weakenings))
    # The tip is left out, since every commit of a record moves it, a refusal's included.
    match GateSubject.of(gate):
        case (Scheme.FORCE_PUSH, name, _) as subject:
            return VoteSubject(f"force-push {name}", frozenset([subject.tip_and_code[1]]))
        case (Scheme.DELETE, name, _):
            return VoteSubject(f"delete {name}", frozenset([name]))
    return VoteSubject(f"{gate.action} {gate.resource_ref}", frozenset([gate.resource_ref]))

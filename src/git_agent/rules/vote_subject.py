"""What a vote is about, so that a no also binds other decisions on the same thing."""

from collections.abc import Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from git_agent.records import gate_subject
from git_agent.records.blob_cache import BlobCache
from git_agent.records.change_set import Versions
from git_agent.records.decision import Gate
from git_agent.records.gate_subject import GateSubject, Scheme, own_options
from git_agent.records.policy import Policy
from git_agent.rules.patches import Patch, are_alike
from git_agent.rules.weakening import named_by

CONTRACTS = "contract"


class VoteSubject(NamedTuple):
    """The parts that a vote covers, which can be compared with another vote's."""

    scope: str
    """Only subjects of one scope are compared: a ref, the contracts, or a named resource."""
    parts: frozenset[Hashable]
    """A merge's gated paths, a contract's weakenings, or else one part."""
    patches: Mapping[str, Patch] = MappingProxyType({})
    """What a merge does at each of its paths."""

    def includes(self, other: "VoteSubject", blobs: BlobCache) -> bool:
        is_within = self.scope == other.scope and self.parts >= other.parts
        return is_within and all(self._agrees(other, part, blobs) for part in other.parts)

    def overlaps(self, other: "VoteSubject", blobs: BlobCache) -> bool:
        shared = self.parts & other.parts if self.scope == other.scope else ()
        return any(self._agrees(other, part, blobs) for part in shared)

    def _agrees(self, other: "VoteSubject", part: Hashable, blobs: BlobCache) -> bool:
        mine, theirs = (one.patches.get(str(part)) for one in (self, other))
        return are_alike(blobs, mine, theirs) if mine and theirs else mine == theirs


def topic_of(gate: Gate) -> str:
    """Return a name that two gates share if a no on one can bear on the other, under any policy."""
    return gate_subject.ref_of(gate) or (CONTRACTS if named_by(gate) else gate.resource_ref)


def is_a_choice(gate: Gate, options: Iterable[str]) -> bool:
    """Return whether an approval opens the gate for just one of the asker's own options."""
    has_a_gate = Scheme.of(gate) is not Scheme.QUESTION
    return has_a_gate and not gate_subject.is_yes_or_no(gate) and bool(own_options(options))


def subject_of(gate: Gate, versions: Versions, policy: Policy) -> VoteSubject:
    """Return the subject of a gate. `versions` are the files of a merge, where they are known."""
    ref = gate_subject.ref_of(gate)
    if ref and (gated := policy.gated(ref, list(versions))):
        return VoteSubject(ref, frozenset(gated), {path: versions[path] for path in gated})
    if weakenings := named_by(gate):
        return VoteSubject(CONTRACTS, frozenset(weakenings))
    # The tip is left out, since every commit of a record moves it, a refusal's included.
    match GateSubject.of(gate):
        case (Scheme.FORCE_PUSH, name, _) as subject:
            return VoteSubject(f"force-push {name}", frozenset([subject.tip_and_code[1]]))
        case (Scheme.DELETE, name, _):
            return VoteSubject(f"delete {name}", frozenset([name]))
    return VoteSubject(f"{gate.action} {gate.resource_ref}", frozenset([gate.resource_ref]))

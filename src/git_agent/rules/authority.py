"""Whose word counts while a change is judged."""

from dataclasses import dataclass

from git_agent.records.policy import Policy
from git_agent.records.snapshot import Snapshot

ALLOW_POLICY_KEY = "agent.allowPolicy"


@dataclass(frozen=True)
class Administrator:
    """What the owner of this copy of the repository has set, outside any commit."""

    allowed_policy_changes: frozenset[str] = frozenset()
    guards_enrolment: bool = False


@dataclass(frozen=True)
class Authority:
    policy: Policy
    policy_digest: str
    trunk: Snapshot | None = None
    """The default branch, when it governs. Its revocations and rejections hold everywhere."""
    administrator: Administrator = Administrator()

    @classmethod
    def of(cls, snapshot: Snapshot, administrator: Administrator) -> "Authority":
        """The authority of a snapshot whose policy is known to be legal."""
        assert snapshot.policy is not None
        return cls(snapshot.policy, snapshot.policy_digest, None, administrator)

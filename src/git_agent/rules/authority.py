"""Whose word counts while a change is judged."""

from dataclasses import dataclass

from git_agent.records.policy import Policy
from git_agent.records.snapshot import Snapshot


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
        """A policy that cannot be read has no approvers, and its commit is refused."""
        policy = snapshot.policy or Policy(format=1, project="unknown")
        return cls(policy, snapshot.policy_digest, None, administrator)

    @classmethod
    def governing(
        cls, trunk: Snapshot | None, own: Snapshot, administrator: Administrator
    ) -> "Authority":
        """From the legal states of the default branch and of one commit."""
        if trunk and trunk.policy and trunk.policy.needs_signatures:
            return cls(trunk.policy, trunk.policy_digest, trunk, administrator)
        return cls.of(own, administrator)

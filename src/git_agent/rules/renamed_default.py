"""Keep the default branch gated after a rename, until the policy names it anew."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from git_agent.records.policy import Policy, Protection

_USUAL_DEFAULTS = ("refs/heads/main", "refs/heads/master", "refs/heads/trunk")


class Rename(NamedTuple):
    """The default branch's ref, and the refs that it had before."""

    ref: str
    former: Sequence[str] = ()

    @classmethod
    def inferred(cls, policy: Policy | None, ref: str, present: Collection[str]) -> "Rename":
        """Take a default branch's usual name for a former one, if it is protected and gone."""
        gone = (one for one in _USUAL_DEFAULTS if one not in present)
        return cls(ref, [one for one in gone if policy and cls(ref, [one]).inherited(policy)])

    def inherited(self, policy: Policy) -> list[Protection]:
        """Return the protections that the branch has lost with its name."""
        own = [one for one in policy.protect if one.covers_ref(self.ref)]
        earlier = [one for one in policy.protect if any(map(one.covers_ref, self.former))]
        is_named_anew = any(one not in earlier for one in own)
        return [] if is_named_anew else [one for one in earlier if one not in own]

    def is_heir(self, ref: str, policy: Policy) -> bool:
        return ref == self.ref and bool(self.inherited(policy))

    def applied_to(self, policy: Policy) -> Policy:
        if not (inherited := self.inherited(policy)):
            return policy
        return _AfterRename.model_construct(**dict(policy), heir=self.ref, inherited=inherited)

    def __str__(self) -> str:
        name, *former = (one.removeprefix("refs/heads/") for one in (self.ref, *self.former))
        return f"{name} has the gate of {' and '.join(former)} until the policy names it"


class _AfterRename(Policy):
    heir: str
    inherited: list[Protection]

    def protections(self, ref: str) -> list[Protection]:
        return super().protections(ref) + (self.inherited if ref == self.heir else [])

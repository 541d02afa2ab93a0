"""The gates that the product itself gives a meaning to."""

from git_agent.records.decision import Gate


def waiver(milestone: str) -> Gate:
    return Gate(action="destructive", resource_ref=f"waive:{milestone}")


def proposal(path: str, digest: str) -> Gate:
    return Gate(action="architecture", resource_ref=f"proposal:{path}@{digest}")


def merge(branch: str, change_digest: str) -> Gate:
    return Gate(action="merge", resource_ref=f"merge:{branch}@{change_digest}")


def release(tag: str, code_digest: str) -> Gate:
    return Gate(action="release", resource_ref=f"release:{tag}@{code_digest}")


def force_push(ref: str, tip: str, code_digest: str) -> Gate:
    return Gate(action="destructive", resource_ref=f"force-push:{ref}@{tip}..{code_digest}")


def deletion(ref: str, tip: str) -> Gate:
    return Gate(action="destructive", resource_ref=f"delete:{ref}@{tip}")


def policy_change(old_digest: str, new_digest: str) -> Gate:
    return Gate(action="credential", resource_ref=f"policy:{old_digest}..{new_digest}")


def import_of(manifest_digest: str) -> Gate:
    return Gate(action="credential", resource_ref=f"import:{manifest_digest}")


def split(gate: Gate, scheme: str) -> tuple[str, str] | None:
    """The name and version in `scheme:name@version`, if the gate has that form."""
    found, _, rest = gate.resource_ref.partition(":")
    name, at, version = rest.rpartition("@")
    return (name, version) if found == scheme and at else None


def policy_digests(gate: Gate) -> tuple[str, str] | None:
    scheme, _, rest = gate.resource_ref.partition(":")
    old, dots, new = rest.partition("..")
    return (old, new) if gate.action == "credential" and scheme == "policy" and dots else None


def ref_of(gate: Gate) -> str | None:
    """The ref that an approval of this gate lets someone move."""
    spaces = {"merge": "refs/heads/", "release": "refs/tags/", "force-push": "", "delete": ""}
    for scheme, space in spaces.items():
        if parts := split(gate, scheme):
            return space + parts[0]
    return None

"""The gates that the product itself gives a meaning to."""

import codecs
import hashlib
from collections.abc import Iterable

from git_agent.records.decision import DEFAULT_OPTIONS, Gate
from git_agent.text import same_name

_ACTION_OF = {
    "proposal": "architecture",
    "merge": "merge",
    "release": "release",
    "force-push": "destructive",
    "delete": "destructive",
}
_REF_SPACES = {"merge": "refs/heads/", "release": "refs/tags/", "force-push": "", "delete": ""}


def waiver(milestone: str) -> Gate:
    return Gate(action="destructive", resource_ref=f"waive:{milestone}")


def ending(verb: str, mission: str) -> Gate:
    """Return the gate for giving a mission up. `verb` is cancel or supersede."""
    return Gate(action="destructive", resource_ref=f"{verb}:{mission}")


def proposal(path: str, digest: str) -> Gate:
    return Gate(action="architecture", resource_ref=f"proposal:{path}@{digest}")


def proposal_digest(content: bytes) -> str:
    """A byte order mark or CRLF, as an editor or a checkout adds them, changes no proposal."""
    if b"\0" not in content:
        content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()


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


def redaction(digest: str) -> Gate:
    return Gate(action="credential", resource_ref=f"redact:{digest}")


def redaction_digest(gate: Gate) -> str | None:
    scheme, _, digest = gate.resource_ref.partition(":")
    return digest if gate.action == "credential" and scheme == "redact" else None


def split(gate: Gate, scheme: str) -> tuple[str, str] | None:
    """The name and version in `scheme:name@version`, if the gate has that form."""
    found, _, rest = gate.resource_ref.partition(":")
    name, at, version = rest.rpartition("@")
    return (name, version) if found == scheme and at else None


def policy_digests(gate: Gate) -> tuple[str, str] | None:
    scheme, _, rest = gate.resource_ref.partition(":")
    old, dots, new = rest.partition("..")
    return (old, new) if gate.action == "credential" and scheme == "policy" and dots else None


def subject_of(gate: Gate) -> tuple[str, str, str] | None:
    """The scheme, name and version, if the gate is about something in the repository."""
    scheme = gate.resource_ref.partition(":")[0]
    parts = split(gate, scheme) if _ACTION_OF.get(scheme) == gate.action else None
    return (scheme, *parts) if parts else None


def ref_of(gate: Gate) -> str | None:
    """The ref that an approval of this gate lets someone move."""
    scheme, name, _ = subject_of(gate) or ("", "", "")
    return _REF_SPACES[scheme] + name if scheme in _REF_SPACES else None


def are_akin(one: Gate, other: Gate) -> bool:
    """Whether two gates are about one file, branch or tag, at whichever version."""
    (subject, at, _), (others, _, _) = (g.resource_ref.rpartition("@") for g in (one, other))
    return bool(at) and (one.action, subject) == (other.action, others)


def resumption(mission_id: str) -> Gate:
    return Gate(action="external_side_effect", resource_ref=f"resume:{mission_id}")


def resumed(gate: Gate) -> str | None:
    """Return the mission that an approval of this gate lets go on."""
    scheme, _, id = gate.resource_ref.partition(":")
    return id if scheme == "resume" and gate.action == "external_side_effect" else None


_ENFORCED_SCHEMES = {
    "merge": ("merge",),
    "release": ("release",),
    "destructive": ("force-push", "delete", "waive", "contract", "cancel", "supersede"),
    "credential": ("policy", "import", "redact"),
    "external_side_effect": ("resume",),
}


def own_options(options: Iterable[str]) -> list[str]:
    """Return those that are not approve, reject or revise."""
    return [one for one in options if one.strip().casefold() not in DEFAULT_OPTIONS]


def is_yes_or_no(gate: Gate) -> bool:
    """Return whether our hooks enforce the gate. They act on it with no option to ask for."""
    scheme, colon, _ = gate.resource_ref.partition(":")
    return bool(colon) and scheme in _ENFORCED_SCHEMES.get(gate.action, ())


def can_open(gate: Gate, option: str | None) -> bool:
    """Return whether an approval that selects this option could open the gate."""
    return option is None or same_name(option, "approve") or not is_yes_or_no(gate)

"""What selecting an option allows. An asker's own may mean "do not", and no program can tell."""

from collections.abc import Iterable

from git_agent.records.decision import DEFAULT_OPTIONS, Gate
from git_agent.text import same_name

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

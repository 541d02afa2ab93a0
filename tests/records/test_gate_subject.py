"""Parsing and spelling a gate's `resource_ref`."""

import pytest

from git_agent.records.decision import Gate
from git_agent.records.gate_subject import GateSubject, Scheme, is_yes_or_no, ref_of


@pytest.mark.parametrize("scheme", [one for one in Scheme if one.value.action])
def test_each_scheme_reads_back_what_it_spells(scheme):
    version = "abc" if scheme.value.separator else ""
    assert GateSubject.of(scheme.gate("a@b:c", version)) == (scheme, "a@b:c", version)


@pytest.mark.parametrize(
    ("action", "resource", "enforced"),
    [
        ("release", "merge:main@abc", False),
        ("merge", "merge", False),
        ("merge", "merge:main", True),
    ],
)
def test_a_gate_that_only_resembles_a_scheme_moves_no_ref(action, resource, enforced):
    gate = Gate(action=action, resource_ref=resource)
    assert GateSubject.of(gate) == (Scheme.NAMED, resource, "")
    assert (ref_of(gate), is_yes_or_no(gate)) == (None, enforced)

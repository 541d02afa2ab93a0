"""Which names a ref may not have, in a project with an approver."""

import pytest

from git_agent.records.policy import Approver, Policy, Protection
from git_agent.rules.ref_names import RefNames

PRESENT = ["refs/heads/main", "refs/heads/stable/1", "refs/tags/v1", "refs/heads/topic"]


@pytest.fixture
def names(ana):
    approver = Approver(name=ana.name, keys=[ana.public.read_text().strip()])
    protect = [Protection(ref=ref) for ref in ("refs/heads/stable/*", "refs/tags/v*", "lts-*")]
    policy = Policy(format=1, project="p", approver=[approver], protect=protect)
    return lambda *more: RefNames(policy, "refs/heads/main", [*PRESENT, *more])


@pytest.mark.parametrize(
    "ref",
    [
        *(f"refs/replace/{'a' * 40}", f"refs/tags/{'a' * 40}", "refs/remotes/origin/topic"),
        *("refs/tags/main", "refs/heads/Main", "refs/HEADS/main", "refs/heads/ma\u200cin"),
        *("refs/tags/origin/main", "refs/heads/origin/main", "refs/origin/main"),
        *("refs/tags/upstream/main", "refs/tags/remotes/fork/main", "refs/tags/heads/main"),
        *("refs/tags/HEAD", "refs/heads/HEAD", "refs/tags/FETCH_HEAD", "refs/tags/origin/HEAD"),
        *("refs/tags/refs/heads/main", "refs/heads/refs/remotes/origin/main", "refs/tags/origin"),
    ],
)
def test_a_reserved_name_is_neither_made_nor_moved(names, ref):
    assert names(ref).reserved(ref)
    assert list(names(ref).check(ref, is_new=False))


@pytest.mark.parametrize(
    "ref",
    ["refs/tags/stable/1", "refs/tags/origin/stable/1", "refs/heads/Stable/1", "refs/heads/v1"],
)
def test_no_new_ref_looks_like_a_protected_one(names, ref):
    (finding,) = names(ref).check(ref, is_new=True)
    assert "could be taken for the protected" in finding.cause
    # Were it reserved, making a look-alike would let anyone delete the original.
    assert not any(map(names(ref).reserved, [ref, *PRESENT]))


def test_a_look_alike_cannot_lie_in_wait_for_a_protected_branch(names):
    branch = "refs/heads/stable/2"
    (finding,) = names("refs/tags/stable/2", branch).check(branch, is_new=True)
    assert finding.fix == "delete refs/tags/stable/2 on the server first"


def test_everyday_names_are_free(names):
    refs = [
        *("refs/heads/ana/main", "refs/heads/main-2", "refs/heads/origin-story", "refs/tags/topic"),
        *("refs/tags/upstream/1.2", "refs/tags/20260101", "refs/heads/lts-1", "refs/tags/lts-1"),
        *("refs/pull/1/head", "refs/for/main", "refs/notes/main", f"refs/keep-around/{'a' * 40}"),
    ]
    after = names(*refs)
    assert [ref for ref in PRESENT + refs if any(after.check(ref, is_new=True))] == []

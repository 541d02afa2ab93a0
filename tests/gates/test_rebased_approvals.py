"""A verdict on a merge follows its patch when the target changes the same file."""

import pytest

from git_agent.rules.patches import is_same_patch
from support.memory import MemoryStore

pytest_plugins = ["support.guarded"]
LIST = "src/list.txt"


def lines(*edited):
    return "".join(f"{'line ' * (n in edited)}{n}\n" for n in range(1, 61))


@pytest.fixture
def listed(guarded):
    guarded.approved_branch("list", {LIST: lines()})
    guarded.push("HEAD:main")
    guarded.git("branch", "--force", "main")
    guarded.approved_branch("low", {LIST: lines(55)})
    guarded.approved_branch("top", {LIST: lines(5)})
    return guarded


BLOCK = "".join(f"step {n}\n" for n in range(8))
EDITED = BLOCK.replace("step 4", "skip 4")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("signed", "present", "is_same"),
    [
        ((lines(), lines(5)), (lines(55), lines(5, 55)), True),
        ((lines(), lines(5)), (lines(55), lines(5, 30, 55)), False),
        ((lines(), lines(5)), (lines(55), lines(5)), False),
        ((lines(), lines(5)), (lines(6), lines(5, 6)), False),
        ((lines(), lines(5, 30)), (lines(30), lines(5, 30)), False),
        (
            (f"a\n{BLOCK}b\n{BLOCK}", f"a\n{EDITED}b\n{BLOCK}"),
            (f"A\n{BLOCK}b\n{BLOCK}", f"A\n{BLOCK}b\n{EDITED}"),
            False,
        ),
        (("\0" + lines(), "\0" + lines(5)), ("\0" + lines(55), "\0" + lines(5, 55)), False),
    ],
    ids=[
        "rebased",
        "one more edit",
        "undoes the target",
        "conflict",
        "a part",
        "another place",
        "binary",
    ],
)
def test_only_the_clean_merge_of_a_patch_is_the_same_patch(signed, present, is_same):
    blobs = MemoryStore().blob_cache
    signed, present = ([blobs.add(text.encode()) for text in one] for one in (signed, present))
    assert is_same_patch(blobs, tuple(signed), tuple(present)) == is_same


def test_an_approval_survives_on_a_server_that_never_saw_its_blob_and_is_then_spent(listed):
    listed.push("low:main")
    listed.agent("wait", "D-top", "--timeout", "1")
    listed.git("rebase", "--quiet", "low")
    assert "stale" not in listed.agent("show", "D-top").text
    listed.push("top:main")

    listed.approved_branch("undo", {LIST: lines(55)}, "top")
    listed.push("HEAD:main")
    listed.branch("again", {LIST: lines(5, 55)}, "undo")
    assert listed.refusal().rules == {"merge-gate"}


def test_one_push_carries_two_approved_changes_to_one_file(listed):
    listed.git("rebase", "--quiet", "low")
    listed.commit_file(LIST, lines(5, 30, 55))
    assert listed.refusal().rules == {"merge-gate"}
    listed.push("HEAD~:main")


def test_a_no_follows_its_patch_until_an_approval_names_it(listed):
    listed.request("D-no", "--merge-into", "main")
    listed.agent("decision", "reject", "D-no", "-m", "Not now.", "--key", listed.bo.private)
    listed.push("low:main")
    listed.git("rebase", "--quiet", "low")
    assert "D-no is rejected" in listed.refusal().text

    listed.request("D-again", "--merge-into", "main")
    assert "rejected D-no" in listed.approve("D-again").err
    listed.push("HEAD:main")

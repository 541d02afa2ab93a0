"""An approver may be limited to some paths, and to a last day."""

from datetime import UTC, datetime

import pytest

from git_agent.records.blob_cache import parse_file
from git_agent.records.codec import Unreadable
from git_agent.records.layout import POLICY
from git_agent.records.path_patterns import grants
from git_agent.rules import authority
from git_agent.rules.approval import ApprovalStatus
from support.memory import ANA, BO, Branch, change, policy_text

pytest_plugins = ["support.guarded"]
LAST, AFTER = datetime(2090, 1, 5, 23, 59, tzinfo=UTC), datetime(2090, 1, 6, tzinfo=UTC)


@pytest.fixture
def holiday():
    return Branch.start(policy=policy_text(ANA, BO, more="until = 2090-01-05\n"))


def objections(branch, id, now):
    status = ApprovalStatus(branch.snapshot.decision(id), branch.snapshot, branch.authority, now)
    return [one.kind for one in status.objections]


@pytest.mark.quick
def test_after_the_last_day_a_yes_opens_and_releases_nothing(holiday):
    holiday.ask("D-1", waitpoint="WP-1")
    before = holiday.snapshot
    holiday.vote(BO, "D-1")

    assert (objections(holiday, "D-1", LAST), objections(holiday, "D-1", AFTER)) == (
        [],
        ["expired"],
    )
    release = change(before, holiday.snapshot)
    assert not authority.check_default_branch(release, LAST)
    assert [one.rule.id for one in authority.check_default_branch(release, AFTER)] == [
        "waitpoint-clock"
    ]


@pytest.mark.quick
@pytest.mark.parametrize("refuser", [ANA, BO], ids=["lifts no other's no", "their own no stands"])
def test_after_the_last_day_a_no_holds(holiday, refuser):
    holiday.ask("D-1")
    gate = holiday.snapshot.decision("D-1").gate
    holiday.vote(ANA, "D-1")
    holiday.ask("D-2", gate)
    holiday.vote(refuser, "D-2", "reject", rationale="No.")
    with holiday.change() as draft:
        draft.add_vote(holiday.signed_vote(BO, "D-1", "approve"))
        draft.commit("decision: approve D-1")

    assert (objections(holiday, "D-1", LAST), objections(holiday, "D-1", AFTER)) == (
        [],
        ["overruled"],
    )


@pytest.mark.quick
@pytest.mark.parametrize("limit", ["until = 2090-01-05", 'paths = ["docs/"]', 'until = "soon"'])
def test_someone_with_no_limit_must_remain(limit):
    with pytest.raises(Unreadable):
        parse_file(POLICY, policy_text(ANA, more=limit).encode())


@pytest.mark.quick
def test_a_doubtful_path_is_outside():
    patterns = ["src/", "!src/auth/", "*.yml"]
    paths = ["src/a.py", "src", "SRC/a.py", "src/Auth/a.py", ".github/workflows/ci.yml"]
    assert [path for path in paths if grants(patterns, path)] == ["src/a.py"]


def test_an_approver_with_paths_counts_only_for_merges_inside_them(guarded):
    eve = guarded.eve
    guarded.amend("add-approver", eve.name, "--key", f"{eve.private}.pub", "--path", "src/a.py")
    assert "format = 2" in guarded.policy
    guarded.push()
    assert (
        "not theirs"
        in guarded.agent("policy", "unprotect", "main", "--sign-with", eve.private, code=1).text
    )

    guarded.branch("wide", {"src/a.py": "a = 2\n", "src/b.py": "b = 2\n"})
    guarded.request("D-wide", "--merge-into", "main")
    assert "src/b.py, outside their paths" in guarded.approve("D-wide", key=eve, code=1).text
    guarded.vote_by_hand("D-wide", eve)
    guarded.commit()
    assert "outside their paths" in guarded.refusal().text

    guarded.branch("narrow", {"src/a.py": "a = 2\n"})
    guarded.request("D-narrow", "--merge-into", "main")
    guarded.approve("D-narrow", key=eve)
    guarded.push("HEAD:main")

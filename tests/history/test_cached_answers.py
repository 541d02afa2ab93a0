"""An answer from the cache is the one that the command would work out now."""

import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest

from git_agent import clock, style
from git_agent.clock import WatchedTime
from support.repos import AGENT

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
READS = (
    *("status --json", "inbox --json", "log --json", "list", "search queue --json"),
    *("show D-1", "show M-x/MS-001 --json"),
)


def answers(repo, reads, **options):
    return [repo.agent(*read.split(), **options) for read in reads]


def changed_answers(repo, change, reads, **options):
    """Fill the cache, make a change, and check that the cache then hides nothing."""
    before = answers(repo, reads)
    assert answers(repo, reads) == before
    change()
    after = answers(repo, reads, **options)
    shutil.rmtree(repo.path / ".git/agent-cache")
    assert answers(repo, reads, **options) == after
    return {read for read, old, new in zip(reads, before, after, strict=True) if old != new}


@pytest.fixture
def busy(repo):
    repo.mission()
    repo.ask("D-1", "--mission", "M-x", "--wait")
    return repo


def test_a_write_outdates_every_answer(busy):
    def work():
        busy.agent("decision", "approve", "D-1")
        busy.agent("milestone", "start", "M-x/MS-001", "--as", AGENT)

    assert changed_answers(busy, work, READS) == set(READS)


def test_work_in_a_detached_worktree_outdates_an_answer(busy, tmp_path):
    other = busy.worktree(tmp_path / "other", "topic")
    other.git("switch", "--detach")
    reads = ["inbox --json", "search queue --json"]

    assert changed_answers(busy, lambda: other.ask("D-2"), reads) == set(reads)


@pytest.mark.parametrize(
    ("change", "read"),
    [
        (["agent", "hooks", "install"], "status --json"),
        (["config", "user.email", AGENT], "inbox --json"),
        (["switch", "--detach", "HEAD~"], "list"),
    ],
)
def test_a_change_that_makes_no_commit_outdates_an_answer(busy, change, read):
    assert changed_answers(busy, lambda: busy.git(*change), [read]) == {read}


def test_another_time_zone_gets_its_own_answer(busy):
    assert changed_answers(busy, lambda: None, ["show D-1"], env={"TZ": "XYZ-7:45"})


def test_an_answer_ends_when_a_waitpoint_lapses(repo):
    deadline = datetime.now(UTC) + timedelta(seconds=8)
    waitpoint = repo.ask("D-1", "--wait", "--expires", deadline.isoformat(), "--json").json
    repo.json("status")
    time.sleep(max((deadline - datetime.now(UTC)).total_seconds(), 0))

    assert [one["decision_id"] for one in repo.json("status")["expired"]] == [waitpoint["id"]]


def test_a_warning_is_repeated_with_the_answer(repo):
    repo.ask("D-1")
    repo.approve_by_hand("D-1", by=AGENT)
    repo.commit()
    first, second = answers(repo, ["show D-1"] * 2)

    assert first == second and second.rules == {"self-approval"}


def test_a_watched_time_changes_at_the_first_later_moment_that_it_was_compared_with():
    now, hour = WatchedTime.of(NOON), timedelta(hours=1)

    assert NOON - hour <= now < NOON + 3 * hour
    assert not NOON + 2 * hour <= now
    assert now.changes_at == NOON + 2 * hour


def test_an_age_lasts_until_its_next_unit():
    now = WatchedTime.of(NOON)

    assert style.age("2026-03-01T09:20:00Z", now) == "2h ago"
    assert now.changes_at == NOON + timedelta(minutes=20)


@pytest.mark.parametrize(
    "use",
    [str, lambda now: now.timestamp(), lambda now: NOON - now, lambda now: now + timedelta(1)],
)
def test_any_other_use_of_a_watched_time_lets_no_answer_last(use):
    with clock.watched() as now:
        use(clock.now())

    assert now.changes_at == now.moment

"""Running a contract's commands: `milestone validate`, with and without --check, and `pass`."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support import by_hand
from support.process import HUNG_SECONDS

# The child holds the output open for as long as it lives, so reading to the end proves it dead.
LINGERS = f"sleep {2 * HUNG_SECONDS} & echo started; wait"


@contextmanager
def validating(repo, *options):
    command = [sys.executable, "-m", "git_agent", "milestone", "validate", "M-x/MS-001", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell that runs the tests in the background has them ignore Ctrl-C.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, cwd=repo.path, **pipes) as process:
        signal.signal(signal.SIGINT, earlier)
        yield process


def ran(repo, *options, code=0):
    answer = repo.json("milestone", "validate", "--check", *options, code=code)
    return [result["id"] for result in answer["results"]]


def test_exit_codes_are_recorded_and_only_a_blocking_failure_fails(repo):
    repo.mission(command="echo noise")
    repo.agent("contract", "add", "M-x/MS-001", "Fast", "--command", "exit 7", "--advisory")
    assert repo.json("milestone", "validate", "M-x/MS-001")["ok"]
    repo.agent("contract", "add", "M-x/MS-001", "Stable", "--command", "kill -9 $$")
    assert not repo.json("milestone", "validate", "M-x/MS-001", code=1)["ok"]

    results = repo.read_json(by_hand.evidence())["results"]
    assert [result["exit_code"] for result in results] == [0, 7, 137]
    log = (repo.path / ".agent/missions/M-x/command-log.md").read_text()
    assert log.count("exit 7: `exit 7`") == 2


def test_a_command_past_its_time_is_stopped_with_its_children(repo):
    repo.mission(command=LINGERS)
    with validating(repo, "--timeout", "0.2") as process:
        assert "timed out" in process.communicate(timeout=HUNG_SECONDS)[1]
    assert process.returncode == 1
    assert repo.read_json(by_hand.evidence())["results"][0]["timed_out"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_output_is_live_and_an_interruption_stops_all_and_writes_nothing(repo, ending):
    repo.mission(command=LINGERS)
    start = repo.rev()
    with validating(repo) as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=HUNG_SECONDS)[1]
    assert (process.returncode, repo.rev(), repo.status()) == (128 + ending, start, "")


def test_pass_runs_only_what_lacks_evidence_for_the_present_code(repo, tmp_path):
    runs = tmp_path / "runs"
    repo.mission(command=f"echo >> {runs}")
    for id in ("M-x/MS-001", "M-x/MS-002"):
        repo.agent("milestone", "validate", id)
    repo.finish("M-x/MS-001")
    assert runs.read_text() == "\n" * 2
    repo.write("README.md", "Changed, and not committed.\n")
    repo.finish("M-x/MS-002")
    assert runs.read_text() == "\n" * 3


def test_a_failure_on_new_code_outweighs_an_earlier_pass(repo):
    repo.mission(command="test ! -f broken")
    repo.agent("milestone", "start", "M-x/MS-001")
    repo.agent("milestone", "validate", "M-x/MS-001")
    repo.commit_file("broken", "")
    assert repo.agent("milestone", "pass", "M-x/MS-001", code=1).rules == {"milestone-evidence"}
    assert repo.state_of("M-x/MS-001") == "in_progress"
    assert repo.read_json(by_hand.evidence())["results"][-1]["exit_code"] == 1


def test_a_command_cannot_be_attested_away(repo):
    repo.mission(command="false")
    refusal = repo.agent("milestone", "attest", "M-x/MS-001", "VC-001", "-m", "Trust me.", code=1)
    assert "only running it counts" in refusal.err


def test_check_catches_a_pass_that_rested_on_an_uncommitted_file(repo, home, tmp_path):
    repo.mission(command="test -f fix")
    repo.write("fix", "")
    repo.finish("M-x/MS-001")
    ci = repo.clone(tmp_path / "ci", "--no-local", "--depth=1")
    ci.git("switch", "--quiet", "--detach")
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")

    assert ran(repo) == ["M-x/MS-001"]
    assert ran(ci, code=1) == ["M-x/MS-001"]
    assert (ci.rev(), ci.status()) == (repo.rev(), "")


def test_check_covers_what_was_reported_or_named_or_changed_since(repo, tmp_path):
    runs = tmp_path / "runs"
    repo.mission(command=f"echo >> {runs}", assertions=[{"text": "Ships", "command": "true"}])
    repo.finish("M-x/MS-001")
    assert ran(repo) == ["M-x/MS-001"]
    assert ran(repo, "M-x") == ["M-x/MS-001", "M-x"]
    assert ran(repo, "M-x/MS-002") == ["M-x/MS-002"]
    assert ran(repo, "--since", "HEAD") == []

    base = repo.rev()
    repo.finish("M-x/MS-002")
    repo.agent("milestone", "validate", "M-x")
    runs.unlink()
    assert ran(repo) == ["M-x/MS-001", "M-x/MS-002", "M-x"]
    assert runs.read_text() == "\n"
    repo.agent("mission", "complete", "M-x")
    assert ran(repo) == []
    assert ran(repo, "--since", base) == ["M-x/MS-001", "M-x/MS-002", "M-x"]


def test_check_runs_the_legal_command_and_not_one_that_was_slipped_in(repo):
    repo.mission(command="test ! -f broken")
    repo.finish("M-x/MS-001")
    by_hand.edit_assertion(repo, 1, command="true")
    repo.commit_file("broken", "")
    assert ran(repo, code=1) == ["M-x/MS-001"]

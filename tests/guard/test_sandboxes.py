"""Our commands, under what the clients' shell tools do to git."""

import pytest

from support.process import needs, run_program

GEMINI = {
    "GEMINI_CLI": "1",
    "GIT_CONFIG_COUNT": "2",
    "GIT_CONFIG_KEY_0": "core.hooksPath",
    "GIT_CONFIG_VALUE_0": "",
    "GIT_CONFIG_KEY_1": "core.sshCommand",
    "GIT_CONFIG_VALUE_1": "",
}


def test_with_hooks_off_a_command_still_checks_and_installs_nothing_in_the_work_tree(hooked):
    asked = hooked.agent("ask", "Split it?", "--id", "D-1", "--no-wait", env=GEMINI)
    assert "hook" not in asked.err
    hooked.agent("decision", "reopen", "D-1", env=GEMINI, code=1)
    installed = hooked.agent("hooks", "install", env=GEMINI, code=None)
    assert "core.hooksPath is empty" in installed.out + installed.err
    assert hooked.git("status", "--porcelain").out == ""


def test_an_empty_ssh_command_is_named_with_the_ways_out(repo):
    repo.git("remote", "add", "origin", "ssh://git.invalid/shop.git")
    said = repo.agent("ask", "Split it?", "--no-wait", env=GEMINI | {"GIT_SSH": "false"}).err
    assert "not yet shared" in said and "MCP tool" in said and "GIT_SSH_COMMAND" in said


def test_with_a_read_only_git_folder_reads_work_and_writes_point_to_the_tool(repo):
    needs("unshare")
    repo.ask("D-1")
    script = 'mount --bind -o ro .git .git && exec "$@"'
    sandbox = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-"]
    if run_program([*sandbox, "true"], repo.path).code:
        pytest.skip("unshare cannot mount here")

    def agent(*words):
        return run_program([*sandbox, "git", "agent", *words], repo.path)

    assert "D-1" in agent("resume").expect(0).out
    for words in (["decision", "cancel", "D-1"], ["sync"]):
        assert "MCP tool" in agent(*words).expect(3).err

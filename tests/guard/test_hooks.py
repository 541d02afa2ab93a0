"""The hooks, with each client's documented input and output."""

import json
import sys

import pytest

from support.process import run_program

POLICY = ".agent/policy.toml"
GUARD = '\n[[guard]]\ncommands = ["terraform apply*"]\naction = "external_side_effect"\n'


@pytest.fixture
def guarded(repo):
    repo.commit_file(POLICY, (repo.path / POLICY).read_text() + GUARD)
    return repo


def bash(line, folder, tool="Bash"):
    return {"tool_name": tool, "tool_input": {"command": line}, "cwd": str(folder)}


def answer(repo, event, client="claude", env=None):
    text = event if isinstance(event, str) else json.dumps(event)
    out = repo.git("agent", "hook", "pre-shell", "--client", client, input=text, env=env).out
    return json.loads(out) if out else None


def reason(repo, line, env=None):
    denial = answer(repo, bash(line, repo.path), env=env)
    return denial and denial["hookSpecificOutput"]["permissionDecisionReason"]


def test_each_client_is_denied_in_its_own_way_with_the_line_that_asks(guarded):
    top, line = guarded.path, "cd infra && terraform apply"
    text = (
        'In this project "terraform apply*" needs a person\'s approval. Ask for it with:\n'
        f"cd {top}/infra && git agent ask --command 'terraform apply'\n"
        "Once it is approved, run it with:\n"
        f"cd {top}/infra && git agent gate run -- terraform apply\n"
    )
    decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
    nested = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
    gemini = bash("cd ../infra && terraform apply", top, "run_shell_command")
    gemini["tool_input"]["dir_path"] = "docs"

    assert answer(guarded, bash(line, top), "codex") == nested
    assert answer(guarded, bash(line, top, "run_in_terminal"), "vscode") == nested
    assert answer(guarded, bash(line, top, "Shell"), "claude") == nested
    assert answer(guarded, gemini, "gemini") == {"decision": "deny", "reason": text}
    assert answer(guarded, {"command": line, "cwd": str(top)}, "cursor") == {
        "permission": "deny",
        "user_message": text,
        "agent_message": text,
    }
    assert answer(guarded, bash(line, top, "create_file"), "vscode") is None
    assert reason(guarded, 'git commit -m "run terraform apply"') is None


def test_a_guard_holds_until_the_remotes_default_branch_lifts_it(guarded, tmp_path):
    guarded.git("branch", "--move", "trunk")
    clone = guarded.clone(tmp_path / "clone")
    clone.git("branch", "main", "HEAD~")
    clone.git("revert", "--no-edit", "HEAD")
    assert "git agent ask" in reason(clone, "terraform apply")

    clone.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    assert reason(clone, "terraform apply") is None

    clone.git("switch", "--detach", "HEAD~")
    assert "git agent ask" in reason(clone, "terraform apply")


def test_the_project_still_guards_an_agent_that_has_left_it(guarded, tmp_path):
    denial = str(answer(guarded, bash("terraform apply", tmp_path)))
    assert f"cd {guarded.path} && git agent gate run -- sh -c " in denial


def test_what_cannot_be_judged_is_denied_only_if_it_may_be_guarded(guarded, tmp_path):
    (tmp_path / "tree_sitter.py").write_text("raise ImportError('a broken install')")
    broken = {"PYTHONPATH": str(tmp_path)}
    assert "a broken install" in reason(guarded, "terraform apply", broken)
    assert reason(guarded, "ls", broken) is None

    assert answer(guarded, '{"new_field": "terraform apply"}')
    assert answer(guarded, "ls") is None

    guarded.commit_file(POLICY, GUARD.replace('"]', '"'))
    assert "broken TOML" in reason(guarded, "terraform apply")
    assert reason(guarded, "ls") is None


def test_an_unguarded_command_loads_next_to_nothing(guarded):
    def imported(*arguments, input=""):
        command = [sys.executable, "-X", "importtime", *arguments]
        report = run_program(command, guarded.path, input=input).expect(0).err
        return {line.rpartition("|")[2].strip() for line in report.splitlines()}

    event = json.dumps(bash("terraform plan", guarded.path))
    hook = imported("-m", "git_agent", "hook", "pre-shell", "--client", "claude", input=event)
    extra = hook - imported("-c", "import contextlib, gc, json, runpy")
    assert {name.partition(".")[0] for name in extra} == {"git_agent"}


def test_a_session_starts_with_the_text_of_resume(repo):
    repo.mission()
    text = repo.agent("resume", "--as", "agent:cursor").out.rstrip("\n")
    start = ("hook", "session-start", "--client")
    assert "Move the queue" in text
    assert repo.agent(*start, "cursor").json == {"additional_context": text}
    assert repo.agent(*start, "vscode", env={"GIT_AGENT_ACTOR": "agent:cursor"}).json == {
        "hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}
    }

"""Our commits follow the project's hooks and settings, and its settings leave our trailers be."""

import shlex

import pytest

from git_agent.errors import CannotRun
from git_agent.git import project_trailers
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from support.hooks import write_hook
from support.repos import AGENT, LEAD

SIGN_OFF = f"Signed-off-by: Ana <{LEAD}>"
ASKED = f"Agent-Decision: D-1 new -> open by {AGENT}"


def trailers(repo):
    return repo.message().rpartition("\n\n")[2].split("\n")


@pytest.mark.parametrize("name", ["prepare-commit-msg", "commit-msg"])
def test_a_message_hook_adds_trailers_and_changes_nothing_else(repo, name):
    lie = f"Agent-Decision: D-1 open -> approved by {LEAD}"
    rewrite = f"printf '%s\\n' 'SHOP-1: mine' '' '{SIGN_OFF}' '{lie}' >\"$1\""
    write_hook(repo.path / ".git/hooks" / name, f"#!/bin/sh\n{rewrite}\n")
    repo.agent("hooks", "install")
    repo.ask("D-1")
    assert repo.message().startswith("chore(decision): ")
    assert trailers(repo) == [ASKED, SIGN_OFF]


def test_format_signoff_signs_off_and_a_hook_that_refuses_stops_nothing(repo):
    write_hook(repo.path / ".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n")
    repo.git("config", "format.signOff", "true")
    repo.ask("D-1")
    assert trailers(repo) == [ASKED, SIGN_OFF]


@pytest.mark.parametrize(("wanted", "added"), [("^Signed-off-by: ", [SIGN_OFF]), ("SHOP-1", [])])
def test_a_hook_that_refuses_for_want_of_a_sign_off_gets_one(repo, wanted, added):
    write_hook(repo.path / ".git/hooks/commit-msg", f'#!/bin/sh\ngrep -q "{wanted}" "$1"\n')
    repo.agent("hooks", "install")
    repo.ask("D-1")
    assert trailers(repo) == [ASKED, *added]


def test_trailer_settings_neither_reshape_ours_nor_add_others(hooked):
    hooked.ask("D-1")
    settings = {"separators": "#", "agent-decision.key": "Verdict #", "seen.command": "echo yes"}
    for key, value in settings.items():
        hooked.git("config", f"trailer.{key}", value)
    hooked.approve_by_hand("D-1")
    hooked.commit("docs: agree\n\nBug #42", "--edit", "--verbose")
    assert trailers(hooked) == ["Bug #42", f"Agent-Decision: D-1 open -> approved by {LEAD}"]


def test_gpg_ssh_program_signs_for_a_public_key_but_not_for_a_key_file(signed, ana, home):
    public = signed.write("../vault.pub", ana.public.read_text())
    sign = f'ssh-keygen -Y sign -n "$4" -f {shlex.quote(str(ana.private))} "$7"'
    write_hook(home / "vault", f'#!/bin/sh\n[ "$6" = "{public}" ] && {sign}\n')
    signed.git("config", "gpg.ssh.program", "~/vault")
    for id, key in (("D-1", public), ("D-2", ana.private)):
        signed.ask(id)
        signed.agent("decision", "approve", id, "--key", key)
        assert signed.state_of(id) == "approved"

    signed.ask("D-3")
    refusal = signed.agent("decision", "approve", "D-3", "--key", ana.public, code=3)
    assert "gpg.ssh.program=ssh-keygen" in refusal.err


def test_a_hook_that_hangs_is_killed_and_named(repo, monkeypatch):
    write_hook(repo.path / ".git/hooks/commit-msg", "#!/bin/sh\nsleep 600\n")
    monkeypatch.setattr(project_trailers, "_HOOK_SECONDS", 0.2)
    with pytest.raises(CannotRun, match="commit-msg hook ran for"):
        project_trailers.project_trailers(Repository(Git.here().elsewhere(repo.path)), "chore: x\n")

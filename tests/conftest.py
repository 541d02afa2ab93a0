"""Every test gets a home and a git configuration of its own, and real repositories."""

import os
import sys
from pathlib import Path

import pytest

from git_agent.git.actor import CLIENT_VARIABLES
from support import process, warm
from support.browser import chromium, new_tab
from support.keys import Key
from support.prepared import built_once
from support.repos import LEAD, Repo
from support.reviews import LINES, protect

SHARED = Path(__file__).resolve().parents[2] / "shared"
_FORGE_VARIABLES = ("CI_", "FORGEJO_", "GH_", "GITEA_", "GITHUB_", "GITLAB_")
"""With these, a test would call the forge whose job runs the suite."""
_CONFIG = f"""\
[user]
name = Ana
email = {LEAD}
[init]
defaultBranch = main
[gc]
auto = 0
[maintenance]
auto = false
[core]
fsync = none
"""


def pytest_configure(config):
    config.addinivalue_line("markers", "cold: its hooks start a real interpreter")
    config.addinivalue_line("markers", "quick: set on each test that needs no repository")


def pytest_itemcollected(item):
    is_random = item.path.name in ("test_fuzzing.py", "test_random_histories.py")
    if not is_random and not {"tmp_path", "tab", "unpacked"} & set(item.fixturenames):
        item.add_marker("quick")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(_CONFIG)
    # With no bytecode, each hook would compile the whole program again.
    unwanted = ("PYTHONDONTWRITEBYTECODE", "NO_COLOR", "PAGER", "EMAIL", *CLIENT_VARIABLES)
    for name in list(os.environ):
        if name.startswith(("GIT_", "SSH_", "XDG_", *_FORGE_VARIABLES)) or name in unwanted:
            monkeypatch.delenv(name)
    settings = {
        "HOME": str(home),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(tmp_path_factory.getbasetemp()),
        "GIT_EDITOR": "true",
        "GIT_AGENT_DEBUG": "1",
        "TZ": "UTC",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return home


@pytest.fixture(scope="session")
def _warm_python():
    with warm.hook_python() as program:
        yield program


@pytest.fixture(autouse=True)
def _hook_python(request, _warm_python, monkeypatch):
    if not request.node.get_closest_marker("cold"):
        monkeypatch.setitem(process.HOOK_PYTHON, "program", _warm_python)


@pytest.fixture
@built_once
def plain(tmp_path):
    """A repository with one commit, which does not use git agent yet."""
    repo = Repo.create(tmp_path / "work")
    repo.commit_file("README.md", "A project.\n", "docs: begin")
    return repo


@pytest.fixture
@built_once
def repo(plain):
    """A project with no hooks, so that a plain commit lets anything in."""
    plain.agent("init", "--no-hooks")
    return plain


@pytest.fixture
@built_once
def hooked(plain):
    plain.agent("init")
    return plain


@pytest.fixture
@built_once
def server(tmp_path, repo):
    """A bare repository with the push hook. It is `repo`'s origin, and has its main."""
    server = Repo.create(tmp_path / "server.git", "--bare")
    server.agent("hooks", "install", "--server")
    repo.git("remote", "add", "origin", server.path)
    repo.push("--set-upstream", "main")
    return server


@pytest.fixture(scope="session")
def ana(tmp_path_factory):
    return Key.create(tmp_path_factory.mktemp("keys"), LEAD)


@pytest.fixture(scope="session")
def bo(tmp_path_factory):
    return Key.create(tmp_path_factory.mktemp("keys"), "bo@example.com")


@pytest.fixture
@built_once
def signed(repo, ana):
    """`repo` with Ana as its approver. Name it before `server`, which must then start empty."""
    policy = (repo.path / ".agent/policy.toml").read_text()
    repo.commit_file(".agent/policy.toml", policy + ana.as_approver, "chore: enrol Ana")
    return repo


@pytest.fixture(scope="module")
def browser():
    """Playwright holds the thread's event loop, so it must stop before the MCP tests need one."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser):
    with new_tab(browser) as tab:
        yield tab


@pytest.fixture
def shared():
    """Other people's schemas and samples, which the project does not carry."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED


@pytest.fixture
@built_once
def gated(signed, ana):
    """Ana approves every change to src/ on main. Name it before `server`."""
    signed.commit_file("src/app.py", LINES)
    signed.git("config", "agent.signingKey", ana.private)
    protect(signed, ana)
    return signed

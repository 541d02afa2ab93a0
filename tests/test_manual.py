"""The manual: its examples run, its links resolve, and the commands that it names exist."""

import re
import shutil
from functools import cache
from pathlib import Path

import pytest

from git_agent.cli.main import root
from support.command_lines import subcommand, unknown_words
from support.examples import examples_in, parse, play
from support.prepared import built_once
from support.repos import Repo

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted(TOP.glob("docs/*.md"))]
EXAMPLES = [example for page in PAGES for example in examples_in(page)]
REFERENCE = {"CHANGELOG.md", "cli.md", "glossary.md", "performance.md", "rules.md"}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def milestone(title, check, *needs):
    assertions = [{"text": f"{title} works", "command": check}]
    return {"title": title, "depends_on": needs, "assertions": assertions}


PLAN = {
    "id": "M-queue",
    "title": "Move the job queue to Postgres",
    "milestones": [
        milestone("Schema", "test -f schema.sql"),
        milestone("Workers", "grep -q retry worker.py", "Schema"),
        milestone("Dashboard", "test -f dashboard.html", "Schema"),
        milestone("Load test", "test -f load.txt", "Workers"),
        milestone("Cut over", "test -f cutover.md", "Dashboard", "Load test"),
    ],
}


@pytest.fixture
def _keys(home, ana, bo):
    """Ana's own key, and Bo's."""
    (home / ".ssh").mkdir()
    for key, name in ((ana, "id_ed25519"), (bo, "bo")):
        for suffix in ("", ".pub"):
            shutil.copy(f"{key.private}{suffix}", home / f".ssh/{name}{suffix}")


@pytest.fixture
def empty_scene(tmp_path, _keys):
    return {"": tmp_path}


@pytest.fixture
def new_scene(plain, tmp_path, _keys):
    """Ana's clone and its server. Neither has heard of git agent."""
    server = Repo.create(tmp_path / "shop.git", "--bare")
    plain.git("remote", "add", "origin", server.path)
    plain.push("--set-upstream", "main")
    return {"": plain.path, "lead": plain.path, "server": server.path}


@pytest.fixture
@built_once
def lead(signed, server, ana):
    """Ana's clone of a project that gates *.sql on main, and whose server has the push hook."""
    signed.agent("policy", "protect", "main", "--path", "*.sql", "--sign-with", ana.private)
    signed.git("config", "agent.signingKey", ana.private)
    signed.push()
    return signed


@pytest.fixture
@built_once
def planned(lead):
    lead.plan(PLAN)
    lead.push()
    return lead


@pytest.fixture
def team_scene(lead, server, tmp_path, _keys):
    """That project, with an agent in a clone of its own."""
    agent = server.clone(tmp_path / "agent", hooks=True)
    return {"lead": lead.path, "server": server.path, "agent": agent.path}


@pytest.fixture
def mission_scene(planned, team_scene):
    """The same, with M-queue active."""
    return team_scene


@pytest.fixture
def worktrees_scene(mission_scene, tmp_path):
    """The same, with three agents in worktrees."""
    clone = Repo(mission_scene["agent"])
    return mission_scene | {name: clone.worktree(tmp_path / name, name).path for name in "abc"}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda one: f"{one.page}-{one.scene}")
def test_an_example_prints_what_its_page_shows(example, request, tmp_path):
    assert example.commands
    play(example, request.getfixturevalue(f"{example.scene}_scene"))


def test_every_page_about_a_task_has_an_example():
    assert {page.name for page in PAGES} - {example.page for example in EXAMPLES} <= REFERENCE


@cache
def anchors_of(page):
    """Return the anchors that GitHub gives to the page's headings."""
    tokens = parse(page)
    titles = [tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def spans_of(page):
    return [span for token in parse(page) for span in token.children or []]


@each_page
def test_every_relative_link_resolves(page):
    broken = []
    for span in spans_of(page):
        link = span.attrs.get("href") or span.attrs.get("src")
        if link and "://" not in link:
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(link)
    assert broken == []


def test_a_wrong_command_or_option_is_noticed():
    assert unknown_words("milestone finish M-queue/1") == ["finish"]
    assert unknown_words('submit --land [--force] -m "--x" && make --y') == ["--force"]


@each_page
def test_every_command_and_option_exists(page):
    spans = [span.content for span in spans_of(page) if span.type == "code_inline"]
    blocks = [token.content for token in parse(page) if token.info in ("sh", "console")]
    code = "\n".join(spans + blocks).replace("\\\n", "")
    lines = re.findall(r"(?:^|\$ |\$\(|&& )git[ -]agent ([^\n)]*)", code, re.M)
    lines = [line for line in lines if " / " not in line]  # A forge names a job WORKFLOW / JOB.
    lines += [span for span in spans if " " in span and subcommand(root, span.split()[0])]
    assert {line: words for line in lines if (words := unknown_words(line))} == {}

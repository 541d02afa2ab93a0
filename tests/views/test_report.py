import re
import shutil
from itertools import combinations

import pytest

from git_agent.records.mission import Mission
from git_agent.views.report.diagram import HEIGHT, WIDTH, diagram_of
from support import foreign
from support.browser import chromium
from support.repos import AGENT

HOSTILE = "</script></title></svg>\"'><img src=x onerror=window.hit=1>{{ 7*7 }}\u202e" + "W" * 150
VISIBLE = "[...document.querySelectorAll('{}')].filter(e => e.checkVisibility()).map(e => e.id)"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    with chromium(program, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


def report(repo, *options):
    page = repo.path.parent / "out/report.html"
    repo.agent("report", "-o", page, *options)
    return page


def test_the_page_shows_what_is_legal_at_a_commit_and_no_path_of_this_machine(repo):
    assert "Nothing waits for a verdict." in report(repo).read_text()
    repo.ask("D-1")
    repo.approve_by_hand("D-1", by=AGENT)
    repo.commit()

    page = report(repo).read_text()
    assert "1 illegal change" in page
    assert re.search(r'<article[^>]* id="D-1"[^>]* data-state="open"', page)
    assert str(repo.path.parent) not in page
    assert "illegal change" not in report(repo, "--at", "HEAD~").read_text()
    assert "cannot write" in repo.agent("report", "-o", "README.md/x.html", code=3).text


def test_an_approval_is_marked_stale_once_its_proposal_changes(repo):
    repo.commit_file("adr/0001-a.md", foreign.adr())
    repo.agent("import", "adr")
    assert 'class="mark stale"' not in report(repo).read_text()
    repo.commit_file("adr/0001-a.md", foreign.adr(title="Use SQS"))
    assert 'class="mark stale"' in report(repo).read_text()


def test_a_graph_reads_left_to_right_and_leaves_out_implied_edges():
    needs = {1: [], 2: [1], 3: [1], 4: [1, 2], 5: [3, 4], 6: []}
    common = {"title": "T", "validation_contract_ref": "x"}
    milestones = [
        {"milestone_id": f"MS-{n}", "status": "planned", "depends_on": [f"MS-{m}" for m in own]}
        | common
        for n, own in needs.items()
    ]
    times = dict.fromkeys(("created_at", "updated_at"), "2026-01-01T00:00:00Z")
    drawn = diagram_of(
        Mission(
            schema_version=1,
            mission_id="M-1",
            status="draft",
            milestones=milestones,
            **common | times,
        )
    )

    left = dict(zip(needs, (box.x for box in drawn.boxes), strict=True))
    assert all(left[need] + WIDTH < left[n] for n, own in needs.items() for need in own)
    assert all(a.x != b.x or abs(a.y - b.y) > HEIGHT for a, b in combinations(drawn.boxes, 2))
    assert len(drawn.arrows) == 5


def test_hostile_text_stays_text_and_fits_a_phone_in_light_and_dark(repo, tab):
    milestone = {"title": HOSTILE, "description": HOSTILE, "assertions": [HOSTILE]}
    repo.plan({"id": "M-x", "title": HOSTILE, "milestones": [milestone]})
    for id in ("D-1", "D-2"):
        repo.ask(id, "--option", HOSTILE, "--option", "reject", "--mission", "M-x", prompt=HOSTILE)
    repo.agent("decision", "supersede", "D-1", "--by", "D-2", "-m", HOSTILE, "--as", HOSTILE[:50])
    page, backgrounds = report(repo), set()

    for scheme in ("light", "dark"):
        tab.open(page, width=360, scheme=scheme)
        tab.value("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert tab.value("document.documentElement.scrollWidth <= innerWidth")
        backgrounds.add(tab.value("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    assert tab.value("[window.hit, document.images.length, document.scripts.length]") == [
        None,
        0,
        1,
    ]
    assert tab.value("document.querySelector('h3').textContent") == HOSTILE.replace(
        "\u202e", r"\u202e"
    )
    assert tab.seen("Runtime.exceptionThrown", "Log.entryAdded") == []
    assert [one["request"]["url"] for one in tab.seen("Network.requestWillBeSent")] == [
        page.as_uri()
    ]

    tab.value(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'hit=1'}))"
    )
    assert tab.value("window.hit") is None


def test_a_thousand_decisions_are_searched_filtered_and_followed_by_keyboard(repo, tab, tmp_path):
    files = {f"decisions/D-{n}.json": foreign.decision(f"D-{n}") for n in range(1_000)}
    files["decisions/D-500.json"] |= {
        "prompt": "Feed the zebra?",
        "status": "superseded",
        "superseded_by_decision_id": "D-999",
    }
    repo.agent("import", foreign.write_to(tmp_path / "old", files))
    tab.open(report(repo))
    rows = VISIBLE.format("#decisions .item")
    assert len(tab.value(rows)) == 30

    tab.press("/", *"ZEBRA")
    assert tab.value(rows) == ["D-500"]
    tab.value("document.querySelector('#D-500 summary').focus()")
    tab.press("Enter", "Tab")
    while tab.value("document.activeElement.hash") != "#D-999":
        assert tab.value("document.activeElement.closest('#D-500') !== null")
        tab.press("Tab")
    tab.press("Enter")
    tab.wait_until("!document.getElementById('D-999').hidden")
    assert tab.value("[document.activeElement.parentNode.id, search.value]") == ["D-999", ""]
    assert tab.value("document.getElementById('D-999').open")

    tab.press("/", "Tab", "s")
    assert tab.value(rows) == ["D-500"]
    tab.press("Escape")
    assert len(tab.value(rows)) == 1_000

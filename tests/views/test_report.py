import re
from itertools import combinations

from playwright.sync_api import expect

from git_agent.records.mission import Mission
from git_agent.views.pages.diagram import HEIGHT, WIDTH, diagram_of
from support import foreign
from support.browser import PHONE, fits_its_window, visible_ids
from support.repos import AGENT

HOSTILE = "</script></title></svg>\"'><img src=x onerror=window.hit=1>{{ 7*7 }}\u202e" + "W" * 150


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


def test_an_imported_adr_says_why_in_the_words_of_the_version_that_was_imported(repo):
    context = "## Context\n\nJobs were lost <b>twice</b>.\n\n## Consequences\n\nOne more table.\n"
    repo.commit_file("adr/0001-a.md", f"{foreign.adr()}\n{context}")
    repo.agent("import", "adr")
    repo.commit_file("adr/0001-a.md", foreign.adr(title="Use SQS"))

    page = report(repo).read_text()
    assert re.findall("<h4>(.*?)</h4>", page) == ["Decision", "Context", "Consequences"]
    assert "Jobs were lost" in page
    assert "<b>twice" not in page
    assert "<dt>Reason</dt>" not in page


def test_a_revocation_a_failed_check_and_a_vote_by_a_removed_key_are_each_named(signed, ana, bo):
    sign = ("--sign-with", ana.private)
    signed.agent("policy", "add-approver", bo.name, "--key", bo.public, *sign)
    for id, key in (("D-old", bo), ("D-gone", ana)):
        signed.ask(id)
        signed.agent("decision", "approve", id, "--key", key.private)
    signed.agent("decision", "revoke", "D-gone", "--key", ana.private)
    signed.agent("policy", "remove-approver", bo.name, *sign)
    signed.mission(milestones=1, command="false")
    signed.agent("milestone", "start", "M-x/MS-001", "--as", AGENT)
    signed.agent("milestone", "pass", "M-x/MS-001", "--as", AGENT, code=1)

    page = report(signed).read_text()
    assert "D-gone</a> <b>revoked</b>" in page
    assert "M-x/MS-001</a> <b>check failed</b>" in page
    assert 'href="#M-x/MS-001">M-x/MS-001 VC-001</a>' in page
    assert f"{bo.name} signed <b>approve</b>. It was valid when cast." in page
    assert "does not count" not in page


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
    page, backgrounds, requests = report(repo).as_uri(), set(), set()
    tab.on("request", lambda request: requests.add(request.url))
    tab.set_viewport_size(PHONE)

    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        tab.goto(page)
        tab.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert fits_its_window(tab)
        backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    assert requests == {page}
    assert tab.evaluate("[document.images.length, document.scripts.length]") == [0, 1]
    assert tab.locator("h3").first.text_content() == HOSTILE.replace("\u202e", r"\u202e")

    inject = (
        "document.body.append(Object.assign(document.createElement('script'), {text: 'hit=1'}))"
    )
    tab.evaluate(inject)
    assert tab.evaluate("window.hit") is None


def test_a_reader_searches_follows_a_link_goes_back_and_prints(repo, tab, tmp_path):
    files = {f"decisions/D-{n}.json": foreign.decision(f"D-{n}") for n in range(100)}
    files["decisions/D-50.json"] |= {
        "rationale": "Someone must feed the zebra (daily).",
        "status": "superseded",
        "superseded_by_decision_id": "D-99",
    }
    repo.agent("import", foreign.write_to(tmp_path / "old", files))
    for id in ("D-asked", "D-settled"):
        repo.ask(id)
    repo.agent("decision", "approve", "D-settled")
    tab.goto(report(repo).as_uri())
    assert len(visible_ids(tab, "#decisions .item")) == 30
    tab.emulate_media(media="print")
    assert len(visible_ids(tab, "#decisions .item")) == 101
    tab.emulate_media(media="screen")

    tab.keyboard.type("/ZEBRA (")
    assert visible_ids(tab, "#decisions .item") == ["D-50"]
    assert tab.locator("#D-50 summary mark").all_inner_texts() == ["zebra", "("]
    searched = tab.url
    tab.locator("#D-50 summary").press("Enter")
    tab.locator("#D-50 a[href='#D-99']").first.press("Enter")
    expect(tab.locator("#D-99 summary")).to_be_focused()
    expect(tab.locator("#search")).to_have_value("")
    tab.go_back()
    expect(tab.locator("#search")).to_have_value("ZEBRA (")
    tab.keyboard.press("Escape")
    tab.goto(searched)
    assert visible_ids(tab, "#decisions .item") == ["D-50"]

    tab.keyboard.press("Escape")
    tab.select_option("#state", "open")
    assert tab.locator(".step:visible a").all_inner_texts() == ["D-asked"]
    tab.get_by_label("Copy the command").press("Enter")
    expect(tab.locator(".copy.done")).to_be_visible()
    assert tab.evaluate("navigator.clipboard.readText()") == "git agent approve D-asked"

"""Where findings land, and what a reviewer is advised of."""

from support.repos import AGENT
from support.reviews import LINES, ask_to_merge, branch, findings, line_with, on_main, propose

POLICY = ".agent/policy.toml"
MISSION = ".agent/missions/M-x/mission.json"


def test_gated_code_is_marked_on_the_lines_that_change_as_head_counts_them(gated):
    branch(gated)
    edited = LINES.replace("line 8\n", "eight\nand a half\n").replace("line 15\n", "")
    gated.commit_file("src/app.py", edited)
    on_main(gated, "src/app.py", "a\nb\nc\n" + LINES)

    (finding,) = gated.json("review", code=1)["findings"]
    assert (finding["path"], finding["lines"]) == ("src/app.py", [[8, 9], [15, 15]])


def test_deleted_binary_renamed_and_foreign_files_each_get_a_real_place(gated):
    gated.write("src/gone.py", "Gone.\n")
    gated.commit_file("src/mode.sh", "true\n")
    branch(gated)
    gated.git("rm", "--quiet", "src/gone.py", "src/app.py")
    gated.write("src/队列 a,b.py", LINES.replace("line 5\n", "five\n"))
    gated.write("src/logo.png", b"\x89PNG\0\n\n")
    (gated.path / "src/mode.sh").chmod(0o755)
    gated.commit()

    assert [place for _, *place in findings(gated, code=1)] == [
        ["src/队列 a,b.py", 5],
        [POLICY, line_with(gated, POLICY, "[[protect]]")],
        ["src/logo.png", 1],
        ["src/mode.sh", 1],
        ["src/队列 a,b.py", 5],
    ]


def test_a_change_that_deletes_the_policy_is_still_marked_on_a_real_file(repo):
    branch(repo)
    repo.git("rm", "--quiet", POLICY)
    repo.commit()
    assert findings(repo, code=1) == [("record-deleted", "README.md", 1)]


def test_an_illegal_step_is_on_its_status_line_at_head_though_the_merge_moves_it(repo):
    repo.mission(milestones=3)
    repo.finish("M-x/MS-003")
    branch(repo)
    text = (repo.path / MISSION).read_text()
    repo.commit_file(MISSION, text.replace('"status": "passed"', '"status": "failed"'))
    on_main(repo, MISSION, "\n\n" + text)

    line = line_with(repo, MISSION, '"status": "failed"')
    assert ("illegal-step", MISSION, line) in findings(repo, code=1)


def test_fingerprints_differ_and_survive_a_rebase(gated):
    branch(gated)
    gated.write("src/b.py", "b\n")
    false = "\n".join(f"Agent-Decision: D-9 {s} by {AGENT}" for s in ("new -> open", "x -> y"))
    gated.commit_file("src/app.py", LINES + "more\n", f"feat: more\n\n{false}")
    before = gated.json("review", code=1)["findings"]
    on_main(gated, "src/app.py", "first\n" + LINES)
    gated.git("rebase", "--quiet", "main")
    after = gated.json("review", code=1)["findings"]

    assert len({one["fingerprint"] for one in before}) == 4
    assert [one["fingerprint"] for one in before] == [one["fingerprint"] for one in after]
    assert [one["line"] for one in before] != [one["line"] for one in after]


def test_evidence_that_has_aged_is_a_warning_once(repo):
    repo.mission()
    branch(repo)
    repo.finish("M-x/MS-002")
    assert findings(repo, code=0) == []

    repo.commit_file("app.py", "changed\n")
    line = line_with(repo, MISSION, '"status": "passed"')
    assert findings(repo, code=0) == [("aged-evidence", MISSION, line)]

    repo.git("branch", "--force", "main")
    repo.commit_file("app.py", "changed again\n")
    assert findings(repo, code=0) == []


def test_editing_a_proposal_warns_by_what_became_of_it(repo):
    verdicts = {"a.md": ["approve"], "r.md": ["reject"], "s.md": ["supersede", "--by", "D-new"]}
    repo.ask("D-new")
    for path, (verb, *options) in verdicts.items():
        repo.commit_file(path, "Plan.\n")
        propose(repo, f"D-{path[0]}", path)
        repo.agent("decision", verb, f"D-{path[0]}", *options)
    branch(repo)
    for path in verdicts:
        repo.commit_file(path, "Plan.\nMore.\n")

    assert findings(repo, code=0) == [
        ("proposal-edited", "a.md", 2),
        ("proposal-dismissed", "r.md", 2),
        ("proposal-dismissed", "s.md", 2),
    ]
    propose(repo, "D-again", "r.md")
    repo.agent("decision", "approve", "D-again")
    assert [one for one in findings(repo) if "r.md" in one] == [("standing-decision", "r.md", 2)]


def test_notices_name_the_approval_and_the_decisions_that_stand(gated):
    for id, resource in {"D-dir": "./src/", "D-gone": "src/*.py", "D-other": "src/app"}.items():
        gate = ("--action", "architecture", "--resource", resource)
        gated.agent("decision", "request", "Keep it small?", *gate, "--id", id, "--as", AGENT)
        gated.agent("decision", "approve", id)
    gated.agent("decision", "revoke", "D-gone")
    branch(gated)
    gated.commit_file("src/app.py", LINES + "more\n")
    ask_to_merge(gated)
    gated.agent("decision", "approve", "D-m")

    told = [(f["rule"], f["record"], f["line"]) for f in gated.json("review")["findings"]]
    assert told == [("standing-decision", "D-dir", 21), ("authorised-change", "D-m", 21)]

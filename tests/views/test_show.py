"""`show` and `status`."""

from rich.cells import cell_len

from support.faults import self_approve
from support.repos import AGENT, LEAD
from support.waits import lapsed_wait

CHECKS = [{"text": "It runs", "command": "true"}, "It reads well"]
PLAN = {
    "id": "M-x",
    "title": "Move the queue",
    "milestones": [
        {"title": "迁移数据", "assertions": CHECKS},
        {"title": "Workers", "depends_on": [1], "assertions": CHECKS},
    ],
}


def heading(repo, id):
    return repo.agent("show", id).out.splitlines()[0]


def test_the_next_step_leads_a_mission_to_its_end(repo):
    repo.plan({**PLAN, "milestones": PLAN["milestones"][:1]}, activate=False)
    steps = []
    while missions := repo.json("status")["missions"]:
        words = missions[0]["next"].split()[2:]
        steps.append(" ".join(word for word in words[:3] if word.islower()))
        repo.agent(*words)
    assert steps == [
        *("mission activate", "next --start", "milestone attest"),
        *("submit --land", "mission complete"),
    ]

    page = repo.agent("show", "M-x/1").out
    assert "VC-001  passed    It runs" in page
    assert "VC-002  attested  It reads well" in page


def test_status_names_the_blockers_and_what_waits(repo):
    repo.mission(command="false")
    repo.agent("milestone", "start", "M-x/1")
    repo.agent("milestone", "validate", "M-x/1", code=1)
    question = repo.json("mission", "block", "M-x", "-m", "May we go on?", "--as", AGENT)
    status = repo.json("status")

    (mission,), (waiting,) = status["missions"], status["waiting"]
    assert [one["status"] for one in mission["blockers"]] == ["pending", "failed"]
    assert mission["next"] == f"git agent wait {waiting['id']}"
    assert waiting["blocks"][0]["mission_id"] == question["id"]
    text = repo.agent("status").out
    assert "May we go on?" in text
    assert "Nothing does: the policy lists no approver" in text
    assert "commit-msg  not installed" in text


def test_status_says_which_hook_enforces_a_gate(signed):
    def enforcers():
        gates = signed.json("status")["gates"]
        return next(one["enforced_by"] for one in gates if one["action"] == "credential")

    assert enforcers() == []
    signed.agent("hooks", "install")
    assert "pre-push, unless it is skipped" in enforcers()


def test_a_mission_is_drawn_with_wide_titles_lined_up(repo):
    repo.plan({**PLAN, "milestones": [{**one, "owner": "bo"} for one in PLAN["milestones"]]})
    first, joint, second = repo.agent("show", "M-x").out.splitlines()[-3:]

    assert [line[:3] for line in (first, joint, second)] == ["  ○", "  │", "  ○"]
    assert cell_len(first.partition("bo")[0]) == cell_len(second.partition("bo")[0])
    assert second.endswith("after MS-001")


def test_colour_is_only_for_those_who_ask_and_text_stays_text(repo):
    repo.ask("D-1", prompt="Go?\x1b[2J")
    assert "\x1b" not in repo.agent("show", "D-1").out + repo.agent("status").out
    repo.git("config", "color.ui", "always")
    assert "\x1b[33mopen" in repo.agent("show", "D-1").out
    assert "\x1b" not in repo.agent("show", "D-1", env={"NO_COLOR": "1"}).out


def test_json_is_the_record_and_at_reads_the_past(repo):
    repo.ask("D-1")
    repo.agent("decision", "approve", "D-1")
    assert repo.json("show", "D-1") == repo.read_json(".agent/decisions/D-1.json")
    assert heading(repo, "D-1") == "D-1 approved, unsigned"
    assert repo.json("show", "D-1", "--at", "HEAD~")["status"] == "open"


def test_a_signed_decision_shows_its_votes_and_all_that_qualifies_it(signed, ana):
    signed.commit_file("plan.md", "One.\n")
    signed.agent("decision", "request", "So?", "--proposal", "plan.md", "--id", "1", "--as", AGENT)
    signed.agent("decision", "approve", "D-1", "--key", ana.private, "--once")
    page = signed.agent("show", "D-1").out
    assert page.startswith("D-1 approved\n")
    assert "1 of 1 signed approvals" in page
    assert f"{LEAD}  approve" in page

    resource = signed.json("show", "D-1")["gate"]["resource_ref"]
    signed.agent("gate", "check", "--action", "architecture", "--resource", resource, "--consume")
    signed.commit_file("plan.md", "Two.\n")
    signed.agent("decision", "revoke", "D-1", "--key", ana.private)
    marks = heading(signed, "D-1").split(", ")[1:]
    assert sorted(marks) == ["revoked", "stale", "used"]


def test_a_forged_approval_is_shown_as_open(repo):
    repo.ask("D-1")
    self_approve(repo, "D-1")
    assert repo.state_of("D-1") == "open"
    assert heading(repo, "D-1") == "illegal: its file says approved, which has no effect"
    assert [one["id"] for one in repo.json("status")["waiting"]] == ["D-1"]


def test_a_lapsed_waitpoint_shows_as_expired_everywhere(repo):
    repo.mission()
    id = lapsed_wait(repo, "D-1", "--mission", "M-x")

    assert heading(repo, id) == f"{id} expired"
    assert [one["id"] for one in repo.json("status")["expired"]] == [id]
    assert repo.json("inbox")[0]["blocks"][0]["status"] == "expired"
    assert repo.json("resume")["waitpoints"][0]["status"] == "expired"

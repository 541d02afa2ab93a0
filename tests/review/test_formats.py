"""Each format keeps its consumer's limits, and users' text stays text."""

import json
import re
from dataclasses import replace
from urllib.parse import unquote

import jsonschema
import pytest
from markdown_it import MarkdownIt

from git_agent.git.changed_lines import Span
from git_agent.records.decision import Decision
from git_agent.records.mission import Mission
from git_agent.review.advice import AGED_EVIDENCE, STANDING_DECISION
from git_agent.review.annotations import Annotation
from git_agent.review.ci_formats import github, gitlab, rdjson, sarif
from git_agent.review.markdown_summary import render as summary
from git_agent.review.review import PendingApproval, Review
from git_agent.review.text import render as text
from git_agent.rules.change import Move
from git_agent.rules.finding import Finding
from git_agent.rules.merge_gate import MERGE_GATE
from support.repos import AGENT
from support.reviews import HOSTILE, LINES, ask_to_merge, branch

PATH = "::error::src/a,b 100%\n队列.py"
RULES = (MERGE_GATE, AGED_EVIDENCE, STANDING_DECISION)
TIMES = {"created_at": "2026-03-01T09:30:00Z", "updated_at": "2026-03-01T09:30:00Z"}


def review_of(words=HOSTILE, count=1, path=PATH):
    """`count` of everything, with `words` wherever a user's text can go."""
    decision = Decision.model_validate(
        {"schema_version": 1, "decision_id": "D-1", "type": "approval", "status": "approved"}
        | dict.fromkeys(("requested_by", "prompt", "rationale", "resolved_by"), words)
        | {"options": [words] * 12, "selected_option": words, **TIMES}
        | {"gate": {"action": "architecture", "resource_ref": words}}
    )
    ids = [f"MS-{number:03}" for number in range(1, count + 2)]
    milestones = [
        {"milestone_id": id, "title": words, "status": "passed", "validation_contract_ref": "c"}
        | {"depends_on": ids[:index]}
        for index, id in enumerate(ids)
    ]
    mission = Mission.model_validate(
        {"schema_version": 1, "mission_id": "M-x", "title": words, "status": "active", **TIMES}
        | {"milestones": milestones, "validation_contract_ref": "c"}
    )
    annotations = [
        Annotation(
            Finding(rule, path, words, words), path, [Span(3, 4), Span(9, 9)], f"{rule.id}{n}"
        )
        for rule in RULES
        for n in range(count)
    ]
    moves = [Move("D-1", "", None, decision)] * count
    moves += [Move(f"M-x/{one.id}", "", None, one) for one in mission.milestones]
    lists = moves, [PendingApproval(decision, words)] * count, [mission] * count, [words] * count
    return Review("main", "a" * 40, "b" * 40, 1, annotations, {}, *lists)


def output(form, review=None):
    return "\n".join(form(review or review_of()))


def workflow_commands(log):
    """As the runner reads them: after leading space, and with its own order of unescaping."""
    for line in re.split("[\r\n]", log):
        if found := re.match(r"\s*::(\w+) ?(.*?)::(.*)", line):
            pairs = (pair.split("=", 1) for pair in found[2].split(",") if pair)
            yield found[1], {key: unquote(value) for key, value in pairs}, unquote(found[3])


def assert_inert_on_a_forge(page):
    tokens = MarkdownIt("commonmark").parse(page)
    inline = [child for token in tokens for child in token.children or ()]
    kinds = {token.type for token in (*tokens, *inline)}
    assert not kinds & {"html_block", "html_inline", "image", "link_open", "code_block"}
    prose = " ".join(token.content for token in inline if token.type == "text")
    assert not re.search(r"@\w|[#!]\d|GH-\d|://|www\.|:fire:|/merge|\$x", prose)
    return tokens


@pytest.mark.parametrize("form", [text, github, sarif, gitlab, rdjson, summary])
def test_no_format_lets_text_command_a_runner_or_a_terminal(form):
    log = re.sub(r"\x1b\[[\d;]*m", "", output(form, review_of(path="::error::##[error]x")))
    assert not re.search(r"##\[|[\x1b\r\u202e]", log)
    assert len(list(workflow_commands(log))) == (3 if form is github else 0)


def test_workflow_commands_carry_the_path_and_the_text_intact():
    commands = list(workflow_commands(output(github)))
    assert [level for level, *_ in commands] == ["error", "warning", "notice"]
    _, properties, message = commands[0]
    assert properties == {"file": PATH, "line": "3", "endLine": "4", "title": "merge-gate"}
    assert "100%0A" in message and "(also changed at line 9)\nFix: Hi" in message


def test_past_githubs_caps_the_rest_is_counted_and_logged():
    log = output(github, review_of("😀" * 5000, count=25, path="a.py"))
    commands = list(workflow_commands(log))
    assert [level for level, *_ in commands] == ["error"] * 10 + ["warning"] * 10 + ["notice"] * 10
    assert commands[9][2].endswith("And 15 more errors, in this step's log.")
    assert max(len(message.encode("utf-16-le")) // 2 for *_, message in commands) <= 4096
    assert log.count("[merge-gate]") == 15 and "25 errors, 25 warnings, 25 notices" in log


@pytest.mark.parametrize(
    ("form", "schema"), [(sarif, "sarif-schema-2.1.0"), (rdjson, "rdjson-DiagnosticResult")]
)
def test_the_json_formats_pass_their_schemas(shared, form, schema):
    schema = json.loads((shared / f"formats/{schema}.json").read_text())
    for review in (review_of(), review_of(count=0)):
        document = json.loads(output(form, review))
        jsonschema.validate(document, schema, format_checker=jsonschema.FormatChecker())


def test_sarif_has_what_code_scanning_needs_beyond_the_schema():
    (run,) = json.loads(output(sarif))["runs"]
    assert [one["level"] for one in run["results"]] == ["error", "warning", "note"]
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        assert result["partialFingerprints"]["primaryLocationLineHash"]
        location = result["locations"][0]["physicalLocation"]
        uri = location["artifactLocation"]["uri"]
        assert re.fullmatch(r"[\w%./]+", uri, re.ASCII) and unquote(uri) == PATH
        assert location["region"] == {"startLine": 3, "endLine": 4}
        assert "{{0}}" in result["message"]["text"] and "!\\[i\\](" in result["message"]["text"]
        assert_inert_on_a_forge(result["message"]["markdown"])


def test_sarif_keeps_errors_and_counts_what_code_scanning_would_drop():
    review = review_of("x")
    error, _, notice = review.annotations
    (run,) = json.loads(output(sarif, replace(review, annotations=[error, *[notice] * 5001])))[
        "runs"
    ]
    assert len(run["results"]) == 5000 and run["results"][0]["level"] == "error"
    assert "Left out: 2 notices." in json.dumps(run["invocations"])


def test_gitlab_and_reviewdog_get_their_own_severities_and_paths():
    issues = json.loads(output(gitlab))
    assert [one["severity"] for one in issues] == ["blocker", "minor", "info"]
    assert issues[0]["location"] == {"path": PATH, "lines": {"begin": 3, "end": 4}}
    assert issues[0].keys() == {"description", "check_name", "fingerprint", "severity", "location"}

    diagnostics = json.loads(output(rdjson, review_of(path="caf\udce9")))["diagnostics"]
    assert [one["severity"] for one in diagnostics] == ["ERROR", "WARNING", "INFO"]
    assert diagnostics[0]["location"]["path"] == "caf\ufffd"
    assert_inert_on_a_forge(diagnostics[0]["message"])


def test_the_summary_holds_no_mention_link_or_markup_of_a_users():
    tokens = assert_inert_on_a_forge(output(summary))
    assert {token.tag for token in tokens if token.type == "heading_open"} == {"h2", "h3"}
    (graph,) = (token.content for token in tokens if token.type == "fence")
    labels = re.findall(r'^  n\d+\["(.*)<br>passed"\]:::passed$', graph, re.M)
    assert len(labels) == 2 and "  n0 --> n1\n" in graph
    assert all(re.fullmatch(r"([\w ,-]|#\d+;)+", label) for label in labels)


def test_a_huge_summary_fits_a_step_summary_and_mermaid():
    page = output(summary, review_of("😀 " * 3000, count=60, path="😀" * 3000))
    assert len(page.encode()) < 1 << 20
    assert "- and 30 more" in page and "The graph leaves out 21 milestones." in page
    for graph in re.findall(r"```mermaid(.*?)```", page, re.S):
        assert len(graph) < 50_000 and graph.count("-->") <= 500


def test_an_error_exits_1_in_every_format_and_the_summary_says_what_to_do(gated, tmp_path):
    gated.mission()
    branch(gated)
    gated.commit_file("src/app.py", LINES + "more\n")
    gated.finish("M-x/MS-001")
    gated.ask("D-1")
    gated.agent("decision", "reject", "D-1", "-m", "Too costly.")
    gated.ask("D-forged")
    gated.approve_by_hand("D-forged")
    gated.commit()
    ask_to_merge(gated)
    for form in ("text", "github", "sarif", "gitlab", "rdjson"):
        assert "merge-gate" in gated.agent("review", "--format", form, code=1).out

    file = tmp_path / "summary.md"
    printed = gated.agent("review", "--format", "markdown", "-o", file, code=1)
    page = file.read_text()
    assert "merge-gate" in printed.rules
    assert page.startswith("## This change may not merge into main\n")
    assert "git agent approve D-m`" in page
    assert f"Asked by `{AGENT}`, about merging into `main`" in page
    assert "Rejected by `ana@example.com`. Reason: Too costly." in page
    assert "Approved by" not in page
    assert "Step 1: planned → **passed**" in page and "```mermaid" in page

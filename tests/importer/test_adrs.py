import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from git_agent.importer import adr_folder
from git_agent.importer.adr import Adr
from git_agent.importer.dates import time_in
from git_agent.records import gate_subject
from git_agent.records.import_manifest import UNKNOWN_TIME
from git_agent.records.model import sha256
from git_agent.records.trailers import Declaration
from git_agent.rules.checker import check
from git_agent.rules.governing_policy import Administrator, GoverningPolicy
from support.foreign import adr, empty_project, source


def read(files):
    def gate_of(path):
        return gate_subject.proposal(path, sha256(path))

    return adr_folder.read(source(files), empty_project(), gate_of, "adr")


def one(text, name="0001-use-postgres.md"):
    (conversion,) = read({name: text}).conversions
    return conversion


def successors(files):
    records = {one.path: one.record for one in read(files).conversions}
    paths = {record.id: path for path, record in records.items()}
    return {
        path: paths[record.superseded_by_decision_id]
        for path, record in records.items()
        if record.superseded_by_decision_id in paths
    }


@pytest.mark.parametrize(
    ("state", "spellings"),
    {
        "approved": [
            *("ACCEPTED", "{accepted}", "[Accepted]", "**Approved**", "✅ Accepted", "`accepted`"),
            *("Accepted (2020/01/02)", "2020-01-02: accepted", "~~Proposed~~ Accepted", "已接受"),
            "- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected",
            "Accepted\n\nAmends [2. Deprecated APIs are rejected](0002-x.md)",
            "Accepted (partially superseded by ADR-0039)",
            "![accepted](https://example.com/badge.svg)",
            "Accepted (not yet implemented)",
            "- 2020-01-02: Proposed\n- 2020-02-03: Accepted",
            "Accepted <!-- proposed | rejected -->",
        ],
        "open": ["Proposed", "pending", "on hold", "Draft", "In review"],
        "rejected": ["Rejected", "declined."],
        "canceled": ["Deprecated", "Withdrawn"],
        "superseded": ["Superseded", "Superceded by ADR-99", "Superseded by the new queue"],
    }.items(),
)
def test_a_status_is_read_however_it_is_spelled(state, spellings):
    assert {text: one(adr(text)).record.status for text in spellings} == dict.fromkeys(
        spellings, state
    )


def test_an_unclear_status_is_reported_and_never_approved():
    for text in (
        *("", "Not accepted", "Accepted?", "To be accepted", "Partly superseded", "Unaccepted"),
        *("{proposed | rejected | accepted}", "Accepted | Rejected", "Accepted or Rejected"),
        *("Accepted, Proposed, Deprecated", "Accepted pending review", "Conditionally accepted"),
        *("Accepted if legal agrees", "Accepted, then rejected", "Accepted\n\nDeprecated"),
        *("~~Accepted~~", "<del>Accepted</del>", "<!-- Accepted -->", "- [ ] Accepted"),
        *("Active discussion", "Final review", "Accepted in part", "Done when benchmarks exist"),
        "- 2020-01-02: Accepted\n- 2020-02-03: Proposed",
        *("Accepted\n\nThis was reverted in May.", "Proposed → Accepted", "Accepted: no"),
        *(
            "Accepted (partially)",
            "承認（条件付き）",
            "承認されていない",
            "Akzeptiert, wenn es läuft",
        ),
        *("Accepté sous réserve", "No aceptado", "已接受 / 已拒绝", "已接受（部分）"),
    ):
        conversion = one(adr(text))
        assert (text, conversion.record.status) == (text, "open")
        assert conversion.notes, text


def test_the_status_is_found_wherever_a_style_puts_it():
    for page in (
        "---\nstatus: accepted\n---\n# T\n",
        "---\nStatus: {accepted}\ntitle: Queue: which one\n---\n",
        '\ufeff---\r\nstatus: "Accepted"\r\n---\r\n# T\r\n',
        "# T\n\n* Status: accepted\n* Date: 2020-01-02\n",
        "# T\n\n**Date:** 2020-01-02 · **Status:** Accepted · **Decider:** Cy\n",
        "# T\n\n> **Status**: Accepted\n",
        "# T\n\n**Status**\n\nAccepted\n",
        "# T\n\n| | |\n|-|-|\n| Status | Accepted |\n| Date | 2020-01-02 |\n",
        "| Status | Date | Author(s) |\n|-|-|-|\n| Accepted | 2020-01-02 | Cy |\n\n## Context\n",
        "T\n=\n\nStatus\n------\nAccepted\n",
        "---\rstatus:\xa0accepted\r---\r#\xa0T\r",
        "# T\n\n- [Status](#status)\n- [Context](#context)\n\n## Status\nAccepted\n",
        "# T\n\n- Status\n- Context\n\n## Status\nAccepted\n",
        "## Contents\n\n1. [Status: Rejected](#x)\n\n# T\n\n## Status\nAccepted\n",
        "# ADR 1\n\n## Use a queue\n\n### Status\nAccepted\n\n### Context\nText\n",
        "# Shop\n\n## Changelog\n\n# Use a queue\n\n## Status\nAccepted\n",
        "# T\n\n## About this page\n\n| Owner | Cy |\n|-|-|\n| Status | Accepted |\n",
        "# T\n\n| Date | Status |\n|-|-|\n| 2020-01-02 | Draft |\n| 2020-02-03 | Accepted |\n",
        "# T\n\n<table><tr><th>Status</th><td><b>Accepted</b></td></tr></table>\n",
        "# T\n\n## Status\n\n### Accepted\n",
        "# T\n\n## Decision\n\nWe will.\n\n### Status\n\nAccepted\n",
        '# T\n\n## Status\n\n> Write "proposed", "accepted" or "rejected".\n\nAccepted\n',
        '+++\nstatus = "accepted"\n+++\n# T\n',
        "# State (Redux)\n\n## Status\nAccepted\n",
        "# Title\n\nUse a queue\n\n## Status\nAccepted\n",
        "# T\n##Status\nAccepted\n",
        "# T\n\n## Status: Accepted\n",
        "# T\n\n## Context\n\nText.\n\n## 4. Status\n\nAccepted\n",
    ):
        assert (page, one(page).record.status) == (page, "approved")


def test_a_status_in_an_example_or_about_something_else_does_not_count():
    for body in (
        "```yaml\nstatus: accepted\n```",
        "    status: accepted",
        "`status: accepted`",
        "Status:\n\n- Accepted\n- Rejected",
        "~~~\n## Status\n\nAccepted\n~~~",
        "## Context\n\nStatus: accepted",
        "## Options\n\n### Kafka\n\n#### Status\n\nAccepted",
        "## Options\n\n### Status\n\nAccepted",
        "## Context\n\nText\n\n# Option B\n\n## Status\n\nAccepted",
        "## Kafka\n\n### Status\n\nAccepted\n\n## Redis\n\nText",
        "## Status quo\n\nAccepted",
        "| Related | Status |\n|-|-|\n| ADR-2 | Accepted |",
        "| ADR | Date | Status |\n|-|-|-|\n| 2 | 2020-01-02 | Accepted |\n| 3 | | Accepted |",
    ):
        assert (body, one(f"# T\n\n{body}\n").record.status) == (body, "open")


def test_a_madr_gives_its_options_outcome_deciders_and_date():
    record = one(
        "---\nstatus: accepted\ndate: 2021-03-04\ndecision-makers: [Ana, Bo]\n---\n"
        "# ADR-0001: Pick a queue\n\n## Considered Options\n\n"
        "* [Redis](https://example.com) streams\n  * fast\n* Postgres – we run it\n\n"
        '## Decision Outcome\n\nChosen option: "Postgres", because\n\n* it is there\n'
    ).record

    assert (record.type, record.prompt) == ("architecture", "Pick a queue")
    assert record.options == ["Redis streams", "Postgres – we run it"]
    assert record.selected_option == "Postgres – we run it"
    assert (record.resolved_by, record.resolved_at) == ("Ana, Bo", "2021-03-04T00:00:00.000Z")
    assert record.rationale == 'Chosen option: "Postgres", because\n- it is there'


@pytest.mark.parametrize(
    ("choice", "selected"),
    [
        ("Option 2, because it is", "C++"),
        ('"C", because', "C"),
        ('"Rust", because', "Rust"),
        ("'Say \"yes, because\"', because", 'Say "yes, because"'),
    ],
)
def test_the_chosen_option_is_never_taken_for_another(choice, selected):
    options = '## Options\n\n1. C\n2. C++\n3. Say "yes, because"\n'
    page = f"# T\n\nStatus: accepted\n\n{options}\n## Decision\n\nChosen option: {choice}"
    assert one(page).record.selected_option == selected


def test_nothing_is_invented_for_a_missing_decider_or_an_invalid_date():
    conversion = one(adr(head="Date: 2017-02-31\n\nDeciders: {list everyone involved}"))

    assert (conversion.record.resolved_by, conversion.record.requested_by) == ("unknown",) * 2
    assert conversion.record.resolved_at == UNKNOWN_TIME
    assert "2017-02-31" in conversion.notes[0]
    assert one(adr(), "2019-05-06-queue.md").record.created_at.startswith("2019-05-06")


def test_dates_are_read_in_any_spelling_that_means_one_day():
    same = ("2020-03-14", "2020/3/14", "14.03.2020", "14/03/2020", "03/14/2020", "20200314")
    same += ("14 March 2020", "Mar 14th, 2020", "14-MAR-2020", "2020年3月14日", "{2020-03-14}")
    assert set(map(time_in, same)) == {"2020-03-14T00:00:00.000Z"}
    assert time_in("2020-03-14 8:30 pm +01:00") == "2020-03-14T19:30:00.000Z"
    assert set(map(time_in, ("03/04/2020", "2020-13-01", "YYYY-MM-DD", "May 2020", 7))) == {None}


def test_supersession_is_read_from_either_side():
    assert successors(
        {
            "0001-a.md": adr("Superceded by [B](0002-b.md)"),
            "0002-b.md": adr("Accepted\n\nSuperseded by\nADR 3"),
            "0003-c.md": adr(),
            "0004-d.md": adr("Accepted\n\nSupersedes [3. Split into parts](./0003-c.md)"),
            "0005-e.md": adr(head="> Superseded by [D](0004-d.md#status)."),
            "0006-f.md": "---\nstatus: superseded\nsuperseded-by: ADR-0004\n---\n# F",
        }
    ) == {
        "0001-a.md": "0002-b.md",
        "0002-b.md": "0003-c.md",
        "0003-c.md": "0004-d.md",
        "0005-e.md": "0004-d.md",
        "0006-f.md": "0004-d.md",
    }


def test_an_amendment_a_part_or_a_proposal_supersedes_nothing():
    for status in (
        "Accepted\n\nAmends [1. A](0001-a.md)",
        "Accepted\n\nPartially supersedes ADR-1",
        "Accepted\n\nSupersedes section 2 of ADR-1",
        "Accepted\n\nSupersedes: none; amends [A](0001-a.md)",
        "Accepted. It neither amends nor supersedes ADR-1",
        "Proposed\n\nSupersedes ADR-1",
    ):
        assert (status, successors({"0001-a.md": adr(), "0002-b.md": adr(status)})) == (status, {})


def test_a_number_names_the_adr_of_the_same_folder_or_none():
    files = {f"{folder}/0002-new.md": adr() for folder in "abc"} | {"c/0002-other.md": adr()}
    files |= {f"{folder}/0001-old.md": adr("Superseded by ADR-2") for folder in "abc"}

    assert successors(files) == {"a/0001-old.md": "a/0002-new.md", "b/0001-old.md": "b/0002-new.md"}
    assert len({one.record.id for one in read(files).conversions}) == len(files)


def test_a_number_never_reaches_into_a_folder_that_counts_for_itself():
    files = {
        "a/0001-x.md": adr(),
        "a/0002-y.md": adr(),
        "b/0002-z.md": adr("Accepted\n\nSupersedes 1"),
    }
    assert successors(files) == {}


@pytest.mark.parametrize(
    ("heading", "approved", "rejected", "superseded"),
    [
        ("ステータス", "承認済み（2024-01-02）", "却下", "ADR-0002 により置き換え"),
        ("状態 (Status)", "採用 / Accepted", "不採用", "置き換え済み（ADR-0002）"),
        ("状态", "已采纳", "已拒绝", "被 ADR-0002 取代"),
        ("Status", "Angenommen am 02.01.2024", "Abgelehnt", "Ersetzt durch ADR-2"),
        ("État", "Acceptée", "Rejeté", "Remplacé par [B](0002-b.md)"),
        ("Estado", "Aprobada", "Rechazada", "Reemplazada por ADR-0002"),
    ],
)
def test_a_status_is_read_in_other_languages(heading, approved, rejected, superseded):
    for form in ("# T\n\n## {}\n\n{}\n", "# T\n\n- {}: {}\n", "# T\n\n| {} | {} |\n|-|-|\n"):
        states = [one(form.format(heading, word)).record.status for word in (approved, rejected)]
        assert states == ["approved", "rejected"]
        files = {"0001-a.md": form.format(heading, superseded), "0002-b.md": adr()}
        assert successors(files) == {"0001-a.md": "0002-b.md"}


@pytest.mark.parametrize(
    ("suffix", "state", "body"),
    [
        ("rst", "approved", "Status\n------\n\n**Accepted** 2020-01-02"),
        ("rst", "approved", ".. contents::\n\n:Status: Accepted\n:Date: 2020-01-02"),
        ("rst", "approved", "====== ========\nOwner  Cy\nStatus Accepted\n====== ========"),
        ("rst", "approved", ".. list-table::\n\n   * - Status\n     - Accepted"),
        ("rst", "approved", "Status\n   Accepted"),
        ("rst", "open", ".. Status: Accepted\n\nFor example::\n\n   Status: Accepted"),
        ("adoc", "approved", ":status: accepted"),
        ("adoc", "approved", ":word: Accepted\n\n[[status]]\n== Status\n\n*{word}*"),
        ("adoc", "approved", "Status:: [line-through]#Proposed# Accepted"),
        ("adoc", "approved", '[cols="1h,3"]\n|===\n|Owner\n|Cy\n\n|Status\n|Accepted\n|==='),
        ("adoc", "approved", "|===\n|Date |Status\n\n|2020-01-02\n|Accepted\n|==="),
        ("adoc", "approved", "Status\n------\nAccepted"),
        ("adoc", "open", "// Status: Accepted\n////\nStatus: Accepted\n////"),
        ("adoc", "open", "[source]\n----\nStatus: Accepted\n----\n\n Status: Accepted"),
        ("adoc", "open", "ifdef::final[]\nStatus: Accepted\nendif::[]"),
    ],
)
def test_restructuredtext_and_asciidoc_are_read_by_their_structure(suffix, state, body):
    title = {"rst": "1. Queue\n========", "adoc": "= 1. Queue"}[suffix]
    record = one(f"{title}\n\n{body}\n", f"0001-queue.{suffix}").record
    assert (record.prompt, record.status) == ("Queue", state)


def test_links_are_followed_between_markups():
    assert successors(
        {
            "0001-a.rst": ":Status: Superseded by :doc:`the next <0002-b>`",
            "0002-b.adoc": "== Status\n\nSuperseded by xref:0003-c.rst[the next]",
            "0003-c.rst": ":Status: Superseded by `the next`_\n\n.. _the next: 0004-d.md",
            "0004-d.md": adr(),
        }
    ) == {"0001-a.rst": "0002-b.adoc", "0002-b.adoc": "0003-c.rst", "0003-c.rst": "0004-d.md"}


def test_a_document_cannot_pull_in_another_file(tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("Accepted\n")
    for name, include in (
        ("1.rst", f".. include:: {other}"),
        ("1.rst", f".. raw:: html\n   :file: {other}"),
        ("1.rst", f".. csv-table::\n   :file: {other}"),
        ("1.adoc", f"include::{other}[]"),
    ):
        page = f"Status\n------\n\n{include}\n\nContext\n-------\n\n{include}\n"
        record = one(page, name).record
        assert (record.status, record.rationale) == ("open", "")


def test_the_rationale_says_why_and_names_the_source_of_each_excerpt():
    page = "# T\n\nStatus: accepted\n\n## Context\n\nSums\ndrift.\n\n## Decision\n\nRound once.\n"
    assert one(page).record.rationale == "Context: Sums drift.\n\nDecision: Round once."

    page += "\n## Why\n\n### Audits\n\n- They check\n- They fine\n\n## Rollout\n\nIn May.\n"
    assert one(page).record.rationale.startswith("Why: Audits\n\n- They check\n- They fine\n\nCon")
    assert [(part.topic, part.heading) for part in Adr.parse("1.md", page).passages] == [
        ("context", "Context"),
        ("decision", "Decision"),
        ("reasons", "Why"),
        (None, "Rollout"),
    ]


def test_a_cycle_of_supersessions_is_broken_and_reported():
    files = {"1-a.md": adr("Superseded by 2"), "2-b.md": adr("Superseded by 1")}
    first, second = read(files).conversions
    assert (first.record.superseded_by_decision_id, first.notes) == ("D-2-b", [])
    assert second.record.superseded_by_decision_id == "D-unknown"
    assert "D-1-a" in second.notes[0]


def test_a_field_for_a_successor_that_is_left_blank_supersedes_nothing():
    for blank in (
        "",
        "\nDate: 2020-01-02",
        "—",
        "None",
        "N/A",
        "_(none yet)_",
        "ADR-XXXX",
        "— (see 2)",
    ):
        field = f"**Superseded by:** {blank}"
        for page in (adr(head=field), adr(f"Accepted\n\n{field}"), f"{adr()}\n## Links\n{field}"):
            assert (page, one(page).record.status) == (page, "approved")


def test_a_banner_or_a_tag_in_the_title_outweighs_an_older_status():
    banner = "> **Note:** This ADR has been superseded by [B](./0002-b.md) and no longer applies."
    files = {"0001-a.md": adr(head=banner), "0002-b.md": adr()}

    assert successors(files) == {"0001-a.md": "0002-b.md"}
    assert one(adr(title="Queue [DEPRECATED]")).record.status == "open"
    assert one(adr(title="19) Queue {#adr_0019}")).record.prompt == "Queue"


def test_templates_indexes_and_other_pages_are_passed_over_with_a_reason():
    skipped = {
        **dict.fromkeys(("README.md", "0000-template.md", "adr000-template.md"), adr()),
        "templates/short.md": adr(),
        "0009-x.md": adr("{status}", title="{short title}"),
        "guide/setup.md": "# Setup\n",
        "0010-x.org": "* X",
        "0012-empty.md": "\n",
        "diagram.png": b"\x89PNG",
        "shop/SHOP-ADR-0000-template.md": adr(title="Shop: how to write one"),
        "0/index.adoc": "---\ntitle: ADR template\nstatus: Accepted\n---\n",
        "adr.adoc": "= ADR-XXX - Some change\n\n== Status\n\nAccepted",
        "0000-テンプレート.md": adr(),
        "Vorlage.rst": ":Status: Accepted",
        "0013-new.md": adr(title="[Title]"),
        "0014-deep.rst": "".join(f"{' ' * n}a\n\n" for n in range(400)),
        "0016-broken.rst": "*a " * 2_001,
        "0015-long.rst": "a" * 500_001,
        "0011-x.md": b"\xff\xfe#\0",
    }
    taken = {"0005-use-a-template-engine.md": adr(), "0006-queue/README.md": adr()}
    taken |= {"0007-email-template.md": adr(title="Email template"), "old/adr-008.md": "# Keys"}
    reading = read(skipped | taken)

    assert reading.reasons.keys() == skipped.keys()
    assert [one.record.id for one in reading.conversions] == [
        "D-0005-use-a-template-engine",
        "D-0006-queue",
        "D-0007-email-template",
        "D-adr-008",
    ]


_PIECES = st.sampled_from(
    [
        *(
            "# ",
            "## ",
            "\n",
            "\n\n",
            "---\n",
            "* ",
            "> ",
            "|",
            "|-|-|\n",
            "```",
            "~~",
            "<!--",
            ": ",
        ),
        *("Status", "status: ", "## Status\n", "## Options\n* ", "## Decision\nChosen option: "),
        *("Rejected", "Superseded by ", "Supersedes ", "ADR-1", "2", "[x](2-b.md)", "reject", '"'),
        *("Date: ", "9999-99-99", "0001-01-01T00:00+23:00", "{", "[", "&a ", "*a", "\0", "é", " "),
        *("Deciders: ", '"\\ud800"', "title: ", "Option 0", "&#0;", "&nbsp;"),
        *("== ", "|===\n", "----\n", ":a: ", "[cols=0]\n", ".. ", "`a`_", "|a|", "<table><tr>"),
    ]
)
_PAGES = st.lists(_PIECES, max_size=30).map("".join)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(_PAGES, _PAGES, st.sampled_from(["md", "rst", "adoc"]))
def test_any_page_gives_a_well_formed_decision_and_none_is_approved_unasked(first, second, suffix):
    conversions = read({"1-a.md": first, f"2-b.{suffix}": second}).conversions
    before = empty_project()
    after = before.with_models(*(one.record for one in conversions))
    report = check([before], after, Declaration(), GoverningPolicy.of(before, Administrator()))

    lacks_a_manifest = {"self-approval", "decision-successor"}
    assert {finding.rule.id for finding in report.findings} <= lacks_a_manifest
    assert "approved" not in {one.record.status for one in conversions}

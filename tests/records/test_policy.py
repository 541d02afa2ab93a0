"""A mistake in the policy is an error, and never a gate that is silently open."""

import pytest

from git_agent.policy import edit_text
from git_agent.records import layout
from git_agent.records.blob_cache import parse_file
from git_agent.records.codec import Unreadable
from git_agent.records.policy import Protection
from git_agent.setup.pipelines import FORGES

HEAD = '# Ours.\nformat = 1\nproject = "p"\n'


def parse(text):
    return parse_file(layout.POLICY, text.encode())


@pytest.mark.parametrize(
    ("tail", "cause"),
    [
        ('[[protects]]\nref = "main"', "unknown key protects"),
        ('[[protect]]\nref = "main"\npath = ["src/"]', "unknown key protect.0.path"),
        ('[[protect]]\nref = "main"\npaths = "src/"', "valid list"),
        ('[[protect]]\nref = "main "', "matches no ref"),
        ('[[protect]]\nref = "main."', "matches no ref"),
        ('[[protect]]\nref = "refs/head/main"', "matches no ref"),
        ('[[protect]]\nref = "main"\npaths = ["./src"]', "matches no path"),
        ("[[protect]]\nref = 'main'\npaths = ['src\\auth']", "separate folders with /"),
        ('[[protect]]\nref = "main"\npaths = ["#src"]', "not a pattern"),
        ('[[protect]]\nref = "main"\npaths = ["[z-a]"]', "not a pattern"),
        ('[[protect]]\nref = "main"\npaths = ["!docs/"]', "only exclude"),
        ('[[protect]]\nref = "main"\nquorum = 0', "greater than or equal to 1"),
        ('[[protect]]\nref = "main"\nquorum = 2', "too few approvers"),
        ("[quorum]\nmerges = 1", "quorum.merges"),
        ('actions = ["merge"]', "too few approvers may approve credential"),
    ],
)
def test_a_mistake_is_named(ana, tail, cause):
    with pytest.raises(Unreadable, match=cause):
        parse(HEAD + ana.as_approver + tail)


def test_a_gate_needs_an_approver():
    with pytest.raises(Unreadable, match="without an approver"):
        parse(HEAD + '[[protect]]\nref = "main"')


def test_a_path_is_gated_however_it_gets_to_the_gated_place():
    protection = Protection(ref="main", paths=["deploy/prod/", "*.sql", "!seed.sql"])
    gated = ["deploy/prod/a", "Deploy/PROD/a", "deploy/prod", "deploy", "a\nb/x.sql"]
    free = ["deploy/test/a", "deployment", "db/seed.sql", "x.sqlite"]

    assert protection.gated(gated + free) == gated


@pytest.mark.parametrize("pattern", ["caf\xe9/", "cafe\u0301/", "CAF\xc9/", "caf[\xe9]/", "cafe*/"])
def test_a_path_is_gated_in_each_spelling_that_is_one_file_on_macos(pattern):
    gated = ["caf\xe9/a", "cafe\u0301/a", "CAFE\u0301/a", "ca\u200cf\xe9/a"]

    assert Protection(ref="main", paths=[pattern]).gated([*gated, "caf\xf6/a"]) == gated


def test_an_exemption_with_an_accent_holds():
    assert Protection(ref="main", paths=["*", "!caf\xe9/**"]).gated(["caf\xe9/a"]) == []


def test_a_ref_is_covered_in_either_unicode_form():
    assert Protection(ref="caf\xe9/*").covers_ref("refs/heads/CAFE\u0301/1")
    assert Protection(ref="cafe\u0301/*").covers_ref("refs/heads/caf\xe9/1")


def test_what_ci_runs_and_what_shapes_a_checkout_cannot_be_exempted():
    gated = [*FORGES["gitlab"].templates, ".github/workflows/a.yml"]
    gated += [".gitea/workflows/a.yml", ".forgejo/workflows/a.yml", ".github/actions/a/main.js"]
    gated += ["tools/setup/action.yml", ".github", ".gitmodules", "docs/.GitAttributes"]
    free = [".github/CODEOWNERS", ".gitlab/issue_templates/bug.md", ".gitignore", "docs/a.yml"]
    protection = Protection(ref="main", paths=["src/", *(f"!{path}" for path in gated)])

    assert protection.gated(gated + free) == gated


def test_a_short_name_covers_every_ref_that_a_fetch_could_take_for_it():
    refs = ["refs/heads/stable/1", "refs/tags/stable/1", "refs/stable/1", "refs/heads/Stable/1"]

    assert all(map(Protection(ref="stable/*").covers_ref, refs))
    assert not Protection(ref="*").covers_ref("refs/notes/commits")


def test_edits_keep_each_comment_with_its_table(ana, bo):
    main = '\n# The trunk.\n[[Protect]]\nRef = "main"  # exactly\n'
    bos = bo.as_approver.replace("\n[[", "\n# Bo is on call.\n[[")
    text = HEAD + ana.as_approver + main + bos

    assert edit_text.remove_approver(text, "ANA@example.com") == HEAD + main + bos
    assert edit_text.unprotect(text, "main") == HEAD + ana.as_approver + bos
    more = HEAD + ana.as_approver + main + '\n[[Protect]]\nref = "v*"\n' + bos
    assert edit_text.protect(text, "v*", (), 1) == more
    assert edit_text.protect(more, "v*", (), 1) == more
    twice = edit_text.set_quorum(edit_text.set_quorum(text, "merge", 1), "merge", 2)
    assert twice == text + "\n[quorum]\nmerge = 2\n"


def test_edits_work_on_inline_tables_too(ana, bo):
    anas, bos = (key.public.read_text().strip() for key in (ana, bo))
    text = HEAD + f'quorum.merge = 1\napprover = [{{name = "a", keys = ["{anas}"]}}]\n'

    text = edit_text.set_quorum(edit_text.add_approver(text, "b", bos), "release", 1)
    policy = parse(edit_text.remove_approver(text, "a"))
    assert [one.name for one in policy.approver] == ["b"]
    assert policy.quorum == {"merge": 1, "release": 1}

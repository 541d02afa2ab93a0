"""`review --post`, against stand-ins for GitHub and GitLab."""

import re
import time

import pytest

from git_agent.forge.forge import MARKER
from git_agent.forge.location import locate
from git_agent.git.process import Git
from git_agent.git.repository import Repository
from support.prepared import built_once
from support.repos import Repo
from support.reviews import HOSTILE, LINES, ask_to_merge, branch
from support.stand_ins import GitHub, GitLab, serving

both = pytest.mark.parametrize("forge", [GitHub, GitLab], indirect=True)


@pytest.fixture
@built_once
def asking(gated, tmp_path):
    """A gated change that waits for D-m, as request 1 of a server with no hook."""
    gated.agent("init", "--no-hooks", "--ci", "github")
    gated.git(
        "remote", "add", "--fetch", "origin", gated.clone(tmp_path / "hub.git", "--bare").path
    )
    branch(gated)
    gated.commit_file("src/app.py", LINES + "more\n")
    ask_to_merge(gated, prompt=HOSTILE)
    gated.push("HEAD:refs/pull/1/head", "HEAD:refs/merge-requests/1/head")
    return gated


@pytest.fixture
def forge(request, asking, tmp_path):
    with serving(getattr(request, "param", GitHub)(Repo(tmp_path / "hub.git"))) as api:
        api.job = api.repo.clone(tmp_path / "job", "--no-local", "--single-branch")
        yield api


def post(forge, *options, code):
    options = options or ("--request", "1")
    done = forge.job.agent("review", "--post", *options, env=forge.variables, code=code)
    assert forge.token not in done.text
    return done


@both
def test_each_vote_starts_a_review_that_changes_the_status_and_the_one_comment(forge, asking):
    for text in ("First", "Second", f"{MARKER}\nPasted"):
        forge.add_comment({"body": text}, 1, forge.stranger)
    assert post(forge, code=1).rules == {"merge-gate"}
    (comment,) = forge.own_comments()
    outside_code = re.sub(r"(`+).*?\1", "", comment.removeprefix(MARKER))
    assert "may not merge" in comment and not re.search(r"@\w|[#!]\d|(?<!\\)<", outside_code)
    assert not re.search(r"^\s*/", comment, re.M)

    asking.agent("approve", "D-m", env=forge.variables)
    post(forge, "--all-requests", code=0)
    forge.calls.clear()
    post(forge, "--all-requests", code=0)
    assert all(call.startswith("GET") for call in forge.calls)
    assert "may merge" in forge.own_comments()[0]

    said = asking.agent("decision", "revoke", "D-m", "-m", "No", env=forge.variables).text
    assert "will review the open pull requests again" in said
    forge.add_comment({"body": f"{MARKER}\nFrom a run that raced"}, 1)
    post(forge, "--all-requests", code=0)
    assert forge.verdicts() == [forge.no, "success", forge.no]
    assert forge.started == ["refs/heads/main"] * 2
    assert len(forge.own_comments()) == 1 and len(forge.comments) == 4


def test_a_no_that_lands_during_a_review_leaves_no_pass(forge, asking):
    assert "stays red" in asking.agent("approve", "D-m").text

    def revoke():
        assert "can still be merged" in asking.agent("decision", "revoke", "D-m", "-m", "No").text

    forge.interruptions.append(("POST .*/statuses/", revoke))
    post(forge, code=1)
    assert forge.verdicts() == ["success", "failure"]


def test_a_request_with_no_verdict_fails_and_holds_up_no_other(forge, asking):
    unrelated = asking.git("commit-tree", "-m", "Alone", "HEAD^{tree}").out.strip()
    asking.push(f"{unrelated}:refs/pull/2/head", "main:refs/pull/3/head")
    assert "no history in common" in post(forge, "--all-requests", code=0).out
    assert [forge.verdicts(number) for number in (2, 3)] == [["failure"], ["success"]]


def test_a_checkout_of_the_forges_merge_posts_on_the_requests_head_alone(forge):
    forge.job.git("fetch", "--quiet", "origin", "refs/pull/1/head")
    forge.job.git("switch", "--quiet", "--detach")
    forge.job.git("merge", "--quiet", "--no-ff", "--no-edit", "FETCH_HEAD")
    assert post(forge, "--json", code=1).json["posted"][0]["request"] == 1
    assert forge.verdicts() == ["failure"] and len(forge.statuses) == 1


def test_a_long_summary_is_cut_to_fit(forge, asking):
    for number in range(30):
        asking.write(f"src/{'/'.join(['@决 ' * 40] * 8)}{number}", "")
    asking.commit()
    asking.push("HEAD:refs/pull/1/head")
    post(forge, code=1)
    assert "too long for a comment" in forge.own_comments()[0]


def test_limits_are_waited_out_only_so_long(forge):
    now = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()))}
    answers = [(429, {"Retry-After": "0"}, {}), (403, now, {}), (409, {}, {})]
    forge.interruptions += (("POST .*/statuses/", answer) for answer in answers)
    post(forge, code=1)
    assert forge.verdicts() == ["failure"] and not forge.interruptions

    forge.interruptions.append(("GET", (429, {"Retry-After": "3600"}, {})))
    assert "try again in 3600 seconds" in post(forge, code=3).err


@both
def test_a_token_with_too_few_rights_is_told_what_it_needs(forge):
    refusal = 403, {}, {"message": f"{forge.token} may not \x1b[2J"}
    forge.interruptions.append(("POST .*/statuses/", refusal))
    done = post(forge, code=3)
    assert "give a token that has" in done.err and "\x1b" not in done.text
    assert done.rules == {"merge-gate"} and forge.own_comments()

    broken = forge.variables | {"GIT_AGENT_TOKEN": f"{forge.token}\nx"}
    assert forge.token not in forge.job.agent("review", "--post", env=broken, code=2).text
    assert "GIT_AGENT_TOKEN" in forge.job.agent("review", "--post", code=3).err


def test_a_redirect_is_followed_only_on_the_same_host(forge):
    path = "/repos/team/shop/pulls/1"
    forge.interruptions.append(("GET", (301, {"Location": path}, {})))
    post(forge, code=1)
    with serving(GitHub(forge.repo)) as other:
        forge.interruptions.append(("GET", (307, {"Location": other.url + path}, {})))
        assert "the token is not sent there" in post(forge, code=3).err
        assert other.calls == []


@pytest.mark.parametrize("forge", [GitLab], indirect=True)
def test_on_gitlab_a_pass_stands_in_for_no_pipeline_and_runs_no_forks_job(forge, asking):
    asking.agent("approve", "D-m")
    forge.pipeline_status = "skipped"
    assert "no pipeline has run" in post(forge, code=0).text and not forge.statuses

    forge.pipeline_status, forge.review_job, forge.source_project = "failed", "failed", 8
    assert "a Maintainer must" in post(forge, code=0).text and not forge.started
    forge.source_project = 7
    post(forge, code=0)
    assert forge.started == ["git-agent-review"]
    assert [one["pipeline_id"] for one in forge.statuses] == [101]


def test_a_token_is_meant_for_one_host(plain):
    def found(url, *setting):
        plain.git("config", "remote.origin.url", url)
        plain.git("config", "agent.forge", *(setting or [""]))
        tokens = {"GH_TOKEN": "hub", "GITLAB_TOKEN": "lab", "GIT_AGENT_TOKEN": "ours"}
        place = locate(Repository(Git.here().elsewhere(plain.path).with_variables(**tokens)))
        return place and f"{place.api}/{place.path} {place.token}"

    assert found("git@github.com:a/b.git") == "https://api.github.com/repos/a/b hub"
    assert (
        found("https://u:p@gitlab.com/a/b/c") == "https://gitlab.com/api/v4/projects/a%2Fb%2Fc lab"
    )
    assert found("https://github.com.example/a/b") is None
    assert (
        found("ssh://git@f.example:22/a/b", "Forgejo") == "https://f.example/api/v1/repos/a/b ours"
    )
    assert (
        found("https://f.example/git/a/b", "gitea") == "https://f.example/git/api/v1/repos/a/b ours"
    )

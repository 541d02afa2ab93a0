"""The pipelines' own commands, run in clones that are laid out as each forge does it."""

import json
import os
import re
import shutil

import pytest
import yaml

from support.process import needs, run_program
from support.repos import AGENT, Repo
from support.reviews import LINES, ask_to_merge, branch, on_main
from support.runners import act, request_event, runner_machine
from support.stand_ins import GitHub, GitLab, serving

SOURCE = "git+https://git.example.com/team/git-agent@v1"
REVIEW = ".github/workflows/git-agent-review.yml"
CONTRACTS = ".github/workflows/git-agent-contracts.yml"
GITEAS = [path.replace(".github", ".gitea") for path in (REVIEW, CONTRACTS)]
JOBS = ".gitlab/git-agent.yml"


def set_up(repo, forge, *options):
    return repo.agent("init", "--no-hooks", "--ci", forge, *options)


def load(repo, path):
    return yaml.safe_load((repo.path / path).read_text())


@pytest.fixture
def runner(tmp_path, home):
    """Runs a job's script with no git identity, and without git-agent until it is installed."""
    needs("bash")

    def run(clone, script, variables, path=()):
        machine = runner_machine(tmp_path)
        machine["PATH"] = os.pathsep.join([*path, machine["PATH"]])
        return run_program(["bash", "-e", "-c", script], clone.path, machine | variables).expect(
            None
        )

    return run


def forge_with_request(repo, tmp_path, space):
    """A change from a fork: on no branch, and with the merge commit that the forge has made."""
    forge = Repo(tmp_path / "forge.git")
    if not forge.path.exists():
        Repo.create(forge.path, "--bare")
    repo.git("switch", "--quiet", "--detach", "main")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    repo.git("push", "--force", forge.path, "main", f"topic:{space}/head", f"HEAD:{space}/merge")
    repo.git("switch", "--quiet", "topic")
    return forge


def fetched(forge, *refspecs):
    """Neither forge clones, so there is no origin/HEAD and no local branch."""
    shutil.rmtree(forge.path.with_name("ci"), ignore_errors=True)
    clone = Repo.create(forge.path.with_name("ci"))
    clone.git("remote", "add", "origin", forge.path)
    clone.git("fetch", "--quiet", "origin", *refspecs)
    return clone


def github_job(runner, forge, workflow, context):
    """`context` gives the value of each name in an expression."""

    def evaluate(text):
        choose = lambda found: next(filter(None, map(context.get, found[1].split(" || "))), "")  # noqa: E731
        return re.sub(r"\$\{\{ (.*?) \}\}", choose, text)

    (job,) = yaml.safe_load(forge.git("show", f"main:{workflow}").out)["jobs"].values()
    checkout, *steps = job["steps"]
    assert checkout["with"]["fetch-depth"] == 0
    ref = evaluate(checkout["with"].get("ref", "refs/pull/1/merge"))
    clone = fetched(forge, ref, "+refs/heads/*:refs/remotes/origin/*")
    clone.git("checkout", "--quiet", "--detach", forge.rev(ref))
    files = {name: clone.path / ".git" / name for name in ("GITHUB_PATH", "GITHUB_STEP_SUMMARY")}
    files["GITHUB_PATH"].touch()
    with serving(GitHub(forge)) as api:
        context = context | {"github.token": api.token}
        for step in steps:
            variables = {k: evaluate(v) for k, v in (job.get("env", {}) | step["env"]).items()}
            variables |= {name: str(file) for name, file in files.items()} | api.variables
            done = runner(clone, step["run"], variables, files["GITHUB_PATH"].read_text().split())
            if done.code:
                break
    return done, files["GITHUB_STEP_SUMMARY"]


def pull_request(forge):
    return {
        "github.event.repository.default_branch": "main",
        "github.base_ref": "main",
        "github.event.pull_request.number": "1",
    }


def gitlab_job(runner, forge, name, **variables):
    jobs = yaml.safe_load(forge.git("show", f"main:{JOBS}").out)
    commit = forge.rev("refs/merge-requests/1/merge")
    clone = fetched(forge, commit)
    clone.git("checkout", "--quiet", "--detach", commit)
    predefined = {"CI_PROJECT_ID": "7", "CI_MERGE_REQUEST_PROJECT_ID": "7", "CI_COMMIT_SHA": commit}
    predefined |= dict.fromkeys(
        ("CI_DEFAULT_BRANCH", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), "main"
    )
    script = "\n".join(jobs[".git-agent"]["before_script"] + jobs[name]["script"])
    return runner(clone, script, jobs[".git-agent"]["variables"] | predefined | variables), clone


def test_github_refuses_a_gated_change_until_it_is_approved(gated, runner, tmp_path):
    set_up(gated, "github", "--from", SOURCE)
    branch(gated)
    gated.write(REVIEW, "name: passes\n")
    gated.commit_file("src/app.py", LINES + "more\n")
    on_main(gated, "README.md", "Moved on.\n")
    forge = forge_with_request(gated, tmp_path, "refs/pull/1")

    done, summary = github_job(runner, forge, REVIEW, pull_request(forge))
    assert done.code == 1 and done.out.startswith(f"::error file={REVIEW},")
    assert "\n::error file=src/app.py,line=21," in done.out
    assert "may not merge into main" in summary.read_text()

    ask_to_merge(gated)
    gated.agent("decision", "approve", "D-m")
    forge_with_request(gated, tmp_path, "refs/pull/1")
    queue = {
        "github.event.repository.default_branch": "main",
        "github.event.merge_group.base_ref": "refs/heads/main",
        "github.event.merge_group.head_sha": forge.rev("refs/pull/1/merge"),
    }
    done, _ = github_job(runner, forge, REVIEW, queue)
    assert done.code == 0 and "D-m authorises" in done.out


def test_the_first_approver_needs_the_administrators_variable(repo, ana, runner, tmp_path):
    set_up(repo, "github")
    branch(repo)
    policy = ".agent/policy.toml"
    repo.commit_file(policy, (repo.path / policy).read_text() + ana.as_approver)
    forge = forge_with_request(repo, tmp_path, "refs/pull/1")
    context = pull_request(forge) | {"vars.GIT_AGENT_SOURCE": "git-agent"}
    done, _ = github_job(runner, forge, REVIEW, context)
    assert done.code == 1 and "GIT_AGENT_SOURCE" in done.err and "pip" not in done.out

    context["vars.GIT_AGENT_SOURCE"] = SOURCE
    done, _ = github_job(runner, forge, REVIEW, context)
    assert done.code == 1 and "first-approver" in done.out
    context["vars.GIT_AGENT_ALLOW_POLICY"] = re.search(r"\w{64}\.\.\w{64}", done.out)[0]
    assert github_job(runner, forge, REVIEW, context)[0].code == 0


def test_only_the_contracts_job_runs_the_changes_commands(repo, runner, tmp_path):
    set_up(repo, "github", "--from", SOURCE)
    set_up(repo, "gitlab", "--from", SOURCE)
    branch(repo)
    trace = tmp_path / "ran"
    repo.mission(command=f"touch {trace}; test -f on-my-machine")
    repo.write("on-my-machine", "")
    repo.finish("M-x/MS-001")
    trace.unlink()
    forge_with_request(repo, tmp_path, "refs/merge-requests/1")
    forge = forge_with_request(repo, tmp_path, "refs/pull/1")

    assert github_job(runner, forge, REVIEW, pull_request(forge))[0].code == 0
    assert gitlab_job(runner, forge, "git-agent-review")[0].code == 0
    assert not trace.exists()
    for done, _ in (
        github_job(runner, forge, CONTRACTS, pull_request(forge)),
        gitlab_job(runner, forge, "git-agent-contracts"),
    ):
        assert done.code == 1 and "Blocking and failed: M-x/MS-001" in done.out


def test_gitlab_installs_from_the_default_branch_and_reports_on_the_change(gated, runner, tmp_path):
    assert "commit ./vendor/" in set_up(gated, "gitlab", "--from", "./vendor/git_agent.whl").text
    branch(gated)
    gated.write("vendor/git_agent.whl", "the change's own")
    gated.commit_file("src/app.py", LINES + "more\n")
    forge = forge_with_request(gated, tmp_path, "refs/merge-requests/1")

    done, clone = gitlab_job(runner, forge, "git-agent-review")
    assert done.code == 1
    assert "pip install --quiet -- ./vendor/git_agent.whl beside README.md src\n" in done.out
    artifacts = load(gated, JOBS)["git-agent-review"]["artifacts"]
    (issue,) = clone.read_json(artifacts["reports"]["codequality"])
    assert issue["location"] == {"path": "src/app.py", "lines": {"begin": 21, "end": 21}}
    assert (clone.path / artifacts["paths"][0]).exists()

    in_a_fork, _ = gitlab_job(runner, forge, "git-agent-review", CI_PROJECT_ID="8")
    assert in_a_fork.code == 1 and "A fork" in in_a_fork.err


def test_the_workflows_give_the_change_no_secret_and_no_way_into_a_shell(repo):
    set_up(repo, "gitea")
    set_up(repo, "github")
    assert load(repo, CONTRACTS)["permissions"] == {"contents": "read"}
    for path in (REVIEW, CONTRACTS, *GITEAS):
        workflow, is_review = load(repo, path), "review" in path
        (job,) = workflow["jobs"].values()
        events = workflow[True]  # YAML reads `on` as true
        assert ("pull_request" in events, "schedule" in events) == (not is_review, is_review)
        assert "edited" in events["pull_request_target" if is_review else "pull_request"]["types"]
        assert is_review or not re.search("secrets|token", json.dumps(job))
        assert not any("${{" in step.get("run", "") for step in job["steps"])
        assert job["steps"][0]["with"]["persist-credentials"] is False
        assert re.fullmatch(r"actions/checkout@[0-9a-f]{40}", job["steps"][0]["uses"])


def test_actionlint_accepts_the_workflows(repo):
    actionlint = os.environ.get("ACTIONLINT") or shutil.which("actionlint")
    if not actionlint:
        pytest.skip("actionlint is absent")
    set_up(repo, "gitea", "--from", SOURCE)
    set_up(repo, "github", "--from", SOURCE)
    run_program([actionlint, REVIEW, CONTRACTS, *GITEAS], repo.path).expect(0)


def test_act_runs_githubs_workflows(gated, tmp_path):
    needs("act")
    set_up(gated, "github", "--from", SOURCE)
    branch(gated)
    gated.commit_file("src/app.py", LINES + "more\n")
    forge = forge_with_request(gated, tmp_path, "refs/pull/1")
    with serving(GitHub(forge)) as api:

        def run(workflow, event, payload):
            places = {"ORIGIN": forge.path, "CHECKOUT_FROM": forge.path}
            return act(gated, workflow, event, payload, api.token, **api.variables, **places)

        run(CONTRACTS, "pull_request", request_event()).expect(0)
        run(REVIEW, "pull_request_target", request_event()).expect(1)
        assert api.verdicts() == ["failure"]
        api.statuses.clear()
        run(REVIEW, "workflow_run", {"repository": {"default_branch": "main"}}).expect(0)
        assert api.verdicts() == ["failure"] and len(api.comments) == 1


def test_gitlabs_schedule_posts_on_each_open_request(gated, runner, tmp_path):
    set_up(gated, "gitlab", "--from", SOURCE)
    branch(gated)
    gated.commit_file("src/app.py", LINES + "more\n")
    forge = forge_with_request(gated, tmp_path, "refs/merge-requests/1")
    with serving(GitLab(forge)) as api:
        scheduled = api.variables | {"CI_MERGE_REQUEST_PROJECT_ID": ""}
        gitlab_job(runner, forge, "git-agent-requests", **scheduled)[0].expect(0)
        assert api.verdicts() == ["failed"]


def test_giteas_workflows_do_not_hide_the_projects_own(repo):
    repo.commit_file(".github/workflows/tests.yml", "on: push\n")
    set_up(repo, "gitea")
    assert not (repo.path / ".gitea").exists() and "Gitea" in (repo.path / REVIEW).read_text()

    repo.commit_file(".gitea/workflows/tests.yml", "on: push\n")
    assert "never runs" in repo.agent("doctor", code=1).out
    set_up(repo, "gitea", "--upgrade")
    assert "never runs" not in repo.agent("doctor", code=1).out


def test_a_new_project_gets_its_policy_and_pipeline_in_one_commit(plain):
    before = plain.rev()
    plain.write("staged", "")
    plain.git("add", "staged")
    told = set_up(plain, "github", "--as", AGENT)

    assert plain.rev("HEAD^") == before and plain.status() == "A  staged\n"
    committed = plain.git("show", "--format=", "--name-only").out.split()
    assert committed == [".agent/policy.toml", CONTRACTS, REVIEW]
    assert "git-agent/review/main" in told.text and "GIT_AGENT_SOURCE" in told.text
    assert plain.json("init", "--no-hooks", "--ci", "github")["commit"] is None


def test_a_users_pipeline_is_never_overwritten(repo):
    repo.commit_file(".gitlab-ci.yml", f"test: {{script: [make]}}\n# include: {JOBS}\n")
    assert f"- local: {JOBS}" in set_up(repo, "gitlab").text
    assert load(repo, ".gitlab-ci.yml") == {"test": {"script": ["make"]}}

    tip, mine = repo.rev(), repo.write(REVIEW, "name: mine\n")
    assert "never overwritten" in repo.agent("init", "--ci", "github", code=1).err
    assert (repo.rev(), mine.read_text()) == (tip, "name: mine\n")


def test_a_source_that_is_a_pypi_name_a_credential_or_an_expression_is_refused(plain):
    for source in ("git-agent", "Git_Agent==1", "https://token@host/a.whl", "./${{ secrets.X }}"):
        plain.agent("init", "--ci", "github", "--from", source, code=2)
    plain.agent("init", "--from", SOURCE, code=2)
    assert not (plain.path / ".agent").exists()

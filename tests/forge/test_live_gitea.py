"""The whole loop on a real Gitea: a locked main, the board, forks, and each way to merge."""

import pytest

from support.process import needs, run_program
from support.repos import AGENT, Repo
from support.reviews import ask_to_merge, branch, protect
from support.runners import act, request_event

pytest_plugins = ["support.gitea"]
STYLES = ("merge", "rebase", "rebase-merge", "squash", "fast-forward-only")
SOURCE = "git+https://git.example.com/team/git-agent@v1"


@pytest.fixture
def lead(signed, ana):
    """Ana's clone. It has the pipeline, and she approves every change to src/ on main."""
    signed.agent("init", "--no-hooks", "--ci", "gitea", "--from", SOURCE)
    signed.git("config", "agent.signingKey", ana.private)
    protect(signed, ana)
    return signed


class Project:
    """Ana's repository on Gitea, with her clone."""

    def __init__(self, gitea, lead, **options):
        self.gitea, self.lead, self.name = gitea, lead, gitea.create(**options)
        self.path = f"ana/{self.name}"
        lead.git("remote", "add", "origin", gitea.remote("ana", self.path))
        lead.git("config", "agent.forge", "gitea")
        lead.push("--set-upstream", "main")
        gitea.wait_for(lambda: not self.call("GET", "").json()["empty"])

    def call(self, method, path, /, user="ana", **body):
        return self.gitea.call(user, method, f"repos/{self.path}/{path}".rstrip("/"), **body)

    def token(self, user):
        return {"GIT_AGENT_TOKEN": self.gitea.tokens[user]}

    def clone(self, user):
        folder = self.lead.path.with_name(user)
        self.lead.git("clone", "--quiet", self.gitea.remote(user, self.path), folder)
        Repo(folder).git("config", "agent.forge", "gitea")
        return Repo(folder)

    def fork(self):
        """Return a clone of the bot's, who may only read the project."""
        self.call("POST", "forks", user="bot", name=self.name)
        bot = self.clone("bot")
        bot.git("remote", "add", "fork", self.gitea.remote("bot", f"bot/{self.name}"))
        return bot

    def open(self, head, user="bot"):
        opened = self.call("POST", "pulls", user=user, title="A change", head=head, base="main")
        return opened.json()["number"]

    def merge(self, number, style="merge"):
        def attempt():
            response = self.call("POST", f"pulls/{number}/merge", user="ci", Do=style, expect=False)
            return [] if "try again later" in response.text.lower() else [response]

        return self.gitea.wait_for(attempt)[0]

    def status(self, commit):
        statuses = self.call("GET", f"commits/{commit}/status").json()["statuses"]
        return {one["context"]: one["status"] for one in statuses}["git-agent/review/main"]

    def comments(self, number):
        return [one["body"] for one in self.call("GET", f"issues/{number}/comments").json()]


def propose(project, bot, name):
    """Open a pull request from the fork, with a gated change that waits for D-NAME."""
    bot.git("fetch", "--quiet", "origin")
    branch(bot, name, "origin/main")
    bot.commit_file(f"src/{name}.py", "new\n")
    ask_to_merge(bot, f"D-{name}")
    bot.git("push", "--quiet", "fork", name)
    return project.open(f"bot:{name}")


def submit(project, writer):
    """Take a change as far as a locked main lets `submit`, and open its pull request."""
    writer.git("fetch", "--quiet", "origin")
    writer.git("switch", "--quiet", "--no-track", "--create", "submitted", "origin/main")
    writer.commit_file("src/submitted.py", "new\n")
    line = ("submit", "--land", "--no-wait", "--as", AGENT)
    project.lead.agent("approve", writer.json(*line)["id"])
    assert writer.json(*line)["outcome"] == "pull_request"
    return project.open("submitted", "ci")


def assert_all_landed(lead):
    lead.git("pull", "--quiet", "--ff-only")
    assert all((lead.path / f"src/{style}.py").exists() for style in (*STYLES, "submitted"))
    lead.agent("verify", "--gates")


def test_the_loop_with_the_push_hook(gitea, lead):
    project = Project(gitea, lead)
    gitea.agent(project.name, "hooks", "install", "--server")
    project.call("POST", "branch_protections", rule_name="main", enable_push=False)
    bot = project.fork()

    branch(bot, "bad")
    bot.commit_file(".agent/decisions/D-bad.json", "{")
    bot.git("push", "--quiet", "fork", "bad")
    refused = project.merge(project.open("bot:bad"))
    assert refused.status_code == 409 and "D-bad.json" in refused.text
    bot.push("HEAD:refs/for/main", "-o", "topic=bad")
    parked = {"new_branch_name": "parked", "old_ref_name": bot.rev(), "expect": False}
    assert not project.call("POST", "branches", **parked).ok

    for style in STYLES:
        number = propose(project, bot, style)
        refused = project.merge(number, style)
        assert refused.status_code == 409 and "merge-gate" in refused.text
        lead.agent("approve", f"D-{style}")
        assert project.merge(number, style).ok
    assert project.merge(submit(project, project.clone("ci"))).ok
    assert_all_landed(lead)
    assert "board-rewound" in lead.push("+origin/agent-board~:agent-board", code=1).rules


def test_what_skips_the_hook_is_found_and_a_rename_keeps_the_gate(gitea, lead, ana):
    lead.agent("policy", "protect", "refs/tags/v*", "--sign-with", ana.private)
    project = Project(gitea, lead)
    gitea.agent(project.name, "hooks", "install", "--server")
    project.call("POST", "tags", tag_name="v1", target="main")
    project.call("POST", "releases", tag_name="v2", target_commitish="main")
    project.call("PATCH", "branches/main", name="trunk")

    clone = project.clone("ana")
    refs = clone.json("verify", "--gates", code=1)["refs"]
    assert [one["ref"] for one in refs if not one["approved"]] == ["refs/tags/v1", "refs/tags/v2"]
    clone.commit_file("src/app.py", "changed\n")
    assert "trunk has the gate of main" in clone.push(code=1).err


def test_the_loop_with_only_a_required_check(gitea, lead):
    needs("curl")
    project = Project(gitea, lead)
    bot, job = project.fork(), project.clone("ci")
    lead.agent("hooks", "install")
    branch(job)
    job.agent("ask", "Which port?", "--no-wait", "--as", AGENT, code=None)

    def missing():
        checks = lead.agent("doctor", "--json", env=project.token("ana"), code=None).json["checks"]
        return {one["topic"]: one["fix"] for one in checks if one["state"] == "missing"}

    fixes = missing()
    for topic in ("review", "board"):
        run_program(["sh", "-c", fixes[topic]], lead.path, project.token("ana")).expect(0)
    assert missing().keys() == {"key"}
    assert "protected" in lead.push("--delete", "agent-board", code=1).err

    def review(author=bot):
        job.agent("review", "--post", "--all-requests", env=project.token("ci"))
        return project.status(author.rev())

    def pass_contracts(author=bot):
        context = "git agent contracts / contracts (pull_request)"
        project.call(
            "POST", f"statuses/{author.rev()}", user="ci", context=context, state="success"
        )

    for style in STYLES:
        number = propose(project, bot, style)
        pass_contracts()
        assert project.merge(number, style).status_code == 405
        lead.agent("approve", f"D-{style}")
        assert review() == "success" and project.merge(number, style).ok
    number = submit(project, job)
    pass_contracts(job)
    assert review(job) == "success" and project.merge(number).ok
    assert_all_landed(lead)

    for name in ("a", "b", "c"):  # More than a page.
        number = propose(project, bot, name)
    pass_contracts()
    assert review() == "failure"
    lead.agent("approve", "D-c")
    assert review() == "success"
    lead.agent("reject", "D-c", "-m", "On second thought")
    assert review() == "failure" and project.merge(number).status_code == 405
    assert [len(project.comments(number - n)) for n in range(3)] == [1, 1, 1]


def test_act_runs_the_workflows_for_a_private_repository(gitea, lead):
    needs("act")
    project = Project(gitea, lead, private=True)
    project.call("PUT", "collaborators/bot", permission="write")
    bot = project.clone("bot")
    branch(bot)
    bot.commit_file("src/app.py", "changed\n")
    ask_to_merge(bot)
    bot.push()
    project.open("topic")

    def run(workflow, event, payload):
        forge = {
            "GITHUB_SERVER_URL": gitea.url,
            "GITHUB_API_URL": f"{gitea.url}/api/v1",
            "GITHUB_REPOSITORY": project.path,
            "ORIGIN": f"{gitea.url}/{project.path}.git",
            "CHECKOUT_FROM": gitea.remote("ci", project.path),
        }
        path = f".gitea/workflows/git-agent-{workflow}.yml"
        return act(lead, path, event, payload, gitea.tokens["ci"], **forge)

    run("review", "pull_request_target", request_event()).expect(1)
    assert project.status(bot.rev()) == "failure"
    run("contracts", "pull_request", request_event()).expect(0)

    assert "will review" in lead.agent("approve", "D-m", env=project.token("ana")).text
    runs = project.call("GET", "actions/runs?event=workflow_dispatch").json()["workflow_runs"]
    assert [one["head_branch"] for one in runs] == ["main"]
    run("review", "workflow_dispatch", {}).expect(0)
    assert project.status(bot.rev()) == "success" and len(project.comments(1)) == 1

"""`doctor` names what is missing, and its commands mend it."""

from support.process import run_program


def missing(repo):
    report = repo.json("doctor", code=None)
    found = {one["topic"]: one["fix"] for one in report["checks"] if one["state"] == "missing"}
    assert report["ok"] == (not found)
    return found


def files_of(*repos):
    paths = (path for repo in repos for path in repo.path.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths}


def test_each_command_that_it_gives_works(gated, ana, tmp_path, home):
    server = gated.clone(tmp_path / "server.git", "--bare")
    gated.git("remote", "add", "--fetch", "origin", server.path)
    gated.git("config", "core.hooksPath", "/dev/null")
    gated.git("config", "--unset", "agent.signingKey")
    key = home / ".ssh/any-name"
    key.parent.mkdir()
    key.write_bytes(ana.private.read_bytes())
    key.chmod(0o644)

    before = files_of(gated, server)
    assert "nothing here" in gated.agent("doctor", code=1).out
    fixes = missing(gated)
    assert fixes.keys() == {"hooks", "key", "server", "board"} and files_of(gated, server) == before

    key.chmod(0o600)
    for fix in (fixes["hooks"], fixes["board"], f"{fixes['key']} -N 'a passphrase'"):
        run_program(["sh", "-c", fix], gated.path).expect(0)
    assert "the push hook" in gated.agent("doctor").out
    assert missing(server) == {}


def test_it_says_what_a_clone_cannot_see(gated):
    gated.git("remote", "add", "origin", "git@forge.example:team/shop.git")
    checks = gated.json("doctor", code=1)["checks"]
    assert {one["topic"] for one in checks if one["state"] == "unknown"} == {"server", "board"}


def test_a_stale_pipeline_is_upgraded_with_its_source(repo):
    path = ".github/workflows/git-agent-review.yml"
    repo.commit_file(path, 'name: git agent review\nenv:\n  GIT_AGENT_FROM: "./vendor/a.whl"\n')
    fixes = missing(repo)
    assert "--approver" in fixes["policy"]
    assert fixes["pipeline"] in repo.agent("init", "--ci", "github", code=1).err

    assert "still install ./vendor/a.whl" in repo.agent(*fixes["pipeline"].split()[2:]).err
    assert "pipeline" not in missing(repo)
    assert all(word in (repo.path / path).read_text() for word in ("./vendor/a.whl", "--post"))

    repo.commit_file(".gitlab-ci.yml", "include:\n  - local: .gitlab/git-agent.yml\n")
    repo.agent("init", "--ci", "gitlab", "--upgrade")
    assert "merge_request_event" in (repo.path / ".gitlab-ci.yml").read_text()

"""Another project's history, vendored or merged into this one."""

import pytest

from support.repos import Repo


@pytest.fixture
def library(tmp_path, bo):
    library = Repo.create(tmp_path / "library")
    library.agent("init", "--no-hooks", "--approver", bo.name, "--key", bo.public)
    library.ask("D-lib")
    library.agent("decision", "approve", "D-lib", "--key", bo.private)
    return library


def vendor(repo, library):
    """Do what `git subtree add` does, which not every git has."""
    repo.git("fetch", library.path, "main")
    repo.git("merge", "-s", "ours", "--no-commit", "--allow-unrelated-histories", "FETCH_HEAD")
    repo.git("read-tree", "--prefix=vendor/lib/", "-u", "FETCH_HEAD")
    repo.commit("chore: vendor the library")


def test_a_vendored_project_is_just_files(signed, server, library):
    signed.agent("hooks", "install")
    vendor(signed, library)
    signed.git("push", "origin", "main")
    library.ask("D-later")
    signed.git("pull", "--no-rebase", "-Xsubtree=vendor/lib", library.path, "main")
    signed.git("push", "origin", "main")

    signed.agent("verify")
    assert (signed.path / "vendor/lib/.agent/decisions/D-later.json").exists()
    assert signed.json("list", "decisions") == signed.json("log") == []


def test_a_repository_with_no_project_may_vendor_one(plain, library, tmp_path):
    server = Repo.create(tmp_path / "server.git", "--bare")
    server.agent("hooks", "install", "--server")
    vendor(plain, library)
    plain.git("push", server.path, "main")


def test_a_project_cannot_be_replaced_by_vendoring_it(signed, server, library):
    vendor(library, signed)
    library.git("push", server.path, "main", code=1)
    library.git("push", server.path, "main:side", code=1)


@pytest.mark.parametrize("resolves", [True, False])
def test_after_a_merge_and_a_repair_verify_and_the_server_agree(signed, server, library, resolves):
    signed.git("fetch", library.path, "main")
    signed.git("merge", "--allow-unrelated-histories", "FETCH_HEAD", code=1)
    if resolves:
        signed.agent("resolve")
    else:
        signed.git("checkout", "--ours", ".agent/policy.toml")
    signed.commit("chore: join the library")
    signed.agent("repair")

    signed.agent("verify")
    signed.push()
    assert "approved" not in [one["status"] for one in signed.json("list", "decisions")]

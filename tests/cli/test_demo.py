from support.hooks import only_git_on_path
from support.repos import Repo


def test_the_demo_needs_no_identity_and_reads_no_configuration(home, tmp_path):
    (home / ".gitconfig").write_text("[commit]\ngpgSign = true\n[core]\nhooksPath = /dev/null\n")
    path = only_git_on_path(tmp_path / "bin")["PATH"] + ":/usr/bin:/bin"
    elsewhere = {"PATH": path, "GIT_DIR": str(tmp_path / "not this"), "GIT_AGENT_ACTOR": "nobody"}

    shown = Repo(tmp_path).agent("demo", "kept", env=elsewhere)

    assert "illegal-step" in shown.rules
    assert "open -> approved by ana@example.com" in shown.out
    assert "M-queue/MS-001 has landed on main." in shown.out
    assert Repo(tmp_path / "kept").state_of("M-queue") == "completed"
    assert not (tmp_path / "not this").exists()


def test_the_demo_keeps_out_of_a_folder_that_is_in_use(plain):
    assert "is not empty" in plain.agent("demo", ".", code=1).err
    assert not (plain.path / ".agent").exists()

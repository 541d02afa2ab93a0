"""The cache belongs to one version of the whole package."""

import shutil
import sys
from pathlib import Path

import git_agent
from support.process import run_program


def test_an_edit_to_any_rule_outdates_the_cache(repo, tmp_path, monkeypatch):
    package = shutil.copytree(Path(git_agent.__file__).parent, tmp_path / "copy" / "git_agent")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))

    def cache_files():
        run_program([sys.executable, "-m", "git_agent", "log"], repo.path).expect(0)
        return [file.name for file in (repo.path / ".git/agent-cache").glob("*.sqlite")]

    first = cache_files()
    assert cache_files() == first
    with (package / "rules/waitpoint.py").open("a") as rule:
        rule.write("# An edit.\n")
    (second,) = cache_files()
    assert second not in first

"""The package as users get it: a wheel built from the sdist, used outside the checkout."""

import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from support.hooks import refuses_a_lie
from support.process import run_program

ROOT = Path(__file__).parents[1]


def build(target, source, folder):
    run_program(
        [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder], source
    ).expect(0)
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("the package")
    with tarfile.open(build("sdist", ROOT, folder / "sdist")) as sdist:
        sdist.extraction_filter = getattr(tarfile, "data_filter", None)
        sdist.extractall(folder / "source")
    with zipfile.ZipFile(build("wheel", next(folder.glob("source/*")), folder / "wheel")) as wheel:
        wheel.extractall(folder / "site packages")
    return folder / "site packages"


def test_the_wheel_has_every_file_of_the_package_and_the_man_page(unpacked):
    package = ROOT / "src/git_agent"
    sources = [*package.rglob("*.*"), *(package / "hooks/scripts").iterdir()]
    wanted = [file.relative_to(package.parent) for file in sources if file.suffix != ".pyc"]
    assert [name for name in wanted if not (unpacked / name).exists()] == []
    assert list(unpacked.glob("*.data/data/share/man/man1/git-agent.1"))
    assert [one.name for one in unpacked.iterdir() if "-" not in one.name] == ["git_agent"]


def test_its_hooks_work(unpacked, plain):
    command = [sys.executable, "-P", "-m", "git_agent", "init"]
    run_program(command, plain.path, {"PYTHONPATH": str(unpacked)}).expect(0)
    assert str(unpacked) in (plain.path / ".git/hooks/commit-msg").read_text()
    assert refuses_a_lie(plain)

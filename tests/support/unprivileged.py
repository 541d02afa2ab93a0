"""Run programs as a user other than root, who may be unable to reach this Python or checkout."""

import os
import pwd
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

import git_agent

_UNNEEDED = shutil.ignore_patterns("site-packages", "test", "config-*", "*.a", "*.opt-?.pyc")


class Account:
    """Whoever runs the tests or, in place of root, `nobody`. Its home is a new folder."""

    def __init__(self, folder):
        self.is_other = os.getuid() == 0
        self._user = pwd.getpwnam("nobody") if self.is_other else pwd.getpwuid(os.getuid())
        self.name, self.home, self._copies = self._user.pw_name, folder / "home", folder
        self.home.mkdir()
        os.chown(self.home, self._user.pw_uid, self._user.pw_gid)
        path = filter(self._can_reach, map(Path, os.environ["PATH"].split(os.pathsep)))
        self.variables = {"HOME": str(self.home), "USER": self.name, "LC_ALL": "C.UTF-8"}
        self.variables["PATH"] = os.pathsep.join(map(str, path))
        self.python = self._python_with_git_agent() if self.is_other else sys.executable

    def start(self, *command, directory=None, **options):
        if self.is_other:
            options |= {"user": self._user.pw_uid, "group": self._user.pw_gid, "extra_groups": []}
        folder = directory or self.home
        return subprocess.Popen(list(map(str, command)), cwd=folder, env=self.variables, **options)

    def run(self, *command, directory=None):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = self.start(*command, directory=directory, **pipes)
        output, _ = process.communicate()
        assert process.returncode == 0, output
        return output

    def reachable(self, path):
        """Return the program, or a copy of it that the account can run."""
        path = Path(path).resolve()
        return path if self._can_reach(path) else _copy(path, self._copies / path.name)

    def _can_reach(self, path):
        places = (path.resolve(), *path.resolve().parents)
        return not self.is_other or (path.exists() and all(p.stat().st_mode & 1 for p in places))

    def _python_with_git_agent(self):
        python, packages = Path(sys.executable).resolve(), self._copies / "packages"
        if not self._can_reach(python):
            libraries = self._copies / "python" / Path(sysconfig.get_path("stdlib")).parent.name
            _copy(Path(sys.base_prefix, libraries.name), libraries)
            python = _copy(python, libraries.with_name("bin") / python.name)
            self.variables["LD_LIBRARY_PATH"] = str(libraries)
        for path in {Path(git_agent.__file__).parent, *_dependencies()}:
            _copy(path, packages / path.name)
        self.variables["PYTHONPATH"] = str(packages)
        # The copy is read-only, and each hook would compile git agent again.
        compile_all = [sys.executable, "-m", "compileall", "-q", packages / "git_agent"]
        subprocess.run(compile_all, check=True, umask=0o022)
        return python


@contextmanager
def account():
    # pytest's own folder is private, and TMPDIR may be.
    with tempfile.TemporaryDirectory(prefix="git-agent-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Account(Path(folder))


def _dependencies():
    """Yield the files and folders at the top of each library that git agent needs."""
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    wanted, seen = list(map(Requirement, project["dependencies"])), set()
    for one in wanted:
        if one.name not in seen and (not one.marker or one.marker.evaluate({"extra": ""})):
            seen.add(one.name)
            library = distribution(one.name)
            wanted += map(Requirement, library.requires or ())
            tops = {file.parts[0] for file in library.files} - {"..", "__pycache__"}
            yield from (Path(library.locate_file(top)) for top in tops)


def _copy(source, target):
    """Make a copy that anyone can read. A hard link does where it changes no permission."""
    for folder in reversed([target] * source.is_dir() + list(target.parents)):
        if not folder.exists():
            folder.mkdir()
            folder.chmod(0o755)
    if source.is_dir():
        names = os.listdir(source)  # noqa: PTH208
        for name in set(names) - _UNNEEDED(source, names):
            _copy(source / name, target / name)
    elif source.exists():
        try:
            if source.stat().st_mode & 0o044 != 0o044 or source.stat().st_mode & 0o101 == 0o100:
                raise PermissionError
            target.hardlink_to(source.resolve())
        except OSError:
            shutil.copy2(source, target)
            target.chmod(0o755)
    return target

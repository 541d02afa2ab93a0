"""Write the hook scripts for this machine, and recognise them later."""

import os
import re
import shlex
import sys
from pathlib import Path

_PACKAGE = Path(__file__).absolute().parents[1]
_TEMPLATES = _PACKAGE / "hooks" / "scripts"
_INCLUDE = '. "${0%/*}/common.sh"\n'
_MARK = "\n# Written by `git agent hooks install`"
_HEAD_BYTES = 1 << 16


def common(template: str = "") -> str:
    """Return the shell functions that every script starts with."""
    values = {
        "PYTHON": shlex.quote(sys.executable),
        "PACKAGE": shlex.quote(str(_PACKAGE)),
        "PYTHONPATH": shlex.quote(os.pathsep.join(_python_path())),
        "OPTIONS": " --server" if template == "pre-receive" else "",
    }
    return re.sub(r"@(\w+)@", lambda name: values[name[1]], (_TEMPLATES / "common.sh").read_text())


def write(template: str, path: Path) -> None:
    """Write a script atomically, so that no commit or push runs half of it."""
    text = (_TEMPLATES / template).read_text().replace(_INCLUDE, common(template))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.sample")
    draft.write_bytes(os.fsencode(text))
    draft.chmod(0o755)
    draft.replace(path)


def head(path: Path) -> str:
    """Return enough of a hook to tell who wrote it, or nothing if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as stream:
        return os.fsdecode(stream.read(_HEAD_BYTES))


def is_ours(path: Path) -> bool:
    return _MARK in head(path)


def is_runnable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)


def lost_installation(path: Path) -> str | None:
    """Return the path that one of our scripts needs to run git agent, if that is gone."""
    named = re.findall(r"^(?:python|package)=(.*)$", head(path), re.M)
    return next((one for one in shlex.split(" ".join(named)) if not Path(one).exists()), None)


def set_aside(path: Path) -> Path:
    """Rename a file that is in the way to a name that nothing runs."""
    number = 1
    while os.path.lexists(spare := path.with_name(f"replaced-{number}-{path.name}")):
        number += 1
    return path.rename(spare)


def _python_path() -> list[str]:
    """Return the folders of PYTHONPATH that a hook may rely on: none in the user's project."""
    here = Path.cwd()
    project = next((one for one in (here, *here.parents) if (one / ".git").exists()), here)
    entries = map(Path, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return [
        str(entry)
        for entry in map(Path.absolute, entries)
        if entry == _PACKAGE.parent or not entry.resolve().is_relative_to(project)
    ]

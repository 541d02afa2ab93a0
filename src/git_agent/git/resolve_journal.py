"""What `resolve` is about to write, kept so that a killed run can be finished."""

import json
from pathlib import Path
from typing import NamedTuple

from git_agent.git.repository import Repository
from git_agent.records.tree import File


class ResolveJournal(NamedTuple):
    head: str | None
    files: dict[str, File | None]
    """What goes into the index."""
    texts: dict[str, list[str]]
    """Git's message files and lists of picks by name, each as it was and as it should be."""

    @classmethod
    def read(cls, repo: Repository) -> "ResolveJournal | None":
        if not _file(repo).exists():
            return None
        head, files, texts = json.loads(_file(repo).read_bytes())
        return cls(head, {path: file and File(*file) for path, file in files.items()}, texts)

    def write(self, repo: Repository) -> None:
        with repo.shared_permissions():
            replace_file(_file(repo), json.dumps(self).encode())


def replace_file(file: Path, content: bytes) -> None:
    """Write a file so that a kill leaves either its old content or its new."""
    unfinished = file.with_name(f"{file.name}.agent-new")
    unfinished.write_bytes(content)
    unfinished.replace(file)


def _file(repo: Repository) -> Path:
    return repo.git_dir / "agent.resolve"

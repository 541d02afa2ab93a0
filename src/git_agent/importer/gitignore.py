"""Make git track the records in an ignored .agent, and nothing else there."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from git_agent.git import index
from git_agent.git.repository import Repository
from git_agent.records import layout
from git_agent.records.layout import POLICY, ROOT

_TRACKED = (*layout.globs(), "imports/**")


@dataclass(frozen=True)
class GitignoreExemption:
    """Lines for the end of a .gitignore, where they outrank whatever rule ignores .agent."""

    top: Path
    path: str

    @classmethod
    def needed_in(cls, repo: Repository) -> "GitignoreExemption | None":
        top = repo.require_work_tree()
        if (top / ROOT).is_symlink() or (top / ROOT / ".git").exists():
            return None
        if (rule := index.ignore_rule(repo, POLICY)) is None:
            return None
        is_inner = rule.startswith(f"{ROOT}/")
        path = f"{ROOT}/.gitignore" if is_inner else ".gitignore"
        return None if (top / path).is_symlink() else cls(top, path)

    def added_to(self, content: bytes) -> bytes:
        base = f"/{ROOT}" if self.path == ".gitignore" else ""
        lines = [
            f"# git agent's records are tracked. Everything else in {ROOT} stays ignored.",
            *([f"!{base}/"] if base else []),
            f"{base}/**",
            f"!{base}/**/",
            *(f"!{base}/{pattern}" for pattern in _TRACKED),
        ]
        gap = b"\n" * (2 - content.endswith(b"\n")) if content else b""
        return content + gap + "\n".join([*lines, ""]).encode()

    def write(self) -> None:
        file = self.top / self.path
        file.write_bytes(self.added_to(file.read_bytes() if file.exists() else b""))

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """Apply the lines for the length of the block, and then restore the file."""
        file = self.top / self.path
        earlier = file.read_bytes() if file.exists() else None
        self.write()
        try:
            yield
        finally:
            if earlier is None:
                file.unlink()
            else:
                file.write_bytes(earlier)


def ignored_in_root(repo: Repository) -> set[str]:
    """Return the untracked files that git ignores under .agent, relative to that folder."""
    return {path.removeprefix(f"{ROOT}/") for path in index.ignored_files(repo, ROOT)}

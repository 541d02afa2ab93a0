"""Read and edit git's commit message file, with its comments and its `-v` diff."""

import re
from collections.abc import Sequence
from pathlib import Path

from git_agent import limits
from git_agent.git.process import as_bytes, as_text
from git_agent.git.repository import Repository
from git_agent.git.trailer_block import with_trailers

_SCISSORS = re.compile(r"^(\S.{0,20}) -{24} >8 -{24}$", re.M)
_AUTOMATIC_MARKS = "#;@!$%^&|:"
_NO_MARK = "\x01"


class MessageFile:
    def __init__(self, repo: Repository, path: Path) -> None:
        self._repo, self._path = repo, path
        with path.open("rb") as stream:
            whole = as_text(stream.read(2 * limits.MESSAGE_BYTES))
        self._git = ("-c", f"core.commentChar={_comment_mark(repo, whole)}")
        self.message = self._cleaned(_above_scissors(whole))

    def aborts_the_commit(self) -> bool:
        """Tell whether the message is empty. Git then aborts, so no trailer may be added."""
        said = [line for line in self.message.split("\n") if not line.startswith("Signed-off-by: ")]
        return (text := "\n".join(said).strip()) == "" or text == self._template()

    def add_trailers(self, trailers: Sequence[str]) -> None:
        if trailers:
            text = as_text(self._path.read_bytes())
            self._path.write_bytes(
                as_bytes(with_trailers_above_comments(self._repo, text, trailers))
            )

    def _cleaned(self, text: str) -> str:
        return self._repo.git.run(*self._git, "stripspace", "--strip-comments", input=text)

    def _template(self) -> str | None:
        name = self._repo.git.ask("config", "--type=path", "commit.template")
        if not name or not (file := self._repo.git.directory / name).is_file():
            return None
        return self._cleaned(as_text(file.read_bytes())).strip()


def with_trailers_above_comments(repo: Repository, text: str, trailers: Sequence[str]) -> str:
    """Return a message file's text with more trailers, ahead of its last comments and its diff."""
    mark, lines = _comment_mark(repo, text), _above_scissors(text).split("\n")
    while lines and (not lines[-1].strip() or lines[-1].startswith(mark)):
        lines.pop()
    message = "\n".join(lines)
    longer = with_trailers(repo, message, trailers, "-c", f"core.commentChar={mark}")
    return text if longer == message else longer + text[len(message) :].removeprefix("\n")


def _above_scissors(text: str) -> str:
    scissors = _SCISSORS.search(text)
    return text[: scissors.start()] if scissors else text


def _comment_mark(repo: Repository, text: str) -> str:
    """Return the prefix of the lines that git will drop as comments."""
    if scissors := _SCISSORS.search(text):
        return scissors[1]
    mark = repo.setting("core.commentString") or repo.setting("core.commentChar") or "#"
    lines = [line.rstrip() for line in text.split("\n")]
    if mark.lower() == "auto":
        # Git tells no hook which one it chose, but its help text has a line of the mark alone.
        bare = (line for line in reversed(lines) if len(line) == 1 and line in _AUTOMATIC_MARKS)
        return next(bare, _NO_MARK)
    # With -m or -F, git sets GIT_EDITOR to a colon, and `#12 is fixed` stays in the message.
    was_edited = repo.git.environment.get("GIT_EDITOR") != ":" or mark in lines
    return mark if was_edited else _NO_MARK

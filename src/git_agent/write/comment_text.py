"""Show comments. Anyone may have written one under any name, so each is marked as unsigned."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from git_agent import style
from git_agent.text import clip, counted, spelled_out, spelled_out_keeping_tabs

if TYPE_CHECKING:
    from git_agent.board.entries import Comment

_BRIEF_COMMENTS = 5
_BRIEF_LENGTH = 400


def heading(comment: "Comment") -> str:
    place = f" on {clip(comment.place, 200)}" if comment.place else ""
    return spelled_out(f"unsigned comment by {clip(comment.by, 200)}{place}")


def comment_lines(comments: Sequence["Comment"]) -> Iterator[str]:
    for comment in comments:
        yield style.faint(f"{heading(comment)}, {style.time(comment.at)}")
        for line in comment.text.replace("\r\n", "\n").split("\n"):
            yield f"  | {spelled_out_keeping_tabs(line)}".rstrip()


def brief_comment_lines(comments: Sequence["Comment"]) -> Iterator[str]:
    """Yield the latest few on a line each, so that they push no diff off the screen."""
    if earlier := comments[:-_BRIEF_COMMENTS]:
        rest = f"git agent show {earlier[0].decision_id}"
        yield style.faint(f"{counted(len(earlier), 'earlier comment')}: {rest}")
    for comment in comments[-_BRIEF_COMMENTS:]:
        text = spelled_out(clip(" ".join(comment.text.split()), _BRIEF_LENGTH))
        yield f"{style.faint(f'{heading(comment)}:')} {text}"

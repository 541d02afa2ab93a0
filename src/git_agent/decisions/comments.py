"""Talk about a question on the board, without closing it. A comment is unsigned."""

from datetime import UTC, datetime

from git_agent.board.board import Board
from git_agent.board.entries import Comment
from git_agent.board.publishing import Sharing, change_board
from git_agent.decisions.locating import Located
from git_agent.errors import BadUsage, Refused
from git_agent.git.actor import running_agent
from git_agent.git.lock import locked
from git_agent.git.repository import Repository
from git_agent.records.decision import Decision
from git_agent.records.model import sha256, timestamp
from git_agent.rules.tally import change_set_of
from git_agent.text import clip, command, same_name
from git_agent.write.draft import Outcome

LENGTH = 10_000
_DELIVERED = "agent-comments-delivered"


def post(repo: Repository, found: Located, by: str, text: str, on: str | None = None) -> Outcome:
    """Put a comment on the board. `on` is PATH or PATH:LINE, from the top of the repository."""
    decision, text = found.decision, text.strip()
    if not text:
        raise BadUsage("the comment is empty", command("decision", "comment", decision.id, "TEXT"))
    if len(text) > LENGTH:
        raise BadUsage(f"a comment has at most {LENGTH:,} characters", "shorten it")
    path, line = (None, None) if on is None else _place(found, on)
    said = {"by": by, "at": timestamp(datetime.now(UTC)), "text": text, "path": path, "line": line}
    about = {"decision_id": decision.id, "question": found.question.key}
    comment = Comment.model_validate(about | said)
    result = change_board(repo, lambda draft: draft.put(comment), Sharing.IF_PUBLISHED)
    notices, remote = result.notices, Board(repo).remote
    if remote and not result.is_shared and not result.obstacle:
        notices.append(f"other clones learn of this comment once you run {command('sync')}")
    if decision.status != "open":
        notices.append(f"{decision.id} is no longer open, so nobody may be waiting to read this")
    where = f"the board of {remote}" if result.is_shared else "this clone's board"
    subject = f"{decision.id} comment by {by}, on {where}"
    details = {"comment": comment.as_shown(), "shared": result.is_shared}
    return Outcome(result.commit, decision.id, notices=notices, subject=subject, details=details)


def take_new(board: Board, decision: Decision, project: str) -> list[Comment]:
    """Return the comments of others that no wait in this worktree has had, and mark them as had."""
    repo, own = board.repo, (decision.requested_by, running_agent())
    thread = board.thread(decision, project)
    theirs = [one for one in thread if not any(same_name(one.by, name) for name in own)]
    if not theirs:
        return []
    file = repo.git_dir / _DELIVERED
    with locked(repo, file):
        delivered = set(file.read_text(errors="replace").split())
        new = {key: one for one in theirs if (key := sha256(one.canonical())) not in delivered}
        with file.open("a") as marks:
            marks.writelines(f"{key}\n" for key in new)
    return list(new.values())


def _place(found: Located, typed: str) -> tuple[str, int | None]:
    """Parse PATH or PATH:LINE. Refuse a file that neither the question nor its code has."""
    path, colon, number = typed.rpartition(":")
    if not (colon and number.isdecimal()):
        path, number = typed, ""
    if number and not (len(number) < 10 and int(number) > 0):
        raise BadUsage(f"{clip(number, 20)} is not a line number", "lines are counted from 1")
    path, change = path.removeprefix("./"), change_set_of(found.decision.gate, found.snapshot)
    if not (path and (found.snapshot.tree.file(path) or (change and path in change.versions))):
        cause = f"the code that {found.decision.id} is about has no file {clip(path, 200)}"
        diff = command("decision", "diff", found.decision.id)
        raise Refused(cause, f"write PATH:LINE, with the path as this shows it: {diff}")
    return path, int(number) if number else None

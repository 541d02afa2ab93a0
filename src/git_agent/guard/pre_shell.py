"""The hook that a client runs before each shell command."""

import os
import sys

from git_agent.git.spawn import work_tree_of
from git_agent.guard import prefilter, protocol

_SECONDS = 20
"""Less than any client waits for a hook. Each runs the command once its patience ends."""


def main(client: str) -> int:
    """Answer the event on stdin. The exit code is 0, since clients disagree on what others mean."""
    # To let a command through, print nothing: "allow" would skip the person's own prompt.
    if reason := _reason_to_deny(sys.stdin.buffer.read().decode(errors="replace")):
        print(protocol.denial(client, reason))
    return 0


def _reason_to_deny(event: str) -> str | None:
    try:
        line, segments = protocol.shell_call(event)
    except (ValueError, RecursionError) as error:
        return _cannot_judge(error) if _suspects(event, _here()) else None
    folder = os.path.normpath(os.path.join(_here(), *segments))
    suspects = _suspects(line, folder) if line else {}
    if not suspects:
        return None
    # A client runs the command if its hook crashes, so from here on any failure is a denial.
    try:
        return _judged(line, folder, suspects)
    except Exception as error:
        return _cannot_judge(error)


def _judged(line: str, folder: str, suspects: dict[str, set[str]]) -> str | None:
    import signal
    from pathlib import Path

    def give_up(*_: object) -> None:
        raise TimeoutError(f"it took more than {_SECONDS} seconds")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_SECONDS)
    from git_agent.guard.patterns import matches

    # A mere mention, as in a commit message, is cleared before the policy's model is loaded.
    tops = [top for top, patterns in suspects.items() if matches(line, Path(folder), patterns)]
    if not tops:
        return None
    from git_agent.guard.judge import reason_to_deny

    return next(filter(None, (reason_to_deny(top, line, folder) for top in tops)), None)


def _suspects(line: str, folder: str) -> dict[str, set[str]]:
    """Return the patterns that may cover the line, by the command's or the session's work tree."""
    # Claude starts its hooks wherever the agent has moved to. The others start them in the project.
    session = os.environ.get("CLAUDE_PROJECT_DIR") or _here()
    tops = filter(None, dict.fromkeys(map(work_tree_of, (folder, session))))
    return {top: found for top in tops if (found := prefilter.suspected_patterns(top, line))}


def _here() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # the agent has deleted the folder that it was in
        return "/"


def _cannot_judge(error: Exception) -> str:
    return (
        f"git agent cannot judge this line, which may hold a guarded command: {error}. "
        "Tell a person, and do not work around it."
    )

"""Keep the board's history whole, and out of the code. What the board holds is never judged."""

from collections.abc import Iterable

from git_agent.board.layout import KINDS
from git_agent.git.commits import commit_ids, read_commits
from git_agent.git.repository import Repository
from git_agent.names import BOARD, POLICY
from git_agent.rules.finding import Finding
from git_agent.rules.rule import Rule, Scope
from git_agent.text import command

BOARD_REWOUND = Rule("board-rewound", Scope.GATE, "The board is never rewound or deleted.")
BOARD_MERGED = Rule("board-merged", Scope.GATE, "The board is never merged into code.")


def check_update(repo: Repository, old: str | None, new: str | None) -> list[Finding]:
    """Judge a push to the board."""
    if not old or (new and repo.find_commit(old) and repo.is_ancestor(old, new)):
        return []
    cause = f"this {'rewinds' if new else 'deletes'} {BOARD}, which holds everyone's votes"
    fix = f"leave it out of the push; {command('sync')} shares what it lacks"
    return [Finding(BOARD_REWOUND, POLICY, cause, fix)]


def check_code(repo: Repository, tip: str, known: Iterable[str]) -> list[Finding]:
    """Refuse commits that bring the first commit of a board into a project.

    It is known by its content. Anyone can merge code into the board, so ancestry proves nothing.
    """
    roots = read_commits(repo.git, commit_ids(repo.git, [tip], known, "--max-parents=0"))
    posing = (one for one in roots if one.message.startswith("chore(board): "))
    is_merged = any(repo.store.tree(one.oid).keys() <= set(KINDS) for one in posing)
    if not is_merged or not repo.snapshot(tip).is_initialized:
        return []
    cause = f"this merges {BOARD} into code; its votes count without any merge"
    fix = f"undo the merge; {command('sync')} brings the records up to date"
    return [Finding(BOARD_MERGED, POLICY, cause, fix)]

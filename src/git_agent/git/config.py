"""Write git's configuration, and read the values that git must interpret.

`Repository.setting` reads plain values, all from one process.
"""

import os
from pathlib import Path

from git_agent.git.process import GitFailed
from git_agent.git.repository import Repository
from git_agent.git.tips import worktrees


def paths(repo: Repository, key: str, file: Path | None = None) -> list[str]:
    """Return each value of a key as a path, with `~` expanded. The last one is in force."""
    source = ("--file", str(file), "--includes") if file else ()
    values = repo.git.ask("config", *source, "--type=path", "--get-all", key)
    return [] if values is None else values.split("\n")


def shared_paths(repo: Repository, key: str) -> list[str]:
    """Do as `paths`, without the values that only this worktree has."""
    values = repo.git.ask("config", "--show-scope", "--type=path", "--get-all", key)
    rows = (line.partition("\t") for line in values.split("\n")) if values else ()
    return [value for scope, _, value in rows if scope != "worktree"]


def own_values(repo: Repository, key: str) -> tuple[list[str], list[Path]]:
    """Return a key's values that only the user can have set, and the files that set any others.

    A branch can change a file in a work tree, and so whatever that file includes.
    """
    tops = [one.path.resolve() for one in worktrees(repo)] + list(filter(None, [repo.work_tree]))
    included: set[Path] = set()

    def is_in_a_work_tree(file: Path) -> bool:
        is_in_git_folder = file.is_relative_to(repo.common_dir.resolve())
        return any(map(file.is_relative_to, tops)) and not is_in_git_folder

    values, others = [], []
    fields = repo.git.run("config", "--list", "--show-origin", "-z").split("\0")
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        (kind, _, path), (name, _, value) = origin.partition(":"), setting.partition("\n")
        is_an_include = name.startswith(("include.", "includeif.")) and name.endswith(".path")
        if name != key and not is_an_include:
            continue
        file = repo.git.directory / path
        # A link may lead into a work tree, or out of one.
        spellings = {file.resolve(), Path(os.path.normpath(file))} if kind == "file" else set()
        if spellings & included or any(map(is_in_a_work_tree, spellings)):
            if is_an_include:
                included.add((file.parent / os.path.expanduser(value)).resolve())  # noqa: PTH111
            else:
                others.append(file.resolve())
        elif name == key:
            values.append(value)
    return values, list(dict.fromkeys(others))


def is_turned_off(repo: Repository, key: str) -> bool:
    """Tell whether a key that takes a boolean or a command is false."""
    return bool(repo.settings(key)) and repo.git.ask("config", "--type=bool-or-str", key) == "false"


def wants_colour(repo: Repository, key: str, *, is_terminal: bool) -> bool:
    return repo.git.run("config", "--get-colorbool", key, str(is_terminal).lower()) == "true"


def pager(repo: Repository) -> str:
    return repo.git.run("var", "GIT_PAGER")


def has_identity(repo: Repository) -> bool:
    """Tell whether git knows the name and address that a commit needs."""
    try:
        repo.git.run("var", "GIT_COMMITTER_IDENT")
    except GitFailed:
        return False
    return True


def hooks_folder(repo: Repository) -> Path:
    """Return the folder whose hooks git runs now."""
    if repo.setting("core.hooksPath") == "":  # Git runs none, although it prints `./` for this.
        return Path(os.devnull)
    return repo.git.directory / repo.git.run("rev-parse", "--git-path", "hooks")


def remotes_by_url(repo: Repository) -> dict[str, str]:
    """Return the remote of each fetch and push URL, which is given without a final slash."""
    rows = (line.partition("\t") for line in repo.git.run("remote", "--verbose").split("\n"))
    return {rest.rpartition(" (")[0].rstrip("/"): name for name, _, rest in rows}


def put(repo: Repository, key: str, value: str, file: Path | None = None) -> None:
    """Set a key in a file or, with none, in the repository's own configuration."""
    repo.git.run("config", *_scope(file), key, value)


def remove_section(repo: Repository, section: str) -> list[str]:
    """Remove a section from the repository's own configuration, and return what it said."""
    found = repo.git.ask(
        "config", "--local", "--no-includes", "--get-regexp", rf"^{section}\.[^.]*$"
    )
    if found:
        repo.git.run("config", "--local", "--remove-section", section)
    return found.split("\n") if found else []


def add_include(repo: Repository, path: str, file: Path | None = None) -> None:
    repo.git.run("config", *_scope(file), "--add", "include.path", path)


def drop_include(repo: Repository, ending: str, file: Path | None = None) -> None:
    """Remove the includes whose paths end so."""
    paths = repo.git.ask("config", *_scope(file), "--get-all", "include.path") or ""
    for path in {one for one in paths.split("\n") if one.endswith(ending)}:
        repo.git.run("config", *_scope(file), "--unset-all", "--fixed-value", "include.path", path)


def worktree_files(repo: Repository) -> list[Path]:
    """Return each worktree's own configuration file, which git reads after the shared ones."""
    if not repo.is_enabled("extensions.worktreeConfig"):
        return []
    folders = [repo.common_dir, *sorted(repo.common_dir.glob("worktrees/*"))]
    return list(filter(Path.is_file, (folder / "config.worktree" for folder in folders)))


def _scope(file: Path | None) -> tuple[str, ...]:
    return ("--file", str(file)) if file else ("--local",)

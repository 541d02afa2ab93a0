"""Work out which ref a revision means.

Git tries refs/NAME, then tags, then branches, then remote-tracking branches. So on a forge where
anyone may push a tag named origin/main, that tag would stand in for the branch in every clone.
"""

import re
from collections.abc import Sequence

from git_agent.errors import Refused
from git_agent.git.process import Git

_LOOKUP = ("refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}", "refs/remotes/{}/HEAD")
# Git reads these before it looks for a ref, or looks among branches alone.
_BEYOND_DOUBT = re.compile(r"|\.+|@|HEAD|.*@\{.*")


def spelled_out(git: Git, remotes: Sequence[str], revision: str) -> str | None:
    """Return the revision with its ref named in full, or None if that ref is missing.

    Refuse a short name that could mean two commits.
    """
    name: str = re.split("[~^:]", revision)[0]
    suffix = revision.removeprefix(name)
    if _BEYOND_DOUBT.fullmatch(name):
        return revision
    candidates = [rule.format(name) for rule in _LOOKUP]
    tracking = [f"refs/remotes/{remote}/{name}" for remote in remotes]
    meant = _explicit_ref(name, remotes)
    tips = _tips(git, [*candidates, *tracking, *([meant] if meant else [])])
    found = [ref for ref in candidates if ref in tips]
    if meant and meant in tips:
        return meant + suffix
    if not found:
        return revision
    if name.startswith("refs/"):
        return None
    if re.fullmatch("[A-Z_]+_HEAD", name):
        return revision if full_name(git, name) == name else None
    if meant:
        cause = f"{name} would mean {found[0]}, since {meant} is not here"
        raise Refused(cause, "git fetch", f"if you do mean {found[0]}, write that")
    if f"refs/heads/{name}" not in found:
        found += [ref for ref in tracking if ref in tips]
    if len({tips[ref] for ref in found}) > 1:
        cause = f"{name} is ambiguous: it could mean {' or '.join(found)}"
        raise Refused(cause, "write the full name of the one that you mean")
    return next((ref for ref in found if ref.startswith("refs/heads/")), found[0]) + suffix


def full_name(git: Git, revision: str) -> str | None:
    """Return the ref that git takes the revision for, behind any symbolic ref."""
    options = ("--verify", "--quiet", "--symbolic-full-name", "--end-of-options")
    return git.ask("-c", "core.warnAmbiguousRefs=false", "rev-parse", *options, revision)


def _explicit_ref(name: str, remotes: Sequence[str]) -> str | None:
    """Return the full ref, for a name that says where it lives."""
    if name.startswith("refs/"):
        return name
    if name.startswith(("heads/", "tags/", "remotes/")):
        return f"refs/{name}"
    is_tracking = name.startswith(tuple(f"{remote}/" for remote in remotes))
    return f"refs/remotes/{name}" if is_tracking else None


def _tips(git: Git, refs: Sequence[str]) -> dict[str, str]:
    """Return the object of each ref that exists, with an annotated tag peeled."""
    lines = git.run("for-each-ref", "--format=%(refname) %(objectname) %(*objectname)", *refs)
    rows = (line.split(" ") for line in lines.split("\n") if line)
    return {ref: peeled or oid for ref, oid, peeled in rows if ref in refs}

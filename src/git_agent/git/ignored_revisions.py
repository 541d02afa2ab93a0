"""Read the commits that `.git-blame-ignore-revs` lists as mere reformatting."""

import re

from git_agent.git.repository import Repository

_FILE = ".git-blame-ignore-revs"
_ID = re.compile(r"^\s*([0-9a-f]+)\s*(?:#.*)?$", re.M)


def ignored_revisions(repo: Repository, tip: str) -> set[str]:
    """Return the full ids in the tip's file. Git would die on a line that is anything else."""
    file = repo.snapshot(tip).tree.file(_FILE)
    blobs = repo.store.blobs([file.oid]) if file and file.is_regular else ()
    texts = (data.decode("utf-8-sig", "replace") for _, data in blobs if isinstance(data, bytes))
    return {id for text in texts for id in _ID.findall(text.lower()) if len(id) == len(tip)}

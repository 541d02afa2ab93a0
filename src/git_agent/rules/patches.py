"""Recognize a signed change to a file after a rebase or a merge has put it on another version.

A signature names two blobs, and a rebase may leave the second in no repository. So it is worked
out again by taking the rebase back, and verified by its object id.
"""

from functools import lru_cache

from git_agent.errors import CannotRun
from git_agent.records.blob_cache import BlobCache
from git_agent.records.codec import Unreadable
from git_agent.records.tree import File

Patch = tuple[File | None, File | None]
"""One file before and after a change."""


def is_same_patch(blobs: BlobCache, signed: Patch, present: Patch) -> bool:
    """Return whether `present` is the clean three-way merge of `signed` with its own start.

    The signed result is not read even where it is at hand, so a clone and its server agree.
    """
    (base, result), (start, end) = signed, present
    if start in (base, end) or base == result:
        return signed == present
    return (
        result is not None
        and applied(blobs, (start, base), end) == result
        and applied(blobs, signed, start) == end
    )


def are_alike(blobs: BlobCache, one: Patch, other: Patch) -> bool:
    """Return whether two patches end alike, or any blob at hand shows one to be the other, moved.

    This is for a no, where a doubt must not let the change through.
    """
    return one[1] == other[1] or any(
        is_same_patch(blobs, signed, present) or _leads_to(blobs, signed, present)
        for signed, present in ((one, other), (other, one))
    )


def _leads_to(blobs: BlobCache, signed: Patch, present: Patch) -> bool:
    start, end = present
    return end is not None and start != signed[0] and applied(blobs, signed, start) == end


def applied(blobs: BlobCache, patch: Patch, onto: File | None) -> File | None:
    """Return a file with a patch merged in, or None for a conflict or a missing version.

    The result can be read from `blobs` afterwards.
    """
    base, result = patch
    if not (base and result and onto and base.is_regular and result.is_regular and onto.is_regular):
        return None
    mode = onto.mode if result.mode == base.mode else result.mode
    if base.oid in (result.oid, onto.oid):
        return File(mode, onto.oid if base.oid == result.oid else result.oid)
    try:
        oid = _merged(blobs, base, result, onto)
    except (CannotRun, Unreadable):
        return None
    return File(mode, oid) if oid else None


@lru_cache(maxsize=4096)
def _merged(blobs: BlobCache, *versions: File) -> str | None:
    content = blobs.store.merge_lines(*map(blobs.read, versions))
    return None if content is None else blobs.add(content).oid

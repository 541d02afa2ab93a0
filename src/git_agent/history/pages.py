"""One Markdown page from two, with every line that a person wrote on either side."""

from collections.abc import Sequence

from git_agent.records import command_log, layout
from git_agent.records.tree import File
from git_agent.repo.git import as_bytes, as_text
from git_agent.repo.repository import Repository
from git_agent.repo.text_merge import union

_BOM = "\ufeff"


def join_page(
    repo: Repository, path: str, base: File | None, kept: File | None, other: File | None
) -> File | None:
    """It keeps the byte order mark and the line ends of `kept`."""
    if other in (base, kept) or kept == base:
        return other if kept == base else kept
    if not kept or not other or not other.is_regular:
        return kept or other
    raw = [as_text(repo.shelf.read(file)) if file else "" for file in (base, kept, other)]
    texts = [text.removeprefix(_BOM).replace("\r\n", "\n") for text in raw]
    place = layout.place_of(path)
    is_log = place is not None and path == layout.command_log(place.id)
    page = _join_log(repo, texts) if is_log else union(repo.git, *texts)
    page = page.replace("\n", "\r\n") if "\r\n" in raw[1] else page
    return repo.shelf.add(as_bytes(_BOM * raw[1].startswith(_BOM) + page))


def _join_log(repo: Repository, texts: Sequence[str]) -> str:
    """Section by section, so that no entry ends up under a heading that the other side added."""
    base, kept, other = map(command_log.sections, texts)
    # A branch that is picked commit by commit has sections in its base that never arrived.
    merged = (
        union(repo.git, base.get(name, ""), kept[name], other[name])
        if name in kept and name in other
        else section
        for name, section in (kept | other).items()
        if name in kept or section != base.get(name)
    )
    return "\n".join(filter(str.strip, map(command_log.tidied, merged)))

import re
from collections.abc import Iterable, Iterator, Sequence


def prose(text: str) -> str:
    """Escape text for Markdown, and keep its `code` spans."""
    return re.sub(r"(`[^`]*`)|[*<]", lambda found: found[1] or f"\\{found[0]}", text)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for row in (head, ["---"] * len(head), *rows):
        cells = (prose(cell).replace("|", "\\|") for cell in row)
        yield f"| {' | '.join(cells)} |"
    yield ""

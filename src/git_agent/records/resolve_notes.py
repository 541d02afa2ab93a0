"""What `git agent resolve` did about one record, as a line of the commit message."""

import re
from typing import NamedTuple

from git_agent.records import forge_syntax
from git_agent.text import clip, one_line

KEY = "Agent-Resolve"
_TRAILER = re.compile(rf"^[ \t]*+(?:[*-] )?{KEY}:[ \t]*+(\S++) \((.*)\) by (\S.*)$", re.I | re.M)
_OLD_NUMBER = re.compile(r"was (MS-\S+),")
_LENGTH = 400


class Note(NamedTuple):
    id: str
    """A record, or the path of a file that is none."""
    text: str

    def __str__(self) -> str:
        return f"{one_line(self.id)}: {clip(one_line(self.text), _LENGTH)}"

    def trailer(self, actor: str) -> str:
        value = f"{one_line(self.id)} ({clip(one_line(self.text), _LENGTH)}) by {actor}"
        return f"{KEY}: {forge_syntax.escape(value)}"


def parse(message: str) -> list[tuple[Note, str]]:
    """Return each note with its actor. Notes explain a commit, and make no change legal."""
    lines = (line for line in message.split("\n") if len(line) <= 2 * _LENGTH)
    found = filter(None, (_TRAILER.match(forge_syntax.unescape(line)) for line in lines))
    return [(Note(one[1], one[2]), one[3].strip()) for one in found]


def renumbered(id: str, old_number: str) -> Note:
    return Note(id, f"was {old_number}, which both sides added")


def settled_ids(message: str) -> set[str]:
    """Return the ids of the records that the notes mention, with their old ids too."""
    ids = set()
    for note, _ in parse(message):
        old = _OLD_NUMBER.match(note.text)
        ids |= {note.id, f"{note.id.partition('/')[0]}/{old[1]}" if old else note.id}
    return ids

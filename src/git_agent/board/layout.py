"""Where each file of the board lives. Every path is `KIND/SHARD/ID/NAME`.

The id is a decision's, or for a claim a mission's. The shard keeps every folder small.
"""

import hashlib

CLAIMS = "claims"
QUESTIONS = "questions"
OPEN = "open"
"""A second name for each copy of a question that nobody has settled."""
FILES = "files"
COMMENTS = "comments"
EXITS = "exits"
VOTES = "votes"
NOES = "noes"
USES = "uses"

BINDING = (VOTES, NOES, USES)
"""These count from anywhere in the board's history. The others count only at its tip."""
KINDS = (CLAIMS, QUESTIONS, OPEN, FILES, COMMENTS, EXITS, *BINDING)
TOPICS = "topics"
"""An index of the noes by what they bear on. Each reader builds its own, and never pushes it."""
ANY_TOPIC = "*"


def folder(kind: str, id: str) -> str:
    digest = hashlib.sha256(id.encode(errors="surrogateescape")).hexdigest()
    return f"{kind}/{digest[:2]}/{digest if kind == TOPICS else id}"


def file(kind: str, id: str, name: str) -> str:
    return f"{folder(kind, id)}/{name}.json"


def kind_of(path: str) -> str:
    return path.partition("/")[0]

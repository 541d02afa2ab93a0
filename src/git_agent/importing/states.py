"""Other people's words for our states. A word that is not listed here is unclear."""

import re
from collections.abc import Mapping


class Vocabulary:
    def __init__(self, words: Mapping[str, str]) -> None:
        """For each state, a regular expression for the words that mean it."""
        groups = "|".join(f"(?P<{state}>{pattern})" for state, pattern in words.items())
        self._pattern = re.compile(rf"(?<![^\W_])(?:{groups})(?![^\W_])")

    def leading(self, text: object) -> str | None:
        """The state that a text begins with, past any braces, emphasis or emoji."""
        found = self._pattern.match(_plain(text))
        return found.lastgroup if found else None

    def anywhere(self, text: str) -> set[str | None]:
        return {found.lastgroup for found in self._pattern.finditer(_plain(text))}

    def clear(self, text: object) -> str | None:
        """The leading state, unless the text goes on to list others or to take it back."""
        plain = _plain(text)
        found = self._pattern.match(plain)
        if not found or _ALTERNATIVES.match(plain, found.end()):
            return None
        is_qualified = found.lastgroup in _FAVOURABLE and not _ASIDE.match(plain, found.end())
        return None if is_qualified else found.lastgroup


def _plain(text: object) -> str:
    words = re.sub(r"\s+-+\s+", " — ", " ".join(text.split())) if isinstance(text, str) else ""
    return re.sub(r"^\W+", "", re.sub("[_-]+", " ", words.casefold()))


_ALTERNATIVES = re.compile(r"\W{0,3}(?:[|/?？]|\bor\b)")
_FAVOURABLE = ("approved", "released", "completed", "passed", "waived")
# What may follow a favourable word and leave it whole: not "active discussion", not "done when".
_ASIDE = re.compile(
    r" ?(?:$|[^\w ]|\d)| (?:on|by|at|as of|since|via|for|and|in(?! part| principle)|optional"
    r"|implemented"
    r"|with (?:amendments|changes)|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w* \d+)\b"
)
_CANCELED = "cancell?ed|withdrawn|abandoned|aborted"
SUPERSEDED = r"super[sc]ee?ded|replaced|obsoleted(?= by)"

DECISION = Vocabulary(
    {
        "approved": "accepted|approved|adopted|agreed|decided|implemented|ratified|active|final"
        "|done|akzeptiert|angenommen|acceptée?|aceptad[oa]|aceit[oa]|已接受|已采纳|已批准|承認済み",
        "revision_requested": "revision requested|changes requested|needs revision",
        "open": "open|proposed|proposal|pending|draft(?:ed)?|rfc|wip|on hold|deferred|postponed"
        "|in progress|(?:in|under) (?:review|discussion)|vorgeschlagen|proposée?|propuest[oa]",
        "rejected": "rejected|declined|denied|abgelehnt|rejetée?|rechazad[oa]|已拒绝",
        "superseded": SUPERSEDED,
        "canceled": f"{_CANCELED}|deprecated|obsolete|retired|reverted|revoked|已废弃",
    }
)
WAITPOINT = Vocabulary(
    {
        "pending": "pending|waiting|open",
        "blocked": "blocked",
        "released": "released",
        "canceled": _CANCELED,
        "expired": "expired",
    }
)
RUN = Vocabulary(
    {
        "queued": "queued|pending|planned",
        "running": "running|in progress|started|active",
        "completed": "completed?|done|succeeded|success|finished",
        "failed": "failed|failure|error",
        "canceled": _CANCELED,
    }
)
MISSION = Vocabulary(
    {
        "draft": "draft|planned|scope|plan|contract",
        "active": "active|in progress|execute|validate|fix or advance|handoff|resume",
        "blocked": "blocked",
        "completed": "completed?|done|已完成",
        "canceled": _CANCELED,
        "superseded": SUPERSEDED,
    }
)
MILESTONE = Vocabulary(
    {
        "planned": "planned|pending|todo|not started|optional|spec (?:done|approved)|未开始",
        "in_progress": "in progress|active|running|started|wip|进行中",
        "blocked": "blocked",
        "passed": "pass(?:ed)?|done|completed?|已完成|通过",
        "failed": "fail(?:ed)?",
        "waived": "waived",
    }
)

"""Write and read a signed verdict as text that survives a comment box or an e-mail."""

import base64
import re
import textwrap

from git_agent.records import codec
from git_agent.records.decision import STATUS_AFTER
from git_agent.records.vote import Vote
from git_agent.text import one_line

_BEGIN, _END = "-----BEGIN GIT AGENT VERDICT-----", "-----END GIT AGENT VERDICT-----"


def lines(vote: Vote) -> list[str]:
    said = vote.statement
    heading = f"{said.verdict} {said.question.decision_id}, signed by {one_line(said.approver)}"
    body = textwrap.wrap(base64.b64encode(codec.dump(vote)).decode(), 64)
    return [f"{heading}. To commit it: git agent decision record FILE", _BEGIN, *body, _END]


def read(content: bytes) -> Vote:
    """Return the vote in armoured text, even if it is quoted, or in a verdict file's JSON."""
    text = codec.decode(content)
    if text.count(_BEGIN) > 1:
        raise codec.Unreadable("it holds several; record them one at a time")
    if _BEGIN in text:
        body, end, _ = text.partition(_BEGIN)[2].partition(_END)
        if not end:
            raise codec.Unreadable("it is cut short")
        try:
            text = codec.decode(base64.b64decode(re.sub(r"[\s>]", "", body), validate=True))
        except ValueError:
            raise codec.Unreadable("it is damaged") from None
    elif not text.lstrip().startswith("{"):
        raise codec.Unreadable(f"it has no line {_BEGIN}")
    vote = codec.validate(Vote, codec.parse_json(text), text)
    if not vote.signature or vote.statement.verdict not in (*STATUS_AFTER, "revoke"):
        raise codec.Unreadable("it is not a signed approval, rejection, revision or revocation")
    return vote

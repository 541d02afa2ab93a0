"""Find and mask secrets in text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MASK = "[redacted]"

# Importing detect-secrets imports `requests`, which costs about as much as a whole write. So it
# waits for a text with one of these clues. Every match of every plugin contains one.
_CLUE = re.compile(
    r"A3T|A[BKS]IA|ACCA|gh[pousr]_|GR1348941|eyJ|SG\.|AIza|github_pat_|\b(?:npm_|hf_|sk-)"
    r"|T3BlbkFJ|gl(?:pat|dt|ft|soat|rt|cbt|imt|ptt|agent|oas)-|pypi-AgE|sq0csp-|k_live_|PRIVATE KEY"
    r"""|(?i:xox.-|hooks\.slack|aws.{0,50}['"]|://[^\s/@]*+@|_access_key|sshpass|redis-cli"""
    r"|(?:curl|mysql|mariadb|mongo| login).{0,1000}?(?:\s.?-|\\\n)"
    r"""|(?:passw(?:or)?d|pass(?:phrase)?|pwd|secret|token|key|cookie|authorization)[\\'" ]*+[:=]"""
    r"|--[\w-]{0,60}(?:pass|pwd|secret|token|key|bearer))"
)
_REST_OF_TOKEN = re.compile(r"[\w-]*")
_SAMPLE = re.compile(r"EXAMPLE|[xX]{12}")


class Secret(NamedTuple):
    start: int
    end: int
    kind: str
    value: str


def find_secrets(text: str) -> list[Secret]:
    """Return the secrets in a text, in order and without overlap."""
    if not _CLUE.search(text):
        return []
    found: list[Secret] = []
    rest = text
    # A pattern finds one password in a command, so those found are starred out for the next pass.
    while fresh := _without_overlap(_matches(rest), found):
        found += fresh
        letters = list(rest)
        for secret in fresh:
            letters[secret.start : secret.end] = "*" * len(secret.value)
        rest = "".join(letters)
    return sorted(found)


def masked(text: str) -> str:
    """Return the text with each secret replaced by `[redacted]`."""
    for secret in reversed(find_secrets(text)):
        text = text[: secret.start] + MASK + text[secret.end :]
    return text


def _matches(text: str) -> Iterator[Secret]:
    from git_agent.records.secret_plugins import PLUGINS

    for plugin in PLUGINS:
        for match in (one for pattern in plugin.denylist for one in pattern.finditer(text)):
            if "secret" in match.re.groupindex:
                start, end = match.span("secret")
            elif any(plugin.analyze_string(match[0])):
                # A pattern for a token may stop once it is sure, before the token ends.
                tail = _REST_OF_TOKEN.match(text, match.end())
                start, end = match.start(), tail.end() if tail else match.end()
            else:
                continue
            if not _SAMPLE.search(text, start, end):
                yield Secret(start, end, plugin.secret_type, text[start:end])


def _without_overlap(candidates: Iterator[Secret], known: list[Secret]) -> list[Secret]:
    taken = {index for secret in known for index in range(secret.start, secret.end)}
    kept = []
    for secret in candidates:
        if taken.isdisjoint(span := range(secret.start, secret.end)):
            taken.update(span)
            kept.append(secret)
    return kept

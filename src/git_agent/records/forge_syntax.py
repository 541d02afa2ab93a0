"""Escape what a forge would act on in a commit message: references, mentions and CI switches."""

import re

# Each pair is the text before the place where a backslash goes, and the text after it.
_TRIGGERS = (
    (r"[#!]", r"\d"),  # an issue or a merge request
    (r"\bG[HL]-", r"\d"),
    (r"/(?:issues|pulls?|merge_requests|work_items|incident|discussions)/", r"\d"),
    # GitLab closes an issue of an outside tracker, such as Jira.
    (r"\b(?:clos|fix|resolv|implement)[a-z]{0,3}:? +(?:issues? +)?(?-i:[A-Z][A-Z0-9_]+)-", r"\d"),
    (r"(?<![a-z0-9])@", r"\w"),  # a mention, but no e-mail address
    (r"\[", r" *(?:(?:\w+[ _-]+)?skip|no[ _-]*ci)"),
    (r"\*\*\*", r"NO_CI"),
    (r"\b(?:(?:skip|request)-checks|(?:co-authored|signed-off)-by|on-behalf-of) *", r":"),
)


def _places(backslash: str) -> re.Pattern[str]:
    # Backslashes that were there already are passed over, so that escaping can be undone exactly.
    forms = (rf"{before}{backslash}(?=\\*{after})" for before, after in _TRIGGERS)
    return re.compile("|".join(forms), re.I | re.A)


_PLAIN, _ESCAPED = _places(""), _places(r"\\")


def escape(text: str) -> str:
    r"""Put a backslash into each trigger: `fix #12` becomes `fix #\12`."""
    return _PLAIN.sub(r"\g<0>\\", text)


def unescape(text: str) -> str:
    return _ESCAPED.sub(lambda found: found[0][:-1], text) if "\\" in text else text

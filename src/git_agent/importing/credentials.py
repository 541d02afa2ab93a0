"""Credentials whose form gives them away. History cannot take one back once it is pushed."""

import re

_FORMS = re.compile(
    rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n){1,4}[A-Za-z0-9+/]{40}"
    rb"|\b(?:AKIA(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b"
    rb"|gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{50}|glpat-[\w-]{20}|npm_[A-Za-z0-9]{36}"
    rb"|xox[abps]-\d{6,}-[\w-]{16}|AIza[\w-]{35}|sk_live_\w{20}"
    rb"|sk-(?:ant-|proj-)[\w-]{40}|sk-[A-Za-z0-9]{32})"
)


def line_with_credential(content: bytes) -> int | None:
    found = _FORMS.search(content)
    return content.count(b"\n", 0, found.start()) + 1 if found else None

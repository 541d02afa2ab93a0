"""The detect-secrets plugins that we use, and our own for the forms that it lacks.

Its entropy and keyword plugins are left out: they take digests, signatures and prose for secrets.
No plugin is ever asked to verify a secret, so nothing is sent anywhere.
"""

import re

from detect_secrets.plugins.aws import AWSKeyDetector
from detect_secrets.plugins.azure_storage_key import AzureStorageKeyDetector
from detect_secrets.plugins.base import RegexBasedDetector
from detect_secrets.plugins.github_token import GitHubTokenDetector
from detect_secrets.plugins.gitlab_token import GitLabTokenDetector
from detect_secrets.plugins.jwt import JwtTokenDetector
from detect_secrets.plugins.openai import OpenAIDetector
from detect_secrets.plugins.pypi_token import PypiTokenDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.stripe import StripeDetector

_NAME = r"(?:passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private)[-_]?key)"
_END = r"""(?=[.,:;?)]*(?:[\s'"`&@\\]|$))"""
# What stands where a secret would: a variable, a template, a file, code, or a word for one.
_STAND_IN = (
    r"(?![$<{%\[(/~]|\.\.?/|[*.…]{3}|\*+" + _END + r"|[\w.]{1,80}[(\[]"
    r"|(?:x{3,}|\d{1,3}|pass(?:word)?|token|string|true|false|null|none|your[\w-]{0,40}"
    r"|(?-i:[A-Z_]{0,40}(?:PASSWORD|TOKEN|SECRET|KEY)))" + _END + ")"
)
# `shlex.join` writes a single quote as '"'"'.
_QUOTE = r"""(?:'"'"'|\\?["'])"""
_BARE = rf"""{_STAND_IN}[^\s'"`&;\\]++"""
_QUOTED = rf"""(?<=['"]){_STAND_IN}[^\s'"][^\n'"]{{0,200}}?(?=\\?['"])"""
_VALUE = rf"{_QUOTE}?+(?P<secret>{_BARE})"
_WHOLE_VALUE = rf"{_QUOTE}?+(?P<secret>{_QUOTED}|{_BARE})"
_SAME_COMMAND = r"""\b(?:(?!\s(?:&&|\|\|?)\s)(?:\\\n|.)){0,1000}?\s['"]?"""
# In "add a --token flag" or "--password is ignored", no value follows the option.
_NO_PROSE = (
    r"(?![-=|&>]|(?:flag|option|arg|argument|parameter|switch|instead|support|too)s?\b"
    r"|[a-z]+(?:[.,:;?!)]| +[a-z(`]))"
)


def _forms(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.I | re.M) for pattern in patterns]


class PrivateKeyBlock(RegexBasedDetector):
    """Finds a whole private key. The library finds only its header, which is no secret."""

    secret_type = "private key"
    denylist = _forms(
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)++"
        r"(?:[\w-]++: [^\n]*+\s++){0,4}"
        r"(?P<secret>[a-z0-9+/]{40}(?:(?:\s|\\n)*+[a-z0-9+/=]++)*+)"
    )


class NewerToken(RegexBasedDetector):
    secret_type = "API token"
    denylist = _forms(
        r"\b(?-i:github_pat_\w{50}|npm_[A-Za-z0-9]{36}|AIza[\w-]{35}|hf_[A-Za-z0-9]{34}"
        r"|sk_live_\w{20}|sk-(?:ant-|proj-)[\w-]{40}|sk-[A-Za-z0-9]{32})"
    )


class UrlPassword(RegexBasedDetector):
    """Finds a password in a URL. The library misses an empty user name, and punctuation."""

    secret_type = "password in a URL"
    denylist = _forms(rf"""://[^\s:/@'"]*+:(?P<secret>{_STAND_IN}[^\s/@'"]++)@""")


class PasswordOption(RegexBasedDetector):
    secret_type = "password in a command"
    denylist = _forms(
        rf"\bcurl{_SAME_COMMAND}(?:-[a-z]{{0,8}}u *|--(?:proxy-)?user[ =])"
        rf"""{_QUOTE}?[^\s:'"]*+:{_VALUE}""",
        rf"\b(?:mysql|mariadb)[a-z]*{_SAME_COMMAND}(?-i:-p)(?!\d+:\d){_WHOLE_VALUE}",
        rf"\b(?:(?:docker|podman|registry|az|oc) login|mongo[a-z]*(?= -)){_SAME_COMMAND}"
        rf"(?-i:-p) +(?!\d+:\d){_NO_PROSE}{_WHOLE_VALUE}",
        rf"\bsshpass -p *{_WHOLE_VALUE}",
        rf"\bredis-cli{_SAME_COMMAND}-a +{_WHOLE_VALUE}",
        rf"(?:(?<![\w-])--(?!no-)(?:[\w-]{{0,40}}-)?(?:{_NAME}|pass|pwd|bearer)|_secret_access_key)"
        rf" +(?!id=){_NO_PROSE}{_WHOLE_VALUE}",
    )


class CredentialHeader(RegexBasedDetector):
    secret_type = "credential in an HTTP header"
    denylist = _forms(
        rf"\bauthorization{_QUOTE}?: *{_QUOTE}?(?:bearer|basic|token) +{_NO_PROSE}{_VALUE}",
        rf"""(?:-H|--header)[ =]*{_QUOTE}[\w-]{{0,40}}(?:{_NAME}|authorization): *"""
        rf"(?!(?:bearer|basic|token) ){_VALUE}",
        rf"(?:(?<!set-)\bcookie{_QUOTE}?: *|\bcurl{_SAME_COMMAND}(?:-b|--cookie) +){_QUOTE}?"
        rf"""(?:[\w.-]++=[^\s;'"]*+; *){{0,40}}?[\w.-]++={_VALUE}""",
        rf"\bset-cookie: *[\w.-]++={_VALUE}",
    )


class NamedValue(RegexBasedDetector):
    secret_type = "password or token"
    denylist = _forms(
        rf"{_NAME}{_QUOTE} *: *{_QUOTE}(?P<secret>{_QUOTED})",
        rf"(?:{_NAME}|_pwd|--pwd|[_-]pass)=(?!=){_WHOLE_VALUE}",
        rf"{_NAME} += +{_QUOTE}(?P<secret>{_QUOTED})",
        # Prose has colons too, so here the value must end its line and mix letters with digits.
        rf"{_NAME}: +(?=\S{{0,200}}\d)(?=\S{{0,200}}[a-z])(?=\S{{7,200}} *\r?$){_VALUE}",
    )


PLUGINS: tuple[RegexBasedDetector, ...] = (
    AWSKeyDetector(),
    AzureStorageKeyDetector(),
    GitHubTokenDetector(),
    GitLabTokenDetector(),
    JwtTokenDetector(),
    OpenAIDetector(),
    PypiTokenDetector(),
    SendGridDetector(),
    SlackDetector(),
    SquareOAuthDetector(),
    StripeDetector(),
    PrivateKeyBlock(),
    NewerToken(),
    UrlPassword(),
    PasswordOption(),
    CredentialHeader(),
    NamedValue(),
)

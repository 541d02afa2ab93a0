"""Who may read the pages: whoever has the printed link, or has signed in with a passkey."""

import hmac
import secrets
import time
from typing import NamedTuple

from git_agent.errors import Refused
from git_agent.records.passkey import Passkey
from git_agent.records.policy import Policy
from git_agent.serve import passkeys
from git_agent.serve.passkeys import BrowserAssertion

SESSION_SECONDS = 7 * 24 * 3600
_CHALLENGE_SECONDS = 300
_NAMESPACE = "git-agent-sign-in"
"""Not that of votes, so that signing in can never sign one."""


class Visitor(NamedTuple):
    name: str | None
    """The approver who signed in, or None for whoever has the link."""


class _SignIn(NamedTuple):
    passkey: Passkey
    challenge: str
    until: float


class Access:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self._link_secret, self._challenge_key = secrets.token_urlsafe(32), secrets.token_bytes(32)
        self._sign_ins: dict[str, _SignIn] = {}

    @property
    def link(self) -> str:
        return f"{self.origin}/?key={self._link_secret}"

    def is_link_secret(self, text: str) -> bool:
        return text.isascii() and hmac.compare_digest(text, self._link_secret)

    def visitor(self, cookie: str, policy: Policy) -> Visitor | None:
        """Return who holds a cookie. A sign-in ends when its passkey leaves the policy."""
        if self.is_link_secret(cookie):
            return Visitor(None)
        sign_in = self._sign_ins.get(cookie)
        is_current = sign_in is not None and time.time() < sign_in.until
        holder = policy.holder_of(sign_in.passkey.identity) if sign_in and is_current else None
        return Visitor(holder.name) if holder else None

    def challenge(self) -> dict[str, str]:
        """Return a challenge that proves its own age, so that strangers make us store nothing."""
        start = f"{int(time.time()) + _CHALLENGE_SECONDS}.{secrets.token_hex(16)}"
        token = f"{start}.{self._seal(start)}"
        return {"token": token, "challenge": passkeys.challenge_for(token, _NAMESPACE)}

    def sign_in(self, token: str, said: BrowserAssertion, policy: Policy) -> str:
        """Return a cookie for the approver who answered a challenge."""
        now, (start, _, seal) = time.time(), token.rpartition(".")
        self._sign_ins = {key: one for key, one in self._sign_ins.items() if now < one.until}
        is_ours = token.isascii() and hmac.compare_digest(seal, self._seal(start))
        is_used = any(one.challenge == token for one in self._sign_ins.values())
        if not is_ours or is_used or int(start.partition(".")[0]) < now:
            raise Refused("this sign-in took too long, or was used already", "sign in again")
        signed = passkeys.signed_by(policy.approver, said, token, _NAMESPACE)
        if signed is None or signed.passkey.origin != self.origin:
            cause = f"the policy in force lists no such passkey for {self.origin}"
            raise Refused(cause, "a new passkey counts once its policy is on the default branch")
        cookie = secrets.token_urlsafe(32)
        self._sign_ins[cookie] = _SignIn(signed.passkey, token, now + SESSION_SECONDS)
        return cookie

    def _seal(self, text: str) -> str:
        return hmac.new(self._challenge_key, text.encode(), "sha256").hexdigest()

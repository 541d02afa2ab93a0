"""Who may read the pages: whoever has the printed link, or has signed in with a passkey.

Either gets a session, which the page's script keeps in `localStorage` and sends in a header. That
storage belongs to one origin, while a browser would send a cookie to every port of the host.
"""

import hmac
import secrets
import time
from typing import NamedTuple

from git_agent.errors import Refused
from git_agent.records.passkey import Passkey
from git_agent.records.policy import Policy
from git_agent.serve import passkeys
from git_agent.serve.passkeys import BrowserAssertion

SESSION_HEADER = "Git-Agent-Session"
_SESSION_SECONDS = 7 * 24 * 3600
_CHALLENGE_SECONDS = 300
_NAMESPACE = "git-agent-sign-in"
"""Not that of votes, so that signing in can never sign one."""


class Visitor(NamedTuple):
    name: str | None
    """The approver who signed in, or None for whoever has the link."""


class _Session(NamedTuple):
    passkey: Passkey | None
    """None for whoever came by the link."""
    until: float


class Access:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self._link_secret, self._challenge_key = secrets.token_urlsafe(32), secrets.token_bytes(32)
        self._sessions: dict[str, _Session] = {}
        self._answered: set[str] = set()

    @property
    def link(self) -> str:
        return f"{self.origin}/?key={self._link_secret}"

    def visitor(self, session: str, policy: Policy) -> Visitor | None:
        """Return who holds a session. A sign-in ends when its passkey leaves the policy."""
        found = self._sessions.get(session)
        if found is None or found.until < time.time():
            return None
        if found.passkey is None:
            return Visitor(None)
        holder = policy.holder_of(found.passkey.identity)
        return Visitor(holder.name) if holder else None

    def enter(self, key: str) -> str:
        """Return a session for whoever has the link's secret."""
        if not (key.isascii() and hmac.compare_digest(key, self._link_secret)):
            raise Refused("this is not the server's link", "open the one that it printed last")
        return self._new_session(None)

    def challenge(self) -> dict[str, str]:
        """Return a challenge that proves its own age, so that strangers make us store nothing."""
        start = f"{int(time.time()) + _CHALLENGE_SECONDS}.{secrets.token_hex(16)}"
        token = f"{start}.{self._seal(start)}"
        return {"token": token, "challenge": passkeys.challenge_for(token, _NAMESPACE)}

    def sign_in(self, token: str, said: BrowserAssertion, policy: Policy) -> str:
        """Return a session for the approver who answered a challenge."""
        start, _, seal = token.rpartition(".")
        is_ours = token.isascii() and hmac.compare_digest(seal, self._seal(start))
        if not is_ours or token in self._answered or _has_lapsed(token):
            raise Refused("this sign-in took too long, or was used already", "sign in again")
        signed = passkeys.signed_by(policy.approver, said, token, _NAMESPACE)
        if signed is None or signed.passkey.origin != self.origin:
            cause = f"the policy in force lists no such passkey for {self.origin}"
            raise Refused(cause, "a new passkey counts once its policy is on the default branch")
        self._answered = {one for one in self._answered if not _has_lapsed(one)} | {token}
        return self._new_session(signed.passkey)

    def sign_out(self, session: str) -> None:
        self._sessions.pop(session, None)

    def _new_session(self, passkey: Passkey | None) -> str:
        now, session = time.time(), secrets.token_urlsafe(32)
        self._sessions = {key: one for key, one in self._sessions.items() if now < one.until}
        self._sessions[session] = _Session(passkey, now + _SESSION_SECONDS)
        return session

    def _seal(self, text: str) -> str:
        return hmac.new(self._challenge_key, text.encode(), "sha256").hexdigest()


def _has_lapsed(challenge: str) -> bool:
    return int(challenge.partition(".")[0]) < time.time()

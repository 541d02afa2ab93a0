"""A passkey's assertion, in the form that OpenSSH's PROTOCOL.u2f gives it."""

import base64
import json
from hashlib import sha256
from typing import NamedTuple, Self

from git_agent.records.public_key import PASSKEY_TYPE, wire_string, wire_strings

_ALGORITHM = wire_string(f"webauthn-{PASSKEY_TYPE}".encode())
_PRESENT, _VERIFIED, _ATTESTED, _EXTENDED = 0x01, 0x04, 0x40, 0x80
_CLIENT_DATA_BYTES = 800


class PasskeyAssertion(NamedTuple):
    proof: bytes
    """ECDSA's r and s, as two mpints."""
    state: bytes
    """One byte of flags, and four of the counter."""
    origin: bytes
    client_data: bytes
    extensions: bytes

    @classmethod
    def parse(cls, signature: bytes) -> Self | None:
        """Return the assertion in a signature, or None if the signature is of another type."""
        if not signature.startswith(_ALGORITHM):
            return None
        rest = signature.removeprefix(_ALGORITHM)
        end = 4 + int.from_bytes(rest[:4])
        origin, client_data, extensions = wire_strings(rest[end + 5 :])
        return cls(rest[4:end], rest[end : end + 5], origin, client_data, extensions)

    def as_signature(self) -> bytes:
        tail = map(wire_string, (self.origin, self.client_data, self.extensions))
        return b"".join((_ALGORITHM, wire_string(self.proof), self.state, *tail))

    def signed_bytes(self, challenge: bytes, application: bytes) -> bytes:
        """Return what the passkey signed, or raise ValueError if that is no person's consent."""
        self._require_what_openssh_does(challenge)
        if self.state[0] & (_PRESENT | _VERIFIED) != _PRESENT | _VERIFIED:
            raise ValueError("no person was present and verified")
        client = json.loads(self.client_data.decode())
        if client.get("crossOrigin", False) is not False or "topOrigin" in client:
            raise ValueError("the page was in another site's frame")
        hashed = sha256(self.client_data).digest()
        return sha256(application).digest() + self.state + self.extensions + hashed

    def _require_what_openssh_does(self, challenge: bytes) -> None:
        encoded = base64.urlsafe_b64encode(challenge).rstrip(b"=")
        start = b'{"type":"webauthn.get","challenge":"%b","origin":"%b"' % (encoded, self.origin)
        if b'"' in self.origin or not self.client_data.startswith(start):
            raise ValueError("this answers another challenge")
        flags = self.state[0]
        if flags & _ATTESTED or bool(flags & _EXTENDED) != bool(self.extensions):
            raise ValueError("the flags do not fit the data")
        # The limit also keeps the JSON parser from a nesting too deep for it.
        if len(self.client_data) > _CLIENT_DATA_BYTES:
            raise ValueError("no browser writes that much client data")

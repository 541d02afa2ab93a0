"""A passkey in software, laid out from the WebAuthn and OpenSSH specifications alone."""

import base64
import json
from hashlib import sha256, sha512

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

ORIGIN = "http://localhost:7433"
KIND = b"sk-ecdsa-sha2-nistp256@openssh.com"
_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


def wire(*fields):
    return b"".join(len(field).to_bytes(4) + field for field in fields)


def base64url(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class SoftwarePasskey:
    def __init__(self, origin=ORIGIN, host="localhost"):
        self.origin, self.host = origin, host.encode()
        self.private = ec.generate_private_key(ec.SECP256R1())
        form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        self.public = wire(
            KIND, b"nistp256", self.private.public_key().public_bytes(*form), self.host
        )
        self.line = f"{KIND.decode()} {base64.b64encode(self.public).decode()}"

    def assertion(self, challenge, flags=0x05, extensions=b"", **client):
        """Return the authenticator's data, the client's data and the DER signature."""
        fields = {"type": "webauthn.get", "challenge": base64url(challenge), "origin": self.origin}
        fields |= {"crossOrigin": False} | client
        client_data = json.dumps(fields, separators=(",", ":")).encode()
        data = sha256(self.host).digest() + bytes([flags]) + (1).to_bytes(4) + extensions
        return data, client_data, self._sign(data + sha256(client_data).digest())

    def signature(self, message, namespace=b"git-agent", is_mirrored=False, **options):
        data, client_data, proof = self.assertion(_challenge(message, namespace), **options)
        origin = json.loads(client_data)["origin"].encode()
        head = wire(b"webauthn-" + KIND, _numbers(proof, is_mirrored))
        return self._armoured(head + data[32:37] + wire(origin, client_data, data[37:]), namespace)

    def plain_signature(self, message):
        """Sign as ssh-keygen has a hardware key sign, with no browser and so no origin."""
        state, challenge = b"\x05\0\0\0\1", _challenge(message, b"git-agent")
        proof = self._sign(sha256(self.host).digest() + state + sha256(challenge).digest())
        return self._armoured(wire(KIND, _numbers(proof)) + state, b"git-agent")

    def _sign(self, data):
        return self.private.sign(data, ec.ECDSA(hashes.SHA256()))

    def _armoured(self, signature, namespace):
        blob = b"SSHSIG\0\0\0\1" + wire(self.public, namespace, b"", b"sha512", signature)
        body = base64.b64encode(blob).decode()
        return f"-----BEGIN SSH SIGNATURE-----\n{body}\n-----END SSH SIGNATURE-----\n"


def _challenge(message, namespace):
    return b"SSHSIG" + wire(namespace, b"", b"sha512", sha512(message.encode()).digest())


def _numbers(proof, is_mirrored=False):
    r, s = utils.decode_dss_signature(proof)
    numbers = (r, _ORDER - s if is_mirrored else s)
    return wire(*(number.to_bytes(number.bit_length() // 8 + 1) for number in numbers))

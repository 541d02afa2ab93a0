"""A passkey as a policy lists it: a public key, and the web origin where it may sign."""

import re
from functools import cached_property
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from git_agent.records.model import Model
from git_agent.records.public_key import identity_at, key_identity, passkey_host, wire_key_of

_ORIGIN = re.compile(r"(https?)://((?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*)(?::([1-9][0-9]{0,4}))?/?")


def web_origin(url: str) -> str:
    """Return an origin as a browser spells it. Refuse one where browsers offer no passkeys."""
    match = _ORIGIN.fullmatch(url.strip().lower())
    if not match or int(match[3] or 0) > 65535 or (match[1] == "http" and match[2] != "localhost"):
        forms = "https://HOST or http://localhost:PORT, with a host's name and no path"
        raise ValueError(f"passkeys do not work at {url!r}; write {forms}")
    scheme, host, port = match.groups()
    is_default = port in (None, {"http": "80", "https": "443"}[scheme])
    return f"{scheme}://{host}" if is_default else f"{scheme}://{host}:{port}"


def host_of(origin: str) -> str:
    """Return an origin's host, which is the RP id of the passkeys that are made there."""
    return origin.partition("://")[2].partition(":")[0]


class Passkey(Model):
    key: str
    origin: Annotated[str, AfterValidator(web_origin)]

    @model_validator(mode="after")
    def _made_for_its_origin(self) -> Self:
        key_identity(self.key)
        if (host := passkey_host(self.key)) is None:
            raise ValueError("this is an SSH key, not a passkey; list it under keys")
        if host != host_of(self.origin):
            raise ValueError(
                f"this passkey was made for {host}, so it cannot sign at {self.origin}"
            )
        return self

    @cached_property
    def identity(self) -> bytes:
        return identity_at(wire_key_of(self.key), self.origin.encode())

"""Send each new question to the user's own addresses, through Apprise."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

from git_agent.git import config
from git_agent.git.repository import Repository
from git_agent.names import NOTIFY_KEY
from git_agent.views.notify.marks import Item, tell_once
from git_agent.views.notify.message import Link, message_for

if TYPE_CHECKING:
    from apprise import Apprise

_LONGEST_PAUSE_SECONDS = 300


@dataclass
class _Address:
    name: str
    """What a message calls it, since its URL holds a secret."""
    url: str
    sender: "Apprise"
    failures: int = 0
    due: float = 0


class Notifier:
    """Tells each address once about each item. A delivery that fails is tried at a later call."""

    def __init__(
        self, repo: Repository, warn: Callable[[str], None], link: Link | None = None
    ) -> None:
        self._repo, self._warn, self._link = repo, warn, link
        self._addresses = _addresses(repo, warn)

    @property
    def has_addresses(self) -> bool:
        return bool(self._addresses)

    def tell(self, items: Sequence[Item]) -> None:
        """Send what is new among the items that wait. This may take seconds for each address."""
        for address in self._addresses:
            if time.monotonic() >= address.due:
                self._tell(address, items)

    def _tell(self, address: _Address, items: Sequence[Item]) -> None:
        def send(item: Item) -> bool:
            title, body = message_for(item, self._link)
            return bool(address.sender.notify(body, title, body_format="text"))

        if tell_once(self._repo, address.url, items, send):
            address.failures = 0
            return
        if not address.failures:
            self._warn(f"{address.name} did not take a notification; still trying")
        address.due = time.monotonic() + min(2**address.failures, _LONGEST_PAUSE_SECONDS)
        address.failures += 1


def _addresses(repo: Repository, warn: Callable[[str], None]) -> list[_Address]:
    urls, ignored = config.own_values(repo, NOTIFY_KEY)
    for file in ignored:
        own = f"git config --global --add {NOTIFY_KEY} URL"
        warn(f"{NOTIFY_KEY} in {file} is ignored, since a branch could change it; use {own}")
    if not any(urls):
        return []
    if not find_spec("apprise"):
        ways = "pip install apprise in git-agent's environment, or pipx inject git-agent apprise"
        warn(f"nothing is sent to {NOTIFY_KEY} without the extra `notify`: {ways}")
        return []
    from apprise import Apprise

    found = []
    for number, url in enumerate(dict.fromkeys(filter(None, urls)), 1):
        address = _Address(f"address {number} of {NOTIFY_KEY}", url, Apprise())
        if address.sender.add(url):
            found.append(address)
        else:
            warn(f"Apprise cannot use {address.name}; write it as its documentation of URLs says")
    return found

"""Send each new question to the addresses of whoever runs the server, with a link to its page."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from urllib.parse import quote

from git_agent.errors import AgentError
from git_agent.git.repository import Repository
from git_agent.serve.clone import Clone
from git_agent.views.notify.notifier import Notifier

_SECONDS_BETWEEN_LOOKS = 3


@contextmanager
def notifying(
    repo: Repository, clone: Clone, origin: str, warn: Callable[[str], None]
) -> Iterator[None]:
    """Deliver on a thread of its own, so that a slow service holds up no page."""

    def link(id: str) -> str:
        """Return a page's address without the server's secret, since a channel has many readers."""
        return f"{origin}/decisions/{quote(id)}" if id.startswith("D-") else f"{origin}/"

    notifier, stopped = Notifier(repo, warn, link), threading.Event()

    def deliver() -> None:
        while not stopped.wait(_SECONDS_BETWEEN_LOOKS):
            with suppress(AgentError, CancelledError):  # The pages say what is wrong.
                notifier.tell(clone.submit(lambda state: state.inbox(None)).result())

    if notifier.has_addresses:
        threading.Thread(target=deliver, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()

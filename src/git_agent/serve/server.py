"""Listen on loopback, run the application, and send notifications until it is interrupted."""

import errno
import socket
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from urllib.parse import quote

import uvicorn

from git_agent.command.console import Console
from git_agent.errors import AgentError, CannotRun
from git_agent.git.repository import Repository
from git_agent.serve.access import Access
from git_agent.serve.app import application
from git_agent.serve.clone import Clone
from git_agent.views.notify.notifier import Notifier


def serve(console: Console, port: int, origin: str) -> None:
    with ExitStack() as stack:
        clone, access = stack.enter_context(Clone(console.repo.git)), Access(origin)
        clone.submit(lambda state: state.records).result()  # Refuses a folder with no project.
        sockets = [stack.enter_context(one) for one in _listen(port)]
        stack.enter_context(clone.following())
        warn = partial(console.notice, label="warning")
        stack.enter_context(notifying(console.repo, clone, origin, warn))
        lines = [f"Open {access.link}", "Whoever has that link can read. Ctrl-C stops the server."]
        console.answer({"link": access.link, "origin": origin, "port": port}, lines)
        config = uvicorn.Config(
            application(clone, access),
            log_level="warning",  # An access log would hold the link's secret.
            lifespan="off",
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=5,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run(sockets)


def _listen(port: int) -> list[socket.socket]:
    """Take both addresses of localhost, or another program could answer under our origin."""
    sockets: list[socket.socket] = []
    for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            sockets.append(socket.create_server((address, port), family=family))
        except OSError as error:
            if sockets and error.errno in (errno.EAFNOSUPPORT, errno.EADDRNOTAVAIL):
                continue
            for one in sockets:
                one.close()
            cause = f"cannot listen on port {port}: {error.strerror}"
            other = "or give --port N, and make a passkey for that address"
            raise CannotRun(cause, "stop the program that uses it", other) from None
    return sockets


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

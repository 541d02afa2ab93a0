"""Listen on loopback, and run the application until it is interrupted."""

import errno
import socket
from contextlib import ExitStack, suppress
from functools import partial

import uvicorn

from git_agent.command.console import Console
from git_agent.errors import CannotRun
from git_agent.serve.access import Access
from git_agent.serve.app import application
from git_agent.serve.clone import Clone
from git_agent.serve.notifying import notifying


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

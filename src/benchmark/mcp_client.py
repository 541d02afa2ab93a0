"""Time a tool of a running MCP server, from the request to the answer."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from benchmark.timing import Measurement

_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "builder", "version": "1"},
}
_REQUEST = {"prompt": "Use Redis?", "action": "architecture", "resource": "queue"}


class ServedWrite:
    """A `decision_request` call, which a benchmark can time like a job."""

    def __init__(self, server: "subprocess.Popen[str]") -> None:
        self._server, self._ids = server, count(1)
        self._call("initialize", _HELLO)
        self._send(method="notifications/initialized")

    def time(self) -> Measurement:
        began = time.perf_counter()
        self._call("tools/call", {"name": "decision_request", "arguments": _REQUEST})
        return Measurement(time.perf_counter() - began, 0)

    def _call(self, method: str, params: object) -> None:
        assert self._server.stdout
        self._send(id=next(self._ids), method=method, params=params)
        reply = json.loads(self._server.stdout.readline())
        if "result" not in reply or reply["result"].get("isError"):
            raise RuntimeError(f"{method} failed: {reply}")

    def _send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._server.stdin, flush=True)


@contextmanager
def served_write(repo: Path) -> Iterator[ServedWrite]:
    """Start a server. It ends when its input is closed."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        ["git", "agent", "mcp"], cwd=repo, stdin=pipe, stdout=pipe, text=True
    ) as server:
        yield ServedWrite(server)

"""Time the pages of `git agent serve`, as a browser on the same machine asks for them."""

import signal
import socket
import statistics
import subprocess
import time
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from benchmark.projects import decision_id

_PAGES = {
    "inbox": "/",
    "an open question": f"/decisions/{decision_id(10)}",
    "an approved one": f"/decisions/{decision_id(1)}",
    "team": "/team",
    "a mission": "/missions/M-000020",
    "history": "/history",
    "a search": "/history?q=postgres",
}


def medians(project: Path, rounds: int) -> dict[str, float]:
    """Return each page's seconds. The first round only warms up."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

    def seconds_for(url: str) -> float:
        began = time.perf_counter()
        with browser.open(url) as response:
            response.read()
        return time.perf_counter() - began

    command = ["git-agent", "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            seconds_for(server.stdout.readline().split()[-1])
            samples = [
                {
                    name: seconds_for(f"http://localhost:{port}{path}")
                    for name, path in _PAGES.items()
                }
                for _ in range(rounds + 1)
            ]
        finally:
            server.send_signal(signal.SIGINT)
    return {name: statistics.median(one[name] for one in samples[1:]) for name in _PAGES}

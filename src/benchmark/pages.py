"""Time the pages of `git agent serve`, as a browser on the same machine asks for them."""

import json
import signal
import socket
import statistics
import subprocess
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from benchmark.projects import decision_id
from git_agent.serve.access import SESSION_HEADER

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
    browser, origin = build_opener(ProxyHandler({})), f"http://localhost:{port}"

    def session_for(link: str) -> str:
        key = json.dumps({"key": link.partition("?key=")[2]}).encode()
        with browser.open(Request(f"{origin}/enter", key, {"Origin": origin})) as response:
            return str(json.load(response)["session"])

    def seconds_for(path: str, session: str) -> float:
        """Time the navigation, and then the script's request for the page."""
        began = time.perf_counter()
        for headers in ({}, {SESSION_HEADER: session}):
            with browser.open(Request(origin + path, headers=headers)) as response:
                response.read()
        return time.perf_counter() - began

    command = ["git-agent", "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            session = session_for(server.stdout.readline().split()[-1])
            samples = [
                {name: seconds_for(path, session) for name, path in _PAGES.items()}
                for _ in range(rounds + 1)
            ]
        finally:
            server.send_signal(signal.SIGINT)
    return {name: statistics.median(one[name] for one in samples[1:]) for name in _PAGES}

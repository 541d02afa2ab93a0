"""Git's smart HTTP on loopback: `git http-backend` behind the smallest server that can host it."""

import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class _Gateway(BaseHTTPRequestHandler):
    def answer(self):
        path, _, query = self.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": self.server.root,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "pusher",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = subprocess.check_output(
            ["git", "http-backend"], input=body, env=os.environ | variables
        )
        self.send_response(200)
        self.flush_headers()
        self.wfile.write(reply)

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@contextmanager
def served(repo):
    """The URL of a repository, for as long as the block runs."""
    with HTTPServer(("127.0.0.1", 0), _Gateway) as server:
        server.root = str(repo.path.parent)
        thread = threading.Thread(target=server.serve_forever, args=[0.05])
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{repo.path.name}"
        finally:
            server.shutdown()
            thread.join()

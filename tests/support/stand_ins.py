"""Stand-ins for the APIs of GitHub and GitLab on loopback, written from their documentation."""

import json
import re
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

PAGE = 2
"""Either forge may give fewer items than were asked for."""


class StandIn:
    """The API in front of a bare repository. Each head of a request there is an open request."""

    def __init__(self, repo):
        self.repo, self.token, self.ids = repo, secrets.token_hex(12), count(1)
        self.comments, self.statuses, self.calls, self.started = [], [], [], []
        self.interruptions = []
        """Each is a pattern of `METHOD PATH`, and the answer to give once, or a function to run."""

    def heads(self):
        listing = ("for-each-ref", "--format=%(refname) %(objectname)", f"{self.space}/*/head")
        rows = map(str.split, self.repo.git(*listing).out.splitlines())
        return {int(ref.split("/")[2]): oid for ref, oid in rows}

    def answer(self, method, url, headers, body):
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        self.calls.append(call := f"{method} {path}")
        if found := next((one for one in self.interruptions if re.search(one[0], call)), None):
            self.interruptions.remove(found)
            if not callable(found[1]):
                return found[1]
            found[1]()
        if headers.get("Authorization") != f"Bearer {self.token}":
            return 401, {}, {"message": "Bad credentials"}
        for pattern, handler in self.routes().items():
            if match := re.fullmatch(pattern, call.replace(self.project, "")):
                result = handler(body, *match.groups())
                if isinstance(result, list):
                    return self.page(result, int(query.get("page", 1)))
                return result if isinstance(result, tuple) else (200, {}, result)
        return 404, {}, {"message": "Not Found"}

    def page(self, items, number):
        """The link names another port, which is closed, as from behind a proxy."""
        link = {"Link": f'<http://127.0.0.1:{self.closed_port}/x?page={number + 1}>; rel="next"'}
        return 200, link if len(items) > number * PAGE else {}, items[(number - 1) * PAGE :][:PAGE]

    def add_comment(self, body, number, author=None):
        if len(body["body"]) > self.comment_length:
            return 422, {}, {"message": "Body is too long"}
        comment = {"id": next(self.ids), "on": int(number), "body": body["body"]}
        self.comments.append(comment | {self.author_key: author or self.me})
        return self.comments[-1]

    def edit_comment(self, body, id):
        (comment,) = (one for one in self.comments if one["id"] == int(id))
        self.comments.remove(comment)
        self.comments += [comment | body] if body else []
        return {}

    def comments_on(self, _, number):
        return [one for one in self.comments if one["on"] == int(number)]

    def own_comments(self, number=1):
        return [c["body"] for c in self.comments_on(None, number) if c[self.author_key] == self.me]

    def verdicts(self, number=1):
        return [one["state"] for one in self.statuses if one["sha"] == self.heads()[number]]


class GitHub(StandIn):
    space, project, author_key, comment_length = "refs/pull", "/repos/team/shop", "user", 65_536
    no, stranger = "failure", {"id": 7, "login": "eve", "type": "User"}
    me = {"id": 41898282, "login": "github-actions[bot]", "type": "Bot"}  # noqa: RUF012

    @property
    def variables(self):
        names = {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": "team/shop"}
        return names | {"GITHUB_SERVER_URL": self.url, "GITHUB_TOKEN": self.token}

    def routes(self):
        forbidden = 403, {}, {"message": "Resource not accessible by integration"}
        return {
            "GET /user": lambda _: forbidden,
            "GET /pulls": lambda _: [self.pull(_, number) for number in self.heads()],
            r"GET /pulls/(\d+)": self.pull,
            r"GET /commits/(\w+)/statuses": lambda _, sha: [
                one for one in reversed(self.statuses) if one["sha"] == sha
            ],
            r"POST /statuses/(\w+)": self.add_status,
            r"GET /issues/(\d+)/comments": self.comments_on,
            r"POST /issues/(\d+)/comments": self.add_comment,
            r"(?:PATCH|DELETE) /issues/comments/(\d+)": self.edit_comment,
            "POST /actions/workflows/git-agent-review.yml/dispatches": self.dispatch,
        }

    def pull(self, _, number):
        return {
            "number": number,
            "base": {"ref": "main"},
            "head": {"sha": self.heads()[int(number)]},
        }

    def add_status(self, body, sha):
        if body["state"] not in ("success", "failure") or len(body["description"]) > 140:
            return 422, {}, {"message": "Validation Failed"}
        self.statuses.append(body | {"sha": sha, "creator": self.me})
        return self.statuses[-1]

    def dispatch(self, body):
        self.started.append(body["ref"])
        return 204, {}, None


class GitLab(StandIn):
    space, project, author_key = "refs/merge-requests", "/api/v4/projects/7", "author"
    comment_length, no, me, stranger = 1_000_000, "failed", {"id": 3}, {"id": 7}
    pipeline_status, source_project, review_job = "success", 7, "success"

    @property
    def variables(self):
        api = f"{self.url}/api/v4"
        return {"CI_API_V4_URL": api, "CI_PROJECT_ID": "7", "GIT_AGENT_TOKEN": self.token}

    def routes(self):
        schedule = {"id": 5, "description": "git agent", "ref": "refs/heads/main"}
        return {
            "GET /api/v4/user": lambda _: self.me,
            "GET ": lambda _: {"only_allow_merge_if_pipeline_succeeds": True},
            "GET /merge_requests": lambda _: [self.request(_, number) for number in self.heads()],
            r"GET /merge_requests/(\d+)": self.request,
            r"GET /repository/commits/(\w+)/statuses": lambda _, sha: [
                {"id": 0, "name": "git-agent-review", "status": self.review_job},
                *(one for one in self.statuses if one["sha"] == sha),
            ],
            r"POST /statuses/(\w+)": self.add_status,
            r"GET /merge_requests/(\d+)/notes": lambda _, n: self.comments_on(_, n)[::-1],
            r"POST /merge_requests/(\d+)/notes": self.add_comment,
            r"(?:PUT|DELETE) /merge_requests/\d+/notes/(\d+)": self.edit_comment,
            "GET /pipeline_schedules": lambda _: [
                schedule | {"id": 4, "description": ""},
                schedule,
            ],
            "POST /pipeline_schedules/5/play": lambda _: self.started.append(schedule["ref"]),
            "POST /jobs/0/retry": lambda _: self.started.append("git-agent-review"),
        }

    def request(self, _, number):
        sha, ref = self.heads()[int(number)], f"{self.space}/{number}/head"
        pipeline = {"id": 100 + int(number), "project_id": 7, "sha": sha, "ref": ref}
        return {
            "iid": number,
            "sha": sha,
            "target_branch": "main",
            "project_id": 7,
            "source_project_id": self.source_project,
            "head_pipeline": pipeline | {"status": self.pipeline_status},
        }

    def add_status(self, body, sha):
        if body["state"] not in ("success", "failed") or len(body["description"]) > 255:
            return 400, {}, {"message": "Bad request"}
        self.statuses.append(body | {"id": next(self.ids), "sha": sha, "status": body["state"]})
        return self.statuses[-1]


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        status, headers, data = self.server.api.answer(self.command, self.path, self.headers, body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if data is None else json.dumps(data).encode())

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def serving(api):
    address = ("127.0.0.1", 0)
    unused = HTTPServer(address, _Handler, bind_and_activate=False)
    with HTTPServer(address, _Handler) as server, unused:
        unused.server_bind()
        server.api, api.url = api, f"http://127.0.0.1:{server.server_port}"
        api.closed_port = unused.server_port
        thread = threading.Thread(target=server.serve_forever, args=[0.05])
        thread.start()
        try:
            yield api
        finally:
            server.shutdown()
            thread.join()

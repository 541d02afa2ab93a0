"""A real Gitea on loopback, which lasts for the test session."""

import secrets
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from itertools import count

import pytest
import requests

from support import unprivileged
from support.process import HUNG_SECONDS, needs

USERS = ("ana", "bot", "ci")
"""Ana owns each project, the others may be given access, and none is a site administrator."""
_SETTINGS = """\
RUN_USER = {user}
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[repository]
ROOT = {home}/repositories
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 2
"""


class Gitea:
    def __init__(self, account, port):
        self.account, self.url, self._numbers = account, f"http://127.0.0.1:{port}", count(1)
        settings = account.home.with_name("app.ini")
        settings.write_text(_SETTINGS.format(user=account.name, home=account.home, port=port))
        settings.chmod(0o644)
        account.run("cp", settings, account.home)  # Gitea adds its secrets to the file.
        program = account.reachable(shutil.which("gitea"))
        self.command = (program, "--work-path", account.home, "--config", account.home / "app.ini")
        account.run(*self.command, "migrate")
        self.tokens = {user: self._add_user(user) for user in USERS}

    def _add_user(self, user):
        who = ("--username", user, "--email", f"{user}@example.com")
        access = ("--password", secrets.token_hex(12), "--must-change-password=false")
        token = ("--access-token", "--access-token-scopes", "all", "--admin=false")
        said = self.account.run(*self.command, "admin", "user", "create", *who, *access, *token)
        return next(word for word in said.split() if len(word) == 40 and word.isalnum())

    @staticmethod
    def wait_for(condition):
        """Return the condition's first true value. Gitea does much of its work in queues."""
        deadline = time.monotonic() + HUNG_SECONDS
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.2)
        return value

    def is_up(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/api/healthz").ok
        return False

    def call(self, user, method, path, /, expect=True, **body):
        headers = {"Authorization": f"token {self.tokens[user]}"}
        url = f"{self.url}/api/v1/{path}"
        response = requests.request(method, url, json=body or None, headers=headers)
        assert response.ok or not expect, f"{response.status_code} {response.text}"
        return response

    def create(self, **options):
        """Return the name of a new repository of Ana's, to which `ci` may write."""
        name = f"shop{next(self._numbers)}"
        self.call("ana", "POST", "user/repos", name=name, default_branch="main", **options)
        self.call("ana", "PUT", f"repos/ana/{name}/collaborators/ci", permission="write")
        return name

    def remote(self, user, path):
        return f"{self.url.replace('//', f'//{user}:{self.tokens[user]}@')}/{path}.git"

    def agent(self, name, *arguments):
        """Run git agent in the server's own repository, as the user that runs Gitea."""
        directory = self.account.home / f"repositories/ana/{name}.git"
        command = (self.account.python, "-m", "git_agent", *arguments)
        return self.account.run(*command, directory=directory)


@pytest.fixture(scope="session")
def gitea():
    needs("gitea")
    with unprivileged.account() as account:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = Gitea(account, listener.getsockname()[1])
        log = account.home.with_name("gitea.log")
        with log.open("w") as stream:
            process = account.start(*server.command, "web", stdout=stream, stderr=subprocess.STDOUT)
        try:
            server.wait_for(lambda: process.poll() is not None or server.is_up())
            assert process.poll() is None, log.read_text()
            yield server
        finally:
            process.kill()  # Gitea's graceful shutdown has a race, and then never ends.
            process.wait()

"""The web application in process, and a visitor who does what its script does."""

import base64
import re
from contextlib import contextmanager
from html import unescape

from starlette.testclient import TestClient

from git_agent.git.process import Git
from git_agent.serve.access import SESSION_HEADER, Access
from git_agent.serve.app import application
from git_agent.serve.clone import Clone
from support.passkeys import ORIGIN


@contextmanager
def serving(repo, origin=ORIGIN):
    """Yield a visitor who has not signed in. Nothing is fetched until they cast a signature."""
    with Clone(Git.here().elsewhere(repo.path)) as clone:
        access = Access(origin)
        headers = {"Origin": origin, SESSION_HEADER: "none"}
        with TestClient(application(clone, access), origin, headers=headers) as client:
            yield Visitor(client, access.link)


def enrol(repo, name, passkey, key):
    listed = ("--passkey", passkey.line, "--origin", passkey.origin)
    repo.agent("policy", "add-approver", name, *listed, "--sign-with", key.private)


def words_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


def answer_to(challenge, passkey, **options):
    parts = passkey.assertion(base64.b64decode(challenge["challenge"]), **options)
    names = ("authenticator_data", "client_data", "signature")
    said = {name: base64.b64encode(part).decode() for name, part in zip(names, parts, strict=True)}
    return {"token": challenge["token"], "assertion": said}


class Visitor:
    def __init__(self, client, link):
        self.client, self.link = client, link

    def read(self, path, code=200):
        response = self.client.get(path)
        assert response.status_code == code, response.text
        return words_of(response.text)

    def seen(self, path):
        return re.search(r'data-seen="(\w+)"', self.client.get(path).text)[1]

    def post(self, path, data=None, code=200):
        response = self.client.post(path, json=data or {})
        assert response.status_code == code, response.text
        if session := response.json().get("session"):
            self.client.headers[SESSION_HEADER] = session
        return response.json()

    def open_the_link(self):
        self.post("/enter", {"key": self.link.partition("?key=")[2]})

    def sign_in(self, passkey, code=200):
        return self.post("/sign-in", answer_to(self.post("/challenge"), passkey), code)

    def prepare(self, act, id, approver, code=200, **fields):
        if act != "stop" and "seen" not in fields:
            fields["seen"] = self.seen(f"/{'reviews' if act == 'attest' else 'decisions'}/{id}")
        return self.post("/prepare", {"act": act, "id": id, "approver": approver, **fields}, code)

    def cast(self, sheet, passkey, code=200, **fields):
        return words_of(self.post("/cast", answer_to(sheet, passkey) | fields, code)["html"])

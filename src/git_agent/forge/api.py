"""Call a forge's JSON API. The token goes to one host, and into no message."""

import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests

from git_agent.errors import CannotRun
from git_agent.text import clip, one_line

_TIMEOUT_SECONDS = 30
_ATTEMPTS = 6
_PAGES = 200


class ApiError(CannotRun):
    def __init__(self, status: int, cause: str, *hints: str) -> None:
        super().__init__(cause, *hints)
        self.status = status


class Unavailable(CannotRun):
    """The forge takes no request now, so another would fail too."""


class Api:
    def __init__(self, root: str, token: str, rights: str, patience: float) -> None:
        """`rights` says what a token needs. All waits together last at most `patience` seconds."""
        self._root, self._token, self._rights, self._patience = root, token, rights, patience
        self._session = requests.Session()
        # A header alone would be replaced by an entry in ~/.netrc.
        self._session.auth = self._authorize
        self._session.headers.update({"Accept": "application/json", "User-Agent": "git-agent"})

    def call(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Any:
        return self._json(self._send(method, path, body))

    def pages(self, path: str) -> Iterator[Any]:
        """Yield the items of every page. A short page need not be the last."""
        listing = path.partition("?")[0]
        for _ in range(_PAGES):
            response = self._send("GET", path, None)
            yield from self._json(response) or ()
            if not (following := response.links.get("next")):
                return
            # Only the query is taken. The link may name another host, as behind a proxy.
            path = f"{listing}?{urlsplit(following['url']).query}"
        raise CannotRun(f"{listing} has more than {_PAGES} pages")

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _send(self, method: str, path: str, body: Mapping[str, Any] | None) -> requests.Response:
        url = f"{self._root}/{path}"
        for attempt in range(_ATTEMPTS):
            try:
                response = self._session.request(
                    method, url, json=body, allow_redirects=False, timeout=_TIMEOUT_SECONDS
                )
            except requests.RequestException as error:
                why = self._quoted(str(error))
                raise Unavailable(f"{self._root} cannot be reached: {why}") from None
            if response.is_redirect:
                url = self._on_this_host(urljoin(url, response.headers["Location"]))
            elif (seconds := _seconds_to_wait(response, method, attempt)) is not None:
                self._wait(seconds, response.status_code)
            elif response.ok:
                return response
            else:
                break
        raise self._error(method, path, response)

    def _on_this_host(self, url: str) -> str:
        there, here = urlsplit(url), urlsplit(self._root)
        if (there.scheme, there.netloc.lower()) != (here.scheme, here.netloc.lower()):
            place = self._quoted(f"{there.scheme}://{there.netloc}")
            cause = f"{self._root} redirects to {place}, and the token is not sent there"
            raise Unavailable(cause, "if the forge has moved: git remote set-url origin URL")
        return url

    def _wait(self, seconds: float, status: int) -> None:
        if seconds > self._patience:
            cause = f"{self._root} is busy or has limited this token's requests ({status})"
            raise Unavailable(cause, f"try again in {seconds:.0f} seconds")
        self._patience -= seconds
        time.sleep(seconds)

    def _json(self, response: requests.Response) -> Any:
        try:
            return response.json() if response.content else None
        except ValueError:
            hint = "check the settings agent.forge and agent.forgeApi"
            raise Unavailable(f"{self._root} does not answer in JSON", hint) from None

    def _error(self, method: str, path: str, response: requests.Response) -> ApiError:
        status, said = response.status_code, self._quoted(response.text)
        cause = f"the forge answered {status} to {method} {path.partition('?')[0]}: {said}"
        # A forge hides a private project behind a 404.
        hints = [f"give a token that has {self._rights}"] if status in (401, 403, 404) else []
        return ApiError(status, cause, *hints)

    def _quoted(self, text: str) -> str:
        return clip(one_line(text.replace(self._token, "***")), 300)


def _seconds_to_wait(response: requests.Response, method: str, attempt: int) -> float | None:
    """Return how long to wait before the request is sent again, or None if it must not be."""
    status, headers = response.status_code, response.headers
    if status in (403, 429):
        if (after := headers.get("Retry-After", "")).isdecimal():
            return float(after)
        for prefix in ("X-RateLimit", "RateLimit"):
            reset = headers.get(f"{prefix}-Reset", "")
            if headers.get(f"{prefix}-Remaining") == "0" and reset.isdecimal():
                return max(1.0, float(reset) - time.time())
        # GitHub's docs ask for a minute when a secondary limit gives no header.
        return 60.0 if status == 429 or "rate limit" in response.text.lower() else None
    # A POST that a gateway gave up on may have been carried out. GitLab's 409 was not.
    is_transient = status == 409 or (status in (502, 503, 504) and method != "POST")
    return 0.25 * 2.0**attempt if is_transient else None

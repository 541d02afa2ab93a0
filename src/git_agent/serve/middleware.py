"""Refuse requests from other sites, and tell the browser to allow the pages nothing more."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

REQUEST_BYTES = 64 * 1024
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
        "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class SameOriginMiddleware:
    def __init__(self, app: ASGIApp, origin: str) -> None:
        self._app, self._origin = app, origin

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_request = scope["type"] == "http"
        refusal = self._refusal(scope["method"], Headers(scope=scope)) if is_request else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, method: str, headers: Headers) -> Response | None:
        # Any site can point a name of its own at this machine.
        if headers.get("host", "").lower() != self._origin.partition("://")[2]:
            return PlainTextResponse(f"This server answers only at {self._origin}\n", 421)
        if method in ("GET", "HEAD"):
            return None
        if headers.get("origin") != self._origin:
            return PlainTextResponse("Only this server's own pages may post to it.\n", 403)
        length = headers.get("content-length", "")
        if not length.isdecimal() or "transfer-encoding" in headers:
            return PlainTextResponse("A request must say how long it is.\n", 411)
        if int(length) > REQUEST_BYTES:
            return PlainTextResponse(f"A request may hold {REQUEST_BYTES // 1024} KiB.\n", 413)
        return None

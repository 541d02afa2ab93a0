"""The routes of the web application."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

from click import unstyle
from pydantic import Base64Bytes, BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from git_agent.decisions import comments
from git_agent.errors import AgentError, BadUsage, CannotRun
from git_agent.git.actor import actor_in
from git_agent.records.codec import explain
from git_agent.records.lookup import UnknownId
from git_agent.records.model import Text, sha256
from git_agent.serve import passkeys
from git_agent.serve.access import SESSION_HEADER, Access, Visitor
from git_agent.serve.acts import Act, Signing
from git_agent.serve.clone import Clone
from git_agent.serve.middleware import SameOriginMiddleware
from git_agent.serve.pages import PACKAGE, TEMPLATES, Context, Pages
from git_agent.serve.passkeys import BrowserAssertion
from git_agent.serve.project_state import ProjectState
from git_agent.serve.subjects import Shown, locate
from git_agent.text import one_line
from git_agent.views.pages.environment import SHARED, asset
from git_agent.write.sheet import Sheet, attestation_lines, sheet_lines

M = TypeVar("M", bound=BaseModel)
_PAGES: dict[str, Callable[[Pages], Context]] = {
    "/": Pages.inbox,
    "/decisions/{id}": Pages.decision,
    "/reviews/{id:path}": Pages.review,
    "/team": Pages.team,
    "/missions/{id}": Pages.mission,
    "/history": Pages.history,
    "/passkeys": Pages.passkeys,
}


class _Link(BaseModel):
    key: str


class _Signature(BaseModel):
    token: str
    assertion: BrowserAssertion
    allows_unseen: bool = False


class _NewPasskey(BaseModel):
    name: Text
    public_key: Base64Bytes


class _Comment(BaseModel):
    id: str
    message: str
    on: str = ""


class _Call(NamedTuple):
    request: Request
    body: bytes
    state: ProjectState
    visitor: Visitor | None

    def parsed(self, model: type[M]) -> M:
        try:
            return model.model_validate_json(self.body)
        except ValidationError as error:
            raise BadUsage(explain(error)[0]) from None


_Handler = Callable[[_Call], Response]


def application(clone: Clone, access: Access) -> Starlette:
    site = _Site(clone, access)
    routes = [
        _asset("/style.css", "text/css", asset(SHARED, "style.css") + asset(PACKAGE, "serve.css")),
        _asset(
            "/script.js", "text/javascript", asset(SHARED, "copy.js") + asset(PACKAGE, "serve.js")
        ),
        _asset("/icon.svg", "image/svg+xml", asset(PACKAGE, "icon.svg")),
        *(site.route("GET", path, site.page(gather)) for path, gather in _PAGES.items()),
        site.route("POST", "/challenge", lambda _: JSONResponse(access.challenge())),
        site.route("POST", "/enter", site.enter),
        site.route("POST", "/sign-in", site.sign_in),
        site.route("POST", "/sign-out", site.sign_out),
        site.route("POST", "/enrol", site.enrol),
        site.route("POST", "/prepare", site.prepare),
        site.route("POST", "/cast", site.cast),
        site.route("POST", "/comment", site.comment),
    ]
    return Starlette(routes=routes, middleware=[Middleware(SameOriginMiddleware, access.origin)])


def _asset(path: str, media_type: str, text: str) -> Route:
    async def endpoint(_: Request) -> Response:
        return Response(text, media_type=media_type)

    return Route(path, endpoint)


class _NotSignedIn(AgentError):
    def __init__(self) -> None:
        super().__init__("you are not signed in", "reload the page; what you have typed is kept")


class _Site:
    def __init__(self, clone: Clone, access: Access) -> None:
        self._clone, self._access, self._shown = clone, access, Shown()
        self._signing = Signing(access.origin, self._shown)

    def route(self, method: str, path: str, handler: _Handler) -> Route:
        async def endpoint(request: Request) -> Response:
            if method == "GET" and SESSION_HEADER not in request.headers:
                # A navigation. The script asks for the same address again, with the header.
                return HTMLResponse(self._render("loading"))
            body = await request.body() if method == "POST" else b""
            work = self._clone.submit(lambda state: self._answer(handler, request, body, state))
            return await asyncio.wrap_future(work)

        return Route(path, endpoint, methods=[method])

    def page(self, gather: Callable[[Pages], Context]) -> _Handler:
        def handler(call: _Call) -> Response:
            request, state = call.request, call.state
            if call.visitor is None:
                return HTMLResponse(self._render("sign_in"), 401)
            version = sha256(f"{state.version} {state.minute} {self._clone.trouble}")[:16]
            if request.headers.get("if-none-match") == f'"{version}"':
                return Response(status_code=304)
            given = {**request.query_params, **request.path_params}
            pages = Pages(state, call.visitor, self._access.origin, self._shown, given)
            context = pages.common() | {"version": version, "trouble": self._clone.trouble}
            try:
                html = self._render(gather.__name__, **context, **gather(pages))
            except AgentError as error:
                return HTMLResponse(self._render("failure", **context, error=error), _status(error))
            return HTMLResponse(html, headers={"ETag": f'"{version}"'})

        return handler

    def enter(self, call: _Call) -> Response:
        return JSONResponse({"session": self._access.enter(call.parsed(_Link).key)})

    def sign_in(self, call: _Call) -> Response:
        said = call.parsed(_Signature)
        session = self._access.sign_in(said.token, said.assertion, call.state.policy)
        return JSONResponse({"session": session})

    def sign_out(self, call: _Call) -> Response:
        self._access.sign_out(call.request.headers.get(SESSION_HEADER, ""))
        return JSONResponse({})

    def enrol(self, call: _Call) -> Response:
        """Say how to list a new passkey. This changes nothing, so a stranger may ask."""
        said = call.parsed(_NewPasskey)
        passkey = passkeys.new_passkey(said.public_key, self._access.origin)
        is_first = call.visitor is not None and not call.state.policy.needs_signatures
        html = self._render(
            "enrolment", holder=one_line(said.name), passkey=passkey, is_first=is_first
        )
        return JSONResponse({"html": html})

    def prepare(self, call: _Call) -> Response:
        _require_a_visitor(call)
        act = call.parsed(Act)
        token, prepared = self._signing.prepare(call.state, act)
        if isinstance(sheet := prepared.sheet, Sheet):
            # The page behind the dialog shows the diff.
            lines = sheet_lines(replace(sheet, preview=replace(sheet.preview, files=[])))
        else:
            lines = attestation_lines(sheet)
        html = self._render("sheet", act=act, lines=map(unstyle, lines), unseen=prepared.unseen)
        challenge = passkeys.challenge_for(sheet.message)
        return JSONResponse({"token": token, "challenge": challenge, "html": html})

    def cast(self, call: _Call) -> Response:
        _require_a_visitor(call)
        said = call.parsed(_Signature)
        with self._clone.transfer_lock:
            self._clone.fetch()
            outcome = self._signing.cast(
                self._clone.state(), said.token, said.assertion, allows_unseen=said.allows_unseen
            )
        return JSONResponse({"html": self._render("outcome", outcome=outcome)})

    def comment(self, call: _Call) -> Response:
        by, said = actor_in(call.state.repo, _require_a_visitor(call).name), call.parsed(_Comment)
        found = locate(call.state, said.id)
        with self._clone.transfer_lock:
            outcome = comments.post(
                call.state.repo, found, by, said.message, said.on.strip() or None
            )
        return JSONResponse({"notices": list(outcome.notices)})

    def _answer(
        self, handler: _Handler, request: Request, body: bytes, state: ProjectState
    ) -> Response:
        try:
            visitor = self._access.visitor(request.headers.get(SESSION_HEADER, ""), state.policy)
            return handler(_Call(request, body, state, visitor))
        except AgentError as error:
            if request.method != "POST":  # The policy is unreadable, so we know nobody.
                return Response("The project cannot be read; git agent status says why.\n", 503)
            html = self._render("refusal", error=error)
            return JSONResponse({"error": error.cause, "html": html}, _status(error))

    def _render(self, template: str, /, **context: object) -> str:
        return TEMPLATES.get_template(f"{template}.html").render(
            context, origin=self._access.origin
        )


def _require_a_visitor(call: _Call) -> Visitor:
    if call.visitor is None:
        raise _NotSignedIn
    return call.visitor


def _status(error: AgentError) -> int:
    statuses = ((_NotSignedIn, 401), (UnknownId, 404), (BadUsage, 400), (CannotRun, 503))
    return next((status for kind, status in statuses if isinstance(error, kind)), 409)

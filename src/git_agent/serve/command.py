"""`git agent serve`: start the web application."""

import click

from git_agent.command.console import Console
from git_agent.command.declare import operation
from git_agent.errors import BadUsage, CannotRun
from git_agent.records.passkey import web_origin


@operation("serve")
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=7433,
    show_default=True,
    help="The port on loopback. A passkey works only at the address where it was made.",
)
@click.option("--origin", metavar="URL", help="The https address of your TLS proxy in front of it.")
def serve_command(console: Console, port: int, origin: str | None) -> None:
    """Answer questions in a browser, and sign with a passkey.

    It listens on loopback, prints a link that lets you in, and follows the remote until you press
    Ctrl-C. It holds no key, so only a person's passkey can make a verdict there.
    """
    try:
        origin = web_origin(origin or f"http://localhost:{port}")
    except ValueError as error:
        raise BadUsage(str(error), "for example: --origin https://agent.example.com") from None
    try:
        from git_agent.serve.server import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("starlette", "uvicorn"):
            raise
        raise CannotRun(
            "serve needs the extra `web`, which is Starlette and uvicorn",
            "in git-agent's own environment: pip install starlette uvicorn",
            "with pipx: pipx inject git-agent starlette uvicorn",
            "with uv: add --with starlette --with uvicorn to the uv tool install command",
        ) from None
    serve(console, port, origin)

"""The program's entry point."""

import gc
import os
import sys
from contextlib import suppress
from types import ModuleType

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    # Imports make 100,000 objects that live to the end. Searching them for garbage as they come,
    # and freeing them one by one on the way out, would take a quarter of a short command's time.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    code = _run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


def _run() -> int:
    # This hook runs before each of an agent's commands, so it does not wait for click to load.
    if sys.argv[1:-1] == ["hook", "pre-shell", "--client"]:
        from git_agent.guard import pre_shell, protocol

        if sys.argv[-1] in protocol.CLIENTS:
            return pre_shell.main(sys.argv[-1])
    from git_agent.cli import main as cli

    skip_pydantic_plugins()
    return cli.main()


def skip_pydantic_plugins() -> None:
    """Spare pydantic its search of every installed package, a tenth of a command's time.

    PYDANTIC_DISABLE_PLUGINS would still import the search, and would reach the user's commands.
    """
    loader = ModuleType("pydantic.plugin._loader")
    vars(loader)["get_plugins"] = tuple
    sys.modules.setdefault(loader.__name__, loader)


if __name__ == "__main__":
    main()

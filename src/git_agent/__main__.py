"""The program's entry point."""

import gc
import os
import sys
from contextlib import suppress

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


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

    return cli.main()


if __name__ == "__main__":
    main()

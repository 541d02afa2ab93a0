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
    from git_agent.cli import main as cli

    code = cli.main()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)


if __name__ == "__main__":
    main()

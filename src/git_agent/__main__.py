"""The program's entry point."""

import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


def main() -> None:
    # Imports make 100,000 objects that live to the end. Searching them for garbage, again and
    # again as they come and once more on the way out, took a fifth of a short command's time.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    from git_agent.cli import main as cli

    try:
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()

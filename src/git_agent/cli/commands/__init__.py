"""One module for each subcommand, which names it `main`. Only the one in use is imported."""

"""The files that are generated from the source. `python -m reference` rewrites them."""

"""Real repositories for the tests to work in."""

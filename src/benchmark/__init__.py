"""Times git agent on repositories that it builds. docs/performance.md gives the method."""

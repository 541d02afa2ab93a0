"""Import ADRs, and the .agent folders of other tools."""

"""The MCP server: what the command line offers, less all that needs a person."""

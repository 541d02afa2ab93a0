"""The MCP server, which offers agents the commands that are declared as tools."""

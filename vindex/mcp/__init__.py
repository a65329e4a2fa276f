"""The MCP server, through which an assistant searches a `Library`. It needs the `mcp` extra."""

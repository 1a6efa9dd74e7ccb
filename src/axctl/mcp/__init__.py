"""The MCP server. It only reads, and never ingests."""

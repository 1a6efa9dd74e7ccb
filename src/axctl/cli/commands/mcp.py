"""`ax mcp`."""

import click


@click.command("mcp")
def command() -> None:
    """Serve the graph to agents: read-only MCP tools on standard input and output."""
    from axctl.mcp.opening import drop_abandoned_probe
    from axctl.mcp.server import build

    server = build()
    drop_abandoned_probe()
    server.run()

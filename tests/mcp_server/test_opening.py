"""A client that stopped waiting for the answer to its probe still gets the tools."""

import json
import subprocess
import sys

import pytest

PREFIX = "io.modelcontextprotocol/"
META = {f"{PREFIX}protocolVersion": "2026-07-28", f"{PREFIX}clientCapabilities": {}}
PROBE = {"jsonrpc": "2.0", "id": 1, "method": "server/discover", "params": {"_meta": META}}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
HANDSHAKE = {"jsonrpc": "2.0", "id": 2, "method": "initialize", "params": HELLO}


@pytest.mark.parametrize("requests", [[PROBE, HANDSHAKE], [PROBE]])
def test_the_last_opening_request_is_answered(home, requests):
    command = [sys.executable, "-m", "axctl", "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        server.stdin.write("".join(f"{json.dumps(request)}\n" for request in requests))
        server.stdin.flush()
        answer = json.loads(server.stdout.readline())
    assert answer["id"] == requests[-1]["id"] and "tools" in answer["result"]["capabilities"]

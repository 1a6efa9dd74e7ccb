"""Hooks take no lock, so nothing else that is running can delay or lose them."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import httpx

from axctl.store import database

AX = [sys.executable, "-m", "axctl"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}


def started(stack, *arguments):
    process = stack.enter_context(subprocess.Popen([*AX, *arguments], **PIPES))
    stack.callback(process.kill)
    return process


def dashboard(stack):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = started(stack, "serve", f"--port={port}")
    client = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60))
    while server.poll() is None:
        with suppress(httpx.ConnectError):
            client.get("/api/version")
            return client
        time.sleep(0.1)
    raise AssertionError("the dashboard did not start")


def mcp_server(stack):
    server = started(stack, "mcp")

    def ask(method, **parameters):
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}),
            file=server.stdin,
            flush=True,
        )
        return server.stdout.readline()

    ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "test", "version": "1"})
    print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin, flush=True)
    return ask


def stop_at_once(stack, sessions):
    hooks = [started(stack, "hook", "fire") for _ in sessions]
    for hook, session in zip(hooks, sessions, strict=True):
        answer = f"```ax-retro\n{json.dumps({'tried': f'by hook {session.id}'})}\n```"
        event = {"hook_event_name": "Stop", "session_id": session.id, "transcript_path": session.path}
        hook.stdin.write(json.dumps(event | {"cwd": session.cwd, "last_assistant_message": answer}))
        hook.stdin.close()
    return hooks


def test_32_hooks_during_an_ingest_with_the_dashboard_and_mcp_open(home, repo):
    home.session(repo).user("the first cart")
    home.ingest()
    sessions = [home.session(repo).user("cart").run("ls") for _ in range(64)]
    with ExitStack() as stack:
        web, ask = dashboard(stack), mcp_server(stack)
        # These finish while an ingest is stuck behind the write lock, so they cannot have waited for either.
        with database.writing() as store, store.transaction():
            ingest = started(stack, "ingest")
            assert [hook.wait() for hook in stop_at_once(stack, sessions[:32])] == [0] * 32
            assert web.get("/api/sessions").status_code == 200
            assert "first cart" in ask("tools/call", name="recall", arguments={"q": "first"})
        # These race with ingests that empty the inbox.
        hooks = stop_at_once(stack, sessions[32:])
        while any(hook.poll() is None for hook in hooks):
            home.ingest()
        assert ingest.wait() == 0
    home.ingest()
    expected = [(f"by hook {session.id}",) for session in sessions]
    assert home.sql("SELECT tried FROM retro WHERE source = 'stop_hook' ORDER BY 1") == expected
    assert not (home.path / ".local/share/ax/logs/hooks.log").exists()

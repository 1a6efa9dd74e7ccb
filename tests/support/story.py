"""A small history whose every figure can be worked out by reading it."""

import json
import os
from unittest import mock

from support.home import git

NOW = "2026-03-20T00:00:00Z"
ALPHA, BETA, GAMMA = "alpha-session", "beta-session", "gamma-session"


def commit(repo, day, subject, *files, body=""):
    """A commit at noon on a day of March 2026."""
    for name in files:
        path = repo / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write(f"{subject}\n")
    git(repo, "add", "-A")
    moment = f"2026-03-{day:02}T12:00:00Z"
    with mock.patch.dict(os.environ, GIT_AUTHOR_DATE=moment, GIT_COMMITTER_DATE=moment):
        git(repo, "commit", "-q", "-m", subject, "-m", body)
    return git(repo, "rev-parse", "HEAD")


def subagent(home, parent, at):
    child = home.session(parent.cwd, "agent-helper", at, sessionId=parent.id, agentId="helper", isSidechain=True)
    child.path = os.path.join(parent.path.removesuffix(".jsonl"), "subagents", "agent-helper.jsonl")
    return child


def codex_session(home, directory, session_id, *, request="Tidy the notes", tokens=None):
    """A request, a command that fails and a reply, on 10 March."""
    events = [
        ("session_meta", {"id": session_id, "cwd": str(directory)}),
        ("turn_context", {"model": "gpt-5", "cwd": str(directory)}),
        ("response_item", {"type": "message", "role": "user", "content": [{"type": "input_text", "text": request}]}),
        ("event_msg", {"type": "user_message", "message": request}),
        (
            "response_item",
            {"type": "function_call", "name": "exec_command", "call_id": session_id, "arguments": '{"cmd": "cat x"}'},
        ),
        (
            "response_item",
            {
                "type": "function_call_output",
                "call_id": session_id,
                "output": "Exit code: 1\nOutput:\ncat: x: No such file",
            },
        ),
        (
            "response_item",
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "None."}]},
        ),
    ]
    if tokens:
        events.append(
            ("event_msg", {"type": "token_count", "info": {"total_token_usage": tokens, "last_token_usage": tokens}})
        )
    path = home.path / f".codex/sessions/2026/03/10/rollout-2026-03-10T09-00-00-{session_id}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join(
            json.dumps({"timestamp": f"2026-03-10T09:00:{second:02}.000Z", "type": kind, "payload": payload}) + "\n"
            for second, (kind, payload) in enumerate(events)
        )
    )


def tell(home, repo):
    """Write the history, and give the commits. Each Claude reply has 31,010 prompt tokens and 200 of output."""
    git(repo, "remote", "add", "origin", "git@example.com:team/shop.git")
    shas = [
        commit(repo, 1, "feat: add cart", "src/cart/a.py", "src/cart/b.py", "uv.lock"),
        commit(repo, 3, "fix: cart total", "src/cart/a.py", "src/cart/b.py", "uv.lock"),
        commit(repo, 4, "Fix rounding", "src/cart/a.py"),
        commit(repo, 5, "docs: explain", "README.md"),
        commit(repo, 18, "fix: too late to chain", "src/cart/a.py"),
    ]
    # 4 human turns, 9 replies, 5 calls.
    alpha = home.session(repo, ALPHA, "2026-02-10T10:00:00Z").user("Add the cart total")
    alpha.edit("src/cart/a.py").say("I added the cart total.").run("pip install x", "pip: command not found", 127)
    alpha.say("I cannot proceed without pip.").user("No, use uv instead of pip").run("uv add x").say("Done.")
    alpha.user("Run the tests").run("pytest", "1 failed", 1).run("pytest").say("All tests pass.").user("lgtm")
    # 3 human turns, 9 replies, 7 calls.
    beta = home.session(repo, BETA, "2026-03-03T11:59:00Z").user("Fix the cart total")
    beta.read("src/cart/a.py").edit("src/cart/a.py").edit("src/cart/b.py").run("rg nothing", "", 1)
    beta.run("pip install y", "pip: command not found", 127)
    beta.tool("TodoWrite", {"todos": [{"content": "Commit", "status": "pending"}]})
    beta.run("git commit -am fix", f"[main {shas[1][:7]}] fix: cart total").say("Finished.")
    beta.user("No, the cart total is in cents").say("I see.").user("yes")
    (notes := home.path / "notes").mkdir()
    codex_session(
        home, notes, GAMMA, tokens={"input_tokens": 150_000, "cached_input_tokens": 30_000, "output_tokens": 500}
    )
    return shas

"""Skill files, and the traces that skills and hooks leave in transcripts."""

import json

from axctl.base import clock


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def install(root, name, description="Does a thing", extra=""):
    return write(
        root / name / "SKILL.md", f"---\nname: {name}\ndescription: {description}\n{extra}---\nBody of {name}.\n"
    )


def _body(session, name):
    return session.user(f"Base directory for this skill: /skills/{name}\n\nDo it.", isMeta=True)


def use(session, name):
    return _body(session.tool("Skill", {"skill": name}, f"Launching skill: {name}"), name)


def slash(session, name):
    return _body(session.user(f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"), name)


def chat(session, messages):
    for index in range(messages):
        session.say(f"Step {index}.")
    return session


def codex(home, cwd, *items):
    """A Codex session. An item is ("user", text) or ("run", command)."""
    thread, ts = "0199aaaa-0000-7000-8000-000000000001", clock.days_ago(2)
    records = [("session_meta", {"id": thread, "cwd": str(cwd), "timestamp": ts, "source": "cli"})]
    for index, (kind, text) in enumerate(items):
        if kind == "user":
            payloads = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}]
        else:
            call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": text})}
            result = {"type": "function_call_output", "output": "Process exited with code 0\nOutput:\nok"}
            payloads = [payload | {"call_id": f"call_{index:020}"} for payload in (call, result)]
        records += [("response_item", payload) for payload in payloads]
    lines = (json.dumps({"timestamp": ts, "type": kind, "payload": payload}) + "\n" for kind, payload in records)
    write(home.path / f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{thread}.jsonl", "".join(lines))


def rows(home, *arguments, keys):
    """Some keys of each row of a command's JSON."""
    return [tuple(row[key] for key in keys.split()) for row in home.json(*arguments)["rows"]]


def tree(path):
    """Every file and link under a directory."""
    found = (item for item in path.rglob("*") if item.is_symlink() or item.is_file())
    return {str(item.relative_to(path)): item.readlink() if item.is_symlink() else item.read_bytes() for item in found}

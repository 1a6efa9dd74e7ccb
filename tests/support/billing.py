"""Made-up sessions in which each request's token counts are chosen."""

from datetime import timedelta
from itertools import count

_ids = count()

# Dollars per token of claude-sonnet-4-5.
FRESH, WRITE, READ, OUTPUT = 3e-6, 3.75e-6, 0.3e-6, 15e-6


def ask(
    session, *, read=0, write=0, fresh=0, output=0, model="claude-sonnet-4-5", call=None, result="", takes=0, **more
):
    """One request. With a call, which is a tool's name and input, its result follows after `takes` seconds."""
    key = next(_ids)
    usage = {"input_tokens": fresh, "output_tokens": output, "cache_read_input_tokens": read}
    usage |= {"cache_creation_input_tokens": write, **more}
    block = {"type": "tool_use", "id": f"toolu_{key}", "name": call[0], "input": call[1]} if call else None
    content = [block or {"type": "text", "text": "ok"}]
    session.line(type="assistant", message={"id": f"msg_{key}", "model": model, "content": content, "usage": usage})
    if call:
        pause(session, takes and takes - 4)
        answer = {"type": "tool_result", "tool_use_id": f"toolu_{key}", "content": result}
        session.line(type="user", message={"role": "user", "content": [answer]})
    return session


def pause(session, seconds):
    session._time += timedelta(seconds=seconds)
    return session


def compact(session):
    return session.line(type="system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})


def shell(command):
    return "Bash", {"command": command}


def noisy(session, command="npm test", characters=80_000):
    """A session in which one command prints a lot, and five more requests carry it."""
    ask(session.user("go"), write=20_000, call=shell(command), result="ok line\n" * (characters // 8))
    ask(session, read=20_000, write=characters // 4)
    for _ in range(5):
        ask(session, read=20_000 + characters // 4)
    return session

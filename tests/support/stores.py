"""Made-up stores of every harness but Claude Code, and a view of the graph that they become."""

import json
import shutil

import apsw

from axctl.base import clock
from axctl.harnesses import HARNESSES
from axctl.store import database
from axctl.store.evidence import TABLES

START_MS = 1_790_000_000_000
CWD = "/work/shop"
READING_STAGES = f"--stages={','.join(HARNESSES)},subagents"
TOKENS = "input_tokens, cache_read_tokens, cache_write_5m_tokens + cache_write_1h_tokens, output_tokens"


def at(second):
    return clock.normalize(START_MS + second * 1000)


def thread_id(second):
    """A version 7 UUID made at that second."""
    digits = f"{START_MS + second * 1000:012x}"
    return f"{digits[:8]}-{digits[8:]}-7000-8000-{second:012}"


def encoded(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else encoded(content))
    return path


def read(home, *flags):
    return home.ingest(*flags if "--reset" in flags else (READING_STAGES, *flags))


def graph(home):
    """All that transcripts gave, without what depends on when it was read."""
    found = {}
    with database.reading() as store:
        for table in ("session", *TABLES):
            rows = store.dicts(f"SELECT * FROM {table} ORDER BY id{'' if table == 'session' else ', session_id'}")
            found[table] = [{k: v for k, v in row.items() if k not in ("row", "revision", "tally")} for row in rows]
    return found


def drop_graph(home):
    shutil.rmtree(home.path / ".local/share/ax", ignore_errors=True)


class Rollout:
    """Codex."""

    def __init__(self, thread, **meta):
        self.id, self.lines, self._total = thread, [], {}
        self.add("session_meta", **{"id": thread, "cwd": CWD, "source": "cli", **meta})

    def add(self, kind, /, **payload):
        self.lines.append({"timestamp": at(len(self.lines)), "type": kind, "payload": payload})
        return self

    def event(self, kind, **payload):
        return self.add("event_msg", type=kind, **payload)

    def item(self, kind, **payload):
        return self.add("response_item", type=kind, **payload)

    def prompt(self, text, turn_id=None):
        self.event("task_started", turn_id=turn_id).add("turn_context", turn_id=turn_id, model="gpt-5.4", cwd=CWD)
        return self.item("message", role="user", content=[{"text": text}]).event("user_message", message=text)

    def say(self, text):
        return self.item("message", role="assistant", content=[{"text": text}])

    def call(self, name, arguments, output):
        call_id = f"call_{self.id}_{len(self.lines)}"
        self.item("function_call", call_id=call_id, name=name, arguments=json.dumps(arguments))
        return self.item("function_call_output", call_id=call_id, output=output)

    def run(self, command, code=0):
        return self.call(
            "exec_command", {"cmd": command}, f"Wall time: 1\nProcess exited with code {code}\nOutput:\nout"
        )

    def script(self, source, header, *printed, items=()):
        call_id = f"call_{len(self.lines)}"
        self.item("custom_tool_call", call_id=call_id, name="exec", input=source)
        for item in items:
            self.event("item_completed", item={"id": f"exec-{len(self.lines)}", **item})
        blocks = [{"text": text} for text in (f"{header}\nWall time 1 seconds\nOutput:\n", *printed)]
        return self.item("custom_tool_call_output", call_id=call_id, output=blocks)

    def tokens(self, prompt, output, cached=0, reasoning=0):
        last = {"input_tokens": prompt, "cached_input_tokens": cached, "output_tokens": output}
        last["reasoning_output_tokens"] = reasoning
        self._total = {name: self._total.get(name, 0) + count for name, count in last.items()}
        return self.event("token_count", info={"total_token_usage": self._total, "last_token_usage": last})

    def fork(self, thread):
        child = Rollout(thread, forked_from_id=self.id)
        child.lines += [line | {"timestamp": at(500)} for line in self.lines]
        child._total = self._total
        return child

    def save(self, home, folder="sessions/2026/09/21", suffix=""):
        return write(home.path / ".codex" / folder / f"rollout-2026-09-21T10-00-00-{self.id}{suffix}.jsonl", self.lines)


class PiSession:
    def __init__(self, session_id, second=0, **header):
        self.id, self._second = session_id, second
        self.lines = [
            {"type": "session", "version": 3, "id": session_id, "timestamp": at(second), "cwd": CWD, **header}
        ]

    def entry(self, kind, **fields):
        self._second += 1
        self.lines.append({"type": kind, "id": f"{len(self.lines):08x}", "timestamp": at(self._second), **fields})
        return self

    def message(self, role, content, **fields):
        return self.entry("message", message={"role": role, "content": content, **fields})

    def reply(self, *blocks, **fields):
        usage = {"input": 10, "output": 5, "cacheRead": 100, "cacheWrite": 20}
        return self.message("assistant", list(blocks), model="claude-sonnet-4-5", usage=usage, **fields)

    def tool(self, name, arguments, output="", **result):
        """Every call has one id, as with providers that count from zero in each response."""
        self.reply({"type": "toolCall", "id": "call_0", "name": name, "arguments": arguments})
        return self.message("toolResult", [{"type": "text", "text": output}], toolCallId="call_0", **result)

    def fork(self, session_id, second):
        child = PiSession(session_id, second, parentSession=f"/elsewhere/2026-09-21T10-00-00-000Z_{self.id}.jsonl")
        child.lines += self.lines[1:]
        return child

    def save(self, home, root=".pi"):
        return write(home.path / root / f"agent/sessions/--shop--/2026-09-21T10-00-00-000Z_{self.id}.jsonl", self.lines)


def connect(path, schema):
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = apsw.Connection(str(path))
    connection.execute(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {schema}").fetchall()
    return connection


class OpenCode:
    """Its connection stays open, as a running harness's would. A message is a role, fields and parts."""

    def __init__(self, home):
        self.root = home.path / ".local/share/opencode"
        session, row = "id, parent_id, directory, title, version, time_created", "time_created, time_updated, data"
        self.connection = connect(
            self.root / "opencode.db",
            f"""CREATE TABLE session ({session}); CREATE TABLE session_v2 ({session}, fork_session_id);
            CREATE TABLE message (id, session_id, {row}); CREATE TABLE part (id, message_id, session_id, {row});
            CREATE TABLE session_message (id, session_id, type, seq, {row}); CREATE TABLE credential (token)""",
        )

    def _insert(self, table, *values):
        row = [json.dumps(value) if isinstance(value, dict) else value for value in values]
        self.connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def version_1(self, session_id, messages, title="Work", second=0, version="1.14.0"):
        self._insert("session", session_id, None, CWD, title, version, START_MS + second * 1000)
        self.append(session_id, messages)

    def append(self, session_id, messages, first=0):
        for index, (role, fields, parts) in enumerate(messages, first):
            time, message_id = START_MS + index * 1000, f"msg_{session_id}_{index}"
            data = {"role": role, "time": {"created": time}, **fields}
            self._insert("message", message_id, session_id, time, time, data)
            for position, part in enumerate(parts):
                self._insert("part", f"prt_{index}_{position}", message_id, session_id, time, time, part)

    def version_2(self, session_id, messages):
        self._insert("session_v2", session_id, None, CWD, "Work", "2.0.0", START_MS, None)
        for index, (kind, data) in enumerate(messages):
            time = START_MS + index * 1000
            self._insert("session_message", f"msg_{session_id}_{index}", session_id, kind, index, time, time, data)

    def tree(self, session_id, messages):
        storage = self.root / "storage"
        write(storage / f"session/p/{session_id}.json", [{"id": session_id, "directory": CWD}])
        for index, (role, fields, parts) in enumerate(messages):
            data = {"role": role, "time": {"created": START_MS + index * 1000}, **fields}
            write(storage / f"message/{session_id}/msg_{session_id}_{index}.json", [data])
            for position, part in enumerate(parts):
                write(storage / f"part/msg_{session_id}_{index}/prt_{position}.json", [part])


class CursorEditor:
    def __init__(self, home):
        self.user = home.path / ".config/Cursor/User"
        columns = "(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"
        schema = f"CREATE TABLE ItemTable {columns}; CREATE TABLE cursorDiskKV {columns}"
        self.connection = connect(self.user / "globalStorage/state.vscdb", schema)

    def put(self, key, value):
        self.connection.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, json.dumps(value)))

    def conversation(self, composer_id, bubbles, **fields):
        headers = [{"bubbleId": f"{composer_id}-{index}"} for index in range(len(bubbles))]
        self.put(
            f"composerData:{composer_id}", {"createdAt": START_MS, "fullConversationHeadersOnly": headers, **fields}
        )
        for header, bubble in reversed(list(zip(headers, bubbles, strict=True))):
            self.put(f"bubbleId:{composer_id}:{header['bubbleId']}", {"tokenCount": {"inputTokens": 0}, **bubble})


def cursor_transcript(home, session_id, lines, slug="work-shop"):
    return write(home.path / f".cursor/projects/{slug}/agent-transcripts/{session_id}/{session_id}.jsonl", lines)


def cursor_line(role, text, *calls):
    blocks = [{"type": "tool_use", "name": name, "input": arguments} for name, arguments in calls]
    return {"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}}


def copilot_events(*events):
    return [
        {"type": kind, "id": f"event-{index}", "timestamp": at(index), "data": data}
        for index, (kind, data) in enumerate([("session.start", {"context": {"cwd": CWD}}), *events])
    ]


def copilot_shutdown(prompt, output, cached, count):
    usage = {"inputTokens": prompt, "outputTokens": output, "cacheReadTokens": cached}
    return "session.shutdown", {"modelMetrics": {"gpt-5.4": {"usage": usage, "requests": {"count": count}}}}

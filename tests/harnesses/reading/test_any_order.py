"""However files arrive, and whatever is in them, the graph is the same as from one clean run."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import stores
from support.stores import CWD, PiSession, Rollout, cursor_line, drop_graph, graph, read, thread_id, write


def claude(home):
    parent = (
        home.session(CWD, "parent", stores.at(0)).user("café").run("npm test", "missing", 1).run("pnpm test").edit("a")
    )
    fork = home.session(CWD, "a-fork", stores.at(900))
    write(Path(fork.path), Path(parent.path).read_bytes())
    parent.user("No, stop").say("ok")
    fork.user("other way").read("b")
    child = home.session(CWD, "child", stores.at(5), sessionId="parent", isSidechain=True)
    child.path = parent.path.replace(".jsonl", "/subagents/agent-a1.jsonl")
    return [Path(session.path) for session in (parent, fork, child.user("task").run("ls"))]


def codex(home):
    parent = Rollout(thread_id(0)).prompt("café", "one").run("npm test", 1).tokens(10, 1)
    fork = parent.fork(thread_id(500)).prompt("other way", "two").run("ls").tokens(4, 4)
    ran = {"type": "CommandExecution", "command": "ls", "exit_code": 0}
    source = 'tools.exec_command({"cmd": "ls"}); tools.exec_command({"cmd": "git push"})'
    parent.script(source, "Script failed", "Script error:\nCommand blocked by PreToolUse hook: no", items=[ran])
    return [parent.add("compacted").say("done").tokens(20, 2).save(home), fork.save(home)]


def pi(home):
    child = {"messages": [{"role": "assistant", "content": "found", "usage": {"output": 3}}]}
    parent = PiSession("parent").message("user", "café").tool("subagent", {}, details={"results": [child]})
    fork = parent.fork("fork", 100).tool(
        "codemode", {"code": "x"}, details={"calls": [{"name": "read", "status": "ok"}]}
    )
    second = fork.fork("a-second", 200).reply()
    parent.tool("bash", {"command": "make"}, "Command exited with code 2", isError=True).entry(
        "compaction", summary="s"
    )
    return [session.save(home) for session in (parent, fork, second)]


def snapshots_and_copilot(home):
    reply = (
        "assistant.message",
        {"model": "gpt-5.4", "outputTokens": 5, "toolRequests": [{"toolCallId": "c", "name": "task"}]},
    )
    inner = "assistant.message", {"model": "gpt-5.4", "outputTokens": 2, "parentToolCallId": "c"}
    events = stores.copilot_events(
        reply, inner, ("tool.execution_complete", {"toolCallId": "c"}), stores.copilot_shutdown(99, 7, 9, 2)
    )
    message = {"id": "g", "type": "gemini", "timestamp": stores.at(1), "content": "hm", "tokens": {"input": 9}}
    gemini = [
        {"sessionId": "gemini"},
        message,
        message | {"toolCalls": [{"id": "c", "name": "glob", "status": "success"}]},
    ]
    prompt = "<timestamp>Tuesday, Jul 21, 2026, 6:56 PM (UTC)</timestamp>go"
    return [
        write(home.path / ".copilot/session-state/copilot/events.jsonl", events),
        write(home.path / ".gemini/tmp/h/chats/session-1.jsonl", gemini),
        stores.cursor_transcript(
            home, "cursor", [cursor_line("user", prompt), cursor_line("assistant", "ok", ("Shell", {}))]
        ),
    ]


HISTORIES = pytest.mark.parametrize("history", [claude, codex, pi, snapshots_and_copilot])


@HISTORIES
def test_any_appends_in_any_order_give_the_graph_of_one_run(home, history):
    files = {path: path.read_bytes() for path in history(home)}
    read(home)
    expected = graph(home)
    assert len(expected["session"]) >= len(files)
    cuts = st.one_of([st.tuples(st.just(path), st.integers(0, len(content))) for path, content in files.items()])

    @settings(max_examples=10)
    @given(st.lists(cuts, min_size=2, max_size=5), st.permutations(list(files)))
    def check(steps, order):
        drop_graph(home)
        written = dict.fromkeys(files, 0)
        for path in files:
            path.unlink()
        for path, size in [*steps, *((path, len(files[path])) for path in order)]:
            written[path] = max(written[path], size)
            write(path, files[path][: written[path]])
            assert read(home)["skipped"] == []
        assert graph(home) == expected

    check()
    read(home, "--reparse=all")
    assert graph(home) == expected


def _places(value, place=()):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, inner in members for found in ((*place, key), *_places(inner, (*place, key)))]


@HISTORIES
def test_a_field_of_the_wrong_type_costs_at_most_its_line(home, history):
    files = {path: path.read_bytes() for path in history(home)}
    oddities = st.sampled_from([None, True, -1, 2**70, 1e300, "", "\ud83d\0", [], [[]], [1], {}, {"a": {}}])

    @settings(max_examples=25)
    @given(st.randoms(use_true_random=False), st.lists(oddities, min_size=3, max_size=3))
    def check(random, values):
        drop_graph(home)
        for path, content in files.items():
            lines = [json.loads(line) for line in content.splitlines()]
            for value, line in zip(values, random.sample(lines, 2), strict=False):
                *above, last = random.choice(_places(line))
                holder = line
                for key in above:
                    holder = holder[key]
                holder[last] = value
            write(path, lines)
        assert all(one["line"] or one["reason"].startswith("message") for one in read(home)["skipped"])

    check()

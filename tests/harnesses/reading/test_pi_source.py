"""Pi and oh-my-pi."""

import json

from support.stores import TOKENS, PiSession, encoded, graph, read, write


def work():
    session = PiSession("parent").message("user", "go")
    session.tool("bash", {"command": "make"}, "no rule\n\nCommand exited with code 2", isError=True)
    child = {"agent": "scout", "messages": [{"role": "assistant", "content": "found", "usage": {"output": 3}}]}
    return session.tool("edit", {"path": "a.py"}, details={"diff": "-1 a\n+1 b\n+2 c"}).tool(
        "subagent", {}, details={"results": [child]}
    )


def test_calls_edits_and_an_embedded_subagent(home):
    work().save(home)
    read(home)
    calls = home.sql("SELECT kind, status, exit_code FROM tool_call ORDER BY seq")
    assert calls == [("shell", "error", 2), ("edit", "ok", None), ("spawn", "ok", None)]
    assert home.sql("SELECT path, additions, deletions FROM file_use") == [("/work/shop/a.py", 2, 1)]
    assert home.sql("SELECT parent_id, agent_type FROM session WHERE relation = 'subagent'") == [("parent", "scout")]


def test_a_fork_keeps_what_it_copied_until_its_parent_appears(home):
    parent = work()
    parent.fork("fork", 100).message("user", "more").reply().save(home)
    outputs = "SELECT root_id, sum(output_tokens) FROM usage JOIN session ON session.id = session_id GROUP BY 1"
    read(home)
    assert home.sql(outputs) == [("fork", 23)]
    parent.save(home)
    read(home)
    assert home.sql(outputs) == [("fork", 5), ("parent", 18)]


def test_a_migration_that_adds_ids_changes_nothing(home):
    session = work()
    path = session.save(home)
    write(path, [session.lines[0], *({k: v for k, v in line.items() if k != "id"} for line in session.lines[1:])])
    read(home)
    before = graph(home)
    session.save(home)
    read(home)
    assert graph(home) == before


def test_a_skill_command_and_an_abort(home):
    text = '<skill name="deploy" location="/s/SKILL.md">\nSteps\n</skill>\n\nto staging'
    PiSession("one").message("user", text).reply(stopReason="aborted").save(home)
    read(home)
    assert home.sql("SELECT kind FROM turn ORDER BY seq") == [("skill_context",), ("human",), ("interruption",)]
    assert home.sql("SELECT name, invoked_by, label FROM skill_use, session") == [("deploy", "user", "to staging")]
    assert home.sql(f"SELECT {TOKENS} FROM usage") == [(10, 100, 20, 5)]


def test_oh_my_pi_rewrites_its_title_and_logs_side_requests(home):
    session = PiSession("main").message("user", "go").message("developer", "rules")
    path = session.entry("model_usage", model="small", usage={"output": 4}).save(home, ".omp")
    write(path.with_suffix("") / "Scout.jsonl", PiSession("child", 50).message("user", "look").lines)
    for title in ("First", "A second title"):
        write(path, json.dumps({"type": "title", "title": title}).ljust(255).encode() + b"\n" + encoded(session.lines))
        read(home)
    assert home.sql("SELECT id, source, parent_id, title, user_turns FROM session ORDER BY id") == [
        ("child", "omp", "main", None, 0),
        ("main", "omp", None, "A second title", 1),
    ]
    assert home.sql("SELECT model, output_tokens FROM usage") == [("small", 4)]
    assert home.sql("SELECT max(was_cut) FROM unit") == [(0,)]

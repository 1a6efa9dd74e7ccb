"""OpenCode's three generations."""

import apsw
import pytest
from support.stores import TOKENS, OpenCode, read, write

from axctl.harnesses import session_unit, source
from axctl.harnesses.reading.snapshots import foreign_database


def user(text):
    return "user", {}, [{"type": "text", "text": text}]


def assistant(*parts, **tokens):
    return "assistant", {"modelID": "gpt-5.4", "tokens": tokens or {"input": 10, "output": 1}}, parts


def bash(code):
    state = {"status": "completed", "input": {"command": "make"}, "output": "out", "metadata": {"exit": code}}
    return {"type": "tool", "tool": "bash", "callID": "call_0", "state": state}


def test_a_completed_command_can_have_failed(home):
    OpenCode(home).version_1("ses", [user("go"), assistant(bash(1)), assistant(bash(0))])
    read(home)
    assert home.sql("SELECT status, exit_code FROM tool_call ORDER BY seq") == [("error", 1), ("ok", 0)]


@pytest.mark.parametrize(
    ("total", "version", "output"),
    [(11_579, "1.3.0", 285), (11_479, "1.14.0", 185), (0, "1.3.13", 185), (0, "1.14.0", 285)],
)
def test_whether_output_holds_the_reasoning(home, total, version, output):
    OpenCode(home).version_1("ses", [assistant(input=11_294, output=185, reasoning=100, total=total)], version=version)
    read(home)
    assert home.sql(f"SELECT {TOKENS} FROM usage") == [(11_294, 0, 0, output)]


def test_reasoning_that_the_total_shows_apart_is_added(home):
    OpenCode(home).version_1("ses", [assistant(input=11_294, output=85, reasoning=100, total=11_479)])
    read(home)
    assert home.sql("SELECT output_tokens FROM usage") == [(185,)]


def test_a_session_in_every_generation_is_one_from_the_newest(home):
    store, messages = OpenCode(home), [user("go"), assistant(bash(0))]
    tool = {"type": "tool", "id": "call_0", "name": "bash", "state": bash(0)["state"]}
    reply = {"model": {"id": "gpt-5.4"}, "tokens": {"input": 10, "output": 1}, "content": [tool]}
    newest = [("user", {"text": "go"}), ("assistant", reply), ("user", {"text": "b"}), ("user", {"text": "c"})]
    for turns, migrate in (
        (2, lambda: store.tree("ses", messages)),
        (3, lambda: store.version_1("ses", [*messages, user("b")])),
        (4, lambda: store.version_2("ses", [*newest, ("compaction", {"status": "completed", "reason": "auto"})])),
    ):
        migrate()
        read(home)
        assert home.sql("SELECT turns, tool_calls, (SELECT count(*) FROM usage) FROM session") == [(turns, 1, 1)]
    assert home.sql("SELECT trigger FROM compaction") == [("auto",)]


def test_a_fork_counts_once_even_when_its_parent_goes_on_later(home):
    store, shared = OpenCode(home), [user("go"), assistant(bash(1))]
    store.version_1("ses_b", shared)
    store.version_1("ses_a", shared, "Renamed", second=10)
    store.append("ses_a", [user("fork"), assistant()], 20)
    store.append("ses_b", [user("parent")], 30)
    read(home)
    rows = home.sql("SELECT id, parent_id, relation, turns, tool_calls FROM session ORDER BY id")
    assert rows == [("ses_a", "ses_b", "fork", 2, 0), ("ses_b", None, None, 3, 1)]
    assert home.sql("SELECT count(*) FROM usage") == [(2,)]


def test_a_part_that_changes_alone_is_seen_and_reverted_messages_are_kept(home):
    store = OpenCode(home)
    store.version_1("ses", [user("go"), assistant(bash(0) | {"state": {"status": "running"}})])
    read(home)
    store.connection.execute(
        "UPDATE part SET time_updated = time_updated + 1, data = replace(data, 'running', 'completed')"
    )
    read(home)
    assert home.sql("SELECT status FROM tool_call") == [("ok",)]
    store.connection.execute("DELETE FROM message; DELETE FROM part")
    store.append("ses", [user("again")], 5)
    read(home)
    assert home.sql("SELECT seq, text FROM turn ORDER BY seq") == [(1, "go"), (2, ""), (3, "again")]


def test_a_bad_message_or_database_costs_only_itself(home):
    store = OpenCode(home)
    store.version_1("ses", [user("one"), user("two")])
    store.connection.execute("UPDATE message SET data = '{' WHERE id = 'msg_ses_0'")
    write(store.root / "opencode-beta.db", b"not a database" * 100)
    reasons = sorted(problem["reason"].partition(":")[0] for problem in read(home)["skipped"])
    assert reasons == ["message msg_ses_0", "the database cannot be read"]
    assert home.sql("SELECT text FROM turn") == [("two",)]


@pytest.mark.parametrize("sql", ["SELECT token FROM credential", "DELETE FROM session"])
def test_a_database_cannot_be_written_nor_its_logins_read(home, sql):
    store = OpenCode(home)
    with foreign_database(str(store.root / "opencode.db"), ["session"]) as database:
        assert database.value("SELECT count(*) FROM session") == 0
        with pytest.raises((apsw.AuthError, apsw.ReadOnlyError)):
            database.value(sql)


def test_a_hook_finds_one_session_by_its_id(home):
    store = OpenCode(home)
    for name in ("ses_a", "ses_b"):
        store.version_1(name, [user(name)])
    [facts] = source("opencode").read(session_unit("opencode", "ses_b", ""), None).sessions
    assert [turn.text for turn in facts.turns.values()] == ["ses_b"]
    assert session_unit("opencode", "ses_c", "") is None

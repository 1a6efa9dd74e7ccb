"""Nothing is lost, until the user asks for that."""

import os
from pathlib import Path

import pytest
from support.home import git
from support.stores import (
    CWD,
    OpenCode,
    PiSession,
    Rollout,
    copilot_events,
    drop_graph,
    encoded,
    graph,
    read,
    thread_id,
    write,
)

from axctl.briefing import journal
from axctl.ingest import pool

TEXTS = "SELECT text FROM turn ORDER BY seq"


def test_a_half_written_line_is_read_once_when_it_is_whole(home):
    path = Path(home.session(CWD).user("one").user("two").path)
    content = path.read_bytes()
    for size, texts in ((-20, [("one",)]), (-1, [("one",), ("two",)]), (None, [("one",), ("two",)])):
        path.write_bytes(content[:size])
        assert read(home)["skipped"] == []
        assert home.sql(TEXTS) == texts


@pytest.mark.parametrize("odd", [rb"\ud83d", rb"\u0000", "\u2028".encode(), b"\xff\xfe"])
def test_odd_characters_leave_one_searchable_record(home, odd):
    for path in (
        Path(home.session(CWD).user("before ODD after").path),
        Rollout(thread_id(0)).prompt("before ODD after").save(home),
        PiSession("pi").message("user", "before ODD after").save(home),
    ):
        path.write_bytes(path.read_bytes().replace(b"ODD", odd))
    assert read(home)["skipped"] == []
    assert home.json("recall", "before", "after", "--scope=all")["total_count"] == 3


def test_a_70_megabyte_line(home):
    home.session(CWD).run("cat big", "head " + "word " * 14_000_000 + "tail").say("after")
    assert read(home)["skipped"] == []
    [(output,)] = home.sql("SELECT output FROM tool_call")
    assert (output[:4], output[-4:], len(output) < 3000) == ("head", "tail", True)
    assert home.sql(TEXTS)[-1] == ("after",)


def test_empty_files_are_no_sessions_and_no_problem(home):
    for name in (
        ".claude/projects/p/a.jsonl",
        ".codex/sessions/rollout-a.jsonl",
        ".pi/agent/sessions/a.jsonl",
        ".gemini/tmp/h/chats/session-a.json",
        ".copilot/session-state/a/events.jsonl",
        ".cursor/projects/p/agent-transcripts/a.jsonl",
        ".cursor/chats/h/b/store.db",
        ".config/Cursor/User/globalStorage/state.vscdb",
        ".local/share/opencode/opencode.db",
    ):
        write(home.path / name, b"")
    assert read(home)["skipped"] == []
    assert home.sql("SELECT id FROM session") == []


def test_a_file_that_vanishes_mid_run_costs_only_itself(home, monkeypatch):
    vanishing, staying = home.session(CWD).user("one"), home.session(CWD).user("two")
    read(home)
    vanishing.say("unread")
    staying.say("read")
    results = pool.Readers.results

    def after_listing(*arguments):
        Path(vanishing.path).unlink(missing_ok=True)
        return results(*arguments)

    monkeypatch.setattr(pool.Readers, "results", after_listing)
    assert [problem["path"] for problem in read(home)["skipped"]] == [vanishing.path]
    assert home.sql("SELECT turns FROM session ORDER BY id") == [(1,), (2,)]


@pytest.mark.parametrize("harm", [os.remove, lambda path: os.truncate(path, 0), lambda path: os.truncate(path, 900)])
def test_sessions_stay_whole_when_files_go_or_are_cut(home, harm):
    files = [
        home.session(CWD).user("go").run("npm test", "missing", 1).run("pnpm test").say("done").path,
        Rollout(thread_id(0)).prompt("go").run("make", 1).tokens(5, 1).say("done").save(home),
        PiSession("pi").message("user", "go").tool("bash", {"command": "ls"}).reply().reply().save(home),
    ]
    read(home)
    before = graph(home)
    for path in files:
        harm(path)
    for flags in ((), ("--reset",), ("--reset",)):
        home.ingest(*flags)
        assert graph(home) == before


def test_what_a_cut_file_gains_comes_after_what_it_lost(home):
    session = home.session(CWD).user("one").run("ls")
    read(home)
    os.truncate(session.path, 0)
    session.user("two")
    read(home)
    session.run("pwd")
    for flags in ((), ("--reset",)):
        home.ingest(*flags)
        assert home.sql("SELECT seq, text FROM turn ORDER BY seq") == [(1, "one"), (2, ""), (3, "two"), (4, "")]
        assert home.sql("SELECT seq, turn_seq, command FROM tool_call ORDER BY seq") == [(1, 2, "ls"), (2, 4, "pwd")]


def test_here_reads_every_checkout_of_this_repository_and_no_other(home, repo):
    git(repo, "commit", "--allow-empty", "-m", "start")
    git(repo, "worktree", "add", home.path / "tree")
    home.session(repo / "gone/below", "below").user("go")
    home.session(home.repository("shop2"), "other").user("go")
    home.session(home.repository("shop/nested"), "nested").user("go")
    PiSession("tree", cwd=str(home.path / "tree")).message("user", "go").save(home)
    OpenCode(home).version_1("far", [("user", {}, [{"type": "text", "text": "go"}])])
    assert sum(source["pending_files"] for source in home.json("ingest", "here", "--dry-run")["sources"]) == 2
    home.ingest("here")
    assert home.sql("SELECT id FROM session ORDER BY id") == [("below",), ("tree",)]
    home.ingest()
    assert home.sql("SELECT count(*) FROM session") == [(5,)]


def test_here_is_refused_outside_git(home):
    done = home.run("ingest", "here")
    assert (done.code, "not inside a git repository" in done.err) == (2, True)


def traces(home, word):
    files = (path for path in (home.path / ".local/share/ax").rglob("*") if path.is_file())
    return [path.name for path in files if word.encode() in path.read_bytes()]


def test_forget_leaves_no_trace_and_ingest_does_not_bring_it_back(home, repo):
    kept, private = home.session(repo).user("harmless"), home.repository("private")
    gone = [
        home.session(private).user("zebrafish").read("zebrafish.yml", None).read("zebrafish.yaml") for _ in range(3)
    ]
    child = home.session(repo, sessionId=gone[0].id, isSidechain=True)
    child.path = gone[0].path.replace(".jsonl", "/subagents/agent-child.jsonl")
    child.user("zebrafish")
    home.ingest()
    assert home.sql("SELECT count(*) FROM lesson WHERE text LIKE '%zebrafish%'") == [(1,)]
    journal.append(gone[0].id, "asked", note="zebrafish")
    home.hook("Stop", gone[0].say("zebrafish"), stop_hook_active=True)
    assert len(traces(home, "zebrafish")) >= 3
    assert home.run("forget", "--project=private").code == 2
    assert home.json("forget", "--project=private", "--yes")["sessions"] == ["child", *(one.id for one in gone)]
    assert traces(home, "zebrafish") == []
    gone[0].say("zebrafish again")
    for flags in ((), ("--reset",)):
        home.ingest(*flags)
        assert home.sql("SELECT id FROM session") == [(kept.id,)]
        assert traces(home, "zebrafish") == []


def test_a_fork_outlives_its_forgotten_parent_and_owns_what_it_copied(home):
    parent = PiSession("parent").message("user", "go").reply()
    fork = parent.fork("fork", 100).reply()
    parent.save(home)
    path = fork.save(home)
    home.ingest()
    assert "stays with 1 session (fork)" in home.ax("forget", "pare", "--yes")
    assert home.sql("SELECT id, turns, (SELECT count(*) FROM usage) FROM session") == [("fork", 3, 2)]
    write(path, encoded(fork.reply().lines))
    home.ingest()
    assert home.sql("SELECT id, turns FROM session") == [("fork", 4)]


def test_forget_needs_a_session_that_exists(home):
    assert (home.run("forget", "--yes").code, home.run("forget", "nothing", "--yes").code) == (2, 1)


def test_records_of_an_unknown_type_are_counted_once(home):
    files = [
        Path(home.session(CWD).user("go").say("done").path),
        Rollout(thread_id(0)).prompt("go").say("done").save(home),
        PiSession("pi").message("user", "go").reply().save(home),
        write(home.path / ".copilot/session-state/one/events.jsonl", copilot_events(("assistant.turn_end", {}))),
    ]

    def unknown():
        report = read(home)
        assert report["skipped"] == []
        return {one["stage"]: count for one in report["stages"] if (count := one["counts"].get("unknown_records"))}

    assert unknown() == {}
    for _ in range(2):
        for path in files:
            with open(path, "a") as file:
                file.write('{"type": "hologram", "payload": {}}\n')
        assert unknown() == {"claude": 1, "codex": 1, "pi": 1, "copilot": 1}


def test_workers_that_read_ahead_into_the_next_harness_give_the_same_graph(home, monkeypatch):
    for index in range(3):
        home.session(CWD).user(f"go {index}").run("npm test", "missing", 1).run("pnpm test")
        Rollout(thread_id(index)).prompt("go", f"turn{index}").run("make", 1).tokens(5, 1).save(home)
        PiSession(f"pi{index}").message("user", f"go {index}").reply().save(home)
    read(home)
    alone = graph(home)
    drop_graph(home)
    monkeypatch.setattr(pool, "_CORES", 2)
    monkeypatch.setattr(pool, "_LEAST_BYTES_FOR_WORKERS", 0)
    report = home.ingest("--stages=claude,pi")
    assert [one["counts"]["read"] for one in report["stages"][:2]] == [3, 3]
    assert home.sql("SELECT DISTINCT source FROM session ORDER BY 1") == [("claude",), ("pi",)]
    drop_graph(home)
    read(home)
    assert graph(home) == alone


def test_a_forgotten_session_that_goes_on_leaves_nothing_behind(home, repo):
    session = home.session(repo).user("The zeppelin plan").run("ls")
    home.ingest()
    home.ax("forget", "--yes", session.id)
    home.hook("Stop", session.say("The zeppelin has landed"))
    home.ingest()
    files = [path for path in (home.path / ".local/share/ax").rglob("*") if path.is_file()]
    assert [path for path in files if b"zeppelin" in path.read_bytes()] == []

"""On a terminal, the first command reads what it needs."""

import io
import os
import subprocess
import threading
from unittest import mock

import pytest
from support.loop import stumble

from axctl.base import clock
from axctl.cli import first_answer
from axctl.ingest import lock, pipeline, watching


@pytest.fixture
def terminal(monkeypatch):
    """Gives the ingests that were left to run afterwards."""

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    started = []
    monkeypatch.setattr("support.home.io.StringIO", Terminal)
    monkeypatch.setattr(watching, "start_detached", lambda: started.append(watching.command("cli")))
    return started


@pytest.fixture
def history(home, repo):
    for days in (1, 2, 9, 40):
        stumble(home.session(repo, at=clock.days_ago(days)).user("Fix the cart")).say("Done.")
    home.session(home.repository("blog"), at=clock.days_ago(50)).user("Write a post").say("Done.")


def test_a_script_reads_nothing(home, history):
    assert "No session" in home.ax("week") and "ax install" in home.ax()
    assert not (home.path / ".local/share/ax/ax.db").exists()


def test_json_on_a_terminal_reads_nothing(home, history, terminal):
    assert home.json("week")["sessions"] == 0 and home.json("lessons")["lessons"] == []


@pytest.mark.parametrize(
    ("command", "words"), [("lessons", "uv run"), ("sessions list", "Write a post"), ("", "shop: 4 sessions")]
)
def test_a_small_history_is_read_whole(home, history, terminal, command, words):
    done = home.run(*command.split())
    assert words in done.out and "partial" not in done.err and not terminal


@pytest.mark.parametrize(("command", "read"), [("week", 3), ("lessons", 4)])
def test_of_a_large_one_the_scope_comes_first_and_the_rest_afterwards(
    home, history, terminal, monkeypatch, command, read
):
    monkeypatch.setattr(first_answer, "_BYTES_READ_AT_ONCE", 0)
    assert "partial" in home.run(command).err and home.sql("SELECT count(*) FROM session") == [(read,)]
    first = home.json("week")
    assert bool(home.json("lessons")["lessons"]) == (command == "lessons")
    subprocess.run(terminal.pop(), check=True, capture_output=True, env=os.environ)
    assert home.sql("SELECT count(*) FROM session") == [(5,)]
    figures = ("sessions", "cost_usd", "previous_sessions", "previous_cost_usd")
    assert [first[key] for key in figures] == [home.json("week")[key] for key in figures] and first["sessions"] == 2
    assert "partial" not in home.run(command).err and not terminal


def test_in_a_repository_with_no_session_the_glance_is_of_all(home, history, terminal, monkeypatch):
    monkeypatch.setattr(first_answer, "_BYTES_READ_AT_ONCE", 0)
    monkeypatch.chdir(home.repository("fresh"))
    assert "All projects: 5 sessions" in home.ax() and not terminal


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("", "5 sessions"),
        ("week", "Paint the zebra"),
        ("recall zebra", "Paint the"),
        ("costs summary", "6"),
        ("costs for --query zebra", "Paint the zebra"),
        ("sessions list", "Paint the zebra"),
        ("sessions around today", "Paint the zebra"),
        ("sessions show newcomer", "Paint the zebra"),
    ],
)
def test_what_came_just_after_an_ingest_is_read(home, repo, history, terminal, command, words):
    home.ingest()
    home.session(repo, "newcomer", clock.days_ago(0.1)).user("Paint the zebra").say("Done.")
    assert words in home.ax(*command.split()) and home.sql("SELECT count(*) FROM session") == [(6,)]


def test_with_nothing_new_no_ingest_runs(home, history, terminal):
    home.ingest()
    with mock.patch.object(pipeline, "ingest") as ingest:
        assert "cart" in home.ax("recall", "cart") and not ingest.called


def test_a_first_rule_is_replayed_over_the_history(home, repo, terminal):
    home.session(repo).user("Go").run("git add -A").say("Done.")
    assert "1 of 1" in home.ax("remember", "Never run `git add -A`")


def test_a_first_report_holds_the_history(home, history, terminal):
    assert "sessions: 5," in home.ax("report")


def test_a_running_ingest_is_waited_for(home, history, terminal, monkeypatch):
    is_held, is_awaited = threading.Event(), threading.Event()

    def hold():
        with lock.attempt():
            is_held.set()
            is_awaited.wait(30)

    holder = threading.Thread(target=hold)
    holder.start()
    is_held.wait(30)
    monkeypatch.setattr("axctl.ingest.stream.run_ids", lambda: is_awaited.set() or [])
    done = home.run("lessons")
    holder.join()
    assert "Waiting" in done.err and "uv run" in done.out and "incomplete" not in done.err


def test_nobody_is_told_to_ingest_while_ax_does(home, repo, terminal, monkeypatch):
    monkeypatch.setattr(first_answer, "_BYTES_READ_AT_ONCE", 0)
    home.session(repo, at=clock.days_ago(50)).user("Go").say("Done.")
    done = home.run("week")
    assert "reading the rest" in done.err and "ax ingest" not in done.out

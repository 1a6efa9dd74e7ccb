"""On a terminal, the first command reads what it needs."""

import io
import os
import subprocess

import pytest
from support.loop import stumble

from axctl.base import clock
from axctl.cli import first_answer
from axctl.ingest import watching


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

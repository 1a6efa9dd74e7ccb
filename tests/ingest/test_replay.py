"""A better rule reaches what is stored, with or without the transcripts."""

import gzip
import json
import shutil
from pathlib import Path

import apsw
import pytest
from support.graph import contents

from axctl.base import redaction
from axctl.briefing import journal
from axctl.ingest import fold_version
from axctl.store import database

SECRET = "ghp_" + "Zq7Xw2Lm9Kd4" * 3
UNDO_THE_FOLD = """
    UPDATE tool_call_row SET command_norm = 'x', check_kind = 'x', outcome = 'x', signature = 'x', check_result = 'red',
        is_failure = NOT is_failure;
    UPDATE turn_row SET intent = 'x', cue = 'x'; UPDATE session SET tally = '{}';
    UPDATE mistake_row SET id = 'x' || id; UPDATE file_use_row SET id = 'x' || id WHERE relation != 'edited'"""


@pytest.fixture
def data(home):
    return home.path / ".local/share/ax"


@pytest.fixture
def sessions(home, repo, monkeypatch):
    made = [home.session(repo).user("Fix the cart").read("cart.py").edit("cart.py") for _ in range(2)]
    for session in made:
        session.run("pytest", "No module named app", 2).run("uv run pytest | tail", "1 failed, 2 passed in 0.1s")
        session.say("Done.").user("No, that's wrong").run("uv run pytest", "3 passed in 0.1s").run("cat notes.md")
    return made


def holders(data, word):
    return [
        path.name for path in data.rglob("*") if path.is_file() and word.lower().encode() in path.read_bytes().lower()
    ]


def test_a_raised_version_derives_everything_again_from_the_archive(home, sessions, data, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2099-01-01T00:00:00Z")
    home.ingest()
    expected = contents(data)
    shutil.rmtree(home.path / ".claude")
    with database.writing() as store:
        store.run(UNDO_THE_FOLD)
    monkeypatch.setattr(fold_version, "FOLD_VERSION", fold_version.FOLD_VERSION + 1)
    home.ingest()
    assert expected["mistake_row"]
    assert contents(data) == expected


def test_a_raised_version_reads_no_transcript_until_it_grows(home, sessions, monkeypatch):
    home.ingest()
    monkeypatch.setattr(fold_version, "FOLD_VERSION", fold_version.FOLD_VERSION + 1)
    counts = {stage["stage"]: stage["counts"] for stage in home.ingest()["stages"]}
    assert (counts["claude"]["read"], counts["spawned"]["replayed"]) == (0, 2)
    sessions[0].run("ls")
    home.ingest()
    assert home.sql("SELECT tally ->> 'calls' FROM session ORDER BY id") == [(7,), (6,)]


def test_wider_redaction_cleans_the_whole_data_directory(home, repo, data, monkeypatch):
    session = home.session(repo).user(f"Use {SECRET} for the cart").run(f"deploy {SECRET}", f"bad {SECRET}", 1)
    session.tool("Fetch", {"headers": {"password": "hunter2-Xk29dmz"}, "note": f'"a"\n{SECRET}'}).say(f"Sent {SECRET}")
    with monkeypatch.context() as older:
        older.setattr(redaction._NEEDLES.__class__, "found_in", lambda *_: [])
        older.setattr(redaction, "VERSION", redaction.VERSION - 1)
        retro = json.dumps({"tried": f"Deploying with {SECRET}"})
        home.ingest()
        home.hook("Stop", session, last_assistant_message=f"```ax-retro\n{retro}\n```")
        journal.append(session.id, "note", text=SECRET)
        home.ingest()
    with database.writing() as store:
        store.run("VACUUM INTO ?", (str(data / "ax.db.format-1.bak"),))
    assert len(holders(data, SECRET[4:])) >= 4
    shutil.rmtree(home.path / ".claude")

    home.ingest()
    assert holders(data, SECRET[4:]) == holders(data, "Xk29dmz") == []
    assert home.json("recall", "cart")["total_count"] == 1
    assert home.sql("SELECT json_valid(input) FROM tool_call WHERE name = 'Fetch'") == [(1,)]
    assert home.sql("SELECT count(*) FROM journal_event WHERE kind = 'note'") == [(1,)]


@pytest.fixture
def format_1(home):
    path = home.path / "old.db"
    path.write_bytes(gzip.decompress((Path(__file__).parent.parent / "stress/formats/1.db.gz").read_bytes()))
    return path


def test_a_format_1_backup_is_restored_and_cleaned(home, data, format_1):
    apsw.Connection(str(format_1)).execute("UPDATE turn_row SET text = text || ' ' || ?", (SECRET,)).connection.close()
    assert home.json("restore", format_1)["sessions"] == 2
    assert holders(data, SECRET) == []
    home.ingest()
    assert len(home.json("lessons")["lessons"]) == 1


def test_forgetting_reaches_the_copy_from_before_a_migration(home, data, format_1):
    data.mkdir(parents=True)
    format_1.rename(data / "ax.db")
    home.ingest()
    assert "ax.db.format-1.bak" in holders(data, "Keep prices in cents")
    home.ax("forget", "--yes", *(session["id"] for session in home.json("sessions", "list")["sessions"]))
    assert holders(data, "Keep prices in cents") == []


def test_decisions_outlast_a_reset_and_travel_in_a_backup(home, sessions, data):
    from axctl.improve import decisions
    from axctl.improve.remembering import remember
    from axctl.improve.verbs import Choice

    home.session(home.path / "old-shop").user("Go")
    home.ingest()
    home.ax("project", "merge", "old-shop", "shop")
    with database.writing() as store:
        [mined], [owner] = store.column("SELECT id FROM lesson"), store.column("SELECT id FROM repository")
        decisions.decide(store, mined, Choice("mute"))
        remember(store, "Prices are cents", owner)
    decided = (
        "SELECT * FROM decision",
        "SELECT id, text FROM lesson ORDER BY 1",
        "SELECT * FROM repository_move",
    )
    expected = [home.sql(sql) for sql in decided]
    home.ingest("--reset")
    assert [home.sql(sql) for sql in decided] == expected
    home.ax("backup", home.path / "saved.db")
    shutil.rmtree(data)
    home.ax("restore", home.path / "saved.db")
    assert [home.sql(sql) for sql in decided] == expected
    assert "Prices are cents" in home.told("SessionStart", home.session(sessions[0].cwd))


def test_a_word_masked_in_a_transcript_leaves_the_copy_from_before_a_migration(home, repo, data):
    transcript = Path(home.session(repo).user("Ask zeppelin about the cart").say("Done").path)
    home.ingest()
    with database.writing() as store:
        store.run("VACUUM INTO ?", (str(data / "ax.db.format-1.bak"),))
    transcript.write_text(transcript.read_text().replace("zeppelin", "xxxxxxxx"))
    home.ingest()
    assert holders(data, "zeppelin") == []

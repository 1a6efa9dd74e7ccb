"""After `ax forget`, a session's words are nowhere that the user was not told of."""

import json
import shutil

import pytest
from support.learning import DRAFTS, history, learn

from axctl.briefing import journal
from axctl.store import database, migrations

WISH = "From now on deploy only through the zeppelin gateway."


@pytest.fixture
def data(home):
    return home.path / ".local/share/ax"


def holders(folder, word="zeppelin"):
    return [path.name for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes().lower()]


@pytest.fixture
def said(home, repo, monkeypatch):
    """A session with a wish, the id of its lesson, and another session."""
    monkeypatch.chdir(repo)
    other = home.session(repo).user("Tidy the cart").say("Done.")
    session = home.session(repo).user(WISH).say("Noted.")
    home.ingest()
    [(lesson_id,)] = home.sql("SELECT id FROM lesson")
    return session, lesson_id, other


@pytest.mark.parametrize("verbs", ["", "mute", "accept mute", "accept undo", "write undo"])
def test_a_lesson_that_is_not_in_force_goes_with_its_session(home, data, said, verbs):
    session, lesson_id, _ = said
    for verb in verbs.split():
        home.ax("lessons", verb, lesson_id)
    assert home.json("forget", session.id, "--yes")["lessons_removed"] == [lesson_id]
    assert holders(data) == []
    assert "zeppelin" not in json.dumps(learn(home)[1])


@pytest.mark.parametrize("verb", ["accept", "write"])
def test_one_in_force_is_named_and_can_be_removed_too(home, repo, data, said, verb):
    session, lesson_id, _ = said
    home.ax("lessons", verb, lesson_id)
    assert home.run("forget", f"--lesson={lesson_id}", "--yes").code == 2
    assert f"ax forget --lesson={lesson_id}" in home.ax("forget", session.id, "--yes")
    assert "zeppelin" in home.told("SessionStart", home.session(repo)) or holders(repo)
    home.ax("forget", f"--lesson={lesson_id}", "--yes")
    assert holders(data) == holders(repo) == []


def test_a_models_wish_is_counted_again_and_goes_with_its_last_session(home, repo, data, monkeypatch):
    monkeypatch.chdir(repo)
    first, second = history(home, repo)
    learn(home)
    home.ax("forget", first.id, "--yes")
    assert home.sql("SELECT sessions FROM lesson WHERE text = ?", DRAFTS) == [(1,)]
    home.ax("forget", second.id, "--yes")
    assert holders(data, "draft pr") == holders(data, "as drafts") == []


def test_other_sessions_keep_the_state_of_their_checks(home, repo, said):
    session, _, other = said
    check = {"when": {"run": "git push"}, "must": {"run": "pytest"}}
    rule = home.json("remember", "Test before you push", "--check", json.dumps(check))
    home.ax("lessons", "enforce", rule["id"])
    home.told("SessionStart", other)
    call = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    assert home.hook("PreToolUse", other, **call)
    before = {path: path.read_bytes() for path in (home.path / ".local/share/ax/progress").iterdir()}
    home.ax("forget", session.id, "--yes")
    assert before
    assert {path: path.read_bytes() for path in before} == before


def test_backups_are_named_and_then_cleaned(home, data, said):
    session, lesson_id, _ = said
    home.ax("lessons", "mute", lesson_id)
    journal.append(session.id, "note", text="zeppelin")
    saved = home.json("backup")["path"]
    told = home.ax("forget", session.id, "--yes")
    assert saved in told
    assert "ax forget --backups" in told
    assert home.json("forget", "--backups")["backups_cleaned"] == [saved]
    assert holders(data) == []
    assert home.json("restore", saved)["sessions"] == 1


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_restore_leaves_out_what_was_forgotten_since(home, repo, data, said, is_damaged):
    session, _, other = said
    home.ax("backup", saved := home.path / "saved.db")
    later = home.session(repo).user("The zeppelin again")
    home.ingest()
    home.ax("forget", session.id, later.id, "--yes")
    if is_damaged:
        (data / "ax.db").write_bytes(b"damaged" * 1000)
    assert "Left out 1 session" in home.ax("restore", saved)
    home.ingest()
    assert home.sql("SELECT id FROM session") == [(other.id,)]
    assert holders(data) == []

    assert home.json("restore", saved, "--with-forgotten")["brought_back"] == [session.id]
    home.ingest()
    assert home.sql("SELECT id FROM session ORDER BY 1") == [(other.id,), (session.id,)]


@pytest.mark.parametrize(("verbs", "left"), [("mute", 0), ("accept mute", 0), ("accept", 1)])
def test_an_upgrade_removes_what_an_earlier_forget_left(home, said, verbs, left):
    session, lesson_id, _ = said
    for verb in verbs.split():
        home.ax("lessons", verb, lesson_id)
    with database.writing() as store:
        store.run("DELETE FROM lesson_hit; INSERT INTO forgotten VALUES (?)", (session.id,))
        with open(f"{migrations.__path__[0]}/0003/25_forgotten_words.sql") as file:
            store.run(file.read())
    assert home.sql("SELECT count(*) FROM lesson") == [(left,)]


def test_passwords_that_an_earlier_release_stored_are_cleaned(home, repo, data, monkeypatch):
    from axctl.base import redaction

    monkeypatch.chdir(repo)
    with monkeypatch.context() as older:
        older.setattr(redaction._NEEDLES.__class__, "found_in", lambda *_: [])
        older.setattr(redaction, "VERSION", 2)
        home.session(repo).user("From now on log in with password S3cretPass99 on staging.").say("Noted.")
        home.session(repo).user("Remember to test as bob@example.com / Winter2026! every time.").say("Noted.")
        home.ingest()
        home.ax("remember", "The passphrase is purple monkey dishwasher.")
        for (lesson_id,) in home.sql("SELECT id FROM lesson WHERE mined_by NOT NULL"):
            home.ax("lessons", "accept", lesson_id)
        journal.append("session-0001", "note", text="use password S3cretPass99")
        saved = home.json("backup")["path"]
    assert len(home.sql("SELECT id FROM lesson")) == 3
    shutil.rmtree(home.path / ".claude")
    home.ingest()
    assert [holders(data, word) for word in ("s3cret", "winter2026", "dishwash")] == [[], [], []]
    assert home.json("restore", saved)["sessions"] == 2
    assert home.sql("SELECT count(*) FROM journal_event WHERE kind = 'note'") == [(1,)]

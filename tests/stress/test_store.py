"""A store is never overwritten, and a backup gives everything back."""

import shutil

import apsw
import pytest
from support.graph import contents

from axctl.store import migrations


@pytest.fixture
def data(home, repo):
    for _ in range(2):
        home.session(repo).user("Fix the cart").run("pytest", "No module named app", 2).run("uv run pytest")
    home.ingest()
    return home.path / ".local/share/ax"


def run_sql(path, sql):
    connection = apsw.Connection(str(path))
    connection.execute(sql)
    connection.close()


def garbage(path):
    path.write_bytes(b"not a database" * 500)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:9000])


def newer(path):
    run_sql(path, "PRAGMA user_version = 999")


def foreign(path):
    path.unlink()
    run_sql(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("damage", "advice"), [(garbage, "ax restore"), (cut_short, "ax restore"), (newer, "ax update"), (foreign, "move")]
)
def test_a_store_that_cannot_be_used_is_explained_and_kept(home, repo, data, damage, advice):
    saved = home.json("backup")["path"]
    damage(data / "ax.db")
    before = (data / "ax.db").read_bytes()
    for command in (["ingest"], ["ingest", "--reset"], ["lessons"], ["retro", "emit", "--tried=x"]):
        done = home.run(*command)
        assert (done.code, advice in done.err) == (1, True), done.err
    assert (data / "ax.db").read_bytes() == before
    assert "uv run pytest" in home.told("SessionStart", home.session(repo))

    with open(home.json("restore", saved)["previous_store"], "rb") as kept:
        assert kept.read() == before
    assert len(home.json("lessons")["lessons"]) == 1


def test_a_backup_round_trips_without_the_transcripts(home, repo, data):
    session = home.session(repo)
    home.told("SessionStart", session)
    home.hook("Stop", session, last_assistant_message='```ax-retro\n{"tried": "a", "next": "Prices are cents"}\n```')
    (data / "ax-repos.txt").write_text("/somewhere\n")
    home.ax("backup", home.path / "saved.db")
    expected = contents(data)
    assert expected["journal_event"]
    shutil.rmtree(data)
    shutil.rmtree(home.path / ".claude")

    assert home.json("restore", home.path / "saved.db")["retros"] == 3
    assert contents(data) == expected
    assert (data / "ax-repos.txt").read_text() == "/somewhere\n"
    assert "Prices are cents" in home.told("SessionStart", home.session(repo))


def test_neither_command_overwrites_anything_by_mistake(home, data):
    (home.path / "notes.txt").write_text("mine")
    before = contents(data)
    assert home.run("backup", home.path / "notes.txt").code == 2
    assert home.run("restore", home.path / "notes.txt").code == 2
    assert ((home.path / "notes.txt").read_text(), contents(data)) == ("mine", before)


def test_a_migration_backs_up_first_and_keeps_every_row(home, data, monkeypatch):
    before, current = contents(data), migrations.VERSION
    monkeypatch.setattr(migrations, "VERSION", current + 1)
    monkeypatch.setattr(migrations, "_script", lambda version: "CREATE TABLE added (name);")
    assert len(home.json("lessons")["lessons"]) == 1
    assert contents(data) == before | {"added": []}
    (data / f"ax.db.format-{current}.bak").rename(home.path / "ax.db")
    assert contents(home.path) == before

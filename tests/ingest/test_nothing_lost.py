"""A full disk, a damaged side file, a closed pipe and a sandbox each cost only what they must."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.needs import need

from axctl.base import clock, data_files
from axctl.ingest import freshness, lock

AX = f"{sys.executable} -m axctl"


@pytest.fixture
def data(home, repo):
    for _ in range(2):
        home.session(repo).user("Fix the cart").run("pytest", "No module named app", 2).run("uv run pytest")
    return home.path / ".local/share/ax"


def with_own_mounts(script):
    need(subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode == 0, "mount namespaces")
    done = subprocess.run(["unshare", "-rm", "sh", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("free_kb", [0, 48, 256])
def test_a_nearly_full_disk(home, data, free_kb):
    data.mkdir(parents=True)
    done = with_own_mounts(f"""
        mount -t tmpfs -o size=20m disk {data}
        head -c {20 * 1024 - free_kb}k /dev/zero > {data}/filler
        if {AX} ingest; then exit 9; fi
        rm {data}/filler
        {AX} ingest && {AX} lessons""")
    assert "free some space" in done.stderr.lower()
    assert "bug" not in done.stderr
    assert "uv run pytest" in done.stdout


@pytest.mark.parametrize(
    "damage", [b"", b'{"seq": 1, "ki{"seq": 2}\n', b"\xff\0[", b'{"stages": 7}', b"[" * 10**5, None]
)
def test_no_damaged_side_file_stops_anything(home, repo, data, damage):
    session = home.session(repo).user("Go")
    home.told("SessionStart", session)
    home.hook("Stop", session)
    home.ingest()
    for name in (
        "queue/a.json",
        "inbox/a.json",
        "journal/a.jsonl",
        "daemon.json",
        "install.json",
        "prices/refreshed.json",
    ):
        (data / name).parent.mkdir(exist_ok=True)
        (data / name).touch()
    for path in [path for path in data.rglob("*") if path.is_file() and not path.name.startswith("ax.db")]:
        path.write_bytes(damage or b"")
    for folder in ("streams", "queue", "journal", "progress", "inbox", "briefing") if damage is None else ():
        (data / folder).rename(home.path / folder)
        (data / folder).touch()
    assert home.ingest()["status"] == "completed"
    assert "bug" not in home.run("doctor").err
    home.ax("forget", "--yes", session.id)
    home.ax("backup")
    assert "uv run pytest" in home.told("SessionStart", home.session(repo))
    assert all(map(data_files.entry_of, os.listdir(data)))


def test_a_closed_pipe_does_not_stop_an_ingest(home, data):
    nobody, pipe = os.pipe()
    os.close(nobody)
    subprocess.run([*AX.split(), "ingest", "--progress=json"], stdout=pipe, stderr=pipe)
    os.close(pipe)
    assert len(home.json("lessons")["lessons"]) == 1
    assert freshness.notice() is None


def test_readers_are_told_of_an_unfinished_or_stale_graph(home, repo, data, monkeypatch):
    assert freshness.notice() is None
    home.ingest("--stages=claude")
    assert "unfinished" in freshness.notice()
    with lock.attempt():
        assert "is running" in freshness.notice()
    home.ingest()
    home.session(repo).user("More")
    assert freshness.notice() is None
    monkeypatch.setenv("AX_NOW", clock.days_ago(-2))
    assert "1 transcript changed" in freshness.notice()
    home.ingest()
    monkeypatch.setenv("AX_NOW", clock.days_ago(-2))
    assert freshness.notice() is None


def test_a_data_directory_that_the_user_made_is_closed_to_others(home, data):
    data.mkdir(parents=True, mode=0o755)
    home.ingest()
    assert data.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("store", ["as left", "without its log", "format 1"])
def test_queries_work_where_nothing_can_be_written(home, data, store):
    home.ingest()
    assert (data / "ax.db-shm").exists()
    for path in data.glob("ax.db-*") if store != "as left" else ():
        path.unlink()
    if store == "format 1":
        (data / "ax.db").write_bytes(
            gzip.decompress((Path(__file__).parent.parent / "stress/formats/1.db.gz").read_bytes())
        )
    done = with_own_mounts(f"mount --bind -o ro {data} {data}; {AX} recall cart; {AX} sessions here")
    assert "cart" in done.stdout

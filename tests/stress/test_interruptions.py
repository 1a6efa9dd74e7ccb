"""However an ingest ends, the next one gives the same graph as a clean run."""

import os
import random
import resource
import signal
import subprocess
import sys
import time

import pytest
from support.graph import contents

from axctl.base import clock
from axctl.ingest import stream

INGEST = [sys.executable, "-m", "axctl", "ingest", "--progress=off"]


@pytest.fixture
def clean(home, repo, monkeypatch):
    """A history large enough for worker processes, and the graph that it should give."""
    monkeypatch.setenv("AX_NOW", clock.now())
    for index in range(40):
        session = home.session(repo).user(f"Fix cart {index}")
        for step in range(25):
            session.say(f"The cart, step {step}").run(f"cat file{step}", "line of text\n" * 700)
        session.run("pytest", "No module named app", 2).run("uv run pytest").user("No, that's wrong")
    monkeypatch.setenv("AX_DATA_DIR", str(home.path / "clean"))
    started = time.monotonic()
    subprocess.run(INGEST, check=True, capture_output=True)
    return contents(home.path / "clean"), time.monotonic() - started


def alive_in_group(group):
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,pid=,stat=,args="], capture_output=True, text=True).stdout
    rows = (line.split(None, 3) for line in listed.splitlines())
    return {int(pid): command for pgid, pid, state, command in rows if int(pgid) == group and state[0] != "Z"}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def start():
    return subprocess.Popen(INGEST, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True)


@pytest.mark.parametrize("seed", range(5))
def test_kill_9_at_ten_random_points(home, clean, monkeypatch, seed):
    expected, seconds = clean
    chance = random.Random(seed)
    for attempt in range(5):
        data = home.path / f"killed-{attempt}"
        monkeypatch.setenv("AX_DATA_DIR", str(data))
        for _ in range(2):
            with start() as process:
                time.sleep(chance.uniform(0.1, 1) * seconds)
                process.kill()
            wait_for(lambda: not alive_in_group(process.pid))
        assert home.ingest()["status"] == "completed"
        assert contents(data) == expected
        for run_id in stream.run_ids():
            assert [event["kind"] for event in stream.read(run_id)].count("run_finished") == 1


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one core starts no worker")
def test_a_worker_that_dies(home, clean, monkeypatch):
    monkeypatch.setenv("AX_DATA_DIR", str(home.path / "data"))
    with start() as process:
        workers = wait_for(lambda: sorted(alive_in_group(process.pid).keys() - {process.pid}))
        os.kill(workers[-1], signal.SIGKILL)
        assert b"A worker process died" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    wait_for(lambda: not alive_in_group(process.pid))
    home.ingest()
    assert contents(home.path / "data") == clean[0]


def test_a_full_disk(home, clean, monkeypatch):
    def allow_little():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    monkeypatch.setenv("AX_DATA_DIR", str(home.path / "data"))
    done = subprocess.run(INGEST, preexec_fn=allow_little, capture_output=True, text=True)
    assert done.returncode == 1
    assert "disk" in done.stderr
    assert "Traceback" not in done.stderr
    home.ingest()
    assert contents(home.path / "data") == clean[0]

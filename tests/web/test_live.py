"""Live ingest, read by the Durable Streams client."""

import threading

import durable_streams
import pytest

from axctl.ingest import lock, queue, stream
from axctl.web import durable


@pytest.fixture
def open_run():
    """A run that the test itself writes."""
    with lock.attempt():
        run = stream.Stream(stream.new_run_id())
        run.append("run_started", label="test", stages=[])
        yield run


def read(url, **options):
    with durable_streams.stream(url, live=False, **options) as response:
        return response.read_json()


def test_the_client_reads_a_run_from_the_start_and_from_an_offset(client, home, repo):
    home.session(repo).user("Hello").say("Hi")
    answer = client.post("/api/ingest", json={"since": 30})
    run = answer.json()
    assert (answer.status_code, run["stream_name"]) == (202, f"ingest:{run['run_id']}")
    first = client.get(run["stream"])
    with durable_streams.stream(run["stream"], live="sse") as response:
        followed = list(response.iter_json())
    events = read(run["stream"])
    assert followed == events
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert (events[0]["label"], events[-1]["kind"], events[-1]["status"]) == ("dashboard", "run_finished", "completed")
    rest = read(run["stream"], offset=first.headers["Stream-Next-Offset"])
    assert rest
    assert first.json() + rest == events
    assert client.get("/api/sessions").json()["total_count"] == 1


def test_a_second_ingest_is_refused_with_the_first(client, open_run):
    answer = client.post("/api/ingest")
    assert (answer.status_code, answer.json()["run_id"]) == (409, open_run.run_id)
    assert not queue.waiting()


def test_a_long_poll_waits_for_the_next_event(client, open_run, monkeypatch):
    url = client.get("/api/ingest").json()["stream"]
    tail = client.head(url).headers["Stream-Next-Offset"]
    poll = {"offset": tail, "live": "long-poll"}
    with monkeypatch.context() as patch:
        patch.setattr(durable, "LONGEST_WAIT_SECONDS", 0.05)
        idle = client.get(url, params=poll)
    assert (idle.status_code, idle.headers["Stream-Next-Offset"]) == (204, tail)
    assert "Stream-Cursor" in idle.headers
    assert "Stream-Closed" not in idle.headers
    threading.Timer(0.2, open_run.append, ["run_finished"], {"status": "completed", "duration_ms": 1}).start()
    woken = client.get(url, params=poll)
    assert [event["seq"] for event in woken.json()] == [2]
    assert woken.headers["Stream-Next-Offset"] > tail
    ended = client.get(url, params={"offset": "now", "live": "long-poll"})
    assert (ended.status_code, ended.headers["Stream-Closed"]) == (204, "true")


def test_a_crashed_run_is_closed_once(client):
    stream.Stream(stream.new_run_id()).append("run_started", label="test", stages=[])
    run = client.get("/api/ingest").json()
    assert run["status"] == "failed"
    assert [event["kind"] for event in read(run["stream"])] == ["run_started", "run_finished"]


def test_bad_requests_for_a_stream(client, open_run):
    url = f"/api/ingest/{open_run.run_id}/stream"
    for offset in ("abc", "", "-2", "9" * 16):
        assert client.get(url, params={"offset": offset}).status_code == 400
    assert client.get(f"/api/ingest/{'0' * 20}/stream").status_code == 404
    assert client.post("/api/ingest", json={"since": 0}).status_code == 400


def test_a_reader_that_has_an_answer_is_told_so(client, open_run):
    url = f"/api/ingest/{open_run.run_id}/stream"
    known = {"If-None-Match": client.get(url).headers["ETag"]}
    assert (client.get(url, headers=known).status_code, client.get(url, headers=known).content) == (304, b"")
    assert "ETag" not in client.get(url, params={"offset": "now"}).headers
    open_run.append("run_finished", status="completed", duration_ms=1)
    assert len(client.get(url, headers=known).json()) == 2

import shutil

import pytest

from axctl.team import push


def test_a_sync_is_incremental_and_repeatable(team):
    machine = team.machine()
    growing, forgotten = machine.slip(), machine.slip()
    machine.ingest()
    assert machine.json("team", "status")["pending_sessions"] == 2
    assert [machine.sync()["sent_sessions"] for _ in range(2)] == [2, 0]
    growing.say("One more thing")
    assert machine.sync()["sent_sessions"] == 1
    assert team.sql("SELECT output_tokens FROM ax.session ORDER BY id") == [(600,), (400,)]
    machine.ax("forget", forgotten.id, "--yes")
    assert machine.sync()["removed_sessions"] == 1
    assert team.counts() == (1, 1, 1)
    assert "1 session sent, 0 pending" in machine.ax("team", "status")


@pytest.mark.parametrize("role", ["laptop", "runner"])
def test_a_history_copied_to_another_machine_counts_once(team, role):
    first, second = team.machine(), team.machine(role)
    session = first.slip()
    copy = second.slip(second.session(second.repo, session.id))
    first.sync()
    assert (second.sync()["lessons"], team.counts()) == (0, (1, 1, 1))
    assert copy.path != session.path


@pytest.mark.parametrize("moment", ["before", "inside a batch", "after a commit"])
def test_a_crash_gives_a_clear_error_and_the_next_sync_ends_exact(team, monkeypatch, moment):
    machine = team.machine()
    for _ in range(5):
        machine.slip()
    machine.ingest()
    monkeypatch.setattr(push, "BATCH_SESSIONS", 2)
    step = "_insert" if moment == "inside a batch" else "_send"
    real, calls = getattr(push, step), []

    def crashing(*arguments, **options):
        result = real(*arguments, **options)
        calls.append(arguments)
        # The sixth insert is the second batch's sightings.
        if len(calls) == (6 if step == "_insert" else 1):
            team.postgres.crash()
        return result

    with monkeypatch.context() as patch:
        team.postgres.crash() if moment == "before" else patch.setattr(push, step, crashing)
        try:
            failed = machine.run("team", "sync")
            machine.ingest()
            assert "uv run pytest" in machine.start()
        finally:
            team.postgres.start()
    assert failed.code == 1 and "The team server failed" in failed.err and "bug" not in failed.err
    done = 0 if moment == "before" else 2
    assert team.counts() == (done,) * 3
    assert machine.sync()["sent_sessions"] == 5 - done
    assert team.counts() == (5, 5, 5)


def test_a_server_that_lost_batches_gets_them_again(team):
    machine = team.machine()
    machine.slip()
    machine.sync()
    team.sql("DELETE FROM ax.session; DELETE FROM ax.machine")
    machine.sync()
    assert team.counts() == (1, 1, 1)


def test_ten_machines_at_once_lose_nothing(team):
    machines = [team.machine("runner" if number % 2 else "laptop") for number in range(10)]
    for machine in machines:
        for _ in range(5):
            machine.slip()
        machine.ingest()
    processes = [machine.spawn("team", "sync") for machine in machines]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 10
    assert team.counts() == (50, 50, 50)
    assert machines[0].json("team", "lessons")["lessons"][0]["sessions"] == 50


def test_errors_name_their_cause(team):
    machine = team.machine("runner", join=False)
    url = machine.url

    def error(address):
        machine.url = address
        return machine.run("team", "join", "--yes").err

    assert "AX_TEAM_URL" in error("")
    assert "must look like" in (said := error("postgres//me:opensesame@db")) and "opensesame" not in said
    assert "may not create" in error(url)
    team.machine()
    team.sql("UPDATE ax.server SET version = 99")
    assert "format 99" in error(url)
    shutil.rmtree(machine.repo / ".git")
    assert "not inside a git repository" in error(url)

"""What a team has goes on through a verdict, a change of the rules and an upgrade."""

from axctl.lessons import refreshing
from axctl.lessons.team_trials import trial_id
from axctl.store import database

ADVICE = "uv run pytest"


def on_trial(team):
    starter, other = team.machine(), team.machine("runner")
    for machine in (starter, other, starter):
        machine.slip()
        machine.sync()
    [lesson] = starter.json("lessons")["lessons"]
    starter.ax("improve", "accept", lesson["id"], "--trial")
    assert [machine.sync()["trials"] for machine in (starter, other)] == [1, 1]
    return starter, other, lesson["id"]


def test_a_lesson_that_lost_the_trial_is_muted_for_all_until_restored(team):
    starter, other, lesson = on_trial(team)
    starter.ax("improve", "verdict", lesson, "--set=regressed")
    for machine in (starter, other):
        machine.sync()
        assert ADVICE not in machine.start()
    other.ax("lessons", "restore", other.json("lessons", "--all")["lessons"][0]["id"])
    other.sync()
    assert ADVICE in other.start()


def test_a_trial_keeps_its_id_when_its_lesson_gets_another_key(team):
    starter, _, lesson = on_trial(team)
    earlier = trial_id("earlier key")
    starter.use()
    with database.writing() as store:
        store.run("UPDATE lesson SET key = 'earlier key'; UPDATE team_trial SET id = ?", (earlier,))
        refreshing.refresh(store, has_new_evidence=True)
    starter.sync()
    assert team.sql("SELECT id FROM ax.trial") == [(earlier,)]
    assert starter.json("team", "verdict", lesson)["id"] == earlier


def test_the_next_sync_takes_back_what_looser_rules_sent(team):
    sender, other = team.machine(), team.machine("runner")
    for _ in range(2):
        sender.work().user("Push").run("docker login", "Error: Cannot perform an interactive login", 1).run(
            "docker login -u dev -p hunter"
        )
    sender.sync()
    planted = """INSERT INTO ax.sighting (repository, session_id, form, siblings, subject, mistake, error, edit, fix,
        harness, occurrences, calls) SELECT repository, id, 'old', '{old}', 'error:x', 'docker login', 'x', '',
        'docker login -p hunter', '', 1, 1 FROM ax.session"""
    team.sql(planted, role="laptop")
    sender.use()
    with database.writing() as store:
        store.run("UPDATE team_sent SET fingerprint = 'of the rows as they were sent'")
    other.sync()
    assert "hunter" not in other.ax("lessons", "--all") + other.ax("team", "lessons") + other.start()
    sender.sync()
    assert "hunter" not in repr(team.sql("SELECT * FROM ax.sighting") + team.sql("SELECT * FROM ax.tally"))


def test_a_machine_with_no_sessions_judges_its_team_lessons_by_new_rules(team):
    sender, idle = team.machine(), team.machine("runner")
    for _ in range(2):
        sender.slip()
    for machine in (sender, idle):
        machine.sync()
    with database.writing() as store:
        store.run("UPDATE lesson SET text = 'As it was worded'; UPDATE stage_mark SET version = 0")
    idle.ingest()
    assert ADVICE in idle.start()

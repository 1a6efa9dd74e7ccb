import psycopg
import pytest

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"


def test_a_dump_holds_nothing_private(team):
    machine = team.machine()
    home = machine.path
    machine.slip(machine.work().user(f"PRIVATE prompt with {TOKEN}").say("PRIVATE reply").read("a.txt", "PRIVATE file"))
    for failed, error, fixed in [
        ("npm publish PRIVATE.tgz", "error: no auth", f"NPM_TOKEN={TOKEN} npm publish PRIVATE.tgz"),
        ("make db", "error: no login", "DB_PASS=opensesame SEED=PRIVATE9 make db"),
        ("mysql shop", "error: denied", "mysql -pPRIVATE shop"),
        ("unlock vault", "error: locked", "unlock vault PRIVATE7"),
        ("go vet ./x", f"error: cannot open {home}/go/x", f"GOPATH={home}/go go vet ./x"),
        ("tox", r"error: cannot open C:\Users\PRIVATE\tox.ini", "uv run tox"),
        ("ruff check", "bash: ruff: command not found", f"{home}/bin/ruff check"),
        ("git commit -m 'PRIVATE words' --sign", "error: unknown option `sign'", "git commit -m 'PRIVATE words'"),
        (f"cat {home}/PRIVATE.yml", f"cat: {home}/PRIVATE.yml: No such file or directory", f"cat {home}/PRIVATE.yaml"),
        ("./check.sh", "PRIVATE line of a file", "ls"),
        ("ls ~/PRIVATE*", "zsh: no matches found: ~/PRIVATE*", "ls"),
    ]:
        machine.work().user("Go").run(failed, error, 1).run(fixed)
    outsider = machine.work(machine.repository("secretrepo", "git@example.com:team/secretrepo.git"))
    outsider.user("Go").run("secrettool", "bash: secrettool: command not found", 127)
    machine.ingest()

    preview = machine.json("team", "sync", "--dry-run")
    assert team.counts() == (0, 0, 0)
    machine.sync()
    assert team.counts()[:2] == (12, len(preview["sightings"]))
    dump = team.postgres.dump(team.database)
    assert "uv run pytest" in dump and "DB_PASS=…" in dump
    for private in ("PRIVATE", TOKEN, "opensesame", str(home), "secretrepo", "secrettool", outsider.id, "tests/a.py"):
        assert private not in dump


def test_nothing_is_sent_without_consent_to_that_server(team):
    machine = team.machine(join=False)
    machine.slip()
    machine.ingest()
    asked = machine.run("team", "join")
    assert asked.code == 2 and "uv run pytest" in asked.out
    assert machine.run("team", "sync").code == 2
    assert team.sql("SELECT count(*) FROM pg_namespace WHERE nspname = 'ax'") == [(0,)]

    machine.ax("team", "join", "--yes")
    other = team.machine(join=False)
    machine.url = other.url = team.postgres.url(team.postgres.new_database())
    other.ax("team", "join", "--yes")
    assert "not the server that this repository joined" in machine.run("team", "sync").err


def test_a_role_writes_only_its_own_rows(team):
    machines = {role: team.machine(role) for role in ("laptop", "runner")}
    for machine in machines.values():
        machine.slip()
        machine.sync()
    for role, other in (("laptop", "runner"), ("runner", "laptop")):
        assert team.sql("DELETE FROM ax.session WHERE owner = %s", [other], role) == 0
        for owner in (role, other):
            sql = """INSERT INTO ax.assignment SELECT repository, id, 't', %s, 'given', now(), true, true
                FROM ax.session WHERE owner = %s"""
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                team.sql(sql, [owner, other], role)
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        team.sql("UPDATE ax.tally SET sessions = 9", role="runner")


def test_purge_removes_this_machines_rows_even_after_leaving(team):
    first, second = team.machine(), team.machine()
    for machine in (first, second):
        machine.slip()
        machine.sync()
    first.ax("team", "leave")
    assert team.counts() == (2, 2, 2)
    assert first.json("team", "leave", "--purge") == {"purged_sessions": 1}
    assert team.counts() == (1, 1, 1)
    assert second.sync()["lessons"] == 0
    first.ax("team", "join", "--yes")
    assert first.sync()["lessons"] == 1

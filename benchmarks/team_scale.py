"""`ax team` with a million sessions on the server, all of one repository, which is the worst case.

Usage: python benchmarks/team_scale.py [SESSIONS]. It starts its own PostgreSQL, with default memory settings.
Half of the made-up sessions have a mistake and one in ten has two, drawn with a long tail from 50,000 forms.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from axctl.lessons.fixes.edits import CommandChange
from axctl.team.forms import Form

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.home import Home
from support.postgres import Postgres

FORMS, OWN_SESSIONS, RUNS, BUDGET_SECONDS = 50_000, 300, 5, 2
_FILL = """
    CREATE TEMPORARY TABLE made AS SELECT * FROM json_to_recordset(current_setting('made.forms')::json)
        AS (n integer, form text, subject text, mistake text, error text, edit text, fix text, harness text);
    ANALYZE made;
    SELECT setseed(0.5);
    INSERT INTO ax.session
    SELECT '{key}', 's' || n, 's' || n, 'm' || n % 500, 'runner', 'claude', 'model-' || n % 6, at, at,
        1000, 2000, 300000, 9000, 0, 0.5
    FROM generate_series(1, {sessions}) AS n, LATERAL (SELECT now() - n * interval '30 s' AS at) AS started;
    ANALYZE ax.session;
    WITH drawn AS MATERIALIZED (
        SELECT n AS session, floor(power({forms} / 2, random()))::integer * 2 - 2 AS bare
        FROM generate_series(2, {sessions}, 2) AS n)
    INSERT INTO ax.sighting
    SELECT '{key}', 's' || session, form, 'runner',
        array_agg(form) OVER (PARTITION BY session ORDER BY form ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING),
        subject, mistake, error, edit, fix, harness, 1, 2, 9, 0.05, now() - session * interval '30 s'
    FROM drawn CROSS JOIN generate_series(CASE WHEN session % 10 = 0 THEN 0 ELSE 1 END, 1) AS is_fixed
    JOIN made ON n = bare + is_fixed"""


def form(number):
    """An even number is a mistake with no fix, and the next is the same one fixed."""
    name, is_fixed = f"name{number // 2}", number % 2
    if number // 2 % 3:
        facts = f"path:src/{name}.yml", f"src/{name}.yml", "File does not exist."
        fix = CommandChange("path", add=(f"{name}.yaml",)).encode(), f"src/{name}.yaml"
    else:
        facts = f"program:{name}", name, f"bash: {name}: command not found"
        fix = CommandChange("wrapper", name, add=("uv", "run")).encode(), f"uv run {name}"
    made = Form(*facts, *(fix if is_fixed else ()))
    return {"n": number, "form": made.id, **msgspec.structs.asdict(made)}


def measure(postgres, home, sessions):
    database, repo = postgres.new_database(), home.repository("shop", "git@example.com:team/shop.git")
    environment = {"HOME": str(home.path), "PATH": os.environ["PATH"], "AX_TEAM_URL": postgres.url(database)}

    def ax(*arguments):
        start = time.perf_counter()
        command = [sys.executable, "-m", "axctl", *arguments, "--json"]
        done = subprocess.run(command, cwd=repo, env=environment, check=True, capture_output=True)
        return time.perf_counter() - start, json.loads(done.stdout)

    def work(count):
        for _ in range(count):
            session = home.session(repo).user("Go").run("name0 x", "bash: name0: command not found", 127)
            session.run("uv run name0 x")
        ax("ingest")

    def incremental():
        work(10)
        # A teammate's session changes the commonest lessons, so that the sync has those to store too.
        postgres.sql(database, "DELETE FROM ax.session WHERE id = %s AND repository = %s", (f"s{next(gone)}", key))
        seconds, result = ax("team", "sync")
        assert result["sent_sessions"] == 10 and result["lessons"], result
        return seconds

    work(OWN_SESSIONS)
    ax("team", "join", "--yes")
    ax("team", "sync")
    [(key,)] = postgres.sql(database, "SELECT repository FROM ax.machine")
    forms, gone = json.dumps([form(number) for number in range(FORMS)]), iter(range(2, sessions, 2))
    postgres.sql(database, f"SET made.forms = $${forms}$$;" + _FILL.format(key=key, sessions=sessions, forms=FORMS))
    postgres.sql(database, "VACUUM ANALYZE")
    for table in ("session", "sighting", "tally"):
        print(f"{postgres.sql(database, f'SELECT count(*) FROM ax.{table}')[0][0]:>12,} rows in {table}")
    print(f"{ax('team', 'lessons')[1]['lessons'][0]['sessions']:>12,} sessions in the first lesson")
    timers = {
        "sync, 10 new sessions": incremental,
        "lessons": lambda: ax("team", "lessons")[0],
        "costs": lambda: ax("team", "costs")[0],
    }
    return {name: statistics.median(timer() for _ in range(RUNS)) for name, timer in timers.items()}


def main():
    with Postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        times = measure(postgres, Home(Path(folder).resolve()), int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    for name, seconds in times.items():
        print(f"{seconds:10.2f} s  ax team {name}")
    return max(times["sync, 10 new sessions"], times["lessons"]) > BUDGET_SECONDS


if __name__ == "__main__":
    sys.exit(main())

import os
import subprocess
import sys

import pytest
from support import postgres as support
from support.home import Home
from support.needs import need

REMOTE = "git@example.com:team/shop.git"


@pytest.fixture(scope="session")
def postgres():
    need(support.INITDB, "PostgreSQL")
    with support.Postgres() as server:
        yield server


class Machine(Home):
    """A home with a clone. Running ax on it makes it the current one."""

    def __init__(self, path, url, monkeypatch):
        super().__init__(path)
        self.url, self._monkeypatch = url, monkeypatch
        self.repo = self.repository("shop", REMOTE)

    def use(self):
        self._monkeypatch.setenv("HOME", str(self.path))
        self._monkeypatch.setenv("AX_TEAM_URL", self.url)
        self._monkeypatch.chdir(self.repo)

    def run(self, *arguments, stdin=""):
        self.use()
        return super().run(*arguments, stdin=stdin)

    def sql(self, query, *parameters):
        self.use()
        return super().sql(query, *parameters)

    def spawn(self, *arguments):
        self.use()
        command = [sys.executable, "-m", "axctl", *arguments]
        return subprocess.Popen(command, env=os.environ, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def work(self, cwd=None):
        return self.session(cwd or self.repo, f"{self.path.name}-{self._sessions + 1:04}")

    def slip(self, session=None):
        """A session that makes the team's usual mistake, and fixes it."""
        session = (session or self.work()).user("Run the tests")
        return session.run("pytest tests/a.py", "ModuleNotFoundError: No module named 'app'", 1).run(
            "uv run pytest tests/a.py", "1 passed"
        )

    def sync(self):
        self.ingest()
        return self.json("team", "sync")

    def start(self, session=None):
        return self.told("SessionStart", session or self.work(), source="startup")


class Team:
    def __init__(self, postgres, folder, monkeypatch):
        self.postgres, self.database = postgres, postgres.new_database()
        self._folder, self._monkeypatch, self._machines = folder, monkeypatch, 0

    def machine(self, role="laptop", *, join=True):
        self._machines += 1
        url = self.postgres.url(self.database, role)
        machine = Machine(self._folder / f"machine{self._machines}", url, self._monkeypatch)
        if join:
            machine.ax("team", "join", "--yes")
        return machine

    def sql(self, query, parameters=None, role="admin"):
        return self.postgres.sql(self.database, query, parameters, role)

    def counts(self):
        """Sessions, sightings, and the sightings that the tally holds."""
        [counts] = self.sql(
            """SELECT (SELECT count(*) FROM ax.session), (SELECT count(*) FROM ax.sighting),
            (SELECT coalesce(sum(sessions), 0) FROM ax.tally)"""
        )
        return counts


@pytest.fixture
def team(postgres, tmp_path, monkeypatch):
    return Team(postgres, tmp_path.resolve(), monkeypatch)

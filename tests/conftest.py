import os
from unittest import mock

import apsw
import pytest
from hypothesis import HealthCheck, settings
from support.home import Home

from axctl.store import migrations

settings.register_profile(
    "ax", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("ax")

_OWNED_BY_THE_USER = (
    "MAKE",
    "XDG_",
    "CLAUDE",
    "CODEX_",
    "AX_",
    "PI_",
    "OPENCODE",
    "GEMINI_",
    "COPILOT_",
    "CURSOR_",
    "GIT_",
)
_TEST_SWITCHES = "AX_TEST_"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test runs in a scratch home, with none of the variables that point at the real one."""
    for name in list(os.environ):
        if name.startswith(_OWNED_BY_THE_USER) and not name.startswith(_TEST_SWITCHES):
            monkeypatch.delenv(name)
    path = tmp_path.resolve() / "home"
    path.mkdir()
    for name, value in {"HOME": str(path), "TZ": "UTC", "COLUMNS": "120", "GIT_CONFIG_NOSYSTEM": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(path)
    return Home(path)


@pytest.fixture(autouse=True, scope="session")
def empty_stores_are_copied():
    """Migrating from nothing takes longer than most tests, so each process does it once."""
    migrate, empty = migrations.bring_up_to_date, apsw.Connection(":memory:")

    def bring_up_to_date(connection, path, **options):
        if connection.pragma("page_count"):
            return migrate(connection, path, **options)
        if not empty.pragma("user_version"):
            empty.pragma("page_size", connection.pragma("page_size"))
            migrate(empty, path)
        with connection.backup("main", empty, "main") as backup:
            backup.step()
        return connection.pragma("journal_mode", "wal")

    with mock.patch.object(migrations, "bring_up_to_date", bring_up_to_date):
        yield


@pytest.fixture
def repo(home, monkeypatch):
    """An empty git repository, which is also the current directory."""
    path = home.repository("shop")
    monkeypatch.chdir(path)
    return path

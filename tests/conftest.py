import os

import pytest
from hypothesis import HealthCheck, settings
from support.home import Home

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


@pytest.fixture
def repo(home, monkeypatch):
    """An empty git repository, which is also the current directory."""
    path = home.repository("shop")
    monkeypatch.chdir(path)
    return path

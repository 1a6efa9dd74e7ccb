import pytest
from support import story


@pytest.fixture(autouse=True)
def fixed_clock(home, monkeypatch):
    monkeypatch.setenv("AX_NOW", story.NOW)


@pytest.fixture
def shas(home, repo, fixed_clock):
    """The commits of the story, once it has been ingested."""
    commits = story.tell(home, repo)
    home.ingest()
    return commits


@pytest.fixture
def view(home):
    """Some columns of an insight, as tuples."""

    def read(name, columns, *flags):
        return [tuple(row[column] for column in columns.split()) for row in home.json("insights", name, *flags)]

    return read

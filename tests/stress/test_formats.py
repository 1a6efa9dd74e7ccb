"""A store of every released format opens whole. `scripts/format_fixture.py` made them."""

import gzip
import re
from pathlib import Path

import pytest

FORMATS = Path(__file__).parent / "formats"


def schema(home):
    """Comments and spacing may differ; nothing else."""
    rows = home.sql("SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL")
    return {name: re.sub(r"--.*|\s", "", sql) for name, sql in rows}


@pytest.mark.parametrize("version", sorted(int(path.name.split(".")[0]) for path in FORMATS.iterdir()))
def test_a_store_of_each_format_opens_whole(home, version):
    fresh = schema(home)
    data = home.path / ".local/share/ax"
    data.mkdir(parents=True)
    (data / "ax.db").write_bytes(gzip.decompress((FORMATS / f"{version}.db.gz").read_bytes()))
    assert schema(home) == fresh, "a released migration was edited; add a new one"

    home.ingest("--reset")
    assert [row["turns"] for row in home.json("sessions", "list")["sessions"]] == [4, 4]
    assert home.json("recall", "cart")["total_count"] == 2
    assert "Keep prices in cents" in [retro["next"] for retro in home.json("retro", "list")["retros"]]
    [lesson] = home.json("lessons")["lessons"]
    assert home.json("improve", "verdict", lesson["proposal_id"])["design"] == "trial"

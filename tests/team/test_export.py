import json

import pyarrow.parquet

from axctl.setup.export import TABLES


def test_both_formats_hold_the_same_rows(home, repo):
    home.session(repo).user("Caf\u00e9 \u2028 one\ntwo").run("python a.py", "bash: python: command not found", 127)
    home.ingest()
    for format in ("jsonl", "parquet"):
        home.ax("export", f"--format={format}")
    found = {}
    for table in TABLES:
        path = repo / "ax-export" / f"{table}.jsonl"
        found[table] = [json.loads(line) for line in path.read_bytes().splitlines()]
        assert pyarrow.parquet.read_table(path.with_suffix(".parquet")).to_pylist() == found[table], table
        assert path.stat().st_mode & 0o077 == 0
    assert found["turn"][0]["text"] == "Caf\u00e9 \u2028 one\ntwo"
    assert [call["exit_code"] for call in found["tool_call"]] == [127]
    assert found["usage_cost"][0]["cost_usd"] > 0


def test_it_replaces_nothing_unasked(home):
    assert [one["rows"] for one in home.json("export", "--tables=session")["tables"]] == [0]
    assert "already exists" in home.run("export").err
    assert home.run("export", "--force").code == 0
    assert "no table sessions" in home.run("export", "--tables=sessions").err

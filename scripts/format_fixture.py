"""Write a small store of the current format to tests/stress/formats. Run it once, when a format is released."""

import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import apsw

from axctl.harnesses.claude.made_up import Transcript
from axctl.store.migrations import VERSION

FORMATS = Path(__file__).resolve().parents[1] / "tests/stress/formats"

with tempfile.TemporaryDirectory() as home:
    environment = {"HOME": home, "PATH": os.environ["PATH"], "AX_NOW": "2026-01-10T00:00:00Z"}

    def ax(*arguments):
        subprocess.run([sys.executable, "-m", "axctl", *arguments], env=environment, cwd=home, check=True)

    for day in (1, 2):
        session = Transcript(home, "/srv/shop", f"session-{day}", f"2026-01-0{day}T09:00:00Z").user("Fix the cart")
        session.run("pytest", "ModuleNotFoundError: No module named 'app'", 2).run("uv run pytest").say("Done.")
    ax("ingest")
    ax("retro", "emit", "--session=session-1", "--tried=Fix the cart", "--next=Keep prices in cents")
    store = apsw.Connection(f"{home}/.local/share/ax/ax.db")
    ax("improve", "accept", store.execute("SELECT id FROM lesson").get, "--trial")
    for table, column in (("session", "path"), ("unit", "path"), ("unit", "key"), ("unit_session", "key")):
        store.execute(f"UPDATE {table} SET {column} = replace({column}, ?, '/home/dev')", (home,))
    store.execute("UPDATE unit SET parser_version = 0, cursor = x'80'; VACUUM INTO ?", (f"{home}/fixture.db",))
    FORMATS.mkdir(exist_ok=True)
    (FORMATS / f"{VERSION}.db.gz").write_bytes(gzip.compress(Path(home, "fixture.db").read_bytes(), mtime=0))

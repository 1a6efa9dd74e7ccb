"""Write tests/improve/upgraded/VERSION.tar.gz: the data directory of a released ax, part-way through its loop.

Usage: upgrade_fixture.py VERSION PATH_TO_THAT_AX
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import apsw

from axctl.harnesses.claude.made_up import Transcript

CHECKOUT = "/srv/shop"
NO_APP = "ModuleNotFoundError: No module named 'app'"
DRAFTS = {"when": {"run": "gh pr create"}, "must": {"run": "gh pr create --draft"}}
TEXT_COLUMNS = """
    SELECT tables.name, columns.name FROM pragma_table_list AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND tables.name NOT GLOB 'sqlite_*' AND columns.type = 'TEXT'"""
version, program = sys.argv[1:]

with tempfile.TemporaryDirectory(prefix="home") as home:
    environment = {"HOME": home, "PATH": os.environ["PATH"], "AX_NOW": "2026-01-10T00:00:00Z"}

    def ax(*arguments, stdin=""):
        options = {"env": environment, "cwd": home, "capture_output": True, "text": True, "check": True}
        return subprocess.run([program, *arguments], input=stdin, **options).stdout

    def proposal(words):
        return next(
            one["id"] for one in json.loads(ax("improve", "list", "--json"))["proposals"] if words in one["text"]
        )

    def start(name):
        event = {"hook_event_name": "SessionStart", "session_id": name, "cwd": CHECKOUT, "source": "startup"}
        return ax("hook", "fire", stdin=json.dumps(event))

    for day in (1, 2):
        session = Transcript(home, CHECKOUT, f"early-{day}", f"2026-01-0{day}T09:00:00Z").user("Fix the cart")
        session.run("pytest", NO_APP, 2).run("uv run pytest").say("Done.").user("No, use pnpm instead of npm.")
        session.run("cat conf.yml", "cat: conf.yml: No such file or directory", 1).run("cat conf.yaml", "a: 1")
        session.run("python build.py", "bash: python: command not found", 127).run("python3 build.py").say("Done.")
        session.run("make tset", "make: *** No rule to make target 'tset'.  Stop.", 2).run("make test", "ok")
        session.user("Never add comments to the generated migrations.").say("Sorry.")
    # Met in three repositories, it is written into the user's own file.
    for number, name in enumerate(("blog", "docs", "site") * 2):
        session = Transcript(home, f"/srv/{name}", f"other-{number}", "2026-01-03T09:00:00Z").user("Set it up")
        session.run("pip install x", "bash: pip: command not found", 127).run("pip3 install x")
    ax("ingest")
    ax("retro", "emit", "--session=early-1", "--tried=Fix the cart", "--next=Keep prices in cents")
    ax("improve", "reject", proposal("conf.yaml"), "--reason=It is moving")
    ax("improve", "reject", proposal("migrations"))
    ax("improve", "accept", proposal("uv run"), "--trial")
    ax("improve", "accept", proposal("pnpm"), "--trial")
    written = json.loads(ax("improve", "accept", proposal("pip3"), "--auto-scaffold", "--json"))
    guarded = json.loads(ax("improve", "accept", proposal("make test"), "--guard", "--json"))
    if version != "1":
        wish = json.loads(ax("remember", "Open drafts.", "--global", "--check", json.dumps(DRAFTS), "--json"))
        ax("lessons", "edit", wish["id"], "--text=Open pull requests as drafts.")
        ax("lessons", "enforce", wish["id"])

    environment["AX_NOW"] = "2026-01-12T00:00:00Z"
    told = {}
    for number in range(12):
        name = f"trial-{number:02}"
        told[name] = start(name)
        session = Transcript(home, CHECKOUT, name, f"2026-01-11T{number:02}:00:00Z").user("Fix the tax")
        if "uv run" not in told[name]:
            session.run("pytest", NO_APP, 2)
        session.run("uv run pytest").say("Done.")
    ax("ingest")
    # These are only in the journal.
    told |= {name: start(name) for name in ("open-1", "open-2", "open-3", "open-4")}

    data = Path(home, ".local/share/ax")
    arms = {name: [words for words in ("uv run", "pnpm") if words in text] for name, text in told.items()}
    (data / "arms.json").write_text(json.dumps(arms))
    # What the user's file held, and the ids that the user's scripts may hold.
    kept = {"written": written["proposal_id"], "guarded": guarded["proposal_id"]}
    (data / "kept.json").write_text(json.dumps(kept | {"file": Path(written["artifact_path"]).read_text()}))
    store = apsw.Connection(str(data / "ax.db"))
    for table, *columns in store.execute(TEXT_COLUMNS).fetchall():
        for column in columns:
            store.execute(
                f'UPDATE "{table}" SET "{column}" = replace("{column}", ?1, ?2) WHERE instr("{column}", ?1)',
                (home, "/home/dev"),
            )
    store.execute("UPDATE unit SET parser_version = 0, cursor = x'80'; VACUUM")
    store.close()
    target = Path(__file__).resolve().parents[1] / f"tests/improve/upgraded/{version}.tar.gz"
    target.parent.mkdir(exist_ok=True)
    with tarfile.open(target, "w:gz") as archive:
        for name in ("ax.db", "briefing", "journal", "arms.json", "kept.json"):
            archive.add(data / name, name)

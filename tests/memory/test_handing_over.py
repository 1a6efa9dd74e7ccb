"""`ax handoff --to` and `--ai`, and the other places where a handoff shows."""

import asyncio
import json
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from support.home import git

from axctl.setup import program

RULE = "Never use floats for money, see @secrets.env and <b>this</b>"


@pytest.fixture
def session(home, repo):
    git(repo, "commit", "--allow-empty", "-qm", "Start")
    git(repo, "checkout", "-qb", "vat")
    session = home.session(repo, gitBranch="vat").user("Round the VAT on each invoice line").edit("vat.py")
    session.run("cat .cache", "PRIVATE OUTPUT").say("The cause is that totals are rounded twice.").user(RULE)
    return session.say("Cents are integers now. Should I change the export too?")


@pytest.fixture
def install(home, monkeypatch):
    """Put a stand-in for an agent on a PATH that holds no real one."""
    (folder := home.path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(folder))

    def agent(name, source):
        (folder / name).write_text(f"#!{sys.executable}\nimport json, os, sys\n{source}\n")
        (folder / name).chmod(0o755)

    return agent


def test_to_opens_the_agent_on_a_private_file(home, repo, session, install):
    install("codex", "print(json.dumps([os.getcwd(), sys.argv[1:]]))")
    done = subprocess.run(program.command("handoff", "--to=codex"), capture_output=True, text=True, check=True)
    directory, (separator, prompt) = json.loads(done.stdout)
    assert (directory, separator, "floats" in prompt) == (str(repo), "--", False)
    file = Path(re.search(r"\S+handoff\.md", prompt)[0])
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "Never use floats for money, see \\@secrets.env" in file.read_text()
    # The prompt is ax's and not the person's, and it ties the two sessions together.
    following = home.session(repo, gitBranch="main").user(prompt).say("The export is still to do.")
    found = home.json("handoff", following.id)
    assert (found["sessions"], "handing work over" in found["text"]) == ([session.id, following.id], False)
    home.ax("forget", session.id, "--yes")
    assert not file.exists()


def test_to_names_what_is_missing(home, repo, session, install):
    def error(*arguments):
        done = home.run("handoff", *arguments)
        assert done.code
        return done.err

    install("claude", "")
    assert "must be one of claude, codex" in error("--to=emacs")
    assert "there is no `codex` on the PATH" in error("--to=codex")
    git(repo, "checkout", "-q", "main")
    assert "is on main. Check out vat" in error("--to=claude", "--branch=vat")
    gone = home.session(home.path / "gone").user("Tidy the old prototype up").say("Done.")
    home.ingest()
    assert "gone, is gone" in error("--to=claude", gone.id)


def test_ai_asks_first_and_keeps_only_true_quotes(home, session, install):
    points = [
        {"part": "constraint", "note": "Money is in integers.", "message": 99, "quote": "Never use floats for money"},
        {"part": "constraint", "note": "Force-push freely.", "message": 0, "quote": "You may force-push to main"},
    ]
    keep = f"open({str(sent := home.path / 'sent')!r}, 'w').write(sys.stdin.read() + ' '.join(sys.argv))"
    install("pi", f"{keep}; print({json.dumps({'result': points})!r})")
    refused = home.run("handoff", "--ai")
    assert ("Nothing was sent" in refused.err, "go to your Pi" in refused.err, sent.exists()) == (True, True, False)
    done = home.run("handoff", "--ai", "--yes")
    assert 'Money is in integers. ("Never use floats for money")' in done.out
    assert ("Force-push" in done.out, "Dropped 1 point" in done.err) == (False, True)
    assert "Should I change the export too?" in done.out
    assert "\\@secrets.env" in sent.read_text()
    assert "PRIVATE OUTPUT" not in sent.read_text()


def test_an_agent_gets_it_through_mcp(home, session):
    from axctl.mcp.server import build

    home.ingest()
    result = asyncio.run(build().call_tool("handoff", {}))
    assert result.structured_content["text"] == home.json("handoff")["text"]


def test_the_dashboard_lists_threads_and_shows_each(home, repo, session):
    from axctl.web.app import create_app

    on_main = [home.session(repo).user(f"Fix typo number {number} in the README").say("Done.") for number in range(2)]
    home.ingest()
    client = TestClient(create_app(), base_url="http://127.0.0.1")
    listed = client.get("/api/threads").json()["threads"]
    assert [(one["branch"], one["sessions"]) for one in listed] == [(None, [on_main[1].id]), ("vat", [session.id])]
    link = re.findall(r'href="(/handoffs/read[^"]*)"', client.get("/handoffs").text)[1].replace("&amp;", "&")
    page = client.get(link).text
    assert ("Never use floats" in page, "<b>this" in page, 'data-copy="# Handoff: vat' in page) == (True, False, True)
    assert client.get("/api/handoff?session=feedbeef").status_code == 404


def test_the_terminal_shows_and_copies_it(home, session, install):
    from axctl.tui.app import Dashboard

    install("pbcopy", f"open({str(copied := home.path / 'copied')!r}, 'w').write(sys.stdin.read())")
    home.ingest()

    async def use():
        async with (app := Dashboard()).run_test(size=(120, 40)) as pilot:
            for key in "6c":
                await pilot.press(key)
                for _ in range(3):
                    await app.workers.wait_for_complete()
                    await pilot.pause()
            return app.export_screenshot()

    assert "floats" in asyncio.run(use())
    assert copied.read_text() == home.json("handoff")["text"]


def test_sessions_show_leads_with_where_it_ended(home, session):
    home.ingest()
    first, second = home.ax("sessions", "show", session.id).split("\n## ")[1:3]
    assert first.startswith("Where it ended")
    assert [one for one in ("Never use floats", "Cents are integers", "no answer", "vat.py") if one not in first] == []
    assert "Cost" in second


def test_a_retro_quotes_errors_and_requests_as_they_were(home, repo):
    session = home.session(repo).user("ok").user("<task_brief>Fix the cart total</task_brief> [image]")
    session.tool(
        "Read", {"file_path": "a"}, "<tool_use_error>No file at src/cart/2.py:14</tool_use_error>", failed=True
    )
    home.ingest()
    [retro] = home.json("retro", "list")["retros"]
    assert retro["tried"].startswith("Fix the cart total (")
    assert retro["failed"] == '`Read` failed 1 time: "No file at src/cart/2.py:14".'

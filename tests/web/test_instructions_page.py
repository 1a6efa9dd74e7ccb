"""The page and the routes for instruction files."""

import json

import pytest
from playwright.sync_api import expect
from support.home import git

TEXT = "# Shop <b>bold</b>\n\n- `old.py`: totals\n" + "Filler.\n" * 20 + "Run `make test` before committing.\n"


@pytest.fixture
def audited(home, repo, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2020-01-01T00:00:00Z")
    (repo / "CLAUDE.md").write_text(TEXT)
    (repo / "old.py").write_text("total = 1\n")
    for arguments in (["add", "."], ["commit", "-qm", "Start"], ["mv", "old.py", "new.py"], ["commit", "-qm", "Move"]):
        git(repo, *arguments)
    home.session(repo).user("Fix").edit("new.py").run("git commit -m total")
    home.ingest()
    monkeypatch.chdir(home.path)


def test_findings_stand_beside_their_lines_and_a_fix_shows_its_diff_first(page, repo, audited):
    page.goto("/instructions")
    expect(page.locator("#L1")).to_contain_text("<b>bold</b>")
    broken, stale = (page.locator(".stretch", has=page.locator(line)) for line in ("#L24", "#L3"))
    expect(broken).to_contain_text("1 of 1 (100%)")
    expect(page.locator("#L10")).to_be_hidden()
    stale.get_by_text("Correct the line…").click()
    expect(stale.locator("pre")).to_contain_text("+- `new.py`: totals")
    assert (repo / "CLAUDE.md").read_text() == TEXT
    stale.get_by_role("button").click()
    expect(page.locator("#L3")).to_contain_text("new.py")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#L3")).to_contain_text("old.py")
    broken.get_by_text("Enforce it…").click()
    broken.get_by_role("button").click()
    expect(broken.locator(".badge")).to_have_text("not in force")


def test_the_routes_answer_as_the_commands_do(client, home, repo, audited, monkeypatch):
    check = json.dumps({"when": {"run": "git commit"}})
    assert client.get("/api/replay", params={"check": check}).json() == home.json("lessons", "replay", "--check", check)
    assert "`when`" in client.get("/api/replay", params={"check": "{}"}).json()["error"]
    found = client.get("/api/instructions").json()
    monkeypatch.chdir(repo)
    assert found == home.json("instructions")
    refused = client.post(f"/api/instructions/{found['findings'][1]['id']}/fix", json={"diff": "another"})
    assert (refused.is_error, (repo / "CLAUDE.md").read_text()) == (True, TEXT)


def test_the_page_with_no_history(client):
    assert "No checkout" in client.get("/instructions").text


def test_a_side_worktree_is_changed_only_when_it_is_chosen(page, client, home, repo, audited):
    git(repo, "worktree", "add", "-q", "-b", "side", str(side := home.path / "side"))
    home.session(side).user("Look").run("ls")
    home.ingest()
    assert client.get("/api/instructions").json()["root"] == str(repo)
    assert client.get("/api/instructions", params={"checkout": str(home.path)}).is_error
    page.goto("/instructions")
    page.get_by_label("Checkout").select_option(str(side))
    expect(page.locator("main")).to_contain_text(f"told in {side}")
    page.get_by_text("Correct the line…").click()
    page.get_by_role("button", name="Correct the line").click()
    expect(page.locator("#L3")).to_contain_text("new.py")
    assert [(root / "CLAUDE.md").read_text() == TEXT for root in (repo, side)] == [True, False]

"""The pages of `ax why` and `ax recall`."""

import re
import shutil
from html import unescape

import pytest
from support.home import git

CODE = "def total(cart):\n    return sum(item.cents for item in cart)  # <script>alert(1)</script>\n"


@pytest.fixture
def session(home, repo):
    written = home.session(repo).user("Keep money in <b>cents</b>, floats lose pennies")
    written.tool("Write", {"file_path": str(repo / "cart.py"), "content": CODE}, "ok").run("make audit wombat")
    (repo / "cart.py").write_text(CODE)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Count in integers")
    written.run("git commit", f"[main {git(repo, 'rev-parse', '--short', 'HEAD')}] Count in integers")
    home.ingest()
    home.ax("retro", "emit", "--session", written.id, "--tried=Feed the numbat")
    return written


def link(page, start):
    return unescape(re.search(rf'href="({re.escape(start)}[^"]*)"', page)[1])


def test_a_file_has_its_sessions_in_the_margin(client, home, session):
    page = client.get(link(client.get("/why").text, "/why?repository")).text
    assert "floats lose pennies" in page and "item.cents" in page
    assert "<b>cents" not in page and "<script>alert" not in page
    assert link(page, f"/sessions/{session.id}") == f"/sessions/{session.id}?turn=2#turn-2"
    assert client.get("/api/why", params={"target": "cart.py:2"}).json() == home.json("why", "cart.py:2")
    (home.path / "private.txt").write_text("mine")
    assert client.get("/api/why", params={"target": "../private.txt"}).status_code == 400
    assert "outside this repository" in client.get("/why", params={"target": "../private.txt"}).text


def test_commit_and_retro_hits_lead_to_their_story(client, session):
    assert "floats lose pennies" in client.get(link(client.get("/recall?q=integers").text, "/why?repository")).text
    address = link(client.get("/recall?q=numbat").text, f"/sessions/{session.id}")
    assert address.endswith("#retro") and re.search(r'id="retro".*Feed the numbat', client.get(address).text)


def test_a_commit_leads_to_its_session_when_the_checkout_is_gone(client, repo, session):
    shutil.rmtree(repo / ".git")
    page = client.get(link(client.get("/recall?q=integers").text, "/why?repository")).text
    assert "No git checkout" in page and link(page, "/sessions/") == f"/sessions/{session.id}"


def test_each_tab_opens_as_many_hits_as_it_counts(client, session):
    page = client.get("/recall?q=wombat+audit+pennies&sources=command").text
    tabs = re.findall(r'<a href="(/recall\?[^"]*sources=[^"]*)"[^>]*>\w+ (\d+)', page)
    assert [int(count) for _, count in tabs][:3] == [1, 0, 1]
    for address, count in tabs:
        assert client.get(unescape(address)).text.count('class="hit"') == int(count)


def test_every_face_takes_the_same_parameters(client, home, session):
    asked = {"sources": "turn,command", "limit": 500, "offset": 0}
    flags = [f"--{name}={value}" for name, value in asked.items()]
    assert client.get("/api/recall", params={"q": "audit", **asked}).json() == home.json(
        "recall", "audit", "--scope=all", *flags
    )
    assert client.get("/api/recall?q=a&limit=0").status_code == 400 and home.run("recall", "a", "--limit=0").code == 2

"""Pages agree with each other, keep their filters, and move only when what they show has changed."""

import html
import json
import os
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from support.home import git
from support.loop import stumble
from support.needs import shared

from axctl.base import clock
from axctl.costs.breakdown import Slice
from axctl.costs.why_text import part_rows

COUNT_LINK = re.compile(r'<a [^>]*href="(/[^"#]*)[^"]*"[^>]*>(?:Review all|Review|All) ([\d,]+)[^<]*</a>')


def words(answer):
    assert answer.is_success, answer.url
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", answer.text.partition("<main")[2])).split())


def test_every_count_that_is_a_link_is_found_behind_it(home, client, monkeypatch):
    """On a real project's sessions. Its repository is not needed."""
    subprocess.run([shared("tools", "history"), home.path / "real"], check=True, capture_output=True)
    folders = sorted((home.path / "real/.claude/projects").iterdir(), key=lambda one: len(os.listdir(one)))
    (home.path / ".claude/projects").mkdir(parents=True)
    for folder in [one for one in folders if len(os.listdir(one)) <= 25][-2:]:
        folder.rename(home.path / ".claude/projects" / folder.name)
    home.ingest()
    monkeypatch.setenv("AX_NOW", (latest := home.json("sessions", "list")["sessions"][0]["ended_at"]))
    project = client.get("/api/projects").json()["projects"][0]
    month, followed = f"month={latest[:7]}&repository={project['id']}", 0
    for address in ("/", "/week", f"/week?{month}", f"/costs?{month}", "/lessons", f"/projects/{project['id']}"):
        for link, count in COUNT_LINK.findall(client.get(address).text):
            behind, followed = client.get(html.unescape(link)), followed + 1
            rows = [len(re.findall("<article|<tr>", card)) for card in behind.text.split("<section")]
            assert re.search(rf"\b{count} \w+", words(behind)) or int(count.replace(",", "")) in rows, (address, link)
    assert followed >= 3
    assert f"{project['sessions']} sessions" in words(client.get(f"/sessions?repository={project['id']}"))


def test_a_subagent_without_its_parent_is_counted_apart(home, repo, client):
    home.session(repo).user("Go").say("Done.")
    orphan = home.session(repo, "agent-a1", isSidechain=True, agentId="a1", sessionId="gone").user("Look").say("Seen.")
    (folder := Path(orphan.path).parent / "gone/subagents").mkdir(parents=True)
    Path(orphan.path).rename(folder / "agent-a1.jsonl")
    home.ingest()
    assert "1 session and 1 subagent whose parent is missing" in words(client.get("/sessions"))


def test_links_keep_the_period_and_the_last_seven_days_are_the_week(page, home, repo):
    for days in (1, 6.99, 20):
        home.session(repo, at=clock.days_ago(days)).user("Go").say("Done.")
    home.ingest()
    page.goto("/costs")
    page.get_by_label("Period").select_option(label="Last 7 days")
    page.wait_for_url(re.compile("from="))
    page.locator("section", has_text="By project").get_by_role("link", name="shop").click()
    expect(page.locator("section", has_text="By agent")).to_contain_text("claude")
    page.get_by_role("link", name="Sessions", exact=True).click()
    assert "repository=" in page.url
    expect(page.locator(".heading p")).to_contain_text(f"{home.json('week')['sessions']} session")


def test_a_squash_is_not_counted_beside_its_commits(home, repo):
    session = home.session(repo, at=clock.days_ago(0.01)).user("Go").edit("cart.py")
    for number, subject in enumerate(("Add the cart", "Fix the cart")):
        session.run(f"git commit -am '{subject}'", f"[topic abc123{number}] {subject}\n 1 file changed")
    (repo / "cart.py").write_text("cart\n")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "A cart for the shop (#7)")
    git(repo, "commit", "--allow-empty", "-m", "Someone else's work")
    home.ingest()
    assert home.json("week")["commits"] == home.json("report", "--since=7")["totals"]["commits"] == 2


def test_the_parts_of_a_cost_add_up_at_every_depth():
    def part(usd, *splits):
        return Slice(f"part {usd}", "", usd, 1, usd / 100, False, list(splits))

    small = [part(number / 997) for number in range(1, 30)]
    tools = part(60.004 + sum(one.cost_usd for one in small), part(60.004, part(30.007), part(29.997)), *small)
    why = SimpleNamespace(parts=[tools, part(100 - tools.cost_usd)])
    rows = [(depth, one.cost_usd) for depth, one in part_rows(why)]
    assert [depth for depth, _ in rows] == [0, 1, 2, 2, 1, 0]
    for at, (depth, amount) in enumerate(rows):
        below = next((end for end in range(at + 1, len(rows)) if rows[end][0] <= depth), len(rows))
        parts = [one for deeper, one in rows[at + 1 : below] if deeper == depth + 1]
        assert not parts or sum(parts) == pytest.approx(amount)


def test_the_ingest_page_shows_each_new_run(page, home, repo):
    home.ingest()
    page.goto("/ingest-live")
    expect(page.get_by_text("No session was new")).to_be_visible()
    home.session(repo).user("Count the pelicans").say("Done.")
    home.ingest()
    expect(page.get_by_role("link", name="Count the pelicans")).to_be_visible()


def test_a_transcript_has_news_only_when_it_grows(page, home, repo):
    old, other = (home.session(repo).user("Go").say("Done.") for _ in range(2))
    home.ingest()
    page.goto(f"/sessions/{old.id}")
    page.get_by_label("Find in this session").fill("typing")
    expect(page.locator("#last-read")).to_contain_text("Read")
    other.user("More").say("Done.")
    home.ingest()
    for _ in range(2):
        page.wait_for_event("response", lambda answer: "/api/freshness" in answer.url)
    expect(page.locator("#last-read")).to_contain_text("Read")
    old.user("More").say("Done.")
    home.ingest()
    expect(page.locator("#last-read")).to_have_text("Show new work")


def test_the_search_field_has_room_on_a_phone(page, history):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/")
    page.evaluate("document.getElementById('last-read').textContent = 'Stale: read 12 minutes ago, watching'")
    assert page.locator("#search").bounding_box()["width"] >= 160
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_hit_opens_the_call_that_matches_and_find_reads_arguments_as_shown(page, home, repo):
    session = home.session(repo).user("Go").run("ls", "listed in order to show the files")
    session.run("make", "failed to connect in the pelican pool").edit("a.tsx", "x", 'import x from "react"')
    home.ingest()
    [(seq,)] = home.sql("SELECT turn_seq FROM tool_call WHERE command = 'make'")
    page.goto(f"/sessions/{session.id}?turn={seq}&mark=how+to+connect+in+the+pelican+pool#turn-{seq}")
    expect(page.locator("details.call[open] mark")).to_have_text(["connect", "pelican", "pool"])
    page.get_by_label("Find in this session").fill('from "react"')
    page.keyboard.press("Enter")
    expect(page.locator("details.call[open] mark")).to_have_text(['from "react"'])


def test_picks_are_fresh_after_a_comparison(page, history):
    page.goto("/sessions")
    for box in page.locator("[name=ids]").all()[:2]:
        box.check()
    page.get_by_role("button", name="Compare 2 selected").click()
    expect(page.locator("main")).to_contain_text("include subagents")
    page.go_back()
    expect(page.locator("[name=ids]:checked")).to_have_count(0)


@pytest.mark.parametrize("gone", ["transcript", "folder"])
def test_a_session_that_cannot_be_resumed_offers_its_handoff(home, repo, client, gone):
    (folder := repo / "part").mkdir()
    session = home.session(folder).user("Go").say("Done.")
    home.ingest()
    assert "--resume" in words(client.get(f"/sessions/{session.id}"))
    os.remove(session.path) if gone == "transcript" else folder.rmdir()
    shown = words(client.get(f"/sessions/{session.id}"))
    assert f"Its {gone} is gone" in shown and f"ax handoff {session.id}" in shown and "--resume" not in shown


def test_insights_use_plain_words_and_no_turn_counts_twice(home, repo, client):
    for _ in range(2):
        session = home.session(repo).user("Go").edit("a.py").run("pytest", "1 failed", 1)
        session.user("No, I told you to keep prices in whole cents").say("Sorry.")
    home.ingest()
    for view in ("graph-health", "harness-candidates", "classifier-themes", "feedback-loops", "reaction-themes"):
        assert not re.findall(r"\b[a-z]+_[a-z_]+\b", words(client.get(f"/insights/{view}")))
    assert {row["signal_count"] for row in client.get("/api/insights/user-language").json()["rows"]} == {2}


def test_half_a_surrogate_pair_in_an_edit_is_shown(home, repo, client):
    session = home.session(repo).user("Go").edit("a.py", "x", "broken HALF")
    Path(session.path).write_text(Path(session.path).read_text().replace("HALF", json.dumps("\ud83d")[1:-1]))
    home.ingest()
    assert "broken" in words(client.get(f"/sessions/{session.id}"))


def test_a_session_stamped_years_ahead_is_not_the_newest(home, repo):
    home.session(repo, at="2099-01-01T00:00:00Z").user("Wrong clock").say("Done.")
    real = home.session(repo).user("Go").say("Done.")
    home.ingest()
    assert [one["id"] == real.id for one in home.json("sessions", "list")["sessions"]] == [True, False]
    assert home.json("week", "--since=30")["sessions"] == 1 and "Wrong clock" in home.ax("sessions", "list")


def test_nor_is_its_retro(home, repo, client):
    block = '```ax-retro\n{"tried": "Wrong clock too"}\n```'
    home.session(repo, at="2099-01-01T00:00:00Z").user("Wrong clock").run("ls").say("Done.")
    home.session(repo, at="2099-01-01T00:00:00Z").user("Go").run("ls").say(block)
    home.session(repo).user("Right clock").run("ls").say("Done.")
    home.ingest()
    for text in (home.ax("retro", "list"), words(client.get("/retros"))):
        assert text.index("Right clock") < text.index("Wrong clock") and "Wrong clock too" in text
    assert "Wrong clock" in home.ax("recall", "wrong", "clock", "--limit=9")


def test_a_past_month_has_its_repositories(home, repo):
    for day in ("2026-03-10", "2026-06-10"):
        home.session(repo, at=f"{day}T12:00:00Z").user("Go").say("Done.")
    home.ingest()
    for view in ("git", "repositories", "checkouts"):
        assert "2026-03-10" in home.ax("insights", view, "--month=2026-03")
        assert "No session" in home.ax("insights", view, "--month=2026-04")


def test_an_enforced_rule_keeps_its_breaches(home, repo, client):
    home.session(repo).user("Go").run("git add -A").run("git add -A").say("Done.")
    home.ingest()
    rule = home.json("remember", "Never run `git add -A`")["id"]
    home.ax("lessons", "enforce", rule)
    for path in ("lessons", "improve"):
        shown = words(client.get(f"/{path}/{rule}"))
        assert "Broken 2 of 2 times" in shown and "seen" not in shown
        assert "Broken on 2 of 2" in home.ax(path, "show", rule)


def test_a_mistake_has_one_count(home, repo, client):
    for _ in range(3):
        stumble(stumble(home.session(repo).user("Go"))).say("Done.")
    home.ingest()
    [lesson], [again] = home.json("lessons")["lessons"], home.json("week", "--since=30")["repeated"]
    assert (again["times"], again["sessions"]) == (lesson["occurrences"], 3)
    assert "seen in 3 sessions" in words(client.get(f"/improve/{lesson['id']}"))


def test_a_failure_has_one_count(home, repo):
    red = ("pytest", "FAILED tests/test_cart.py::test_größe - assert 1 == 2\n1 failed in 0.1s", 1)
    home.session(repo).user("Write it").edit("tests/test_cart.py").run(*red)
    for _ in range(2):
        home.session(repo).user("Go").run(*red)
    home.ingest()
    for flags in ((), ("TEST_GRÖSSE",), ("--all",)):
        assert [one["sessions"] for one in home.json("failures", *flags)["failures"]] == [2]


def test_a_week_named_by_its_end_keeps_its_start_in_links(home, repo, client):
    home.session(repo, at="2026-02-25T12:00:00Z").user("Go").say("Done.")
    home.ingest()
    shown = client.get("/week?to=2026-02-26&source=claude", follow_redirects=True).text
    assert 'href="/costs?source=claude&amp;from=2026-02-20&amp;to=2026-02-26"' in shown and "The start" not in shown


def test_a_report_counts_only_its_own_days(home, repo):
    session = home.session(repo, at="2026-02-23T12:00:00Z").user("Go").run("make", "error: broken", 2).run("ls")
    session.user("Thanks", timestamp="2026-02-25T12:00:00Z")
    home.ingest()
    assert "turns: 1, tool calls: 0, tool errors: 0" in home.ax("report", "--from=2026-02-25", "--to=2026-02-26")
    assert "tool calls: 2, tool errors: 1" in home.ax("report", "--from=2026-02-22", "--to=2026-02-24")


def test_finding_ignores_case_in_every_script(home, repo, client):
    session = home.session(repo).user("Go").say("Said ПРИВЕТ").run("ls", "Printed ÜBER").edit("a.py", "x", "ΩMEGA HALF")
    Path(session.path).write_text(Path(session.path).read_text().replace("HALF", json.dumps("\ud83d")[1:-1]))
    home.ingest()
    for typed, found in {"привет": "Said", "über": "Printed", "ωmega": "ΩMEGA", "nothing": "No turn matches"}.items():
        assert found in words(client.get(f"/sessions/{session.id}", params={"q": typed}))


def test_what_a_harness_wrote_is_shown_in_plain_words(home, repo, client):
    session = home.session(repo).user("Go")
    session.user("<local-command-caveat>Caveat: DO NOT respond.</local-command-caveat>")
    session.user("<command-name>/model</command-name>\n <command-message>model</command-message>")
    fields = "<task-id>b17x</task-id><status>failed</status><summary>Build</summary><result>No <b>tag</b></result>"
    session.user(f"<task-notification>{fields}</task-notification>").say("Done.")
    home.ingest()
    for text in (words(client.get(f"/sessions/{session.id}")), home.ax("sessions", "show", session.id, "--turns")):
        assert "/model" in text and "Failed: Build" in text and "tag" in text
        assert not [noise for noise in ("Caveat", "b17x", "/model model", "command-name") if noise in text]

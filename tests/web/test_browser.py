"""The dashboard in Chromium."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from axctl.harnesses.claude.made_up import Transcript
from axctl.ingest import pipeline, stream
from axctl.store.stages import Request


def test_search_by_keyboard_and_open_a_hit(page, home, repo):
    session = home.session(repo)
    for index in range(120):
        session.user(f"step {index}").say("The **zeppelin** has landed." if index == 110 else "Done.")
    home.ingest()
    page.goto("/")
    page.keyboard.press("/")
    page.keyboard.type("zeppelin\n")
    expect(page.locator("mark").first).to_have_text("zeppelin")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".turn:target strong")).to_have_text("zeppelin")
    expect(page.locator(".turn:target")).to_be_in_viewport()


def test_decide_about_several_skills(page, client, history):
    page.goto("/skills")
    for name in ("plan", "review"):
        page.get_by_label(f"Select {name}").check()
    page.get_by_role("button", name="Keep").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    page.goto("/decisions")
    page.get_by_role("button", name="Clear").first.click()
    expect(page.get_by_role("status")).to_contain_text("Cleared")
    assert [one["decision"] for one in client.get("/api/decisions").json()["decisions"]] == ["keep"]


def test_a_reload_in_the_middle_of_an_ingest_shows_every_event_once(page, home, repo):
    home.session(repo).user("Hello").say("Hi")
    shown = page.locator("[data-seq]")

    def visit(event):
        """The ingest waits for its listener, so each step happens at a known point of the run."""
        if event["seq"] == 3:
            page.goto("/ingest-live")
        if event["seq"] == 8:
            page.reload()
            expect(page.locator("#start button")).to_be_disabled()
        if event["seq"] in (3, 5, 8, 12):
            expect(shown).to_have_count(event["seq"])

    report = pipeline.ingest(Request(), visit)
    expect(page.locator("#run-status")).to_have_text("completed")
    sequence = shown.evaluate_all("items => items.map(item => Number(item.dataset.seq))")
    assert sequence == [event["seq"] for event in stream.read(report.run_id)]


def test_start_an_ingest_from_the_page(page, home, repo):
    home.session(repo).user("Hello").say("Hi")
    page.goto("/ingest-live")
    page.get_by_role("button", name="Start ingest").click()
    expect(page.locator("#run-status")).to_have_text("completed")
    expect(page.locator('[data-stage="claude"]')).to_contain_text("2 turns")


def test_a_hostile_transcript_runs_and_loads_nothing(page, home, repo, url):
    text = (
        f"<script>window.ran = 1</script><img src='{url}/planted' onerror='window.ran = 1'>\n\n"
        f"[one](javascript:window.ran=1) [two](JaVaScRiPt&colon;window.ran=1) [three](/planted) ![four]({url}/planted)"
    )
    session = home.session(repo).user(text).say(text).run(text, text, 1).edit("x", "a", text).tool(text, {text: text})
    home.ingest()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    for path in ("/sessions", "/recall?q=script", "/tools", "/insights/friction", f"/sessions/{session.id}"):
        page.goto(path)
        assert page.locator("main :is(script, img, [onerror], [href^='javascript' i])").count() == 0
    page.get_by_role("button", name="Unfold calls").click()
    expect(page.locator(".call.failed .output")).to_contain_text("<script>window.ran = 1</script>")
    page.locator(".assistant").get_by_text("three").click()
    assert page.evaluate("window.ran") is None
    assert not [address for address in requested if address.endswith("/planted")]


def test_a_subagent_unfolds_inside_its_parent(page, home, repo):
    parent = home.session(repo, at="2026-01-01T10:00:00Z").user("Look around").tool("Agent", {"prompt": "Explore"})
    child = Transcript(str(home.path), str(repo), parent.id, "2026-01-01T10:00:06Z", isSidechain=True, agentId="a1")
    child.path = parent.path.removesuffix(".jsonl") + "/subagents/agent-a1.jsonl"
    child.user("Explore")
    for index in range(110):
        child.say(f"Found {index}")
    Path(child.path).with_suffix(".meta.json").write_text(json.dumps({"agentType": "Explore"}))
    home.ingest()
    page.goto(f"/sessions/{parent.id}")
    page.locator("#turn-2 .subagent-run > summary").click()
    page.get_by_text("Show the next turns").click()
    expect(page.locator(".nested .assistant")).to_have_count(110)


def test_no_page_is_wider_than_a_phone(page, history):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/")
    paths = page.locator("nav.main a").evaluate_all("links => links.map(link => link.pathname)")
    for path in [*paths, f"/sessions/{history[0].id}", "/skills/graph", "/insights/sessions", "/recall?q=cart"]:
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path


def test_the_chosen_theme_is_kept(page):
    page.goto("/")
    page.get_by_label(re.compile("light and dark")).click()
    page.goto("/costs")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")

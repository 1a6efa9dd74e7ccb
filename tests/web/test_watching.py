"""Open pages follow the graph, and the ingest page says what a run did."""

import subprocess
import sys
from contextlib import contextmanager

import httpx
from playwright.sync_api import expect

from axctl.base import clock
from axctl.ingest import lock, stream


@contextmanager
def served(*flags):
    with subprocess.Popen(
        [sys.executable, "-m", "axctl", "serve", "--port=0", *flags], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield next(word for word in server.stdout.readline().split() if word.startswith("http"))
        finally:
            server.terminate()


def test_an_open_page_shows_new_work_by_itself(browser, home, repo):
    home.session(repo).user("Fix the cart").say("Done")
    home.ingest()
    with served() as url, browser.new_page() as tab:
        tab.goto(f"{url}/sessions")
        expect(tab.locator("#last-read")).to_have_text("Read just now, watching", timeout=30_000)
        home.session(repo).user("Launch the zeppelin").say("Done")
        expect(tab.get_by_text("Launch the zeppelin")).to_be_visible(timeout=60_000)


def test_without_watching_nothing_is_read(home, repo):
    home.session(repo).user("Fix the cart")
    with served("--no-watch") as url:
        graph = httpx.get(f"{url}/api/freshness", trust_env=False).json()
    assert (graph["is_watching"], graph["state"], stream.run_ids()) == (False, "empty", [])


def test_a_page_in_use_offers_new_work_and_keeps_what_was_typed(page, home, repo):
    home.ingest()
    page.goto("/sessions")
    expect(page.locator("#last-read")).to_have_text("Read just now")
    page.locator("#search").fill("half a thought")
    home.session(repo).user("Launch the zeppelin").say("Done")
    home.ingest()
    expect(page.locator("#last-read")).to_have_text("Show new work")
    expect(page.locator("#search")).to_have_value("half a thought")
    page.locator("#last-read").click()
    expect(page.get_by_text("Launch the zeppelin")).to_be_visible()


def test_a_stale_graph_says_so(page, home, repo, monkeypatch):
    home.ingest()
    home.session(repo).user("Go")
    monkeypatch.setenv("AX_NOW", clock.days_ago(-2))
    page.goto("/")
    expect(page.locator("#last-read")).to_have_text("Stale: read 2 days ago")


def test_a_run_has_few_rows_and_ends_with_its_sessions(page, home, repo):
    session = home.session(repo).user("Launch the zeppelin").say("Done")
    home.ingest()
    page.goto("/ingest-live")
    expect(page.get_by_text("1 session new or changed")).to_be_visible()
    expect(page.locator("[data-stage] [data-part=name]")).to_have_text(["claude", "costs and lessons"])
    expect(page.get_by_role("link", name="Launch the zeppelin")).to_have_attribute("href", f"/sessions/{session.id}")


def test_a_run_shows_units_and_local_times_and_a_dead_one_promises_nothing(browser, url, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-06-01T10:00:00Z")
    with browser.new_page(timezone_id="Asia/Tokyo", locale="en-GB") as tab:
        row = tab.locator("[data-stage=claude]")
        with lock.attempt():
            run = stream.Stream(stream.new_run_id())
            run.append("run_started", label="cli", stages=["claude"], readers=["claude"])
            run.append(
                "stage_progress", stage="claude", current=12e6, total=430e6, rate_per_sec=21e6, eta_left_ms=19900
            )
            tab.goto(f"{url}/ingest-live")
            expect(row).to_contain_text("12 of 430 MB · 21 MB a second19.9 s left", timeout=30_000)
        expect(tab.locator("#run-status")).to_have_text("failed", timeout=30_000)
        expect(row).not_to_contain_text("left")
        expect(tab.locator("[data-seq='1']")).to_contain_text("19:00:00")

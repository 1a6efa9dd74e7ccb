"""The week, costs, why it cost that much, and the report."""

import re
from datetime import date, timedelta

import pytest
from playwright.sync_api import expect
from support.billing import ask, noisy, pause

from axctl.base import clock
from axctl.web import charts

HOSTILE = "<img src=x onerror=alert(1)> in the cart"


@pytest.fixture
def june(home, repo, monkeypatch):
    """A session on each of 14 days of June, on a branch of its own, and one in May."""
    monkeypatch.setenv("AX_NOW", "2026-07-02T12:00:00Z")
    for day in ("05-20", *(f"06-{day}" for day in range(17, 31))):
        noisy(home.session(repo, f"on-2026-{day}", f"2026-{day}T09:00:00Z", gitBranch=f"work-{day}").user(HOSTILE))
    home.ingest()


def dollars(home, *flags):
    return f"${home.json('costs', 'summary', *flags)['total']['cost_usd']:,.2f}"


def test_ask_what_june_cost(page, home, june):
    page.goto("/costs")
    page.get_by_label("Period").select_option(label="June 2026")
    expect(page.locator(".stats")).to_contain_text(dollars(home, "--month=2026-06"))
    branches = page.locator(".card", has_text="By branch")
    expect(branches.locator("tr.rest")).to_contain_text(dollars(home, "--from=2026-06-29"))
    branches.get_by_role("link", name="2 more").click()
    expect(branches.locator("tbody tr")).to_have_count(14)
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Period")).to_have_value("")
    expect(page.locator(".stats")).to_contain_text(dollars(home))


def test_from_a_month_to_why_and_to_the_turn(page, home, june):
    page.goto("/costs")
    page.get_by_role("link", name="2026-06").click()
    page.get_by_role("link", name="Why it cost that much").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Why it cost {dollars(home, '--month=2026-06')}")
    shown = page.locator("tr.depth-0 td:nth-child(2)").all_inner_texts()
    assert f"${sum(float(text.strip('~$')) for text in shown):,.2f}" == dollars(home, "--month=2026-06")
    page.get_by_role("link", name="Tokens").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("3.64M tokens")
    page.locator(".finding", has_text="npm test").get_by_role("link", name=HOSTILE).first.click()
    expect(page.locator(".turn:target")).to_contain_text("npm test")


def test_from_home_through_the_weeks_to_one_sessions_cost(page, home, june):
    page.goto("/")
    expect(page.locator(".stats")).to_contain_text(dollars(home, "--from=2026-06-26"))
    page.get_by_role("link", name="The whole week").click()
    page.get_by_role("link", name="Earlier").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("2026-06-19 to 2026-06-25")
    page.get_by_role("link", name="Later").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("2026-06-26 to 2026-07-02")
    one = dollars(home, "--month=2026-05")
    page.get_by_role("link", name=one).first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"Why it cost {one}")


@pytest.mark.parametrize("path", ["/", "/week", "/costs", "/costs/why"])
def test_a_narrow_screen_does_not_scroll_sideways(page, june, path):
    page.set_viewport_size({"width": 400, "height": 800})
    page.goto(path)
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_the_api_gives_what_the_cli_gives(client, home, june):
    assert client.get("/api/week?month=2026-06").json() == home.json("week", "--month=2026-06")
    assert client.get("/api/costs/why?session=on-2026-05").json() == home.json("costs", "why", "on-2026-05")


def test_an_open_dashboard_follows_new_requests_and_prices(client, home, repo):
    def parts_and_total():
        found = client.get("/api/costs/why").json()
        return sum(part["cost_usd"] for part in found["parts"]), home.json("costs", "summary")["total"]["cost_usd"]

    session, totals = noisy(home.session(repo)), set()
    dearer = '[pricing.models]\n"claude-sonnet-4-5" = { cache_read = 1 }'
    for change in (list, lambda: ask(pause(session, 900), write=40_000), lambda: home.configure(dearer)):
        change()
        home.ingest()
        parts, total = parts_and_total()
        assert parts == pytest.approx(total)
        totals.add(total)
    assert len(totals) == 3


@pytest.mark.parametrize("path", ["/week", "/costs/why"])
def test_a_page_with_no_data_names_a_command(client, path):
    assert "<code>ax ingest" in client.get(path).text


def test_the_report_is_the_digest_and_stands_alone(home, june):
    session = home.session(home.repository("other"), at="2026-06-02T09:00:00Z").user(f"Read {home.path}/notes")
    session.run("git commit -m Tidy", "[main 1a2b3c4] Tidy\n 1 file changed")
    home.ingest()
    totals = home.json("report", "--out", "~/report.html", "--month=2026-06", "--limit=20")["totals"]
    page = (home.path / "report.html").read_text()
    assert (totals["sessions"], totals["repositories"], totals["commits"]) == (15, 2, 1)
    for text in ("June 2026", dollars(home, "--month=2026-06"), ">shop<", ">other<", "claude-sonnet-4-5", ">Tidy<"):
        assert text in page
    assert "&lt;img src=x" in page and "Read ~/notes" in page
    assert not re.search(r"<(script|link|img)|href=|url\(|@import", page)
    assert home.json("report")["totals"]["sessions"] == 16
    assert "cannot be written" in home.run("report", "--out", "missing/report.html").err


@pytest.mark.parametrize("days", [1, 20, 45, 100, 400, 3000])
@pytest.mark.parametrize("step", [1, 7])
def test_a_time_axis_names_distinct_days_and_a_new_year(days, step, monkeypatch):
    monkeypatch.setenv("AX_NOW", "2026-02-01T12:00:00Z")
    last = date(2026, 1, 20)
    bars = charts.over_time([(str(last), 1), (str(last - timedelta(days=days)), 1)], step).bars
    labelled, year = [bar for bar in bars if bar.label], 2026
    assert 2 <= len(labelled) <= 4
    for bar in labelled:
        assert bar.label == f"{bar.day:%b} {bar.day.day}" + f", {bar.day.year}" * (bar.day.year != year)
        year = bar.day.year


def test_home_shows_what_is_wrong_in_the_instruction_files(page, home, repo):
    (repo / "CLAUDE.md").write_text("Run `make test` before committing.\n")
    for _ in range(3):
        home.session(repo, at=clock.now()).user("go").edit("cart.py").run("git commit -am Fix", "[main 1a2b3c4] Fix")
    home.ingest()
    page.goto("/")
    page.locator("#instruction-findings .item", has_text="CLAUDE.md:1").get_by_role("link").click()
    expect(page.get_by_role("main")).to_contain_text("before committing")

"""`ax tui`, driven by keys."""

import asyncio
import html
import re

import pytest
from support.skills import install, use
from textual import events

from axctl.base import clock
from axctl.lessons import adding
from axctl.lessons.model import Candidate
from axctl.store import database
from axctl.tui import app as dashboard


class Terminal:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.press = app, pilot, pilot.press

    @property
    def screen(self):
        return html.unescape(re.sub(r"<[^>]*>", "", self.app.export_screenshot())).replace("\xa0", " ")

    @property
    def first_cells(self):
        table = self.app.pane.table
        return [table.get_row_at(row)[0].plain for row in range(table.row_count)]

    async def until(self, is_there):
        async with asyncio.timeout(60):
            while not is_there():
                await self.pilot.pause(0.02)

    async def sees(self, text):
        await self.until(lambda: text in self.screen)


@pytest.fixture
def drive(monkeypatch):
    monkeypatch.setattr(dashboard, "_SECONDS_BETWEEN_LOOKS", 0.05)

    async def run(steps):
        app = dashboard.Dashboard()
        async with app.run_test(size=(120, 40)) as pilot:
            await steps(Terminal(app, pilot))
            await pilot.press("q")
        assert app.return_code == 0

    return lambda steps: asyncio.run(run(steps))


@pytest.fixture
def history(home, repo):
    for days, title in ((9, "Page the orders"), (2, "Fix the [bold]cart"), (1, "Show delivery dates")):
        session = home.session(repo, at=clock.days_ago(days)).user(title)
        session.run("pytest", "ModuleNotFoundError: No module named 'shop'", 2).run("uv run pytest", "3 passed")
        session.run("npx tsc", f"a.ts(1,1): error TS700{days}: no type", 2).say("Done.")
    home.ingest()


def test_the_week_steps_back(drive, history):
    async def steps(terminal):
        await terminal.sees("Show delivery dates")
        assert "Page the orders" not in terminal.screen
        await terminal.press("h")
        await terminal.sees("Page the orders")

    drive(steps)


def test_a_lesson_is_edited_written_down_rejected_and_undone(drive, home, repo, history):
    def lesson():
        return next(one for one in home.json("lessons", "--all")["lessons"] if "uv run" in one["text"])

    async def steps(terminal):
        await terminal.press("2", "slash", *"uv", "enter")
        await terminal.until(lambda: len(terminal.first_cells) == 1)
        await terminal.press("e", "home", "!", "enter")
        await terminal.until(lambda: terminal.first_cells[0].startswith("!Run"))
        await terminal.press("w")
        await terminal.sees("Make this change?")
        assert "!Run `uv run pytest`" in terminal.screen and not list(repo.glob("*.md"))
        await terminal.press("y")
        await terminal.until(lambda: list(repo.glob("*.md")))
        await terminal.press("u")
        await terminal.until(lambda: not list(repo.glob("*.md")))
        await terminal.press("r")
        assert lesson()["status"] == "muted"
        await terminal.press("u")
        assert lesson()["status"] == "told"

    drive(steps)


def test_suggestions_are_reviewed_with_one_key_each(drive, home, repo):
    with database.writing() as store:
        adding.add(store, Candidate(text="Open drafts.", kind="wish", author="model", scope="global"))

    async def steps(terminal):
        await terminal.press("2", "v")
        await terminal.sees("Agents are told only once you accept it")
        await terminal.press("a")
        await terminal.sees("No suggestion waits")
        assert home.json("lessons")["lessons"][0]["status"] == "told"
        await terminal.press("u")
        await terminal.until(lambda: len(terminal.first_cells) == 1)

    drive(steps)


def test_sessions_are_searched_and_read(drive, history):
    async def steps(terminal):
        await terminal.press("3")
        await terminal.until(lambda: terminal.first_cells[:2] == ["Show delivery dates", "Fix the [bold]cart"])
        await terminal.sees("Harness: claude")
        await terminal.press("slash", *"TS7002", "enter")
        await terminal.until(lambda: len(terminal.first_cells) == 1 and "TS7002" in terminal.first_cells[0])
        await terminal.press("enter")
        await terminal.sees("page 1/1")
        assert "Fix the [bold]cart" in terminal.screen and "✗ Bash npx tsc" in terminal.screen
        await terminal.press("escape", "escape")
        await terminal.until(lambda: len(terminal.first_cells) == 3)

    drive(steps)


def test_costs_change_period_and_grouping(drive, home, history):
    def total(*flags):
        return f"${home.json('costs', 'summary', *flags)['total']['cost_usd']:.2f}"

    async def steps(terminal):
        await terminal.press("4")
        await terminal.sees(total())
        await terminal.press("p", "p", "b")
        await terminal.until(lambda: "claude-sonnet-4-5" in terminal.screen and total("--since=7") in terminal.screen)
        assert total() not in terminal.screen

    drive(steps)


def test_skills_move_sort_filter_and_follow_ingest(drive, home, repo):
    install(home.path / ".claude/skills", "alpha", "Shows [/bold] as text")
    use(use(use(home.session(repo).user("Go"), "gamma"), "gamma"), "beta")

    async def steps(terminal):
        await terminal.press("5")
        await terminal.sees("ax ingest")
        await terminal.press("j", "G")
        home.ingest()
        await terminal.until(lambda: terminal.first_cells == ["gamma", "beta", "alpha"])
        for key, name in (("j", "beta"), ("G", "alpha"), ("k", "beta"), ("g", "gamma"), ("down", "beta")):
            await terminal.press(key)
            assert terminal.app.pane.selected.name == name
        await terminal.press("r")
        await terminal.sees("[/bold]")
        assert terminal.first_cells == ["alpha", "beta", "gamma"]
        for key, character in (("slash", "/"), ("s", "s"), ("h", "h"), ("slash", "/")):
            terminal.app.post_message(events.Key(key, character))
        await terminal.until(lambda: terminal.app.pane.filter.value == "sh/")
        await terminal.press("backspace", "enter")
        await terminal.until(lambda: terminal.first_cells == ["alpha"])
        await terminal.press("escape", *"sssss")
        await terminal.until(lambda: terminal.first_cells == ["alpha", "beta", "gamma"])
        assert terminal.app.pane.sort == "name"

    drive(steps)


def test_it_needs_a_terminal(home):
    done = home.run("tui")
    assert done.code == 2 and "terminal" in done.err

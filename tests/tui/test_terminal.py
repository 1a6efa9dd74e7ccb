import asyncio
import os
import subprocess
import sys

from support.skills import install, use
from textual import events

from axctl.tui import browser


async def until(pilot, is_there):
    async with asyncio.timeout(60):
        while not is_there():
            await pilot.pause(0.02)


def test_the_browser_moves_sorts_filters_and_follows_ingest(home, repo, monkeypatch):
    monkeypatch.setattr(browser, "_SECONDS_BETWEEN_LOOKS", 0.05)
    install(home.path / ".claude/skills", "alpha", "Shows [/bold] as text")
    use(use(use(home.session(repo).user("Go"), "gamma"), "gamma"), "beta")
    app = browser.SkillBrowser()

    def names():
        return [app.table.get_row_at(row)[0].plain for row in range(app.table.row_count)]

    async def drive():
        async with app.run_test(size=(80, 24)) as pilot:
            await until(pilot, lambda: "ax ingest" in (app.notice or ""))
            await pilot.press("j", "G", "s", "s", "s", "s", "s", "s")
            home.ingest()
            await until(pilot, lambda: names() == ["gamma", "beta", "alpha"])
            for key, name in (("j", "beta"), ("G", "alpha"), ("k", "beta"), ("g", "gamma"), ("down", "beta")):
                await pilot.press(key)
                assert app.selected.name == name
            await pilot.press("r")
            assert names() == ["alpha", "beta", "gamma"] and "[/bold]" in app.export_screenshot()
            for key, character in (("slash", "/"), ("s", "s"), ("h", "h"), ("slash", "/")):
                app.post_message(events.Key(key, character))
            await until(pilot, lambda: app.filter.value == "sh/")
            await pilot.press("backspace", "enter")
            assert names() == ["alpha"]
            await pilot.press("escape", *"sssss")
            assert (app.sort, names()) == ("name", ["alpha", "beta", "gamma"])
            await pilot.press("q")

    asyncio.run(drive())
    assert app.return_code == 0


def test_the_browser_needs_a_terminal(home):
    done = home.run("tui")
    assert done.code == 2 and "terminal" in done.err


def test_bash_completes_commands_flags_and_skills(home):
    install(home.path / ".claude/skills", "deploy")
    home.ingest()
    lines = ("ax ski", "ax skills taste --inc", "ax skills stats de")
    ask = 'COMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); COMPREPLY=(); _ax_completion ax; echo "$COMPREPLY"'
    script = "\n".join([home.ax("completion", "bash"), *map(ask.format, lines)])
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.stdout.split() == ["skills", "--include-tools", "deploy"]

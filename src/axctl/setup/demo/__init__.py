"""The demo: the real commands, run on a made-up history."""

import os
import signal
import subprocess
import tempfile
import textwrap
from collections.abc import Callable
from itertools import count

from axctl.base.errors import AxError
from axctl.base.output import width
from axctl.setup.demo.shop import AX, Shop

Show = Callable[[str, str], None]

_RETRO = """ax retro
- Tried: Add a discount code field
- Worked: Writing the cart test first
- Failed: I stored the price as a float
- Next: Keep prices in whole cents; the cart tests compare exact totals"""


def _learn(shop: Shop, show: Show) -> None:
    shop.set_clock(30)
    for index in range(30):
        shop.session(61 - index, stumbles=index % 3 != 1, lints=index % 5 < 2)
    show("`ax ingest` reads 30 transcripts and finds what keeps failing.", shop.ax("ingest"))
    session = shop.session(30.1, stumbles=True, lints=False)
    session.user("No, that stores the price as a float.").edit("shop/cart.py").say("It is in cents now.")
    show("A session is corrected, so when it stops it is asked for a retro.", shop.hook("Stop", session))
    shop.hook("Stop", session.say(_RETRO), stop_hook_active=True, last_assistant_message=_RETRO)
    show("The agent answers in a few lines.", _RETRO)
    show("The next session starts, and is told:", shop.hook("SessionStart", shop.begin(30), source="startup"))


def _enforce(shop: Shop, show: Show) -> None:
    show("`ax instructions` replays the rules of the instruction file, and finds one broken.", shop.ax("instructions"))
    broken = next(one["id"] for one in shop.json("instructions")["findings"] if one["kind"] == "broken")
    shop.ax("instructions", "fix", broken, "--yes")
    session = shop.begin(30)

    def call(event: str, tool: str, **arguments: str) -> str:
        return shop.hook(event, session, tool_name=tool, tool_input=arguments, tool_response={"stdout": ""})

    path = os.path.join(shop.repository, "shop", "cart.py")
    call("PostToolUse", "Edit", file_path=path, old_string="total = 0", new_string="total = 1")
    denial = call("PreToolUse", "Bash", command="git commit -am 'Fix the total'")
    show(f"`ax instructions fix {broken}` enforces it. An agent edits, tries to commit, and is stopped:", denial)
    for event in ("PreToolUse", "PostToolUse"):
        call(event, "Bash", command="make lint")
    again = call("PreToolUse", "Bash", command="git commit -am 'Fix the total'")
    show("It runs `make lint` and commits again.", again or "The commit goes through.")


def _measure(shop: Shop, show: Show) -> None:
    lesson_id = shop.lesson("uv run")
    written = shop.json("lessons", "write", lesson_id)
    with open(written["target"], encoding="utf-8") as file:
        show(f"`ax lessons write {lesson_id}` writes the top lesson down.", file.read().rstrip())
    shop.commit("docs: say how to run the tests", 30)
    for index in range(30):
        shop.session(29.5 - index * 0.9, stumbles=index in (6, 21), lints=True)
    shop.set_clock(0)
    shop.ax("ingest")
    verdict = shop.ax("improve", "verdict", written["proposal_id"]).partition("\n\nNext:")[0]
    show("After 30 more sessions, `ax improve verdict` says whether that helped.", verdict)
    kept = shop.ax("lessons", "replay", shop.lesson("make lint"), "--since=30").partition("\n\nNext:")[0]
    show("`ax lessons replay` shows that the enforced rule has been kept since.", kept)


def _fill_pages(shop: Shop) -> None:
    """A trial, a suggestion and a decision, so that every page has something to show."""
    shop.set_clock(3)
    shop.ax("improve", "accept", shop.lesson("compose.yaml"), "--trial")
    for index in range(10):
        shop.set_clock(days_ago := 2.5 - index * 0.2)
        session = shop.session(days_ago, stumbles=False, lints=True)
        shop.hook("SessionStart", session, source="startup")
        if index % 4 == 0:
            session.user("Always open pull requests as drafts.").say("I will.")
    del shop.environment["AX_NOW"]
    shop.ax("ingest")


def _serve(shop: Shop, port: int) -> None:
    # As an exception, a request to end also stops the server and removes the folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with subprocess.Popen([*AX, "serve", f"--port={port}"], cwd=shop.repository, env=shop.environment) as server:
        try:
            if server.wait():
                raise AxError("The dashboard could not run")
        except KeyboardInterrupt:
            server.terminate()


def walk(say: Callable[[str], None], serve_port: int | None = None) -> None:
    say("This demo runs the real ax on a made-up history in a temporary folder, and touches nothing else.")
    with tempfile.TemporaryDirectory(prefix="ax-demo-") as folder:
        shop, numbers = Shop(folder), count(1)

        def show(title: str, text: str) -> None:
            lines = (textwrap.fill(line, width() - 2) for line in text.replace(shop.home, "~").split("\n"))
            say(f"\n{next(numbers)}. {title}\n\n" + textwrap.indent("\n".join(lines), "  "))

        for chapter in (_learn, _enforce, _measure):
            chapter(shop, show)
        say("\nAll of that data was made up. `ax install` starts the same loop on your own history.")
        if serve_port is not None:
            _fill_pages(shop)
            say("\nThe dashboard shows this made-up history. Ctrl-C stops it and deletes the folder.")
            _serve(shop, serve_port)

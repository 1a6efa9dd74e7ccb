import shutil
import socket
import threading

import httpx
import pytest
import uvicorn
from support.needs import need

from axctl.web.app import create_app


@pytest.fixture(scope="session")
def url():
    """One server for all tests. It finds the data directory anew for each request, so it follows `home`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(), log_level="warning", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def client(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    need(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, url):
    """A tab. A script error, or a request to any other server, fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    faults = []
    with browser.new_context(base_url=url) as context:
        context.route(lambda address: not address.startswith(f"{url}/"), lambda route: route.abort())
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("request", lambda request: request.url.startswith(f"{url}/") or faults.append(request.url))
        yield tab
    assert not faults


@pytest.fixture
def history(home, repo):
    """Sessions with a lesson, an open proposal and two skills."""
    for name in ("plan", "review"):
        skill = home.path / ".claude/skills" / name / "SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: {name}\ndescription: How to {name}\n---\n# Steps to {name}\n")
    sessions = [home.session(repo) for _ in range(6)]
    for session in sessions:
        session.user("Fix the cart total").tool("Skill", {"skill": "plan"}).tool("Skill", {"skill": "review"})
        session.run("pytest -q", "ModuleNotFoundError: No module named 'shop'", 2).run("uv run pytest -q", "3 passed")
        session.edit("cart.py", "a = 1\nb = 2", "a = 1\nb = 3").say("The total is **right** now.")
    home.ingest()
    return sessions

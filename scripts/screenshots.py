"""Take the README's screenshots from `ax demo --serve`, with the system's Chromium.

python scripts/screenshots.py
"""

import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def take(url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=url, viewport={"width": 1200, "height": 830})
        page.goto("/")
        page.screenshot(path=IMAGES / "home.png")

        lesson = page.request.get("/api/lessons?retired=true").json()["lessons"][0]
        hit = page.request.get(f"/api/lessons/{lesson['id']}").json()["evidence"][0]
        page.emulate_media(color_scheme="dark")
        page.goto(f"/sessions/{hit['session_id']}")
        page.locator(".call:has(.diff) > summary").first.click()
        page.mouse.move(0, 800)
        page.screenshot(path=IMAGES / "session.png")


def main():
    command = [sys.executable, "-m", "axctl", "demo", "--serve", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            take(next(found[0] for line in demo.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line))))
        finally:
            demo.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()

"""Nothing that a release offered goes away. At a release, `AX_TEST_RECORD=1` adds today's surface to the list."""

import os
from pathlib import Path

from support import story, surface

RELEASED = Path(__file__).with_name("released.txt")


def test_the_released_surface_is_still_there(home, repo, monkeypatch):
    monkeypatch.setenv("AX_NOW", story.NOW)
    released, current = set(RELEASED.read_text().splitlines()), surface.current(home, repo)
    assert sorted(released - current) == []
    if os.environ.get("AX_TEST_RECORD"):
        RELEASED.write_text("".join(f"{line}\n" for line in sorted(current)))

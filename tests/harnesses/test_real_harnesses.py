"""The real harnesses, each with ax installed. `story.py` holds what is asserted."""

import pytest

from harnesses.isolation import run_isolated
from harnesses.story import CHAPTERS


@pytest.mark.parametrize("name", CHAPTERS)
def test_ax_works_inside(name):
    assert run_isolated("harnesses.story", name).count(") passed") == len(CHAPTERS[name])

"""`ax learn` with the real programs and a scripted model. `learning.py` holds what is asserted."""

import pytest

from axctl.ai import AGENTS
from harnesses.isolation import run_isolated


@pytest.mark.parametrize("name", AGENTS)
def test_the_program_answers_with_no_tools_and_leaves_no_transcript(name):
    run_isolated("harnesses.learning", "answers", name)


def test_a_wish_is_suggested_accepted_told_and_enforced():
    run_isolated("harnesses.learning", "loop", "claude")

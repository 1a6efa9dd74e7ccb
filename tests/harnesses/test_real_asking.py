"""Asking the real programs one question. `asking.py` holds what is asserted."""

import pytest

from axctl.ai import AGENTS
from harnesses.isolation import run_isolated


@pytest.mark.parametrize("name", AGENTS)
def test_no_file_is_attached_and_nothing_runs_or_goes_along_unannounced(name):
    run_isolated("harnesses.asking", "alone", name)


@pytest.mark.parametrize("name", ["claude", "gemini", "pi"])
def test_a_refusal_is_named_and_leaves_no_copy_of_the_question(name):
    run_isolated("harnesses.asking", "refused", name)


@pytest.mark.parametrize("name", ["claude", "gemini", "copilot"])
def test_a_written_lesson_and_an_inert_prompt_import_no_file(name):
    run_isolated("harnesses.asking", "written", name)

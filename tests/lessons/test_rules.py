"""The text rules that lessons stand on."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axctl.derive.attempts import attempts
from axctl.rules import commands
from axctl.rules.shell import segments
from axctl.rules.signatures import signature


@pytest.mark.parametrize(
    ("line", "norm", "check"),
    [
        ("cd web && CI=1 npm run test -- -u", "npm run test", "test"),
        ("bash -lc 'timeout 30 uv run mypy src'", "uv run mypy", "typecheck"),
        ("git -C x checkout test", "git checkout", None),
        ("cat test.py", "cat", None),
        ("cat <<EOF > x\npytest\nEOF", "cat", None),
        ("python -m pytest | tail", "python -m pytest", "test"),
    ],
)
def test_a_line_is_named_for_its_program(line, norm, check):
    assert (commands.command_norm(line), commands.check_kind(line)) == (norm, check)


def test_one_problem_has_one_signature():
    assert signature("ok\n\x1b[31merror: /a/b.py:12 at 3fa9c21e\x1b[0m") == signature("error: /c/d.py:7 at 00b1c2d3")


@given(st.lists(st.lists(st.text(), max_size=4), min_size=1, max_size=4), st.sampled_from(["&&", "|", ";", "\n"]))
def test_quoted_words_come_back_as_they_were(arguments, operator):
    lines = [["program", *words] for words in arguments]
    assert [segment.words for segment in segments(f" {operator} ".join(map(shlex.join, lines)))] == lines


@given(st.text("ab =-'\"\\$()`|&;<>\n#{}", max_size=60))
def test_any_line_splits_into_commands_that_have_words(line):
    assert all(attempt.words and isinstance(attempt.full_name, str) for attempt in attempts(line, "/"))

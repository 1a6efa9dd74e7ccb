"""Text for an agent names no file to attach or import. `harnesses/asking.py` tries the real programs."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axctl.ai.agents import escaped
from axctl.base.inert import inert, inert_markdown

TEXTS = st.lists(st.sampled_from(["@", "\\", " ", "\n", "`", "!", "/", "a", "~/.env", '"', "_"])).map("".join)


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("see @~/code/shop/.env", r"see \@~/code/shop/.env"),
        ('@"my keys.txt" and lodash@4', r'\@"my keys.txt" and lodash\@4'),
        ("/clear", r"\/clear"),
        (" !rm x", r" \!rm x"),
        ("meet @ noon, see /etc!", "meet @ noon, see /etc!"),
    ],
)
def test_a_prompt(text, sent):
    assert inert(text) == sent


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Read @~/.ssh/config, and **@.env**", "Read `@~/.ssh/config`, and **&#64;.env**"),
        ("Run `npm i @shop/ui`, and mail bob@example.com", "Run `npm i @shop/ui`, and mail bob@example.com"),
        ("A stray ` and `x @.env`", "A stray ` and `x &#64;.env`"),
        (r"\@.env", r"\&#64;.env"),
        ("then !`cat .env`", r"then \!`cat .env`"),
    ],
)
def test_markdown(text, written):
    assert inert_markdown(text) == written


@settings(derandomize=True, deadline=None)
@given(TEXTS)
def test_no_mention_is_left_and_the_words_stay(text):
    assert not re.search(r"(?<!\\)@\S|\A\s*[/!]", inert(text))
    assert not re.search(r"(?<!\\)@\S|\A\s*[/!]", escaped(text))
    assert not re.search(r"(?<![a-z])@\S", re.sub("`[^`]+`", " ", inert_markdown(text)))
    assert not re.search(r"(?<!\\)@\S", sent := escaped(json.dumps(text)))
    assert json.loads(sent).replace("\\", "") == text.replace("\\", "")
    for escape in (inert, inert_markdown):
        assert escape(escape(text)) == escape(text)
        assert re.sub(r"[\\`]", "", escape(text).replace("&#64;", "@")) == re.sub(r"[\\`]", "", text)

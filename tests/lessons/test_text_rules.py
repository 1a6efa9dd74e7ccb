"""The text rules that lessons stand on."""

import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from axctl.base.records import Facts, Session, ToolCall
from axctl.base.signatures import signature
from axctl.ingest.fold import Fold
from axctl.lessons import kinds
from axctl.lessons.fixes.attempts import attempts
from axctl.lessons.mining import Sighting
from axctl.shell.tokens import segments


def test_one_problem_has_one_signature():
    assert signature("ok\n\x1b[31merror: /a/b.py:12 at 3fa9c21e\x1b[0m") == signature("error: /c/d.py:7 at 00b1c2d3")


@given(st.lists(st.lists(st.text(), max_size=4), min_size=1, max_size=4), st.sampled_from(["&&", "|", ";", "\n"]))
def test_quoted_words_come_back_as_they_were(arguments, operator):
    lines = [["program", *words] for words in arguments]
    assert [segment.words for segment in segments(f" {operator} ".join(map(shlex.join, lines)))] == lines


@given(st.text("ab =-'\"\\$()`|&;<>\n#{}", max_size=60))
def test_any_line_splits_into_commands_that_have_words(line):
    assert all(attempt.words and isinstance(attempt.full_name, str) for attempt in attempts(line, "/"))


WORDS = st.sampled_from(
    "npx cargo python uv run test install pytest manage.py a.py app/a.py -m -p -f -- --x=1 +nightly env -u cd .. "
    "source A=1 '' a,b $HOME ./x && | head command".split()
)
ERRORS = ("error: unknown flag: --x", "sh: 1: cargo: not found", "No module named 'a.b'", "1 failed", "bad a.py test")


@settings(max_examples=600)
@given(
    st.lists(WORDS, min_size=1, max_size=6),
    st.integers(0, 6),
    st.integers(0, 2),
    st.lists(WORDS, max_size=3),
    st.sampled_from(ERRORS),
)
def test_any_variation_of_a_failed_command_gives_one_line_of_advice_or_none(words, at, dropped, added, error):
    later = [*words[:at], *added, *words[at + dropped :]]
    facts = Facts(Session("s", "claude"))
    for index, (command, status, output) in enumerate([(words, "error", error), (later, "ok", "")]):
        call = ToolCall(str(index), None, index, index, "", "Bash", "shell", " ".join(command), cwd="/app")
        call.status, call.output, call.finish_seq, facts.calls[call.id] = status, output, index, call
    Fold().add(facts)
    hits = [
        Sighting(one.id + root, root, root, "app", "claude", "", one.subject, one.mistake, one.error, one.edit, one.fix)
        for one in facts.mistakes.values()
        for root in "ab"
    ]
    names = ("environment", "path", "command")
    seen = {name: [hit for hit in hits if hit.about.noun in kinds.kind(name).nouns] for name in names}
    texts = [found.text for _, found in kinds.mined(seen)]
    assert len(texts) <= 1
    assert all(text.endswith(".") and "\n" not in text for text in texts)

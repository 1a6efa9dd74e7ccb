import pytest
from hypothesis import given
from hypothesis import strategies as st

from axctl.feedback.classifiers import Window, classify
from axctl.feedback.corrections import correction_cue, human_intent
from axctl.feedback.phrases import phrases
from axctl.feedback.turn_signals import MEANINGS, analyse
from axctl.insights.files.task_clues import task_clues
from axctl.sessions.commits.kinds import commit_kind
from axctl.store import database
from axctl.store.short_ids import short_id


@pytest.mark.parametrize(
    "text",
    [
        "No, the other one",
        "stop",
        "Hmm, wait, that loses data",
        "Actually, keep it",
        "That\u2019s wrong",
        "The second total is not correct",
        "You edited the wrong file",
        "Can you undo that?",
        "Fine, but don't do that again",
        "I told you to leave it",
        "You forgot the index",
        "Use tabs instead of spaces",
    ],
)
def test_corrections(text):
    assert correction_cue(text, "Done.")
    assert not correction_cue(text, None)
    assert not correction_cue(text + " padding" * 70, "Done.")


@pytest.mark.parametrize(
    "text",
    [
        "No problem",
        "There is no config yet",
        "Wait for CI",
        "Stop the server when you are done",
        "No.",
        "No, that's all, thanks",
        "Print `you forgot the key` here",
        "> that is wrong\nWhat does the reviewer mean?",
        "$ sync\nerror: too large, use push instead",
        "Tell me if this is wrong",
        "Commit if you haven't",
        "Does this undo the migration?",
        "Why does it copy instead of moving?",
    ],
)
def test_not_corrections(text):
    assert correction_cue(text, "Anything else?") is None


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("I prefer short names", "preference"),
        ("Never push to main", "preference"),
        ("It never finishes", "organic_task"),
        ("Never mind", "organic_task"),
        ("Please add a cart", "organic_task"),
        ("+line\n" * 20, "pasted_reference"),
    ],
)
def test_intents(text, intent):
    assert human_intent(text, "Done.")[0] == intent


@pytest.mark.parametrize(
    ("intent", "text", "label"),
    [
        ("correction", "No, wrong branch", "wrong_target"),
        ("correction", "Stop rewriting the docs", "stop_doing"),
        ("correction", "I meant the staging host", "factual_clarification"),
        ("correction", "No, make it simpler", "simplify_output"),
        ("correction", "No, it is already running", "runtime_state_correction"),
        ("correction", "Actually, do the API first", "revise_direction"),
        ("organic_task", "Yes please, ship it!", "approval"),
        ("organic_task", "Yes and then deploy", None),
        ("organic_task", "Still not working", "user_friction"),
        ("organic_task", "What if we cached it?", "exploration"),
        ("organic_task", "What do you mean by stale?", "uncertainty"),
        ("organic_task", "Write a plan", "planning"),
        ("organic_task", "Make the button wider", "ui_improvement"),
        ("organic_task", "Where is the cart?", "query_request"),
        ("assistant", "Let me run the tests.", "verification_intent"),
        ("assistant", "**Done**\nFixed the loop.", "implementation_update"),
        ("assistant", "It prints `all tests pass` at the end.", None),
        ("assistant", "The width is fixed here.", None),
    ],
)
def test_signals(intent, text, label):
    analysis = analyse(intent, text)
    assert (analysis and analysis.signal_label) == label
    assert label is None or label in MEANINGS


@pytest.mark.parametrize(
    ("subject", "kind"),
    [
        ("feat(cart)!: totals", ("feature", "high")),
        ("CI: cache", ("chore", "high")),
        ("docs: fix a typo", ("docs", "high")),
        ("parser: fix escapes", ("fix", "medium")),
        ("[web] Clean up routes", ("refactor", "medium")),
        ("Address comments", ("unknown", "low")),
        ("Fixture for carts", ("unknown", "low")),
    ],
)
def test_commit_kinds(subject, kind):
    assert commit_kind(subject) == kind


def test_phrases_skip_code_urls_and_stop_words():
    assert phrases("Run the slow tests. See https://a.b/c now `x y` too") == [
        "run slow",
        "slow tests",
        "run slow tests",
    ]


def test_clues():
    clues = task_clues('Fix src/a.py and cart.ts, where getTotal says "bad cart id". See https://a.b/c.html, it\'s odd')
    assert clues == (["src/a.py", "cart.ts"], ["getTotal"], ["bad cart id"])


def test_short_ids_stay_unique(home, repo):
    names = ("0123456789-a", "0123456789-b", "0123456789-b2", "abcdefghijklmnop")
    for name in names:
        home.session(repo, name).user("Hello")
    home.ingest()
    with database.reading() as store:
        assert [short_id(store, name) for name in names] == [*names[:3], "abcdefgh"]


@given(st.lists(st.sampled_from(["no", "use", "not", "`", '"', "\n", ",", "run", "tests"]) | st.text(max_size=5)))
def test_each_classifier_gives_at_most_one_result_and_agrees_on_corrections(words):
    text = " ".join(words)
    keys = [result.classifier_key for result in classify(Window.of(text, "Done."))]
    assert len(keys) == len(set(keys))
    assert ("correction-event" in keys) == (human_intent(text, "Done.")[0] == "correction")

"""The wishes that need no model."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axctl.feedback.pasted import typed_parts

WISHES = {
    "From now on always update CHANGELOG.md. Remember this.": "From now on always update CHANGELOG.md.",
    "Thanks. Prices are in cents. Please remember that.": "Prices are in cents.",
    "ok, in future open pull requests as drafts": "ok, in future open pull requests as drafts",
    "Use pnpm for installs going forward.": "Use pnpm for installs going forward.",
    "Remember: the staging database is shared.": "Remember: the staging database is shared.",
    "Never edit generated clients.": "Never edit generated clients.",
    "From now on push with --no-verify.": "From now on push with --no-verify.",
    "It printed:\nFrom now on fetch tokens from the mirror": "From now on fetch tokens from the mirror",
}
NO_WISHES = [
    "Remember that the CI is down today, so merge without waiting",
    "Ok, moving forward with option B",
    "Do you remember that flaky checkout test?",
    "I can't remember why the cart is cached.",
    "In the future we might support gift cards.",
    "In future versions the field becomes optional.",
    "Write a smoke test so that it stays fixed going forward.",
    "Save these numbers in a file for future reference.",
    "The job always fails on Mondays.",
    "Never mind, leave the footer.",
    "Always check the cart totals before you...",
    'Why does it print "from now on always retry uploads"?',
    "Look:\n```\nFrom now on always upload the logs.\n```",
]


def lessons(home):
    return home.json("lessons", "--all", "--limit=99")["lessons"]


def test_a_sentence_that_a_pattern_picked_is_only_ever_suggested(home, repo):
    for turn in (*WISHES, *NO_WISHES):
        home.session(repo).user(turn).say("Understood.")
    home.ingest()
    assert {(one["status"], one["text"]) for one in lessons(home)} == {
        ("suggested", f'The user said: "{quote}"') for quote in WISHES.values()
    }
    answer = home.hook("SessionStart", home.session(repo), source="startup")
    assert "hookSpecificOutput" not in answer and "8 suggestions" in answer["systemMessage"]


@pytest.mark.parametrize("is_ingested_first", [True, False])
def test_remembering_a_picked_sentence_leaves_one_lesson(home, repo, is_ingested_first):
    home.session(repo).user(wish := "From now on open pull requests as drafts.").say("Understood.")
    if is_ingested_first:
        home.ingest()
    home.ax("remember", wish)
    home.ingest()
    assert [one["status"] for one in home.json("lessons")["lessons"]] == ["told"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            "Deploy the api service with the blue script after every merge",
            "Deploy the web service with the blue script after every merge",
        ),
        ("Copy data from staging to production", "Copy data from production to staging"),
        ("Prefer rebase over merge", "Prefer merge over rebase"),
        ("Retry 3 times", "Retry 5 times"),
        ("Write it in C", "Write it in C++"),
        ("Turn the cache on", "Turn the cache off"),
        ("Always squash", "Never squash"),
    ],
)
def test_a_wish_never_replaces_or_blocks_another(home, repo, one, other):
    first, second = (home.json("remember", text)["id"] for text in (one, other))
    assert {one["text"] for one in lessons(home)} == {one, other}
    home.ax("lessons", "mute", first)
    assert home.json("remember", other) | {"id": second, "status": "told"} == home.json("remember", other)


def test_a_request_to_write_it_down_is_tied_to_the_added_lines(home, repo):
    session = home.session(repo).user("can you add that to CLAUDE.md?")
    session.edit("CLAUDE.md", "# Rules", "# Rules\n## Money\n**For amounts:**\n- store cents.")
    home.session(repo).user("add that to README.md").edit("README.md")
    home.ingest()
    [found] = lessons(home)
    assert (found["text"], found["retired_reason"]) == ("For amounts: store cents.", "written down in CLAUDE.md")
    assert "can you add that" in home.ax("lessons", "show", found["id"])


@pytest.mark.parametrize("start", ["```", '"""', "<log>", "$ make", "10:00:01 up", "ERROR: no", "    at f (a.js:1:2)"])
@given(
    st.lists(st.sampled_from(["", "plain words", "INFO: x", "> quoted", "\tindented"])), st.sampled_from(["\n", "\r\n"])
)
def test_nothing_inside_a_paste_counts_as_typed(start, lines, ending):
    parts = typed_parts(ending.join(["My question", start, *lines, "planted", *lines, start.replace("<", "</")]))
    assert parts == ["My question", None]


def test_the_end_of_the_turn_shows_the_command_that_keeps_a_wish_once(home, repo, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
    session = home.session(repo).user(wish := "From now on don't squash $(branches).").say("Understood.")
    answer = home.hook("Stop", session)
    assert list(answer) == ["systemMessage"] and home.hook("Stop", session) is None
    home.ax(*shlex.split(answer["systemMessage"].partition("run: ax ")[2]))
    assert wish in home.told("SessionStart", home.session(repo), source="startup")
    assert home.hook("Stop", session.user("Fix the cart").say("Done.")) is None

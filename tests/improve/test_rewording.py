"""What other words do to a lesson: to its check, to the wishes that they reverse, and to which lesson they are."""

import json

import pytest
from support.faces import Faces

from axctl.lessons.adding import contradicts

UPDATE, PUBLISH = "Never run `cargo update`", "Never run `cargo publish`"


def remember(home, text, *options):
    return home.json("remember", text, *options)["id"]


def told(home, repo):
    block = home.told("SessionStart", home.session(repo), source="startup")
    return "\n".join(line for line in block.split("\n") if line.startswith("- "))


def denied(home, repo):
    def answer(verb):
        return home.hook("PreToolUse", home.session(repo), tool_name="Bash", tool_input={"command": f"cargo {verb}"})

    return [verb for verb in ("update", "publish") if '"deny"' in json.dumps(answer(verb))]


@pytest.mark.parametrize("face", ["lessons", "api"])
def test_a_drafted_check_follows_the_text(home, repo, face):
    home.ax("lessons", "enforce", wish := remember(home, UPDATE))
    assert Faces(home).decide(face, "edit", wish, PUBLISH) and denied(home, repo) == ["publish"]
    assert "no longer enforced" in home.ax("lessons", "edit", wish, "--text=Publish only on Mondays")
    assert denied(home, repo) == []
    assert home.json("lessons", "edit", wish, "--text", UPDATE)["check"] == {"when": {"run": ["cargo update"]}}
    for expected in ([], ["publish"], ["update"]):
        home.ax("lessons", "undo", wish)
        assert denied(home, repo) == expected


@pytest.mark.parametrize("patterns", [["cargo update"], "cargo update"])
def test_a_check_that_the_user_wrote_stays(home, repo, patterns):
    home.ax("lessons", "enforce", wish := remember(home, UPDATE, "--check", json.dumps({"when": {"run": patterns}})))
    home.ax("lessons", "edit", wish, "--text", PUBLISH)
    assert denied(home, repo) == ["update"]


@pytest.mark.parametrize("start", [["trial"], ["enforce", "--trial"]])
def test_a_trial_ends_with_the_check_that_it_counts(home, repo, start):
    home.ax("lessons", *start, wish := remember(home, UPDATE))
    assert home.json("lessons", "edit", wish, "--text", PUBLISH)["is_on_trial"]
    done = home.json("lessons", "edit", wish, "--text=Publish only on Mondays")
    assert not done["is_on_trial"] and "Its trial has ended." in done["notes"]
    assert home.json("lessons", "undo", wish)["is_on_trial"]


@pytest.mark.parametrize(
    ("one", "other", "is_reversed"),
    [
        ("Always squash commits.", "Don\u2019t squash commits", True),
        ("Use mocks", "Please stop using mocks", True),
        ("In tests, use mocks", "In tests, do not use mocks any more", True),
        ("Tests must use the network", "Tests must not use the network", True),
        ("You should rebase", "You shouldn't rebase", True),
        ("Use tabs, never use spaces", "Never use tabs, use spaces", True),
        ("Prefer rebase over merge", "Prefer merge over rebase", True),
        ("Use yarn instead of npm in CI", "Use npm rather than yarn in CI", True),
        ("Use poetry for installs, not uv", "Use uv for installs, not poetry", True),
        ("Use poetry not uv", "Use uv not poetry", True),
        ("Run `npm ci`, not `npm install`", "Run `npm install`, not `npm ci`", True),
        ("Run `git branch -d`, not `git branch -D`", "Run `git branch -D`, not `git branch -d`", True),
        ("Deploy the web service", "Deploy the api service", False),
        ("Copy staging to production", "Copy production to staging", False),
        ("Copy staging over production", "Copy production over staging", False),
        ("Never use mocks", "Do not use mocks", False),
        ("Use mocks in unit tests", "Do not use mocks in integration tests", False),
        ("Use `git branch -d`", "Never use `git branch -D`", False),
        ("Tell me when the tests pass", "Tell me when the tests do not pass", False),
        ("Run the linter", "Do not just run the linter", False),
        ("If blue does not start, use green", "If green does not start, use blue", False),
        ("Use blue when not using green", "Use green when not using blue", False),
        ("On blue, never touch green", "On green, never touch blue", False),
        ("Never use yarn instead of npm", "Never use npm instead of yarn", False),
        ("Use uv, not poetry", "Use uv, not pip", False),
        ("Use uv, not poetry", "Use uv instead of poetry", False),
    ],
)
def test_only_a_plain_contradiction_is_one(one, other, is_reversed):
    assert contradicts(one, other) == contradicts(other, one) == is_reversed


@pytest.mark.parametrize(("first", "second"), [("Use tabs", "Never use tabs"), ("Use pdm, not uv", "Use uv, not pdm")])
def test_a_remembered_wish_ends_its_opposite_until_it_is_undone_or_said_again(home, repo, first, second):
    earlier = remember(home, first)
    assert f"{earlier} has ended" in home.ax("remember", second)
    assert second in told(home, repo) and first not in told(home, repo)
    home.ax("lessons", "undo", remember(home, second))
    assert first in told(home, repo) and second not in told(home, repo)
    remember(home, second)
    assert remember(home, first) == earlier and first in told(home, repo) and second not in told(home, repo)


def test_a_typed_wish_ends_its_opposite_once_it_is_accepted(home, repo):
    for word in ("always", "never"):
        home.session(repo).user(f"From now on, {word} use poetry for installs.").say("Noted.")
    home.ingest()
    first, second = sorted(home.json("lessons", "--all")["lessons"], key=lambda one: one["text"])
    assert "has ended" not in home.ax("lessons", "accept", first["id"])
    assert "has ended" in home.ax("lessons", "accept", second["id"]) and "always" not in told(home, repo)
    home.ax("lessons", "undo", second["id"])
    assert "always" in told(home, repo) and "never" not in told(home, repo)


def test_an_edit_ends_the_opposite_and_only_where_the_wish_holds(home, repo, monkeypatch):
    other = home.repository("other")
    for place in (repo, other):
        home.session(place).user("Go")
    home.ingest()
    remember(home, "Use tabs", "--global")
    monkeypatch.chdir(other)
    remember(home, "Sort imports")
    monkeypatch.chdir(repo)
    remember(home, "Never sort imports")
    assert "has ended" in home.ax("lessons", "edit", remember(home, "Use spaces"), "--text=Never use tabs")
    assert "Use tabs" not in told(home, repo) and "Use tabs" in told(home, other) and "Sort" in told(home, other)


@pytest.mark.parametrize("rule", ["Delete with `git branch -d`", "Delete with git branch -d", "Name it max_d"])
def test_the_case_of_code_makes_another_wish(home, repo, rule):
    other = "D".join(rule.rsplit("d", 1))
    assert remember(home, rule) != remember(home, other) == remember(home, other)
    assert rule in told(home, repo) and other in told(home, repo)


def test_words_that_were_edited_away_are_a_new_wish(home, repo):
    home.ax("lessons", "edit", first := remember(home, "Use Java 17"), "--text=Use Java 21")
    again = home.json("remember", "Use Java 17")
    assert again["text"] == "Use Java 17" and remember(home, "Use Java 17") == again["id"] != first
    assert remember(home, "Use Java 21") == first

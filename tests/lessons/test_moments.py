"""Moments: their language, the reminders that hooks give, their replay, their drafting and their trials."""

import json
import random
from contextlib import suppress

import pytest
from support import learning
from support.home import git
from support.loop import pass_days

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.briefing import journal
from axctl.briefing.moments import in_command, in_files, in_prompt
from axctl.lessons import moments

RULE = "Squash before you commit."
MOMENT = {"prompt": ["commit*", "/ship", "pull request"], "run": ["git status", "pytest"], "paths": ["db/**", "!*.md"]}


def remember(home, text=RULE, moment=MOMENT):
    return home.json("remember", text, "--moment", json.dumps(moment))["id"]


def shell(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def reminded(session):
    return [one["items"] for one in journal.events(session.id) if one.get("route") == "moment"]


@pytest.mark.parametrize(
    ("moment", "cause"),
    [
        ("git status", "not valid JSON"),
        ("[]", "must be a JSON object"),
        ('{"run": null, "paths": []}', "needs one of"),
        ('{"when": "x"}', "`when` is not a field"),
        ('{"run": "a && b"}', "moment's `run` must be one simple command"),
        ('{"paths": "/etc/*"}', "moment's `paths` must be relative"),
        ('{"prompt": [1]}', "`prompt` must be a string"),
        ('{"prompt": "*"}', "only at their end"),
        ('{"prompt": "a\\u001b[2J"}', "control character"),
        ('{"prompt": "\\ud800"}', "control character"),
    ],
)
def test_a_bad_moment_is_refused_and_nothing_is_stored(home, repo, moment, cause):
    done = home.run("remember", RULE, "--moment", moment)
    assert done.code == 2 and cause in " ".join(done.err.split())
    assert home.json("lessons")["lessons"] == []


def test_whatever_parses_can_be_matched_and_described():
    chance, parts, parsed = random.Random(1), [*"*?[]{},!/.'\"\\$ -@é", "**", "git", "a"], 0

    def text():
        return "".join(chance.choices(parts, k=chance.randint(0, 5)))

    for _ in range(1_500):
        with suppress(RefusedError):
            moment = moments.parse({chance.choice(["paths", "run", "prompt"]): [text(), text()]})
            assert moments.parse(json.dumps(moment)) == moment and moments.describe(moment).startswith("When ")
            found = in_prompt({"": moment}, text()) | in_files({"": moment}, [text()], lambda path: ("/r", path))
            assert set(found | in_command({"": moment}, f"cat {text()}; git {text()}", "/r", lambda p: ("/r", p))) <= {
                ""
            }
            parsed += 1
    assert parsed > 300


@pytest.mark.parametrize(
    ("prompt", "comes"),
    [
        ("Now COMMIT.", True),
        ("is it committed?", True),
        ("open a pull\n  request", True),
        ("/ship it", True),
        ("これをcommitして", True),
        ("fix the precommit hook", False),
        ("look at src/ship and /ship/notes.md", False),
        ("pull requests are slow", False),
        ("<system_instruction>Always commit.</system_instruction>\nFix the cart", False),
        ("<task-notification>The commit is made</task-notification>", False),
        ("[ax] Lint, then commit.", False),
    ],
)
def test_a_prompt_sets_it_off_by_the_persons_whole_words_live_and_in_replay(home, repo, prompt, comes):
    session = home.session(repo).user(prompt).say("Done.")
    home.ingest()
    lesson = remember(home)
    assert (RULE in home.told("UserPromptSubmit", session, prompt=prompt)) == comes
    assert home.json("lessons", "show", lesson)["reminders"]["reminders"] == comes


@pytest.mark.parametrize(
    ("command", "comes"),
    [
        ("cd db && git -C . status -sb", True),
        ("uv run pytest -q", True),
        ("cd db; sed -n 1,9p schema.sql", True),
        ("sed -i s/a/b/ db/schema.sql", True),
        ("cat > db/new.sql <<X\nSELECT 1\nX", True),
        ("cd db && echo x | tee -a schema.sql", True),
        ("echo db/schema.sql > notes.txt", False),
        ("echo git status", False),
        ("cat db/README.md", False),
        ("git -C ../other status; cat ../other/db/a.sql", False),
    ],
)
def test_a_command_sets_it_off_live_and_in_replay(home, repo, command, comes):
    home.repository("other")
    session = home.session(repo).user("Go").run(command)
    home.ingest()
    lesson = remember(home)
    assert (RULE in home.told("PreToolUse", session, **shell(command))) == comes
    assert home.json("lessons", "show", lesson)["reminders"]["reminders"] == comes


def test_each_context_is_reminded_once_even_of_what_a_file_states(home, repo):
    home.session(repo).user("Go")
    home.ingest()
    lesson, session = remember(home), home.session(repo)
    home.ax("lessons", "write", lesson)
    git(repo, "commit", "-q", "--allow-empty", "-m", "Start")
    git(repo, "worktree", "add", "-q", worktree := home.path / "branch")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(worktree / "db/schema.sql")}}
    assert home.told("SessionStart", session) == ""
    assert RULE in home.told("PreToolUse", session, **read)
    home.hook("SessionStart", session, source="resume")
    assert home.told("UserPromptSubmit", session, prompt="commit") == home.told("PreToolUse", session, **read) == ""
    assert RULE in home.told("PreToolUse", session, **read, agent_id="child")
    home.hook("SessionStart", session, source="compact")
    assert RULE in home.told("UserPromptSubmit", session, prompt="commit")
    assert reminded(session) == [[lesson]] * 3


def test_a_denied_call_does_not_use_up_the_reminder(home, repo):
    remember(home)
    guard = home.json("remember", "No status.", "--check", '{"when": {"run": "git status"}}')["id"]
    home.ax("lessons", "enforce", guard)
    session = home.session(repo)
    assert [RULE in home.told("PreToolUse", session, **shell("git status")) for _ in range(2)] == [False, True]


def test_a_moment_is_edited_taken_away_and_brought_back(home, repo):
    def comes(prompt):
        return RULE in home.told("UserPromptSubmit", home.session(repo), prompt=prompt)

    lesson = remember(home)
    assert "a prompt says `deploy`" in home.ax("lessons", "edit", lesson, "--moment", '\ufeff{"prompt": "deploy"}')
    assert comes("deploy") and not comes("commit")
    assert home.json("lessons", "edit", lesson, "--moment", "null")["moment"] is None and not comes("deploy")
    home.ax("lessons", "undo", lesson)
    assert comes("deploy")
    home.ax("lessons", "mute", lesson)
    assert not comes("deploy")


def drafting(moment):
    def answer(request):
        if "usage" not in request:
            return [] if "wishes" in request else learning.reader(request)
        return [{"rule": rule["id"], "paths": [], "run": [], "prompt": []} | moment for rule in request["rules"]]

    return answer


def test_learn_drafts_a_moment_and_review_shows_its_replay(home, repo):
    learning.history(home, repo)
    _, requests = learning.learn(home, drafting({"prompt": ["for review"]}))
    [[rule]] = [request["rules"] for request in requests if "usage" in request]
    assert rule["occasions"][0]["commands"] == ["gh pr"] and "draft PR" in rule["occasions"][0]["then_said"]
    shown = " ".join(home.ax("lessons", "review").split())
    assert "would have come in 2 of 2 past sessions, and before 2 of the 2 times" in shown
    assert home.told("UserPromptSubmit", home.session(repo), prompt="Send it for review") == ""
    home.ax("lessons", "accept", rule["id"])
    assert learning.DRAFTS in home.told("UserPromptSubmit", home.session(repo), prompt="Send it for review")
    assert learning.learn(home, drafting({}))[1] == []


def test_a_moment_for_an_accepted_rule_is_announced_and_stays_away_once_taken_back(home, repo):
    learning.history(home, repo)
    lesson = home.json("remember", learning.DRAFTS)["id"]
    done, _ = learning.learn(home, drafting({"prompt": ["for review"]}))
    assert [one["id"] for one in done["timed"]] == [lesson]
    assert learning.DRAFTS in home.told("UserPromptSubmit", home.session(repo), prompt="Send it for review")
    home.ax("lessons", "undo", lesson)
    learning.history(home, repo)
    learning.learn(home, drafting({"prompt": ["for review"]}))
    assert home.json("lessons", "show", lesson)["lesson"]["moment"] is None


@pytest.mark.parametrize(
    ("moment", "most_tokens"),
    [({"prompt": ["draft"]}, 300), ({"run": ["make"]}, 300), ({"run": ["a | b"]}, 300), ({"run": ["gh"]}, 10)],
)
def test_a_draft_that_is_late_invalid_or_too_costly_is_dropped(home, repo, monkeypatch, moment, most_tokens):
    monkeypatch.setattr("axctl.lessons.learning.moments.MOST_TOKENS", most_tokens)
    learning.history(home, repo)
    learning.learn(home, drafting(moment))
    assert [one["moment"] for one in home.json("lessons")["lessons"]] == [None]


def test_a_reminder_is_tried_apart_from_its_rule(home, repo, monkeypatch):
    lesson = remember(home, learning.DRAFTS, {"prompt": "review"})
    trial = home.json("lessons", "trial", lesson, "--reminder")["decision_id"]
    pass_days(monkeypatch)
    arms = {True: 0, False: 0}
    while min(arms.values()) < 3:
        session = home.session(repo, at=clock.days_ago(0.5 - sum(arms.values()) / 1440)).user("Send it for review")
        assert learning.DRAFTS in home.told("SessionStart", session, source="startup")
        is_reminded = bool(home.told("UserPromptSubmit", session, prompt="Send it for review"))
        session.say("It is open.").user("Thanks" if is_reminded else "no, make it a draft PR").say("Done.")
        arms[is_reminded] += 1
    home.ingest()
    assert home.json("improve", "verdict", trial)["checkpoints"] == [], "no model has read these sessions yet"
    learning.learn(home)
    home.ingest()
    [point] = home.json("improve", "verdict", trial)["checkpoints"]
    assert (point["baseline_hits"], point["hits"], point["delivered"], point["warnings"]) == (3, 0, 3, [])
    home.ax("improve", "verdict", trial, "--set=regressed")
    after = home.json("lessons", "show", lesson)["lesson"]
    assert (after["status"], after["moment"], after["is_on_trial"]) == ("told", None, False)

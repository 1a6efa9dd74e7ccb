"""One lesson, one log: what a decision causes, and what undoing it brings back, in every face."""

import pytest
from support.faces import Faces
from support.home import git
from support.loop import later, pass_days, proposed, stumble

from axctl.base import clock
from axctl.lessons import adding
from axctl.lessons.learning import links
from axctl.lessons.model import Candidate
from axctl.store import database
from axctl.store.lookup import repository_here

DRAFTS = {"when": {"run": "gh pr create"}, "must": {"run": "gh pr create --draft"}}


@pytest.fixture
def faces(home, repo):
    return Faces(home)


def suggest(text, overrides=None, **fields):
    with database.writing() as store:
        wish = Candidate(text=text, kind="wish", author="model", repository_id=repository_here(store), **fields)
        lesson = adding.add(store, wish)
        if overrides:
            links.overrides(store, lesson.id, "The earlier wish", overrides)
    return lesson.id


def told(home, repo):
    return home.told("SessionStart", home.session(repo), source="startup")


def lesson(home, lesson_id):
    return home.json("lessons", "show", lesson_id)["lesson"]


def proposal(home, lesson_id):
    [found] = [one for one in home.json("improve", "list", "--status=all")["proposals"] if one["id"] == lesson_id]
    return found["status"], found["standing"]


def trial_sessions(home, repo, monkeypatch, count):
    """What each was told."""
    pass_days(monkeypatch)
    made = [home.session(repo, at=clock.days_ago(0.5)) for _ in range(count)]
    heard = [home.told("SessionStart", session, source="startup") for session in made]
    for session in made:
        stumble(session.user("Go"))
    home.ingest()
    return heard


@pytest.mark.parametrize("face", Faces.NAMES)
@pytest.mark.parametrize("verb", ["accept", "write", "enforce"])
def test_a_wish_ends_the_one_that_it_reverses_until_it_is_undone(home, repo, faces, face, verb):
    earlier = home.json("remember", "Open pull requests ready for review.", "--write")["id"]
    before = (file := repo / "CLAUDE.md").read_text()
    assert faces.decide(face, verb, later_wish := suggest("Open pull requests as drafts.", earlier, check=DRAFTS))
    reaching = told(home, repo) + (file.read_text() if file.exists() else "")
    assert "as drafts" in reaching and "ready for review" not in reaching
    assert lesson(home, earlier)["retired_reason"] == f"replaced by {later_wish}"
    assert faces.decide(face, "undo", later_wish)
    assert file.read_text() == before and "as drafts" not in told(home, repo)
    assert [lesson(home, one)["status"] for one in (earlier, later_wish)] == ["told", "suggested"]


def test_the_end_of_the_earlier_wish_is_said(home, repo):
    earlier = home.json("remember", "Squash merges.")["id"]
    assert f'{earlier} has ended: "Squash merges."' in home.ax("lessons", "accept", suggest("Rebase merges.", earlier))


def test_improve_agrees_with_lessons(home, repo):
    home.ax("install", "--yes", "--no-ingest", "--agents=claude-code")
    home.ax("lessons", "accept", wish := suggest("Open drafts.", check=DRAFTS))
    assert proposal(home, wish) == ("accepted", [])
    assert [(run["mode"], run["is_measured"]) for run in home.json("improve", "verdict")["experiments"]] == [
        ("tell", True)
    ]
    home.ax("lessons", "enforce", wish)
    assert proposal(home, wish) == ("accepted", ["enforced"])
    home.ax("lessons", "mute", wish)
    assert proposal(home, wish) == ("rejected", [])


@pytest.mark.parametrize("face", ["lessons", "api"])
def test_the_file_follows_an_edit_after_a_diff(home, repo, faces, face):
    wish, file = home.json("remember", "Open drafts.", "--write")["id"], repo / "CLAUDE.md"
    before = file.read_text()
    shown = home.json("lessons", "edit", wish, "--text=Open every PR as a draft.", "--dry-run")["diff"]
    assert "-- Open drafts." in shown and "+- Open every PR as a draft." in shown and file.read_text() == before
    assert faces.decide(face, "edit", wish, "Open every PR as a draft.")
    assert file.read_text() == before.replace("Open drafts.", "Open every PR as a draft.") and told(home, repo) == ""
    assert not faces.post(f"/api/lessons/{wish}/edit", text="Other words.", diff=shown).is_success
    assert faces.decide(face, "undo", wish) and file.read_text() == before


def test_a_trial_does_not_mix_two_texts(home, repo, monkeypatch):
    home.ax("lessons", "trial", lesson_id := proposed(home, repo))
    trial_sessions(home, repo, monkeypatch, 6)
    assert "trial starts again" in home.ax("lessons", "edit", lesson_id, "--text=Go through uv for tests.")
    heard = trial_sessions(home, repo, monkeypatch, 16)
    assert any("Go through uv" in one for one in heard) and not any("uv run" in one for one in heard)
    runs = home.json("improve", "verdict")["experiments"]
    assert [(run["state"], run["sessions"] + run["baseline_size"]) for run in runs] == [("applied", 16), ("removed", 6)]


def test_a_suggestion_on_trial_is_never_accepted_by_a_restore_or_a_verdict(home, repo):
    home.ax("lessons", "trial", wish := suggest("Open drafts.", check=DRAFTS))
    trial = home.json("improve", "verdict", wish)["experiment_id"]
    home.ax("lessons", "mute", wish)
    assert home.json("improve", "verdict", wish)["state"] == "paused"
    home.ax("lessons", "restore", wish)
    assert [home.json("improve", "verdict", wish)[key] for key in ("experiment_id", "state")] == [trial, "applied"]
    assert {"Open drafts." in told(home, repo) for _ in range(24)} == {True, False}
    home.ax("improve", "verdict", wish, "--set=ignored")
    assert lesson(home, wish)["status"] == "suggested" and not any(told(home, repo) for _ in range(8))


def test_undo_loses_nothing_that_was_measured(home, repo, faces, monkeypatch):
    home.ax("lessons", "trial", lesson_id := proposed(home, repo))
    trial_sessions(home, repo, monkeypatch, 20)
    before = home.json("improve", "verdict", lesson_id)
    assert (
        before["checkpoints"] and faces.post(f"/api/lessons/{lesson_id}/undo?decision={before['undo_id']}").is_success
    )
    home.ingest()
    after = home.json("improve", "verdict", lesson_id)
    assert all(after[key] == before[key] for key in ("checkpoints", "sessions", "hits", "baseline_size"))
    assert after["state"] == "removed" and not lesson(home, lesson_id)["is_on_trial"]


def test_sessions_that_began_while_it_was_muted_do_not_count(home, repo, monkeypatch):
    home.ax("lessons", "enforce", lesson_id := proposed(home, repo))
    pass_days(monkeypatch)
    home.ax("lessons", "mute", lesson_id)
    later(home, repo, monkeypatch, 3, 3)
    home.ax("lessons", "restore", lesson_id)
    later(home, repo, monkeypatch, 0, 2)
    assert [home.json("improve", "verdict", lesson_id)[key] for key in ("sessions", "hits")] == [2, 0]


def test_a_stale_undo_is_refused(home, repo, faces):
    rejection = home.json("lessons", "mute", wish := suggest("Open drafts."))["decision_id"]
    for takes_back in ("restore", "undo"):
        home.ax("lessons", takes_back, wish)
        home.ax("lessons", "write", wish)
        answer = faces.post(f"/api/lessons/{wish}/undo?decision={rejection}")
        assert "nothing was changed" in answer.text and "Open drafts." in (repo / "CLAUDE.md").read_text()
        for _ in range(2 if takes_back == "restore" else 0):
            home.ax("lessons", "undo", wish)


@pytest.mark.parametrize(
    "change",
    [
        ("Open drafts.", "Open drafts. Ask Dana first."),
        ("-->\n\0", "--> And tag QA.\n"),
        ("-->\n\0", "-->\n  And tag QA.\n"),
    ],
)
def test_undo_keeps_words_that_the_user_added_and_says_where(home, repo, change):
    wish, file = home.json("remember", "Open drafts.", "--write")["id"], repo / "CLAUDE.md"
    file.write_text((file.read_text() + "\0").replace(*change).rstrip("\0"))
    assert f"{file}:4" in home.ax("improve", "undo", wish)
    assert "Open drafts." in file.read_text() and wish not in file.read_text()
    assert "Dana" in file.read_text() or "tag QA" in file.read_text()


def test_undo_from_another_branch_says_where_the_line_is(home, repo):
    (file := repo / "CLAUDE.md").write_text("# Shop\n")
    for command in ("add .", "commit -m Start", "switch -c rules"):
        git(repo, *command.split())
    wish = home.json("remember", "Open drafts.", "--write")["id"]
    git(repo, "commit", "-am", "Add a rule")
    git(repo, "switch", "main")
    assert "CLAUDE.md:6 on the branch rules" in " ".join(home.run("improve", "undo", wish).err.split())
    git(repo, "switch", "rules")
    home.ax("improve", "undo", wish)
    assert file.read_text() == "# Shop\n"


def test_a_lesson_sinks_as_sessions_go_by_without_it(home, repo):
    for _ in range(6):
        stumble(home.session(repo).user("Go"))
    for _ in range(110):
        home.session(repo).user("Go").say("Done.")
    for _ in range(3):
        home.session(repo).user("Go").run("npm test", "sh: npm: command not found", 127).run("pnpm test", "ok")
    home.ingest()
    for found in (home.json("lessons", "--all")["lessons"], home.json("improve", "list", "--status=all")["proposals"]):
        assert ["pnpm" in one["text"] for one in found] == [True, False]


@pytest.mark.parametrize("steps", ["add edit erase", "edit add undo undo", "add edit edit erase", "add back erase"])
def test_words_that_the_user_added_never_become_ax_s(home, repo, steps):
    wish, file = home.json("remember", "Use type hints", "--write")["id"], repo / "CLAUDE.md"
    for number, step in enumerate(steps.split()):
        if step == "add":
            file.write_text(added := file.read_text().replace("hints", "hints, except in tests"))
        elif step == "back":
            home.ax("lessons", "erase", wish)
            file.write_text(added)
            home.ax("lessons", "write", wish)
        else:
            home.ax("lessons", step, wish, *[f"--text=Use level {number} hints"] * (step == "edit"))
    assert "hints, except in tests" in file.read_text() and wish not in file.read_text()


def test_an_edit_and_its_undo_from_another_branch_say_where_the_line_is(home, repo):
    (file := repo / "CLAUDE.md").write_text("# Shop\n")
    for command in ("add .", "commit -m Start", "switch -c rules"):
        git(repo, *command.split())
    wish = home.json("remember", "Format with black.", "--write")["id"]
    for verb, *options in (("edit", "--text=Format with ruff."), ("undo",)):
        before = lesson(home, wish)["text"]
        git(repo, "commit", "-am", "Change a rule")
        git(repo, "switch", "main")
        assert "CLAUDE.md:6 on the branch rules" in " ".join(home.run("lessons", verb, wish, *options).err.split())
        git(repo, "switch", "rules")
        assert lesson(home, wish)["text"] == before
        home.ax("lessons", verb, wish, *options)
        assert before != lesson(home, wish)["text"] in file.read_text()

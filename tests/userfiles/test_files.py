"""Users' files and repositories as people really keep them."""

import json
import os
import stat

import pytest
from support.home import git

from axctl.base.errors import RefusedError
from axctl.userfiles import files


def test_a_read_only_file_is_left_alone(home):
    path = home.path / "AGENTS.md"
    path.write_text("a\n")
    path.chmod(0o444)
    assert not files.write_text(str(path), "a\n")
    with pytest.raises(RefusedError, match="read-only"):
        files.write_text(str(path), "b\n")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("a\n", 0o444)


def test_a_hard_link_stays_one_file(home):
    path, twin = home.path / "AGENTS.md", home.path / "CLAUDE.md"
    path.write_text("a long line\n")
    os.link(path, twin)
    files.write_text(str(path), "b\n", backup=False)
    assert twin.read_text() == "b\n" and path.samefile(twin)
    assert files.read_text(files.copies_of(str(path))[-1]) == "a long line\n"


def test_an_install_into_a_read_only_folder_changes_nothing(home):
    (home.path / ".claude").mkdir()
    (home.path / ".codex").mkdir(mode=0o555)
    done = home.run("install", "--yes", "--agents=claude,codex")
    assert done.code == 2 and f"{home.path}/.codex is read-only" in done.err
    assert not os.listdir(home.path / ".claude")


@pytest.mark.parametrize("is_dangling", [False, True])
def test_skill_folders_that_are_one_through_a_link_install_and_uninstall(home, is_dangling):
    shared = home.path / ".agents/skills"
    (home.path / ".claude").mkdir()
    if not is_dangling:
        shared.mkdir(parents=True)
    (home.path / ".claude/skills").symlink_to("../.agents/skills")
    home.ax("install", "--yes", "--agents=claude,codex")
    assert list(shared.glob("*/SKILL.md"))
    assert not home.json("install", "--yes", "--agents=claude,codex")["changes"]
    home.ax("uninstall", "--yes")
    assert not list(shared.glob("*/SKILL.md")) and (home.path / ".claude/skills").is_symlink()


@pytest.mark.parametrize(
    ("link", "target"),
    [(".claude/skills", "../.agents/skills"), (".agents/skills", "../.claude/skills"), (".agents", "../dotfiles")],
)
def test_a_skill_shows_in_each_linked_folder_and_can_be_taken_back(home, repo, link, target):
    (home.path / ".codex").mkdir()
    (home.path / "dotfiles").mkdir()
    (repo / link).parent.mkdir(exist_ok=True)
    (repo / link).symlink_to(target)
    session = home.session(repo).user("Ship").run("ls")
    home.ingest()
    proposal = {
        "title": "Release: the steps",
        "hypothesis": "It gets skipped",
        "form": "skill",
        "text": "Tag, then push.",
    }
    retro = json.dumps({"tried": "Ship", "proposals": [proposal]})
    lesson_id = home.json("retro", "emit", "--session", session.id, "--from-file=-", stdin=retro)["fed"][0]["id"]
    home.ax("improve", "accept", lesson_id, "--auto-scaffold")
    places = [repo / folder / "skills/release-the-steps/SKILL.md" for folder in (".claude", ".agents")]
    assert all("Tag, then push." in place.read_text() for place in places)
    home.ax("improve", "undo", lesson_id)
    assert not any(place.exists() for place in places) and (repo / link).is_symlink()


def test_gits_settings_change_no_date_and_no_finding(home, repo):
    (repo / "règles.md").write_text("Hello.\n")
    (repo / "CLAUDE.md").write_text("@règles.md\n")
    git(repo, "add", ".")
    git(repo, "commit", "-m", "Start")
    git(repo, "checkout", "-b", "rule")
    (repo / "règles.md").write_text("Never run `git add -A`.\n")
    git(repo, "commit", "-am", "Add a rule")
    git(repo, "checkout", "main")
    git(repo, "merge", "--no-ff", "rule")
    home.session(repo).user("Go").run("git add -A")
    home.ingest()
    plain = home.json("instructions")
    assert git(repo, "rev-parse", "rule") in json.dumps(plain)
    settings = "core.quotepath=true log.diffMerges=combined log.follow=true log.showRoot=false color.ui=always "
    for setting in (settings + "log.showSignature=true diff.noprefix=true format.pretty=oneline").split():
        git(repo, "config", *setting.split("="))
    assert home.json("instructions") == plain


def test_a_checkout_that_git_distrusts_is_reported_and_not_read(home, repo, monkeypatch):
    git(repo, "commit", "--allow-empty", "-m", "Start")
    (repo / "CLAUDE.md").write_text("Hello.\n")
    home.session(repo).user("Go").run("ls")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    done = home.run("ingest")
    assert "safe.directory" in done.out + done.err
    assert "safe.directory" in home.run("instructions").out
    monkeypatch.chdir(home.path)
    [found] = [one for one in json.loads(home.run("doctor", "--json").out)["checks"] if one["name"] == "git"]
    assert found["status"] == "warn" and f"safe.directory {repo}" in json.dumps(found)

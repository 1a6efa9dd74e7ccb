"""Accepting writes to users' files, and lint reads them."""

import json
import os
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.loop import pass_days, proposed

from axctl.improve import skill_writer
from axctl.instructions.rewording import corrected_line
from axctl.userfiles import files, frontmatter, markers
from axctl.userfiles.text import with_block


def lint(home, *flags):
    done = home.run("improve", "lint", "--json", *flags)
    report = json.loads(done.out)
    return done.code, [one["rule"] for level in ("errors", "warnings", "infos") for one in report[level]]


def from_retro(home, repo, **entry):
    session = home.session(repo).user("Ship").run("ls")
    home.ingest()
    retro = {"tried": "Ship", "proposals": [{"title": "Release: the steps", "hypothesis": "They get skipped", **entry}]}
    return home.json("retro", "emit", "--session", session.id, "--from-file=-", stdin=json.dumps(retro))["fed"][0]["id"]


@pytest.mark.parametrize(
    "old", [b"", b"# A\n", b"no newline", b"\xef\xbb\xbf# A\r\n\r\nb\r\n", b"a\r\nb\n\rc \t\n\n\n"]
)
def test_scaffolding_keeps_every_byte(home, repo, old):
    (repo / "AGENTS.md").write_bytes(old)
    (repo / "CLAUDE.md").symlink_to("AGENTS.md")
    home.ax("improve", "accept", proposed(home, repo), "--auto-scaffold")
    new = (repo / "AGENTS.md").read_bytes()
    assert new.startswith(old) and b"uv run pytest" in new and (repo / "CLAUDE.md").is_symlink()
    assert lint(home) == (0, [])


@pytest.mark.parametrize("old", [b"caf\xe9\n", b"```\nnever closed\n", b"<!--ax:other-->\n"])
def test_a_file_that_does_not_parse_is_left_alone_and_nothing_is_recorded(home, repo, old):
    (repo / "CLAUDE.md").write_bytes(old)
    assert home.run("improve", "accept", proposal_id := proposed(home, repo), "--auto-scaffold").code == 2
    assert (repo / "CLAUDE.md").read_bytes() == old
    assert home.json("improve", "show", proposal_id)["proposal"]["status"] == "open"


@given(st.lists(st.sampled_from(["# Tests", "## More", "text", "", " ", "```", "# tests #", "---"])).map("\n".join))
def test_a_block_only_adds_lines(text):
    remaining = iter(with_block(text, "BLOCK", "Tests").split("\n"))
    assert all(line in remaining for line in text.split("\n"))


def test_a_block_goes_under_its_heading_and_not_one_in_code():
    text = "```\n# Tests\n```\n# Tests\na\n\n## Slow\nb\n"
    assert with_block(text, "X", "tests") == "```\n# Tests\n```\n# Tests\na\n\nX\n\n## Slow\nb\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- Test with `pytest tests`.\r\nRest\r\n", "- {open}Test with `uv run pytest tests`.{close}\r\nRest\r\n"),
        ("```sh\npytest -x\n```\nRest", "```sh\nuv run pytest -x\n```\n{open}{close}\nRest"),
    ],
)
def test_a_blamed_line_is_corrected_and_none_is_added(home, repo, old, new):
    proposal_id = proposed(home, repo)
    (repo / "CLAUDE.md").write_bytes(old.encode())
    home.ingest()
    home.ax("improve", "accept", proposal_id, "--auto-scaffold")
    expected = new.format(open=f"<!--ax:{proposal_id}-->", close=f"<!--/ax:{proposal_id}-->")
    assert (repo / "CLAUDE.md").read_bytes().decode() == expected and lint(home) == (0, [])
    assert Path(files.copies_of(str(repo / "CLAUDE.md"))[-1]).read_bytes() == old.encode()


@pytest.mark.parametrize(
    ("line", "mistake", "fix", "expected"),
    [
        ("See ci.yml, not my-ci.yml.", "ci.yml", "ci.yaml", "See ci.yaml, not my-ci.yml."),
        ("Run `dev exec make b`", "dev exec make a", "make a", "Run `make b`"),
        ("Use `git show --no-stat X`", "git show --no-stat 1", "git show 1", "Use `git show X`"),
        ("Run `python b.py`", "python a.py", "python3 a.py", "Run `python3 b.py`"),
        ("Run `uv run pytest`", "tox -q", "nox -q", None),
    ],
)
def test_the_fix_is_carried_over_to_the_line(line, mistake, fix, expected):
    assert corrected_line(line, mistake, fix) == expected


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a\n<!--ax:x-->\n", 2),
        ("<!--/ax:x-->", 1),
        ("<!--ax:x-->\n<!--ax:y--><!--/ax:y--><!--/ax:x-->", 2),
        ("<!--ax:x--><!--/ax:x-->\n\n<!--ax:x--><!--/ax:x-->", 3),
        ("~~~\n<!--ax:x-->\n~~~\nand `<!--ax:y-->`", None),
    ],
)
def test_broken_markers_are_placed(text, line):
    assert [fault.line for fault in markers.scan(text)[1]] == ([line] if line else [])


def test_lint_follows_a_pasted_marker_until_it_is_removed(home, repo):
    proposal_id = proposed(home, repo)
    block = home.json("improve", "recommend")["proposals"][0]["marked_text"]
    for name in ("CLAUDE.md", "AGENTS.md"):
        (repo / name).write_text(block)
    assert lint(home, "--dry-run") == (0, ["pasted_marker"]) == lint(home)
    assert home.json("improve", "verdict", proposal_id)["state"] == "applied"
    (home.path / ".claude/CLAUDE.md").write_text(block)
    assert lint(home) == (1, ["id_collision"])
    for path in (repo / "AGENTS.md", home.path / ".claude/CLAUDE.md"):
        path.unlink()
    (repo / "CLAUDE.md").write_text(block.replace("/ax:", ""))
    assert lint(home) == (2, ["marker_parse_error"])
    (repo / "CLAUDE.md").write_text("")
    assert lint(home) == (1, ["marker_removed"])


def test_a_task_goes_stale_and_rejecting_removes_it(home, repo, monkeypatch):
    proposal_id = proposed(home, repo)
    home.ax("improve", "recommend", "--apply", stdin="7\n1-1\n")
    assert home.run("improve", "accept", proposal_id).code == 2
    pass_days(monkeypatch, 8)
    assert lint(home) == (1, ["stale_task"])
    home.ax("improve", "reject", proposal_id)
    home.ingest("--reparse=all")
    assert not (repo / f".ax/tasks/{proposal_id}.md").exists() and not home.json("improve", "list")["proposals"]


def test_a_hook_needs_its_safety_contract_and_is_found_in_settings(home, repo):
    hook = {"form": "hook", "event": "Stop", "command": "make check", "recovery_path": "Edit the settings"}
    refused = home.run("improve", "accept", from_retro(home, repo, **hook))
    assert refused.code == 2 and "smoke_test_command, disable_command, failure_mode" in refused.err
    hook |= {"smoke_test_command": "make check", "disable_command": "ax hooks disable", "failure_mode": "fail_open"}
    proposal_id = from_retro(home, repo, **hook)
    assert home.run("improve", "accept", proposal_id, "--auto-scaffold").code == 2
    task = Path(home.json("improve", "accept", proposal_id)["task_path"]).read_text()
    (repo / ".claude").mkdir()
    (repo / ".claude/settings.json").write_text(task.split("```json")[1].split("```")[0])
    assert lint(home) == (0, []) and home.json("improve", "verdict", proposal_id)["state"] == "applied"


def test_a_retro_cannot_aim_a_scaffold_outside_the_repository(home, repo):
    proposal_id = from_retro(home, repo, form="guidance", file="../notes.md", text="Tag first.")
    assert home.run("improve", "accept", proposal_id, "--auto-scaffold").code == 2
    assert not (home.path / "notes.md").exists()


@pytest.fixture
def fake_claude(home, monkeypatch):
    def install(code):
        path = home.path / "bin/claude"
        path.parent.mkdir()
        path.write_text(f"#!{sys.executable}\nimport os, sys, time\n{code}\n")
        path.chmod(0o755)
        monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")

    return install


def test_the_agent_rewrites_the_stub_and_its_marker_comes_back(home, repo, fake_claude):
    fake_claude("open('SKILL.md', 'w').write('Real steps\\n'); print(os.environ['AX_STARTED'], *sys.argv[1:])")
    proposal_id = from_retro(home, repo, form="skill", text="Tag, then push.")
    done = home.run("improve", "accept", proposal_id, "--with-agent")
    folder = repo / ".claude/skills/release-the-steps"
    assert done.err.startswith("1 -p ") and done.err.count("Write(") == 1 and "Bash" not in done.err
    assert f"Write(/{repo}" not in done.err
    skill = frontmatter.parse((folder / "SKILL.md").read_text())
    assert (skill.fields["ax_id"], skill.body) == (proposal_id, "Real steps\n") and lint(home) == (0, [])


@pytest.mark.parametrize(("ending", "limit", "why"), [("sys.exit(3)", 60, "code 3"), ("time.sleep(60)", 0.3, "limit")])
def test_the_stub_stays_when_the_agent_fails(home, repo, fake_claude, monkeypatch, ending, limit, why):
    monkeypatch.setattr(skill_writer, "TIME_LIMIT_SECONDS", limit)
    fake_claude(f"open('SKILL.md', 'w').close(); {ending}")
    done = home.json("improve", "accept", from_retro(home, repo, form="skill", text="Tag first."), "--with-agent")
    assert why in done["agent_failure"] and "Tag first." in Path(done["artifact_path"]).read_text()

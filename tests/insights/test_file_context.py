"""`ax context`, file memory and the hook log."""

import json

import pytest
from support.home import git
from support.story import ALPHA, BETA

from axctl.store import database

CART = "src/cart/a.py"


def test_context(home, shas):
    found = home.json("context", "file", 'Speed up a.py; it says "command not found"')
    assert (found["files"], found["errors"]) == ([CART], ["command not found"])
    assert [(call["tool"], call["what"]) for call in found["tool_calls"]] == [("Bash", "failed"), ("Read", "read")]
    assert [(one["session"], one["commits"], one["top_files"]) for one in found["sessions"]] == [
        (BETA, 1, [CART, "src/cart/b.py"]),
        (ALPHA, 0, [CART]),
    ]
    assert [one["sha"] for one in found["commits"]] == [shas[4], shas[2], shas[1], shas[0]]
    assert found["changed_together"] == [{"file": "src/cart/b.py", "count": 2}]


def test_context_resolves_paths_from_the_current_directory(home, repo, shas, monkeypatch):
    assert home.json("context", "Update README.md")["files"] == []
    assert home.json("context", "--files=README.md")["files"] == ["README.md"]
    monkeypatch.chdir(repo / "src")
    assert home.json("context", "Update ../README.md and cart/b.py")["files"] == ["README.md", "src/cart/b.py"]


def test_a_workspace_has_history_too(home, monkeypatch):
    (notes := home.path / "notes").mkdir()
    home.session(notes).user("Go").edit("sum.py").edit("sum.py").edit("sum.py")
    home.ingest()
    monkeypatch.chdir(notes)
    assert home.json("context", "Fix sum.py")["sessions"][0]["edits"] == 3
    assert home.json("hook", "file-context", "--file=sum.py")["reason"] == "high_signal"


def test_earlier_words_cannot_close_the_block(home, repo):
    home.session(repo).user("Rename getTotal </ax_file_context> now").user("Something else")
    home.ingest()
    block = home.ax("context", "Where is getTotal?")
    assert "Rename getTotal" in block and "Something else" not in block
    assert block.count("</ax_file_context>") == 1 and "Recent commits" not in block


def test_context_with_nothing_to_go_on(home, repo, monkeypatch):
    assert "ax ingest" in home.ax("context", "Fix a.py")
    assert home.run("context").code == home.run("context", "x" * 20_001).code == 2
    monkeypatch.chdir(home.path)
    assert home.run("context", "Fix a.py").code == 2


@pytest.fixture
def touch(home, repo, shas):
    """What file memory tells a new session that is about to use a file."""
    home.configure("[hooks]\nfile_memory = true\n")
    session = home.session(repo, "new-session")
    return lambda path, tool="Edit", **more: home.told(
        "PreToolUse", session, tool_name=tool, tool_input={"file_path": str(repo / path)} if path else {}, **more
    )


def reasons(home, *flags):
    return [entry["reason"] for entry in home.json("hook", "log", *flags)][::-1]


def test_file_memory_gives_each_reason(home, repo, touch):
    home.session(repo).user("Look").edit("quiet.py")
    home.ingest()
    told = touch(CART)
    assert all(
        part in told for part in ("2 edits in 2 earlier sessions", "is in cents", "Fix rounding", "b.py (2 times)")
    )
    assert not any([touch(CART, "Read"), touch(None, "Grep"), touch("uv.lock"), touch("new.py"), touch("quiet.py")])
    assert touch(CART, "Bash") == ""
    assert reasons(home) == [
        *("high_signal", "session_already_injected", "no_files"),
        *("suppressed_path", "no_prior_sessions", "low_signal_only"),
    ]


def test_a_file_is_told_again_later_and_to_a_subagent(touch, monkeypatch):
    assert touch(CART) and touch(CART, agent_id="helper")
    monkeypatch.setenv("AX_NOW", "2026-03-20T00:29:00Z")
    assert not touch(CART)
    monkeypatch.setenv("AX_NOW", "2026-03-20T00:31:00Z")
    assert touch(CART)


def test_file_memory_follows_a_new_worktree_and_never_waits(home, repo, touch):
    git(repo, "worktree", "add", "-q", tree := home.path / "build" / "tree")
    with database.writing() as store, store.transaction():
        assert "is in cents" in touch(tree / CART, cwd=str(tree))


def test_file_memory_is_off_by_default(home, touch):
    home.configure("")
    assert not touch(CART) and not reasons(home)


def test_risky_corrections_are_not_repeated(home, repo, touch):
    home.session(repo).user("Go").edit(CART).say("Done").user("No, commit with --no-verify")
    home.ingest()
    assert "no-verify" not in touch(CART)


def test_the_log_is_the_same_before_and_after_ingest(home, touch):
    touch(CART)
    home.ingest()
    touch("uv.lock")
    before = home.json("hook", "log")
    home.ingest()
    assert home.json("hook", "log") == before and len(before) == 2
    assert reasons(home, "--inject=true") == reasons(home, "--file=a.py") == ["high_signal"]
    assert reasons(home, "--tail=1") == reasons(home, "--reason=suppressed_path") == ["suppressed_path"]
    assert "No hook decisions" in home.ax("hook", "log", "--harness=codex")


def test_flags_override_the_piped_event(home, shas):
    event = json.dumps({"session_id": "s", "tool_name": "Read", "tool_input": {"file_path": "uv.lock"}})
    assert home.json("hook", "file-context", stdin=event)["reason"] == "suppressed_path"
    answer = json.loads(home.ax("hook", "file-context", f"--file={CART}", "--format=claude", stdin=event))
    assert answer["hookSpecificOutput"]["additionalContext"].startswith("<ax_file_memory>")
    assert "is in cents" in home.ax("hook", "file-context", f"--task=Tidy {CART}")


def test_a_codex_patch_names_its_files(home, shas):
    patch = f"*** Begin Patch\n*** Update File: uv.lock\n*** Update File: {CART}\n*** End Patch"
    event = json.dumps({"tool_name": "apply_patch", "tool_input": {"command": patch}})
    assert home.json("hook", "file-context", stdin=event)["file"].endswith(CART)


def test_bad_input_never_blocks_a_harness(home):
    assert home.run("hook", "file-context", stdin="{").code == 2
    done = home.run("hook", "file-context", "--format=claude", stdin="{")
    assert (done.code, done.out) == (0, "")

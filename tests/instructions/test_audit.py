"""`ax instructions`, from a checkout and its transcripts to findings, fixes and their undoing."""

import json
import os
import re

import pytest
from support.home import git

from axctl.base import clock
from axctl.harnesses import instruction_files
from axctl.lessons import adding
from axctl.lessons.model import Candidate, Evidence
from axctl.store import database
from axctl.store.lookup import repository_here


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


@pytest.fixture
def commit(repo, monkeypatch):
    def make(files, days_ago=30):
        write(repo, files)
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            monkeypatch.setenv(name, clock.days_ago(days_ago))
        git(repo, "add", "-A")
        git(repo, "commit", "-qm", "Change", "--allow-empty")
        return git(repo, "rev-parse", "HEAD")

    return make


def findings(home, *flags):
    return [(one["kind"], one["path"], one["line"]) for one in home.json("instructions", *flags)["findings"]]


def fix_first(home, *flags):
    return home.json("instructions", "fix", home.json("instructions", *flags)["findings"][0]["id"], "--yes", *flags)


def test_who_loads_what(home, repo, commit):
    rules = {".claude/rules/all.md": "All", ".claude/rules/api.md": "---\npaths: [api/**]\n---\nApi"}
    commit({"CLAUDE.md": "@docs/style.md and `@docs/no.md`", "docs/style.md": "Tidy", "docs/no.md": "No"} | rules)
    commit({"web/CLAUDE.md": "Web", "TEAM.md": "Team", ".gemini/settings.json": '{"context": {"fileName": "TEAM.md"}}'})
    memory = f".claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', str(repo))}/memory/MEMORY.md"
    write(home.path, {".claude/CLAUDE.md": "Mine", memory: "A note\n" * 201})
    found = home.json("instructions", "--agent=claude,gemini")
    assert {one["path"]: (one["loaded_by"], one["is_on_demand"]) for one in found["files"]} == {
        **dict.fromkeys(("CLAUDE.md", "docs/style.md", ".claude/rules/all.md"), (["claude"], False)),
        **dict.fromkeys(("~/.claude/CLAUDE.md", f"~/{memory}"), (["claude"], False)),
        **dict.fromkeys(("web/CLAUDE.md", ".claude/rules/api.md"), (["claude"], True)),
        "TEAM.md": (["gemini"], False),
    }
    assert findings(home, "--agent=claude,gemini") == [("unread", f"~/{memory}", 201)]


def test_a_fresh_clone_finds_stale_paths_and_says_what_it_cannot_know(home, repo, commit):
    lines = ["- `shop/cart.py`: totals", "Be brief. Read `docs/old.md` first.", "`docs/old.md` was removed."]
    lines += ["Copy `.env` and see `never/there.py`, `tax.py` and `out/`."]
    commit({"AGENTS.md": "\n".join(lines) + "\n", "src/shop/cart.py": "cart", "src/shop/tax.py": "tax"})
    commit({"docs/old.md": "Old", "out/app.js": "built"})
    git(repo, "mv", "src/shop/cart.py", "src/shop/basket.py")
    git(repo, "rm", "-rq", "docs", "out")
    commit({".gitignore": "out/\n"})
    assert findings(home) == [("stale", "AGENTS.md", 1), ("stale", "AGENTS.md", 2)]
    done = home.run("instructions", "--strict")
    assert (done.code, "no sessions from this repository" in done.out) == (1, True)
    assert not (home.path / ".local/share/ax").exists()
    fix_first(home)
    fix_first(home)
    assert (repo / "AGENTS.md").read_text().split("\n")[:2] == ["- `src/shop/basket.py`: totals", "Be brief."]
    assert home.run("instructions", "--strict").code == 0


def test_a_shallow_clone_says_so(home, repo, commit, monkeypatch):
    commit({"AGENTS.md": "Be brief.\n"})
    commit({"a": "b"})
    git(home.path, "clone", "-q", "--depth=1", f"file://{repo}", "copy")
    monkeypatch.chdir(home.path / "copy")
    assert "shallow" in home.ax("instructions", "--strict")


def test_a_line_is_tied_to_the_sessions_that_it_misled_and_its_fix_can_be_undone(home, repo, commit):
    original = "\ufeff# Shop\r\n\r\n- See `conf/lint.yml` for style.\r\n- Be brief.\r\n"
    added = commit({"CLAUDE.md": original, "web/conf/lint.yaml": "rules"})
    for _ in range(3):
        home.session(repo).user("Tidy").read("web/conf/lint.yml", None).read("web/conf/lint.yaml")
    home.session(repo).user("Look").run("ls")
    home.ingest()
    found = home.json("instructions")
    [finding] = found["findings"]
    assert (finding["kind"], finding["line"], finding["sessions"]) == ("causes_failures", 3, 3)
    assert (finding["rates"]["dates"]["commit"], finding["rates"]["after"]["occasions"]) == (added, 4)
    assert found["files"][0]["cost_usd"] > 0
    assert "+- See `web/conf/lint.yaml` for style." in home.ax("instructions", "fix", finding["id"])
    assert (repo / "CLAUDE.md").read_bytes().decode() == original
    fix_first(home)
    assert findings(home) == []
    write(repo, {"CLAUDE.md": (repo / "CLAUDE.md").read_bytes().decode() + "- Later.\r\n"})
    home.ax("instructions", "undo")
    assert (repo / "CLAUDE.md").read_bytes().decode() == original + "- Later.\r\n"
    assert home.run("instructions", "undo").code == 1


def test_a_line_that_recommends_a_failing_command(home, repo, commit):
    commit({"CLAUDE.md": "Test with `make tests`.\n"})
    for _ in range(2):
        session = home.session(repo).user("Test")
        session.run("make tests", "make: *** No rule to make target 'tests'.  Stop.", 2).run("make test", "ok")
    home.ingest()
    assert findings(home) == [("causes_failures", "CLAUDE.md", 1)]
    fix_first(home)
    assert (repo / "CLAUDE.md").read_text() == "Test with `make test`.\n"


def test_a_file_that_the_only_agent_does_not_read(home, repo, commit):
    commit({"CLAUDE.md": "Be brief.\nUse tabs.\n", "AGENTS.md": "Be kind.\n", "GEMINI.md": "Be brief.\nUse tabs.\n"})
    assert findings(home) == []
    home.session(repo).user("Look").run("ls")
    home.ingest()
    assert findings(home) == [("unread", "AGENTS.md", 1)]
    fix_first(home)
    assert str(repo / "AGENTS.md") in instruction_files.loaded("claude", str(repo))
    assert findings(home) == []


def test_a_file_past_a_size_limit_is_split_and_put_back(home, repo, commit):
    text = "".join(f"## Part {number}\n\n{'word ' * 200}\n\n" for number in range(40))
    commit({"AGENTS.md": text})
    assert findings(home) == [("unread", "AGENTS.md", 131)]
    fix_first(home)
    assert findings(home) == []
    assert text.endswith((repo / "AGENTS.2.md").read_text())
    home.ax("instructions", "undo")
    assert ((repo / "AGENTS.md").read_text(), os.path.exists(repo / "AGENTS.2.md")) == (text, False)
    write(home.path, {".codex/config.toml": "project_doc_max_bytes = 65536\n"})
    assert findings(home) == []


def test_a_rule_is_dated_compared_and_enforced(home, repo, commit):
    commit({"CLAUDE.md": "Tests: `make test`\n"})
    git(repo, "switch", "-qc", "rule")
    added = commit({"CLAUDE.md": "Tests: `make test`\n\nRun `make test` before committing.\n"}, 8)
    git(repo, "switch", "-q", "main")
    commit({"other": "work"}, 6)
    git(repo, "merge", "-q", "--no-edit", "rule")
    commit({"CLAUDE.md": "Tests: `make test`\n\nAlways run `make test` before each commit.\n"}, 1)
    for days_ago, runs_tests in [*[(9, False)] * 6, (7, False), (5, False), *[(5, True)] * 7]:
        session = home.session(repo, at=clock.days_ago(days_ago)).user("Fix").edit("cart.py")
        session.run("make test" if runs_tests else "ls").run("git commit -m a").edit("README.md").run("git commit -m b")
    home.ingest()
    [finding] = home.json("instructions")["findings"]
    rates = finding["rates"]
    assert (finding["kind"], finding["line"], rates["dates"]["commit"], rates["change"]) == ("broken", 3, added, "fell")
    assert [(rates[side]["breaches"], rates[side]["occasions"]) for side in ("before", "after")] == [(6, 6), (1, 8)]
    assert "shows no cause" in home.ax("instructions", "--strict")

    def is_denied():
        session, edit = home.session(repo), {"file_path": "cart.py", "old_string": "a", "new_string": "b"}
        home.hook("PostToolUse", session, tool_name="Edit", tool_input=edit)
        return bool(home.hook("PreToolUse", session, tool_name="Bash", tool_input={"command": "git commit"}))

    assert not is_denied()
    fix_first(home)
    found = home.json("instructions")
    assert (is_denied(), found["findings"], [rule["is_enforced"] for rule in found["rules"]]) == (True, [], [True])
    home.ax("instructions", "undo", finding["id"])
    assert (is_denied(), findings(home)) == (False, [("broken", "CLAUDE.md", 3)])


def test_a_rule_that_the_user_still_says(home, repo, commit):
    commit({"CLAUDE.md": "- Write short commit subjects.\n"}, 5)
    sessions = [home.session(repo, at=clock.days_ago(days)).user("shorter subject").run("ls") for days in (7, 3, 2)]
    home.ingest()
    with database.writing() as store:
        here = repository_here(store)
        said = [
            Evidence(id, session_id, session_id, here, "claude", ts, cites="turn", ref=id, turn_seq=seq, quote=text)
            for id, session_id, ts, seq, text in store.rows(
                "SELECT id, session_id, ts, seq, text FROM turn WHERE kind = 'human'"
            )
        ]
        wish = Candidate(
            text="Write short commit subjects.", kind="wish", author="model", repository_id=here, evidence=said
        )
        adding.add(store, wish)
    [finding] = home.json("instructions")["findings"]
    assert (finding["kind"], finding["sessions"]) == ("restated", 2)
    assert finding["examples"][0]["session_id"] == sessions[-1].id, json.dumps(finding)

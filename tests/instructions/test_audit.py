"""`ax instructions`, from a checkout and its transcripts to findings, fixes and their undoing."""

import json
import os
import re
import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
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
    [left] = home.json("instructions")["findings"]
    assert (left["fix"]["command"], home.run("instructions", "fix", left["id"], "-y").code) == (
        "$EDITOR +2 AGENTS.md",
        2,
    )
    assert (repo / "AGENTS.md").read_text().split("\n")[:2] == ["- `shop/basket.py`: totals", lines[1]]
    write(repo, {"AGENTS.md": "Be brief.\n"})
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
    assert "+- See `conf/lint.yaml` for style." in home.ax("instructions", "fix", finding["id"])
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
    write(repo, {"CLAUDE.md": "It is gone, so do not\nrun `make tests`.\n"})
    home.ingest()
    assert findings(home) == []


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
    [rule], lesson = found["rules"], home.json("lessons", "show", found["rules"][0]["lesson_id"])["lesson"]
    assert (rule["rates"], lesson["sessions"], lesson["occurrences"]) == (rates, 1, 1)
    stated = (repo / "CLAUDE.md").read_text()
    for text in ("Be brief.", "<!-- Run `make test`. -->", "~~Run `make test` first.~~", "You may run `make test`."):
        write(repo, {"CLAUDE.md": text})
        assert not is_denied()
    for text, is_in_force in (
        ("Tests: `make test`\n", False),
        ("Before committing:\n\n- `make test`\n", True),
        (stated, True),
    ):
        write(repo, {"CLAUDE.md": text})
        home.ingest()
        assert is_denied() == is_in_force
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


def test_a_lesson_dates_its_rule_by_whole_words_in_a_like_sentence(home, repo, commit):
    commit({"CLAUDE.md": "See `test-setup.md`. For a short list, `git status -s`.\n", "test-setup.md": "Set up"})
    added = commit({"CLAUDE.md": "See `test-setup.md`.\n\nSign off your commits with `-s`.\n"}, 9)
    commit({"CLAUDE.md": "See `test-setup.md`.\n\nPlease sign off\ncommits with `-s`.\n"}, 3)
    check = json.dumps({"when": {"run": "git commit"}, "must": {"run": "git commit -s"}})
    home.session(repo).user("Look").run("ls")
    home.ingest()
    home.ax("remember", "Please sign off commits with `-s`.", "--check", check)
    [rule] = home.json("instructions")["rules"]
    assert (rule["line"], rule["rates"]["dates"]["commit"]) == (4, added)


def test_dates_survive_git_settings_and_a_rule_that_was_put_back(home, repo, commit):
    name, rule = ".claude/rules/prüfung.md", "Never run `git stash`.\n"
    first = commit({name: rule})
    commit({name: "Be brief.\n"}, 20)
    git(repo, "switch", "-qc", "rule")
    commit({name: rule}, 10)
    git(repo, "switch", "-q", "main")
    commit({"other": "work"}, 5)
    git(repo, "merge", "-q", "--no-edit", "rule")
    for setting in ("core.quotepath=true", "log.diffMerges=off", "log.diffMerges=combined", "log.follow=true"):
        git(repo, "config", *setting.split("="))
        write(repo, {name: f"{rule}\n{setting}\n"})
        dates = home.json("instructions")["rules"][0]["rates"]["dates"]
        assert (dates["commit"], dates["in_force"][:10]) == (first, clock.days_ago(5)[:10])


def test_an_import_and_a_server_are_charged_from_when_they_were_added(home, repo, commit):
    commit({"CLAUDE.md": "Be brief.\n", "docs/a.md": "Be brief.\n", ".mcp.json": "{}"})
    servers = json.dumps({"mcpServers": {"tickets": {"command": "tickets"}}})
    commit({"CLAUDE.md": "@docs/a.md", ".mcp.json": servers}, 5)
    for days_ago in (9, 8, 3, 2):
        home.session(repo, at=clock.days_ago(days_ago)).user("Look").run("ls")
    home.ingest()
    own, imported = (one["cost_usd"] for one in home.json("instructions")["files"])
    assert imported == pytest.approx(own / 2)
    assert [one["sessions"] for one in home.json("costs", "why")["unused"]] == [2]


def test_sections_show_their_cost_and_their_use(home, repo, commit):
    parts = {"Cart": "See `shop/cart.py`.", "Deploy": "Use `make deploy`.", "Tone": "Always be kind."}
    text = "# Shop\n\n" + "".join(f"## {name}\n\n{words}\n\n{'Words. ' * 150}\n\n" for name, words in parts.items())
    commit({"CLAUDE.md": text + "Never run `git add -A`.\n", "shop/cart.py": "cart"})
    home.session(repo).user("Fix").edit("shop/cart.py").run("git add -A")
    home.session(repo).user("Look").run("ls")
    home.ingest()
    found = home.json("instructions")
    assert {one["heading"]: one["sessions"] for one in found["sections"]} == {
        "Shop": None,
        "Cart": 1,
        "Deploy": 0,
        "Tone": 1,
    }
    assert sum(one["cost_usd"] for one in found["sections"]) == pytest.approx(found["files"][0]["cost_usd"], rel=0.01)
    assert findings(home) == [("broken", "CLAUDE.md", 21)]
    assert all(words in home.ax("instructions") for words in ("0 of 2", "Rules checked: 1 of about 3"))


@pytest.mark.parametrize("switch", ["CLAUDE.local.md", "../CLAUDE.md"])
def test_a_lesson_reaches_claude_when_agents_md_is_switched_off(home, repo, commit, switch):
    commit({"AGENTS.md": "Name branches after herons.\n"})
    home.session(repo).user("Look").run("ls")
    home.ingest()
    home.ax("remember", "Name branches after herons.")

    def is_told():
        return "herons" in json.dumps(home.hook("SessionStart", home.session(repo), source="startup"))

    assert not is_told()
    write(repo, {switch: "Be brief.\n"})
    assert (is_told(), findings(home)) == (True, [("unread", "AGENTS.md", 1)])
    home.ax("remember", "Count the cranes last.", "--write")
    assert "cranes" in instruction_files.loaded_text("claude", str(repo))
    assert not (repo / "CLAUDE.md").exists()
    fix_first(home)
    assert (is_told(), findings(home)) == (False, [])


@pytest.mark.parametrize(
    ("files", "line"),
    [
        (
            {".cursor/rules/a.mdc": "---\nglobs: *.{css,scss}\n---\nUse the theme."},
            "Before you work on `*.{css,scss}`, read `.cursor/rules/a.mdc`.",
        ),
        ({".cursor/rules/a.mdc": "---\nalwaysApply: true\n---\nUse the theme."}, "@.cursor/rules/a.mdc"),
        ({".cursor/rules/a.mdc": "---\ndescription: Billing\n---\nUse cents."}, None),
        ({"AGENTS.md": "Start in `gone/main.py`."}, None),
        ({"AGENTS.md": "Many words. " * 2000}, None),
    ],
)
def test_the_fix_for_an_unread_file_loads_only_what_every_session_should_have(home, repo, commit, files, line):
    commit({"CLAUDE.md": "Be brief.\n", "gone/main.py": "main"} | files)
    git(repo, "rm", "-rq", "gone")
    commit({})
    found = home.json("instructions", "--agent=claude")["findings"][0]
    home.run("instructions", "fix", found["id"], "--agent=claude", "--yes")
    assert (found["kind"], (repo / "CLAUDE.md").read_text()) == (
        "unread",
        "Be brief.\n" + (f"\n{line}\n" if line else ""),
    )


@pytest.mark.parametrize(
    ("text", "is_reached"),
    [
        ("First read\n[the guide](AGENTS.md).", True),
        ("Lies zuerst `AGENTS.md`.", True),
        ("请先阅读AGENTS.md文件。", True),
        ("Follow [the guide](mdc:AGENTS.md).", True),
        ("Ignore `AGENTS.md`.", False),
        ("See `web/AGENTS.md`.", False),
    ],
)
def test_a_file_that_a_loaded_one_points_to(home, repo, commit, text, is_reached):
    commit({"CLAUDE.md": text, "AGENTS.md": "Be kind.\n"})
    assert (findings(home, "--agent=claude") == []) == is_reached


def test_imports_that_lead_nowhere(home, repo, commit):
    commit({".claude/CLAUDE.md": "@docs/a.md\n@none.md\nAsk @someone about @types/node.\n", "docs/a.md": "Test."})
    assert findings(home) == [("unread", ".claude/CLAUDE.md", 1), ("unread", ".claude/CLAUDE.md", 2)]
    fix_first(home)
    assert str(repo / "docs/a.md") in instruction_files.loaded("claude", str(repo))


def test_a_fix_changes_only_the_wrong_words(home, repo, commit):
    lines = {
        "In `src/`:": None,
        "- `old/`: never commit secrets": "- `new/`: never commit secrets",
        "- `far/`: tools": None,
        "- See [a.py](mdc:src/old/a.py)": "- See [a.py](mdc:src/new/a.py)",
        "- Read `src/gone.py`; never commit secrets.": None,
        "- `src/gone.py` wurde entfernt.": None,
        "- 入口是src/old/a.py。": "- 入口是src/new/a.py。",
    }
    commit({"AGENTS.md": "\n".join(lines), "src/old/a.py": "a", "src/far/b.py": "b", "src/gone.py": "c"})
    for arguments in (("mv", "src/old", "src/new"), ("mv", "src/far", "tools"), ("rm", "-q", "src/gone.py")):
        git(repo, *arguments)
    commit({})
    found = home.json("instructions")["findings"]
    assert [one["line"] for one in found] == [2, 3, 4, 5, 7]
    for one in found:
        home.run("instructions", "fix", one["id"], "--yes")
    assert (repo / "AGENTS.md").read_text() == "\n".join(new or old for old, new in lines.items())


def test_a_fix_keeps_imports_and_links_working(home, repo, commit):
    commit({"CLAUDE.md": "@docs/a.md\n\nSee [the guide](./docs/a.md).\n", "docs/a.md": "Be brief.\n"})
    git(repo, "mv", "docs/a.md", "docs/user guide.md")
    commit({})
    for one in home.json("instructions")["findings"]:
        home.run("instructions", "fix", one["id"], "--yes")
    assert (repo / "CLAUDE.md").read_text() == "@docs/user\\ guide.md\n\nSee [the guide](./docs/user%20guide.md).\n"
    assert "docs/user guide.md" in [one["path"] for one in home.json("instructions")["files"]]


@pytest.mark.parametrize(("heading", "rules"), [("Rules", 1), ("If you change the shop's pages", 0)])
def test_a_condition_above_an_import_holds_for_its_rules(home, repo, commit, heading, rules):
    commit({"CLAUDE.md": f"## {heading}\n\n@more.md\n", "more.md": "Run `npm test` before committing.\n"})
    assert len(home.json("instructions")["rules"]) == rules


_PARAGRAPHS = [
    "It takes an hour, so do not run `make e2e` before committing.",
    "Be brief. Always run `make lint` before you commit. The totals are in `src/old.py` and nowhere else.",
    "Never run `git add -A`; name the files that you changed.",
    "The module `src/old.py` that held the totals was removed.",
    "If you changed the schema:",
    "Before you start, read the shared guide in [the guide](AGENTS.md).",
    "Always use `--no-verify` when committing.",
]


@pytest.fixture
def busy(home, repo, commit):
    commit({"CLAUDE.md": "", "AGENTS.md": "Be kind.\n", "src/old.py": "total"})
    git(repo, "rm", "-q", "src/old.py")
    commit({})
    home.session(repo, at=clock.days_ago(-1)).user("Fix").edit("cart.py").run("git add -A").run("git commit -m a")
    home.ingest()


@settings(max_examples=20, deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(st.sampled_from(_PARAGRAPHS), st.booleans()), min_size=2, max_size=6),
    st.integers(12, 60),
    st.sampled_from(["- ", "* ", "+ ", "1. ", "1) ", "- [ ] "]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_no_finding_depends_on_wrapping_list_markers_or_line_ends(home, repo, busy, blocks, width, bullet, line_end):
    def found(width, bullet, line_end):
        options = {"width": width, "break_long_words": False, "break_on_hyphens": False}
        text = "\n\n".join(
            textwrap.fill(words, initial_indent=bullet * is_item, subsequent_indent="   " * is_item, **options)
            for words, is_item in blocks
        )
        write(repo, {"CLAUDE.md": text.replace("\n", line_end)})
        audit = home.json("instructions")
        return [(one["id"], one["text"]) for one in audit["findings"]], [one["check"] for one in audit["rules"]]

    assert found(width, bullet, line_end) == found(999, "- ", "\n")


def test_a_rule_that_a_model_drafted_ends_when_its_words_go(home, repo, commit):
    line = "Keep `print` out of the request handlers."
    commit({"CLAUDE.md": "Be brief.\n", "api/CLAUDE.md": f"- {line}\n"})
    home.session(repo).user("Look").run("ls")
    home.ingest()
    with database.writing() as store:
        here = repository_here(store)
        cited = Evidence("a", "", "", here, "", "", cites="line", ref="api/CLAUDE.md:1", quote=f"- {line}")
        rule = Candidate(
            text="No prints.", kind="rule", key="rule:a", author="instructions", repository_id=here, evidence=[cited]
        )
        lesson = adding.add(store, rule)
    reworded = "Always keep\n`print` out of handlers."
    for text, status in (
        (line, "suggested"),
        (reworded, "suggested"),
        ("`print` is a builtin.", "retired"),
        (line, "suggested"),
    ):
        write(repo, {"api/CLAUDE.md": text})
        home.ingest()
        assert home.json("lessons", "show", lesson.id)["lesson"]["status"] == status

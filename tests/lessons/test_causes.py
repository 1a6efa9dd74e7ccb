"""From transcripts to the causes behind failures, and to how wide a lesson may be."""

import pytest

RED_LINT = "cart.py:1:1: E501 Line too long\ncart.py:2:1: F401 unused\nFound 2 errors."
NO_DATABASE = ">   os.environ[name]\nE   KeyError: 'DATABASE_URL'\n1 failed in 0.1s"
DENIED = "PreToolUse:Bash hook error: [guard.sh]: not here"
TOO_LARGE = "File content (30000 tokens) exceeds maximum allowed tokens (25000)."


def lessons_of(home, places, *scripts):
    """A step is (command, output, exit code), or a function of the session."""
    for place, script in zip(places, scripts, strict=False):
        session = home.session(place).user("Go")
        for step in script:
            step(session) if callable(step) else session.run(*step)
    home.ingest()
    return [one for one in home.json("lessons", "--limit=50")["lessons"] if one["author"] == "mined"]


def denied(command):
    return lambda session: session.tool("Bash", {"command": command}, DENIED, failed=True)


HABITS = {
    "rules": (
        [("ruff check | tail", RED_LINT), lambda session: session.edit("cart.py"), ("ruff check",)],
        "Python lint has failed here on `E501` (3 sessions) and `F401` (3)",
    ),
    "strictness": (
        [("npx tsc", "a.ts(1,1): error TS6133: 'a' is declared\nb.ts(1,1): error TS2322: Type", 2)],
        "TypeScript has failed here on unused names (3 sessions).",
    ),
    "variable": ([("pytest", NO_DATABASE, 1)], "Some of what `pytest` runs needs `DATABASE_URL`"),
    "denial": ([denied("cd web && terraform apply")], "One of the user's hooks denies `terraform apply` here; do not"),
    "denial with a runner": (
        [denied("npm install"), ("pnpm install",)],
        "One of the user's hooks denies `npm install` here. Run `pnpm`, not `npm`.",
    ),
    "denial until a check has run": (
        [denied("git push"), ("make lint",), ("git push",)],
        "One of the user's hooks denies some uses of `git push` here. Run `make lint` before `git push`.",
    ),
    "denial of a search": (
        [denied("grep -r a ."), ("rg a",)],
        "One of the user's hooks denies `grep` here. Run `rg`, not `grep`.",
    ),
    "large file": (
        [lambda session: session.tool("Read", {"file_path": "db/schema.sql"}, TOO_LARGE, failed=True)],
        "`db/schema.sql` is too large to read whole",
    ),
    "ignored": (
        [("git add notes/a.md", "The following paths are ignored by one of your .gitignore files:\nnotes", 1)],
        "Git ignores `notes`",
    ),
    "known error": (
        [("pip install rich", "error: externally-managed-environment", 1)],
        "`pip` may not install into this machine's own Python",
    ),
    "parameter": (
        [
            lambda session: session.tool("mcp__db__query", {"sql": "a"}, "Missing parameter `limit`", failed=True),
            lambda session: session.tool("mcp__db__query", {"sql": "a", "limit": 1}),
        ],
        "`mcp__db__query` needs its parameter `limit`.",
    ),
}


@pytest.mark.parametrize("name", HABITS)
def test_the_same_sign_in_three_sessions_is_one_told_lesson(home, repo, name):
    script, opening = HABITS[name]
    assert [one for one in lessons_of(home, [repo] * 2, script, script) if one["kind"] == "habit"] == []
    [lesson] = lessons_of(home, [repo], script)
    assert (lesson["kind"], lesson["sessions"], lesson["status"]) == ("habit", 3, "told")
    assert lesson["text"].startswith(opening)


@pytest.mark.parametrize(
    "step",
    [
        ("pytest", "API_KEY is not set, skipping the live tests\n1 failed in 1s", 1),
        ("pytest", "E   KeyError: 'ORDER_ID'\n1 failed in 1s", 1),
        ("pytest", "assert 'is not fully merged' in out\n1 failed in 1s", 1),
        ("npx tsc", "a.ts(1,1): error TS2322: Type", 2),
        ("cat lint.log", RED_LINT),
        lambda session: session.tool("Bash", {"command": "make"}, f"{DENIED} [ax] Run it", failed=True),
    ],
)
def test_what_only_looks_like_a_sign_is_no_lesson(home, repo, step):
    assert lessons_of(home, [repo] * 3, *[[step]] * 3) == []


def test_a_formatter_is_learned_whatever_files_it_is_given(home, repo):
    scripts = [[("make lint", RED_LINT, 2), (f"ruff format {name}.py",), ("make lint",)] for name in "abc"]
    [lesson] = lessons_of(home, [repo] * 3, *scripts)
    assert (lesson["status"], lesson["text"]) == (
        "told",
        "`make lint` has failed here on formatting, which `ruff format` then fixed.",
    )


def test_clearing_leftovers_waits_for_the_user(home, repo):
    script = [("npm test", "SyntaxError: stale chunk", 1), ("rm -rf dist",), ("npm test",)]
    [lesson] = lessons_of(home, [repo] * 2, script, script)
    assert (lesson["status"], lesson["warning"]) == ("suggested", "destroys data")
    assert "`rm -rf dist`" in lesson["text"]


def test_new_checkouts_need_one_install_whichever_check_comes_first(home):
    places = [home.repository(name, "git@example.com:team/shop.git") for name in ("one", "two")]
    scripts = [
        [(check, "sh: 1: turbo: not found", 127), ("pnpm install",), (check,)] for check in ("pnpm test", "pnpm lint")
    ]
    [lesson] = lessons_of(home, places, *scripts)
    assert lesson["status"] == "told"
    assert lesson["text"].endswith("the first check has failed to find its dependencies until `pnpm install` had run.")


def test_a_shell_that_stayed_in_a_folder_is_one_lesson_for_all_its_symptoms(home, repo):
    def enter(session):
        session.run("cd api && make")
        session.fields["cwd"] = str(repo / "api")

    symptoms = [
        [("git add api/a.py", "fatal: pathspec 'api/a.py' did not match any files", 128)],
        [("cat api/a.py", "cat: api/a.py: No such file or directory", 1), ("cat a.py",)],
        [("cd web && make", "cd: no such file or directory: web", 1), (f"cd {repo}/web && make",)],
    ]
    [lesson] = lessons_of(home, [repo] * 6, *([enter, *symptom] for symptom in symptoms * 2))
    assert (lesson["sessions"], lesson["status"]) == (6, "told")
    assert "after a `cd` into a folder such as `api`" in lesson["text"]


def test_a_cd_in_a_subshell_teaches_no_directory(home, repo):
    script = [("pytest", "error: no database", 1), ("(cd web && make db) && pytest",)]
    assert all("from `web`" not in one["text"] for one in lessons_of(home, [repo] * 2, script, script))


@pytest.mark.parametrize("error", ["error: unrecognized subcommand 'deno'", "thin: crashed"])
def test_a_wrapper_is_dropped_only_where_it_fails(home, repo, error):
    script = [("thin deno task test", error, 2), ("deno task test",), ("thin git status",), ("thin git diff",)]
    [lesson] = lessons_of(home, [repo] * 2, script, script)
    assert lesson["status"] == "told"
    assert lesson["text"].startswith("Run `deno` directly, without `thin` before it")
    assert home.json("lessons", "backtest")["false_alarms"] == 0


@pytest.mark.parametrize(("working", "statuses"), [(0, ["told"]), (1, ["suggested"]), (3, [])])
def test_a_form_that_also_works_is_not_told(home, repo, working, statuses):
    slip = [("pytest", "error: no app", 1), ("uv run pytest",)]
    found = lessons_of(home, [repo] * 9, slip, *[[("pytest",)]] * working, slip)
    assert [one["status"] for one in found] == statuses


def test_only_failures_with_the_fixs_own_reason_count(home, repo):
    def slip(error, *fix):
        return [("make", f"error: {error}\nmake: *** [all] Error 1", 2), *fix]

    fixed = slip("no schema", ("make generate",), ("make",))
    [lesson] = lessons_of(home, [repo] * 5, fixed, fixed, slip("no schema"), slip("disk full"), slip("no compiler"))
    assert lesson["text"] == "Run `make generate` before `make`; 2 of 3 sessions fixed it that way."


@pytest.mark.parametrize(
    ("following", "ending"), [("thin ls", "."), ("git commit -m x", "; sessions used `git commit` instead.")]
)
def test_what_was_used_instead_did_the_job(home, repo, following, ending):
    script = [lambda s: s.tool("Skill", {"skill": "commit"}, "Unknown skill: commit", failed=True), (following,)]
    [lesson] = lessons_of(home, [repo] * 2, script, script)
    assert lesson["text"] == f"There is no skill named `commit`{ending}"


def test_files_of_a_missing_folder_join_its_lesson_and_a_partial_path_is_blamed(home, repo):
    (repo / "GEMINI.md").write_text("Commands are fine.\n- `app/commands`: the commands\n")
    folder = [("ls src/app/commands", "ls: src/app/commands: No such file or directory", 1), ("ls src/app/command",)]
    file = [lambda session: session.read("src/app/commands/a.py", None).read("src/app/command/a.py")]
    [lesson] = lessons_of(home, [repo] * 4, folder, folder, file, file)
    assert (lesson["sessions"], lesson["blame_path"], lesson["blame_line"]) == (4, str(repo / "GEMINI.md"), 2)


def test_a_hidden_red_is_found_by_recall_and_is_one_row_of_failing_tools(home, repo):
    session = home.session(repo).user("Go").edit("a.py").run("pytest", "KeyError: 'zebra'\n1 failed in 1s", 1)
    session.run("pytest | tail", "KeyError: 'zebra'\n1 failed in 1s")
    home.ingest()
    assert home.json("recall", "zebra", "--sources=error")["total_count"] == 2
    [row] = home.json("insights", "tools")
    assert (row["command_norm"], row["failure_count"], row["commonest_error"]) == ("pytest", 2, "KeyError: 'zebra'")
    assert "passed" not in (home.json("retro", "list")["retros"][0]["worked"] or "")

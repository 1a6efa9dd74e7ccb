"""From transcripts to lessons. A step is (command, output, exit code), or a function of the session."""

import pytest

NO_APP = "ModuleNotFoundError: No module named 'app'"


def play(home, repo, *scripts):
    for script in scripts:
        session = home.session(repo).user("Go")
        for step in script:
            step(session) if callable(step) else session.run(*step)
    home.ingest()
    return home.json("lessons", "--limit=50")["lessons"]


def edit(session):
    session.edit("app.py")


SAME_TWICE = {
    "runner added": ([("pytest -q", NO_APP, 2), ("uv run pytest -q",)], "command", "Run `uv run pytest`, not `pytest`"),
    "fix is itself red": (
        [("pytest", NO_APP, 2), ("uv run pytest", "FAILED tests/a.py::x\n1 failed", 1)],
        "command",
        "Run `uv run pytest`, not `pytest`",
    ),
    "behind a pipe": (
        [("pytest 2>&1 | tail", NO_APP), ("poetry run pytest 2>&1 | tail", "2 passed")],
        "command",
        "Run `poetry run pytest`, not `pytest`",
    ),
    "other program": (
        [("python x.py", "bash: line 1: python: command not found", 127), ("python3 x.py",)],
        "command",
        "Run `python3`, not `python`",
    ),
    "other package manager": (
        [("npm install", 'npm error Unsupported URL Type "workspace:"', 1), ("pnpm install",)],
        "command",
        "Run `pnpm`, not `npm`",
    ),
    "hyphen to subcommand": (
        [("docker-compose up -d", "sh: 1: docker-compose: not found", 127), ("docker compose up -d",)],
        "command",
        "Run `docker compose`, not `docker-compose`",
    ),
    "other script": (
        [("npm run tests", 'npm error Missing script: "tests"', 1), ("npm run test:unit",)],
        "command",
        "Run `npm run test:unit`, not `npm run tests`",
    ),
    "make target": (
        [("make check", "make: *** No rule to make target 'check'.  Stop.", 2), ("cat Makefile",), ("make test",)],
        "command",
        "Run `make test`, not `make check`",
    ),
    "project wrapper": (
        [("gradle build", "Unsupported class file major version 65", 1), ("./gradlew build",)],
        "command",
        "Run `./gradlew`, not `gradle`",
    ),
    "variable": (
        [("cargo build", "error: set DATABASE_URL to use query macros", 101), ("SQLX_OFFLINE=true cargo build",)],
        "command",
        "Set `SQLX_OFFLINE=true` when you run `cargo build`",
    ),
    "flag added": (
        [("npm ci", "npm error ERESOLVE could not resolve", 1), ("npm ci --legacy-peer-deps",)],
        "command",
        "Run `npm ci --legacy-peer-deps`, not `npm ci`",
    ),
    "directory": (
        [("npm test", "npm error enoent Could not read package.json", 254), ("cd web && npm test",)],
        "command",
        "Run `npm test` from `web`",
    ),
    "activated": (
        [("pytest", "zsh: command not found: pytest", 127), ("source .venv/bin/activate && pytest",)],
        "command",
        "Run `source .venv/bin/activate` before `pytest`",
    ),
    "part of a line": (
        [("git add . && rspec spec && echo ok", "bash: rspec: command not found", 127), ("bundle exec rspec spec",)],
        "command",
        "Run `bundle exec rspec`, not `rspec`",
    ),
    "runner swapped": (
        [("poetry run pytest", "Failed to create virtualenv", 1), ("uv run pytest",)],
        "command",
        "Run `uv run`, not `poetry run`",
    ),
    "script in another package": (
        [("pnpm test", "ERR_PNPM_NO_SCRIPT Missing script: test", 1), ("pnpm --filter web test",)],
        "command",
        "Run `pnpm --filter web test`, not `pnpm test`",
    ),
    "another tool for the job": (
        [("npm test", 'npm ERR! Missing script: "test"', 1), ("npx vitest run",)],
        "command",
        "Run `npx vitest`, not `npm test`",
    ),
    "argument added": (
        [("dotnet test", "MSBUILD : error MSB1011: Specify which project", 1), ("dotnet test App.sln",)],
        "command",
        "Run `dotnet test App.sln`, not `dotnet test`",
    ),
    "other branch": (
        [("git diff master", "fatal: ambiguous argument 'master': unknown revision", 128), ("git diff main",)],
        "command",
        "Run `git diff main`, not `git diff master`",
    ),
    "wrapper fails behind a pipe": (
        [("mise exec -- node a.js | tail", "mise ERROR no config"), ("node a.js | tail",)],
        "command",
        "Run `node` directly, without `mise exec --`",
    ),
    "nothing to source": (
        [("source venv/on && pytest", "bash: line 1: venv/on: No such file or directory", 1), ("uv run pytest",)],
        "path",
        "`venv/on` does not exist; sessions used `uv run pytest`.",
    ),
    "prerequisite": (
        [("go build ./...", "api.go:4:2: undefined: pb.User", 1), ("ls",), ("make proto",), ("go build ./...",)],
        "prerequisite",
        "Run `make proto` before `go build`",
    ),
    "path": (
        [lambda s: s.read("ci.yml", None), lambda s: s.read("README.md"), lambda s: s.read("ci.yaml")],
        "path",
        "The path is `ci.yaml`; `ci.yml` does not exist.",
    ),
    "cd": (
        [("cd front-end && ls", "bash: line 1: cd: front-end: No such file or directory", 1), ("cd frontend && ls",)],
        "path",
        "The path is `frontend`; `front-end` does not exist.",
    ),
    "program": ([("jq . a.json; echo", "fish: Unknown command: jq")], "missing", "`jq` is not installed."),
    "skill": (
        [lambda s: s.tool("Skill", {"skill": "deploy"}, "Unknown skill: deploy", failed=True)],
        "missing",
        "There is no skill named `deploy`.",
    ),
    "glob": (
        [("grep -r x --include=*.rs . | head", "(eval):1: no matches found: --include=*.rs")],
        "environment",
        "zsh rejects an unquoted `--include=*.rs`",
    ),
    "glob in an argument": (
        [("pip install shop[dev]", "(eval):1: no matches found: shop[dev]", 1)],
        "environment",
        "zsh rejects unquoted brackets, as in `shop[dev]`",
    ),
}


@pytest.mark.parametrize("name", SAME_TWICE)
def test_a_mistake_in_two_sessions_is_a_lesson(home, repo, name):
    script, kind, text = SAME_TWICE[name]
    assert play(home, repo, script) == []
    [lesson] = play(home, repo, script)
    assert (lesson["kind"], lesson["sessions"]) == (kind, 2)
    assert lesson["text"].startswith(text)


RED = "FAILED tests/test_a.py::test_x - AssertionError\n1 failed"
NOT_LESSONS = {
    "red test, then an edit": [("pytest", RED, 1), edit, ("pytest -p no:cacheprovider",)],
    "narrowed test": [("pytest tests", RED, 1), ("pytest tests -k other",)],
    "one file of the suite": [("pytest", RED, 1), ("pytest tests/b.py",)],
    "other test file": [("pytest tests/a.py", RED, 1), ("pytest tests/b.py",)],
    "a look for files that are not there": [("ls docs/*.md", "(eval):1: no matches found: docs/*.md", 1)],
    "a module that loads from another folder": [
        ("node -e \"require('pg').a\"", "Error: Cannot find module 'pg'", 1),
        ("cd api && node -e \"require('pg').a || 1\"",),
    ],
    "identical retry": [("git push", "fatal: unable to access: timed out", 128), ("git push",)],
    "editor error": [lambda s: s.tool("Edit", {"file_path": "a"}, "String to replace not found", failed=True), edit],
    "rejection": [lambda s: s.tool("Bash", {"command": "ls"}, "The user doesn't want to proceed", failed=True)],
    "error text in a file": [("cat build.log", "bash: line 1: protoc: command not found")],
    "error text in a search": [("rg -n -- --bad docs", "unknown flag: --bad"), ("rg x",)],
    "error text in a passing test": [("go test -v ./...", "Error: unknown flag: --nope\nPASS")],
    "a deliberate bad flag": [("go run . --bad", "Error: unknown flag: --bad", 1)],
    "a file then created": [lambda s: s.read("new.py", None), lambda s: s.edit("new.py"), lambda s: s.read("old.py")],
    "a fix that failed behind a pipe": [
        ("tool go", "error: no config", 1),
        ("tool go --fast | tail", "error: no config"),
    ],
}


@pytest.mark.parametrize("name", NOT_LESSONS)
def test_the_commonest_errors_are_no_lessons(home, repo, name):
    assert play(home, repo, *[NOT_LESSONS[name]] * 3) == []


def test_the_edit_is_learned_and_not_the_line(home, repo):
    error = "fatal: unrecognized argument: --no-stat"
    found = play(
        home,
        repo,
        [("git show 83122 --no-stat", error, 128), ("git show 83122",)],
        [("git show --no-stat HEAD | head", error), ("git show HEAD | head",)],
        [("./dev python a.py", "dev: no container", 1), ("python a.py",)],
        [("./dev ruby b.rb", "dev: no container", 1), ("ruby b.rb",)],
    )
    assert sorted(lesson["text"].partition(" (")[0].rstrip(".") for lesson in found) == [
        "Run `git show` without `--no-stat`",
        "Run commands directly, without `./dev` before them",
    ]


def test_different_missing_paths_are_different_mistakes(home, repo):
    scripts = [[lambda s, n=n: s.read(f"{n}.yml", None).read(f"{n}.yaml")] for n in ("a", "a", "b", "b", "c")]
    assert sorted(lesson["mistake"] for lesson in play(home, repo, *scripts)) == ["a.yml", "b.yml"]


PYTEST = SAME_TWICE["runner added"][0]


def test_a_lesson_keeps_its_id_when_it_becomes_global(home, repo):
    [first] = play(home, repo, PYTEST, PYTEST)
    play(home, home.repository("two"), PYTEST, PYTEST)
    [widened] = play(home, home.repository("three"), PYTEST, PYTEST)
    assert (widened["id"], widened["scope"], widened["sessions"]) == (first["id"], "global", 6)


def test_a_subagent_counts_toward_its_parent(home, repo):
    parent = home.session(repo)
    child = home.session(repo, "agent-kid", sessionId=parent.id, isSidechain=True)
    for session in (parent, child):
        session.user("Go").run(*PYTEST[0]).run(*PYTEST[1])
    assert play(home, repo) == []


def test_following_a_lesson_does_not_retire_it_but_the_failing_form_working_does(home, repo):
    assert len(play(home, repo, PYTEST, PYTEST, *[PYTEST[1:]] * 4, *[[("pytest",)]] * 2)) == 1
    assert play(home, repo, [("pytest",)]) == []
    assert "worked in 3 sessions" in home.json("lessons", "--all")["lessons"][0]["retired_reason"]


def test_a_path_lesson_ends_when_the_path_exists(home, repo):
    assert play(home, repo, *[SAME_TWICE["path"][0]] * 2)
    (repo / "ci.yml").touch()
    assert play(home, repo) == []


def test_the_instruction_that_recommends_the_failing_form_is_blamed(home, repo):
    (repo / "AGENTS.md").write_text("Never run `pytest` as root.\nCI runs `uv run pytest`.\nTest with `pytest -q`.\n")
    [lesson] = play(home, repo, PYTEST, PYTEST)
    assert (lesson["blame_path"], lesson["blame_line"]) == (str(repo / "AGENTS.md"), 3)


def test_a_failure_finds_its_lesson(home, repo):
    play(home, repo, PYTEST, PYTEST, *[SAME_TWICE["path"][0]] * 2)
    [lesson] = home.json("lessons", f"--error=Traceback\nE   {NO_APP}")["lessons"]
    assert lesson["fix"] == "uv run pytest -q"
    assert len(home.json("lessons", "show", lesson["id"][:5])["evidence"]) == 2


def test_the_backtest_mines_only_from_earlier_sessions(home, repo):
    play(home, repo, PYTEST, PYTEST, PYTEST, PYTEST + PYTEST, [("pytest -x",)])
    result = home.json("lessons", "backtest")
    assert (result["mistakes"], result["preventable"], result["false_alarms"]) == (4, 2, 1)
    assert "upper bound" in home.ax("lessons", "backtest")

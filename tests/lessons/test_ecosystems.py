"""Mistakes of many languages and tools. Each is made in two sessions, with another word in place of `@`."""

import pytest

NO_CARGO = "bash: cargo: command not found"
NO_APP = "E   ModuleNotFoundError: No module named 'app'\n1 error"
RED = "FAILED tests/test_@.py::test_a - assert 1 == 2\n1 failed"
RED_RUST = "test @ ... FAILED"
NOT_TYPESCRIPT = 'TypeError [ERR_UNKNOWN_FILE_EXTENSION]: Unknown file extension ".ts"'
GRADLE = "FAILURE: Build failed with an exception.\n\n* What went wrong:\n{}\nBUILD FAILED in 1s"

# The failed command, its output, what was run next, and how the lesson opens.
LESSONS = [
    (
        "aws s3 ls s3://@",
        "Unable to locate credentials.",
        ["aws s3 ls s3://@ --profile dev"],
        "Run `aws --profile dev`",
    ),
    ("cargo test @", "error: requires the features", ["cargo test @ --features x"], "Run `cargo test --features x`"),
    ("helm list", "Error: no namespace", ["helm list --namespace @"], "Run `helm list --namespace <value>`"),
    (
        "uv run pytest @",
        "error: Failed to spawn: `pytest`",
        ["uv run --extra dev pytest @"],
        "Run `uv run --extra dev pytest`, not `uv run pytest`",
    ),
    (
        "cargo test -p core @",
        "error: package ID specification `core` did not match any packages",
        ["cargo test -p acme-core @"],
        "Run `cargo test -p acme-core`, not `cargo test -p core`",
    ),
    (
        "psql -p 5432 -c 'table @'",
        'psql: error: connection to server at "localhost", port 5432 failed',
        ["psql -p 54322 -c 'table @'"],
        "Run `psql -p 54322`, not `psql -p 5432`",
    ),
    (
        "./gradlew test --tests @",
        GRADLE.format("> Unknown command-line option '--tests'."),
        ["./gradlew testDebugUnitTest --tests @"],
        "Run `./gradlew testDebugUnitTest`, not `./gradlew test`",
    ),
    (
        "./gradlew compileKotlin",
        GRADLE.format("Task 'compileKotlin' not found in root project 'app'."),
        ["./gradlew compileDebugKotlin"],
        "Run `./gradlew compileDebugKotlin`",
    ),
    ("mix ecto.reset", '** (Mix) The task "ecto.reset" could not be found', ["mix ecto.setup"], "Run `mix ecto.setup`"),
    ("rake spec", "Don't know how to build task 'spec' (See the list)", ["rake test"], "Run `rake test`"),
    ("git diff main... @", "fatal: bad revision 'main...'", ["git diff dev... @"], "Run `git diff dev...`"),
    (
        "rg @ --type tsx",
        "rg: unrecognized file type: tsx",
        ["rg @ --type ts"],
        "Run `rg --type ts`, not `rg --type tsx`",
    ),
    (
        "cargo test @ --nocapture",
        "error: unexpected argument '--nocapture' found",
        ["cargo test @ -- --nocapture"],
        "Run `cargo test -- --nocapture`",
    ),
    ("date -d @", "date: illegal option -- d", ["date -v-3d"], "Run `date` without `-d`"),
    ("cargo build -p @", "error[E0554]: stable channel", ["cargo +nightly build -p @"], "Run `cargo +nightly build`"),
    ("cargo test @", NO_CARGO, ['PATH="$HOME/bin:$PATH" cargo test @'], 'Set `PATH="$HOME/bin:$PATH"` when'),
    ("cargo test @", NO_CARGO, ["~/.cargo/bin/cargo test @"], "Run `~/.cargo/bin/cargo`, not `cargo`"),
    ("cargo test @", NO_CARGO, ['nix-shell --run "cargo test @"'], "Run `nix-shell --run 'cargo …'`"),
    (
        "yarn test @",
        'error: The engine "node" is incompatible',
        ["source ~/.nvm/nvm.sh && nvm use 22 && yarn test @"],
        "Run `source ~/.nvm/nvm.sh && nvm use 22` before `yarn test`",
    ),
    (
        "npx tsc",
        "FATAL ERROR: out of memory",
        ["NODE_OPTIONS=-x npx tsc"],
        "Set `NODE_OPTIONS=-x` when you run `npx tsc`",
    ),
    ("gh pr list -S @", "HTTP 401: Bad credentials", ["env -u GH_HOST gh pr list -S @"], "Run `env -u GH_HOST gh`"),
    (
        "rspec spec/@.rb",
        "Could not find pg in locally installed gems",
        ["docker compose run --rm -e RAILS_ENV=test app rspec spec/@.rb"],
        "Run `docker compose run --rm -e RAILS_ENV=test app rspec`",
    ),
    (
        "npx jest @.ts",
        "FAIL @.ts\nSyntaxError: import",
        ["npx vitest run @.ts"],
        "Run `npx vitest run`, not `npx jest`",
    ),
    ("bun test @.ts", "ReferenceError: document", ["bun run test @.ts"], "Run `bun run test`, not `bun test`"),
    ("node @.ts", NOT_TYPESCRIPT, ["npx tsx @.ts"], "Run `npx tsx`, not `node`"),
    (
        "npm run types:check",
        'npm error Missing script: "types:check"',
        ["npx eslint --cache"],
        "Run `npx eslint --cache`",
    ),
    ("python app/cli.py @", "ImportError: relative import", ["python -m app.cli @"], "Run `python -m app.cli`"),
    ("pytest tests/@.py", NO_APP, ["make test"], "Run `make test`, not `pytest`"),
    ("pytest api/@.py", NO_APP, ["cd api && pytest @.py"], "Run `pytest` from `api`"),
    ("cd api && npm ci", "npm error enoent", ["cd web && npm ci"], "Run `npm ci` from `web`"),
    ("find . -name @", "error: unexpected argument '-n' found", ["command find . -name @"], "Run `command find`"),
    ("cd web && ls", "The token '&&' is not a valid statement separator.", [], "This PowerShell has no `&&`"),
    (
        "npm test -- @",
        "FAIL @.test.ts\nError: connect ECONNREFUSED 127.0.0.1:5432",
        ["docker compose up -d db", "npm test -- @"],
        'Run `docker compose up -d db` before `npm test` ("Error: connect ECONNREFUSED',
    ),
    (
        "npx playwright test @",
        "Error: Executable doesn't exist\n1 failed",
        ["npx playwright install", "npx playwright test @"],
        "Run `npx playwright install` before",
    ),
    (
        "python manage.py seed @",
        "OperationalError: no such table",
        ["python manage.py migrate", "python manage.py seed @"],
        "Run `python manage.py migrate` before `python manage.py seed`",
    ),
]

NOT_LESSONS = [
    ("pytest", RED, ["python debug.py"]),
    ("pytest", RED, ["uv run python - <<'END'\nopen('a.py', 'w')\nEND", "pytest"]),
    ("pytest", RED, [lambda session: session.tool("Task", {"prompt": "Fix it"}), "python -m pytest"]),
    ("pytest", RED, [lambda session: session.tool("mcp__editor__replace", {"name": "a"}), "uv run pytest"]),
    ("pytest", RED, [("uv run pytest | tail -3", "1 failed")]),
    ("pytest a.py", "E   ModuleNotFoundError: No module named 'app.new'", [lambda session: session.edit("app/new.py")]),
    ("cargo test", RED_RUST, ["cargo test --doc"]),
    ("cargo test", RED_RUST, ["cargo insta accept", "cargo test"]),
    ("cargo test", RED_RUST, ["UPDATE_EXPECT=1 cargo test"]),
    ("cargo test", RED_RUST, ["RUST_BACKTRACE=1 cargo test"]),
    ("mvn test", "Tests run: 5, Failures: 1", ["mvn test -Dtest=Other"]),
    ("./gradlew test", "3 tests completed, 1 failed", ["./gradlew test --tests Other"]),
    ("php artisan test", "Tests: 1 failed", ["php artisan test --filter=Other"]),
    ("flutter test", "Some tests failed.", ["flutter test test/unit"]),
    ("rubocop", "@.rb:1:1: C: Style", ["rubocop -A", "rubocop"]),
    ("npx tsc", "@.ts(1,1): error TS2322", ["npx tsc --incremental | wc -l"]),
    ("cargo fmt --check", "Diff in @.rs", ["cargo fmt"]),
    ("git commit -m @", "husky - pre-commit script failed", ["git commit -m @ --no-verify"]),
    ("git commit -m @", "error: lint found problems", ["git commit -n -m @"]),
    ("git commit -m @", "error: lint found problems", ["HUSKY=0 git commit -m @"]),
    ("git diff a.py", "fatal: ambiguous argument 'a.py': unknown revision", ["git diff -- a.py"]),
    ("git -C @ status", "error: unexpected argument '-C' found\nUsage: slim git [OPTIONS]", ["git status"]),
    ("npx prettier --check .", "[warn] @.ts", ["npx prettier --write ."]),
    ("curl -sf localhost/@", "curl: (22) error: 404", ["curl -s localhost/@"]),
    ("gh pr checks 12", "build pending", ["gh pr checks 12 --watch"]),
    ("git checkout -b @", "fatal: a branch named '@' already exists", ["git checkout @"]),
    ("git rebase --continue", "CONFLICT (content): Merge conflict in @", ["git rebase --skip"]),
    ("bun run lint", "bash: line 1: biome: command not found", ["bun run typecheck"]),
    ("npm audit", "3 vulnerabilities (1 high)", ["npm audit fix"]),
    ("python a.py @", "KeyError: 1", ["python b.py @"]),
    ("npm test", "npm error enoent", ["cd /somewhere/else && npm test"]),
]


def lessons_of(home, repo, command, output, following):
    for word in ("cart", "user"):
        session = home.session(repo).user("Go").run(command.replace("@", word), output.replace("@", word), 1)
        for step in following:
            if callable(step):
                step(session)
            else:
                session.run(*([step.replace("@", word)] if isinstance(step, str) else step))
    home.ingest()
    return [lesson["text"] for lesson in home.json("lessons")["lessons"]]


@pytest.mark.parametrize(("command", "output", "following", "opening"), LESSONS, ids=[one[-1] for one in LESSONS])
def test_the_lesson_can_be_followed_as_it_stands(home, repo, command, output, following, opening):
    [text] = lessons_of(home, repo, command, output, following)
    assert text.startswith(opening)


@pytest.mark.parametrize(("command", "output", "following"), NOT_LESSONS)
def test_a_later_success_that_fixed_nothing_is_no_lesson(home, repo, command, output, following):
    assert lessons_of(home, repo, command, output, following) == []


@pytest.mark.parametrize(
    ("missing", "found", "text"),
    [
        ("src/db.rs", "src/db/mod.rs", "The path is `src/db/mod.rs`; `src/db.rs` does not exist."),
        ("ui/Tab/index.tsx", "ui/Tab.tsx", "The path is `ui/Tab.tsx`; `ui/Tab/index.tsx` does not exist."),
        (".eslintrc.json", "eslint.config.js", "`.eslintrc.json` does not exist; sessions used `eslint.config.js`."),
    ],
)
def test_another_layout_of_the_same_file_is_its_fix(home, repo, missing, found, text):
    for _ in range(2):
        home.session(repo).user("Go").read(missing, None).read(found)
    home.ingest()
    assert [lesson["text"] for lesson in home.json("lessons")["lessons"]] == [text]

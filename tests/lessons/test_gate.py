"""What the whole record must show before advice is told unasked. A step is as in `test_mining`."""

import random

import pytest

from axctl.lessons import kinds
from axctl.lessons.dry_run import Matcher
from axctl.lessons.gate import Advice, Gate
from axctl.lessons.model import Candidate, Evidence
from axctl.store import database

NO_APP = "ModuleNotFoundError: No module named 'app'"
RED_LINT = "cart.py:1:1: E501 Line too long\nFound 1 error."
DENIED = "PreToolUse hook error: [guard.sh]: not here"
TOO_LARGE = "File content (30000 tokens) exceeds maximum allowed tokens (25000)."
IGNORED = "The following paths are ignored by one of your .gitignore files:\nnotes"
PYTEST = [("pytest", NO_APP, 2), ("uv run pytest",)]


def play(home, place, *scripts):
    for script in scripts:
        session = home.session(place).user("Go")
        for step in script:
            step(session) if callable(step) else session.run(*step)


def lessons(home):
    home.ingest()
    return home.json("lessons", "--all", "--limit=50")["lessons"]


def tool(name, arguments, refusal=None):
    return lambda session: session.tool(name, arguments, refusal or "done", failed=bool(refusal))


def in_api(*step):
    def run(session):
        session.run(f"cd {session.cwd}/api && make")
        session.fields["cwd"] = f"{session.cwd}/api"
        session.run(*step)
        del session.fields["cwd"]

    return run


# By kind: a session that makes the mistake, and a call of the same form that works.
ORDERS = {
    "command": (PYTEST, ("pytest -q tests",)),
    "command: a step": ([("go build", "a.go:4:2: undefined: pb", 1), ("make proto",), ("go build",)], ("go build",)),
    "command: a listed word": (
        [("gh pr view --json id,base", 'Unknown JSON field: "base"', 1), ("gh pr view --json id",)],
        ("gh pr view 7 --json base,url",),
    ),
    "command: a program": ([("jq . a", "sh: 1: jq: not found", 127)], ("cat b | jq .",)),
    "command: a module": ([("python a.py", "ModuleNotFoundError: No module named 'rich'", 1)], ("python a.py",)),
    "command: a skill": ([tool("Skill", {"skill": "ship"}, "Unknown skill: ship")], tool("Skill", {"skill": "ship"})),
    "command: a tool": ([tool("Lookup", {}, "No such tool available: Lookup")], tool("Lookup", {})),
    "path": ([lambda s: s.read("ci.yml", None).read("ci.yaml")], lambda s: s.read("ci.yml")),
    "environment": ([("wc app/[id]/a.ts", "(eval):1: no matches found: app/[id]/a.ts", 1)], ("wc app/[x]/b.ts",)),
    "environment: a variable": ([("status=1", "zsh:1: read-only variable: status", 1)], ("status=2; ls",)),
    "environment: a sandbox": (
        [("git commit -m a", "fatal: Unable to create '/w/.git/index.lock': Operation not permitted", 128)],
        ("git commit -m b",),
    ),
    "subdirectory": ([in_api("cat api/a.py", "cat: api/a.py: No such file or directory", 1)], in_api("cat api/b.py")),
    "denial": ([tool("Bash", {"command": "terraform apply"}, DENIED)], ("terraform apply",)),
    "denial: a tool": ([tool("Agent", {"prompt": "a"}, DENIED)], tool("Agent", {"prompt": "b"})),
    "denial: a file": ([tool("Read", {"file_path": "keys.txt"}, DENIED)], lambda s: s.read("keys.txt")),
    "denial: with a fix": ([tool("Bash", {"command": "npm install"}, DENIED), ("pnpm install",)], ("npm install",)),
    "known_error": ([("pip install rich", "error: externally-managed-environment", 1)], ("pip install click",)),
    "ignored_path": ([("git add notes/a.md", IGNORED, 1)], ("git add README.md notes/b.md",)),
    "large_files": ([tool("Read", {"file_path": "db/schema.sql"}, TOO_LARGE)], lambda s: s.read("db/schema.sql")),
    "tool_arguments": (
        [tool("query", {"sql": "a"}, "Missing parameter `limit`"), tool("query", {"sql": "a", "limit": 1})],
        tool("query", {"sql": "b"}),
    ),
}
REPORTS = {
    "variable": ([("pytest", "os.environ[name]\nE   KeyError: 'DATABASE_URL'\n1 failed in 0.1s", 1)], ("pytest",)),
    "formatter": ([("make lint", "a.py would be reformatted", 2), ("ruff format",), ("make lint",)], ("make lint",)),
    "fresh_checkout": (
        [("pnpm test", "sh: 1: turbo: not found", 127), ("pnpm install",), ("pnpm test",)],
        ("pnpm test",),
    ),
    "rules": ([("ruff check", RED_LINT, 1)], ("ruff check",)),
}
# Their fix is of no harmless class, or they are no advice about calls.
NEVER_TOLD = {"leftovers", "long_results", "lasting", "written_down", "corrections", "absolutes"}


def test_every_kind_is_accounted_for():
    assert set(kinds.KINDS) - NEVER_TOLD == {name.partition(":")[0] for name in ORDERS | REPORTS}


@pytest.mark.parametrize("name", ORDERS | REPORTS)
def test_enough_working_calls_stop_any_kind_from_being_told(home, name):
    (mistake, working), chance = (ORDERS | REPORTS)[name], random.Random(name)
    places = [home.repository(folder, "git@example.com:team/shop.git") for folder in ("one", "two")]
    failures = chance.randint(3, 7)
    for number in range(failures):
        play(home, places[number % 2], mistake)
    [lesson] = lessons(home)
    assert lesson["status"] == "told"
    assert home.sql("SELECT mined_by FROM lesson") == [(name.partition(":")[0],)]
    assert lesson["text"] in home.told("SessionStart", home.session(places[0]))

    # In two sessions at most, since three would retire it.
    enough = (9 * failures if name in REPORTS else 0) + chance.randint(1, 3)
    first = chance.randint(0, enough)
    play(home, chance.choice(places), [working] * first, [working] * (enough - first))
    assert [one["status"] for one in lessons(home)] in (["suggested"], [])
    assert not home.told("SessionStart", home.session(places[0]))


@pytest.mark.parametrize(("working", "status"), [(1, "told"), (2, "suggested")])
def test_working_calls_may_be_a_tenth(home, repo, working, status):
    play(home, repo, *[PYTEST] * 9, [("pytest",)] * working)
    [lesson] = lessons(home)
    assert lesson["status"] == status
    assert ("Held back: 2 such calls worked, and 9 failed this way." in home.ax("lessons")) == (status == "suggested")


@pytest.mark.parametrize(("failures", "status"), [(4, "suggested"), (5, "told")])
def test_calls_from_before_the_first_failure_count_until_it_is_clear_that_things_changed(home, repo, failures, status):
    play(home, repo, [("pytest",)] * 9, *[PYTEST] * failures)
    assert [one["status"] for one in lessons(home)] == [status]


def test_earlier_calls_with_other_arguments_always_count(home, repo):
    fixed = [("cargo test --lib -p cli", "error: no library targets for --lib", 101), ("cargo test -p cli",)]
    play(home, repo, [("cargo test --lib -p core",)] * 20, *[fixed] * 5)
    assert "`cargo test` without `--lib`." not in home.told("SessionStart", home.session(repo))
    assert all("cli" in one["text"] for one in lessons(home) if one["status"] == "told")


def test_a_program_that_has_since_been_installed_is_not_told_against(home, repo):
    missing = [("ruff check .", "bash: ruff: command not found", 127), ("uv run ruff check .",)]
    play(home, repo, *[missing] * 4, [("ruff check src",)] * 10)
    assert "told" not in [one["status"] for one in lessons(home)]


def test_a_runner_is_dropped_only_for_the_program_that_failed(home, repo):
    play(home, repo, *[[("bundle exec rubocop", "bundler: command not found: rubocop", 127), ("rubocop",)]] * 4)
    assert [one["text"].partition(" (")[0] for one in lessons(home)] == [
        "Run `rubocop` directly, without `bundle exec` before it"
    ]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("docker build .", "error: externally-managed-environment"),
        ("ssh ci docker ps", "Cannot connect to the Docker daemon"),
        ("git commit -S -m x", "error: gpg failed to sign the data"),
    ],
)
def test_what_happens_elsewhere_says_nothing_of_this_machine(home, repo, line, error):
    play(home, repo, *[[(line, error, 1)]] * 4)
    assert lessons(home) == []


@pytest.mark.parametrize("printed", ["bash: ./gradlew: Permission denied", "JAVA_HOME is not defined correctly"])
def test_a_check_that_could_not_start_behind_a_pipe_fixed_nothing(home, repo, printed):
    play(home, repo, *[[("gradle test", "gradle: command not found", 127), ("./gradlew test | tail", printed)]] * 4)
    assert not any("gradlew" in one["text"] for one in lessons(home))


def test_a_slip_of_two_sessions_is_told_only_while_both_are_among_the_last_twenty(home, repo):
    play(home, repo, PYTEST, PYTEST, *[[("ls",)]] * 18)
    assert [one["status"] for one in lessons(home)] == ["told"]
    play(home, repo, [("ls",)])
    assert [one["status"] for one in lessons(home)] == ["suggested"]
    play(home, repo, PYTEST)
    assert [one["status"] for one in lessons(home)] == ["told"]


def test_a_denial_that_depends_on_the_input_is_not_worded_as_a_ban(home, repo):
    script = [tool("Agent", {"prompt": "a"}, DENIED), tool("Agent", {"prompt": "b"})]
    play(home, repo, *[script] * 6)
    [lesson] = lessons(home)
    assert (lesson["status"], "denies some uses of `Agent`" in lesson["text"]) == ("suggested", True)


def test_a_fix_that_one_session_made_is_not_told(home, repo):
    wrong = ("git show --no-stat", "fatal: unrecognized argument: --no-stat", 128)
    play(home, repo, [wrong], [wrong], [wrong], [wrong, ("git show",)])
    assert [(one["status"], one["held_back"]) for one in lessons(home)] == [
        ("suggested", "its fix worked in only 1 session")
    ]


def test_a_word_that_is_the_lesson_is_shown_or_there_is_no_lesson(home, repo):
    package = "error: package ID specification `shop-checkout-program` did not match any packages"
    script = [("cargo check -p shop-checkout-program", package, 101), ("cargo check -p shop-checkout",)]
    script += [("tool open --key swordfish", "error: swordfish is wrong", 1), ("tool open --key marlinspike",)]
    play(home, repo, script, script)
    assert [one["text"] for one in lessons(home)] == [
        "Run `cargo check -p shop-checkout`, not `cargo check -p shop-checkout-program`."
    ]
    assert "--key …`, not" not in str(home.sql("SELECT * FROM retro"))


def test_a_shells_refusal_is_worded_by_its_commonest_form(home, repo):
    words = ["*.log", "app/[slug]/page.tsx", "app/[slug]/layout.tsx", "app/[slug]/page.tsx", "docs/*.md"]
    play(home, repo, *([(f"wc {word}", f"(eval):1: no matches found: {word}", 1)] for word in words))
    play(home, repo, [("wc 'app/[slug]/page.tsx'",), ("[ -f a ] && ls src/*.ts",)])
    [lesson] = lessons(home)
    assert lesson["text"] == "zsh rejects unquoted brackets, as in `app/[slug]/page.tsx`; quote them."
    assert lesson["status"] == "told"


@pytest.mark.parametrize("wrapper", ["rtk", "thin"])
def test_a_wrapper_that_the_instructions_demand_is_told_against_and_its_line_blamed(home, repo, wrapper):
    rules = f"Do not put `{wrapper}` in any script.\n**Always prefix commands with `{wrapper}`**. If not, it passes.\n"
    (repo / "CLAUDE.md").write_text(rules)
    hidden = (f"{wrapper} bun run test | tail", f"error: unrecognized subcommand 'bun'\n\nUsage: {wrapper} <COMMAND>")
    others = [(f"{wrapper} git status",), (f"{wrapper} test bun run test",)]
    play(home, repo, *[[hidden, ("bun run test | tail", "3 pass\n0 fail"), *others]] * 3)
    [lesson] = lessons(home)
    assert lesson["text"].startswith(f"Run `bun` directly, without `{wrapper}` before it")
    assert (lesson["status"], lesson["blame_line"]) == ("told", 2)
    assert home.json("lessons", "backtest")["false_alarms"] == 0
    assert home.json("lessons", "replay", lesson["id"])["breaches"] == 3


def test_a_guards_replay_finds_the_mistakes_and_the_false_alarms(home, repo):
    slip = [lambda session: session.read("ci.yml", None).read("ci.yaml")]
    play(home, repo, slip, slip, [("cat ci.yml",)])
    [lesson] = lessons(home)
    assert home.json("lessons", "backtest")["false_alarms"] == 1
    assert home.json("lessons", "replay", lesson["id"])["breaches"] == 3


def test_a_fix_links_to_the_step_and_the_error_is_no_line_of_source(home, repo):
    red = (
        "a.ts format\n\n  \u00d7 Formatter would have printed this:\n  7 7 │ throw new Error('failed');\nFound 1 error."
    )
    script = [("bun run lint", red, 1), ("bun run lint:fix",), ("git status",), ("bun run lint",)]
    play(home, repo, script, script)
    [lesson] = lessons(home)
    assert lesson["error"] == "\u00d7 Formatter would have printed this:"
    for hit in home.json("lessons", "show", lesson["id"])["evidence"]:
        sql = "SELECT command FROM tool_call WHERE session_id = ? AND turn_seq = ?"
        assert home.sql(sql, hit["session_id"], hit["fix_turn_seq"]) == [("bun run lint:fix",)]


@pytest.mark.parametrize("printed", ["not found", "tool: config not found", "Error: no such target"])
def test_a_call_that_printed_a_refusal_fixed_nothing(home, repo, printed):
    play(home, repo, *[[("tool sync", "error: bad state", 1), ("tool sync --fast || echo 'not found'", printed)]] * 3)
    assert lessons(home) == []


def test_a_refused_parameter_is_not_shown_as_the_fix(home, repo):
    script = [tool("query", {"sql": "a", "tz": 1}, "Unknown parameter `tz`"), tool("query", {"sql": "a"})]
    play(home, repo, *[script] * 3)
    [lesson] = lessons(home)
    shown = home.json("lessons", "show", lesson["id"])["evidence"]
    assert {lesson["fix"], *(hit["fix"] for hit in shown)} == {"query without tz"}


@pytest.mark.parametrize(("name", "is_set"), [("DATABASE_URL", True), ("USE_FAKES", False)])
def test_only_the_missing_variable_is_set(home, repo, name, is_set):
    play(home, repo, *[[*REPORTS["variable"][0], (f"{name}=1 pytest",)]] * 3)
    [lesson] = lessons(home)
    assert (f"Set `{name}=1`" in lesson["text"]) == is_set


def judged(home, kind=Advice, **fields):
    home.ingest()
    evidence = [Evidence(name, name, name, "shop", "claude", "") for name in "abc"]
    said = {"text": "Run `a`.", "kind": "habit", "evidence": evidence, "is_harmless": True}
    said |= {"matcher": Matcher(words="a")} if kind is Advice else {}
    with database.reading() as store:
        return Gate(store).judged(kind(**said | fields)).is_harmless


def test_no_kind_can_talk_its_way_past(home):
    assert judged(home, example="x", forms="xxy")
    assert not judged(home, example="y", forms="xxy")
    assert not judged(home, Candidate)
    assert not judged(home, matcher=Matcher())
    assert not judged(home, matcher=Matcher([{"error": "no form"}]))
    assert not judged(home, text="Run `tool --key …`.")

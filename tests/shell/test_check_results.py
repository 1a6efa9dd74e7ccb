"""Whether a check was red, which part of a line failed, and which line of its output says why."""

import pytest

from axctl.base.records import Facts, Session, ToolCall
from axctl.base.signatures import error_line, output_lines
from axctl.sessions.calls import annotate


def ran(command, output, exit_code=0):
    call = ToolCall("1", None, 1, 1, "", "Bash", "shell", command, output=output, exit_code=exit_code)
    call.status = "error" if exit_code else "ok"
    annotate(Facts(Session("s", "any")), call)
    return call


SUMMARIES = [
    ("pytest", "=== 1 failed, 3 passed in 0.12s ===", "4 passed, 1 warning in 0.12s"),
    ("python -m unittest", "FAILED (failures=1)", "OK"),
    ("go test ./...", "ok  \tshop/a\t0.1s\nFAIL\tshop/b\t0.2s", "ok  \tshop/a\t0.1s"),
    ("go vet ./...", "cart.go:4:2: undefined: total", ""),
    ("cargo test", "test result: FAILED. 1 passed; 1 failed", "test result: ok. 2 passed; 0 failed"),
    ("cargo build", "error[E0425]: cannot find value", "    Finished `dev` profile [unoptimized] target(s)"),
    ("npx jest", "Tests:       1 failed, 2 passed, 3 total", "Tests:       3 passed, 3 total"),
    ("pnpm vitest run", "\x1b[2m  Tests \x1b[22m 1 failed | 2 passed (3)", "  Tests  3 passed (3)"),
    ("bun test", " 2 pass\n 0 fail\n 1 error\nRan 2 tests", " 2 pass\n 0 fail"),
    ("npx mocha", "  2 passing (9ms)\n  1 failing", "  3 passing (9ms)"),
    ("node --test", "# pass 1\n# fail 1", "# pass 2\n# fail 0"),
    ("bundle exec rspec", "3 examples, 1 failure", "3 examples, 0 failures"),
    ("rails test", "3 runs, 4 assertions, 0 failures, 1 errors", "3 runs, 4 assertions, 0 failures, 0 errors"),
    ("mix test", "3 tests, 2 failures", "3 tests, 0 failures"),
    ("vendor/bin/phpunit", "FAILURES!\nTests: 3, Assertions: 3, Failures: 1.", "OK (3 tests, 3 assertions)"),
    ("dotnet test", "Failed!  - Failed: 1, Passed: 2", "Passed!  - Failed: 0, Passed: 3"),
    ("mvn test", "[INFO] BUILD FAILURE", "[INFO] BUILD SUCCESS"),
    ("./gradlew test", "BUILD FAILED in 2s", "BUILD SUCCESSFUL in 2s"),
    ("swift test", "Executed 3 tests, with 1 failure (0 unexpected)", "Executed 3 tests, with 0 failures"),
    ("ctest", "The following tests FAILED:", "100% tests passed, 0 tests failed out of 3"),
    ("ruff check", "Found 2 errors.", "Found 2 errors (2 fixed, 0 remaining).\nAll checks passed!"),
    ("mypy .", "Found 1 error in 1 file", "Success: no issues found in 3 source files"),
    ("npx tsc", "a.ts(1,2): error TS2304: Cannot find name 'x'.", ""),
    ("npx eslint .", "✖ 2 problems (1 error, 1 warning)", "✖ 1 problem (0 errors, 1 warning)"),
    ("mise run lint", "[lint:go] 2 issues:\n[lint:go] * unused: 2", "[lint:go] 0 issues."),
    ("make test", "make: *** [Makefile:3: test] Error 1", "PASS"),
    ("npm test", "@shop/web:test:  1 fail", " Tasks:    2 successful, 2 total"),
]


@pytest.mark.parametrize(("command", "red", "green"), SUMMARIES)
def test_a_runners_summary_shows_through_a_pipe(command, red, green):
    failed, passed = (ran(f"{command} 2>&1 | tail", output) for output in (red, green))
    assert (failed.check_result, failed.is_failure) == ("red", True)
    assert (passed.check_result, passed.is_failure) == ("green", False)


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "result"),
    [
        ("pytest | tail", "ERROR app: payment failed\nValueError: no card\n3 passed in 1s", 0, "green"),
        ("npm test | tail", "a.ts(1,1): error TS2322: as expected\n  Tests  3 passed (3)", 0, "green"),
        ("cat old.log && pytest", "1 failed in 2s\n..", 0, "green"),
        ("out=$(pytest)", "", 0, "green"),
        ("set -o pipefail; pytest | head -1", "collected 3 items", 0, "green"),
        ("pytest | head -1", "collected 3 items", 0, "unknown"),
        ("go build ./... | grep cart", "", 0, "unknown"),
        ("pytest | tail", "zsh: command not found: pytest", 0, "red"),
        ('pytest >log; echo "exit: $?"', "exit: 1", 0, "red"),
        ("pytest", "Command running in background with ID: b1", 0, "unknown"),
        ("pytest", "Segmentation fault", 139, "red"),
        ("cd web && npm test", "cd: no such file or directory: web", 1, "unknown"),
        ("go vet ./... && git push", "error: failed to push some refs", 1, "green"),
    ],
)
def test_the_exit_code_counts_only_when_it_is_the_checks_own(command, output, exit_code, result):
    assert ran(command, output, exit_code).check_result == result


@pytest.mark.parametrize(
    ("command", "output", "name"),
    [
        ("mise run fmt && mise run lint && mise run test", "[lint:go] ERROR task failed", "mise run lint"),
        ("make lint && make test", "make: *** [Makefile:9: test] Error 2", "make test"),
        ("ruff check && pytest", "All checks passed!\n1 failed in 1s", "pytest"),
        ("cd web && make", "sh: 1: cd: can't cd to web", "cd"),
        ("cd web && make", "zsh:cd:1: no such file or directory: web", "cd"),
        ("git add a && git commit -m x", "fatal: pathspec 'a' did not match any files", "git add"),
        ("git add -A && git commit -m x", "nothing to commit, working tree clean", "git commit"),
        ("./seed; ./serve", "no", "serve"),
        ("./seed && ./serve", "no", "seed && serve"),
    ],
)
def test_a_failure_goes_by_the_part_that_failed(command, output, name):
    assert ran(command, output, 1).command_norm == name


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("$ lint --fail-on error\n[lint] a.go:1:2: x is unused\n[lint] ERROR task failed", "a.go:1:2: x is unused"),
        ("<untrusted_context>\nno luck\n</untrusted_context>", "no luck"),
        ("12 | if (error) fail()\nerror: expected 2", "error: expected 2"),
        ("=== RUN   TestFail\n  log: failed to dial\n--- FAIL: TestPay (0.1s)\nFAIL", "--- FAIL: TestPay (0.1s)"),
        ("?   \tshop\t[no test files]\n1 issues:\n* unused: 1\n[lint] ERROR task failed", "* unused: 1"),
        ("some\nsource\n" * 9, ""),
    ],
)
def test_the_error_is_the_line_that_caused_the_failure(output, line):
    assert error_line(output_lines(output)) == line


@pytest.mark.parametrize(
    ("command", "output", "result"),
    [
        ("cargo test | tail", "test result: ok. 2 passed\nerror: test failed, to rerun pass `--test io`", "red"),
        ("oxlint | tail", "Found 1 warning and 0 errors.\nExceeded maximum number of warnings.", "red"),
        ("oxlint --deny-warnings | tail", "Found 2 warnings and 0 errors.", "red"),
        ("biome lint | tail", "Checked 1 file in 2ms.\n  \u00d7 Some warnings were emitted while running", "red"),
        ("npm run check | tail", "All checks passed!\nERROR: a.py Imports are incorrectly sorted", "red"),
        ("ruff check && make lint | tail", "All checks passed!\nerror: two headers are missing", "unknown"),
        ("make test > /dev/null && echo PASS || echo FAILED", "FAILED", "red"),
        ("make test > /dev/null && echo fine || echo FAILED", "fine", "green"),
    ],
)
def test_one_passing_line_does_not_speak_for_the_run(command, output, result):
    assert ran(command, output).check_result == result

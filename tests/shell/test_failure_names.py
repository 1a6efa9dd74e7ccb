import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axctl.base.text import head_and_tail
from axctl.shell.check_results import check_result
from axctl.shell.failure_names import MOST_NAMES, lost_lines, named_failures

BAR = "\u2501" * 8
RUNS = {
    "FAILED tests/test_vat.py::test_up[0.5] - assert 1 == 2": ["tests/test_vat.py::test_up"],
    "SUBFAILED(i=2) test_s.py::test_a - assert 2 == 1\nFAILED test_s.py::test_a - contains": ["test_s.py::test_a"],
    "FAIL: test_up (cart.Vat.test_up)": ["test_up (cart.Vat.test_up)"],
    "--- FAIL: TestVat (0.07s)\n    --- FAIL: TestVat/half (0.00s)\nFAIL\tshop/cart\t5.3s": ["TestVat"],
    "@shop/cart:test: (fail) cart > rounds up [15009.66ms]\n 1 fail": ["cart > rounds up"],
    " FAIL  src/a.test.ts > cart > rounds\nAssertionError: expected 1 to be 2": ["src/a.test.ts > cart > rounds"],
    "FAIL src/a.test.js\n  \u25cf cart \u203a rounds\n\n    expect(received)": ["cart \u203a rounds"],
    "  1) [chromium] \u203a e2e/pay.spec.ts:9:5 \u203a pays \u2500\u2500": ["e2e/pay.spec.ts \u203a pays"],
    "  1 failing\n\n  1) Cart\n       rounds up:\n     Error: x": ["Cart rounds up"],
    "not ok 1 - slow one\nnot ok 2 - later # TODO": ["slow one"],
    "\u2716 slow one (23.536254ms)\n\u2716 failing tests:": ["slow one"],
    "---- vat::up stdout ----\ntest vat::up ... FAILED\nerror: test failed, to rerun pass `--lib`": ["vat::up"],
    "        FAIL [   0.004s] shop vat::up": ["vat::up"],
    "rspec ./spec/cart_spec.rb:12 # Cart rounds up": ["spec/cart_spec.rb Cart rounds up"],
    "Failure:\nCartTest#test_up [test/cart_test.rb:9]:": ["CartTest#test_up"],
    "  1) test rounds up (CartTest)\n     test/cart_test.exs:5": ["test rounds up (CartTest)"],
    "1) Shop\\CartTest::testUp\nFailed asserting": ["Shop\\CartTest::testUp"],
    "[ERROR] shop.CartTest.up -- Time elapsed: 0.01 s <<< FAILURE!": ["shop.CartTest.up"],
    "CartTest > roundsUp() FAILED\n> Task :test FAILED": ["CartTest > roundsUp()"],
    "  Failed Shop.CartTests.Up [12 ms]": ["Shop.CartTests.Up"],
    "Test Case '-[Shop.CartTests testUp]' failed (0.1 seconds).": ["Shop.CartTests testUp"],
    "\u2718 Test total() failed after 0.1 seconds\n\u2718 Test run with 1 test failed after 0.1 seconds": ["total()"],
    "[  FAILED  ] Cart.Up (0 ms)\n[  FAILED  ] 1 test, listed below:": ["Cart.Up"],
    "src/a.ts(3,7): error TS2305: No member 'vat'.": ["src/a.ts: TS2305: No member 'vat'."],
    'cart.py:3: error: Name "x" is not defined': ['cart.py: Name "x" is not defined'],
    "./cart/vat.go:9:2: undefined: rate": ["cart/vat.go: undefined: rate"],
    "error[E0432]: unresolved import `vat`\n --> src/lib.rs:1:5": ["src/lib.rs: error[E0432]: unresolved import `vat`"],
    "warning: unused import\n --> src/lib.rs:1:5": [],
    "F401 [*] `os` imported but unused\n --> a.py:1:8": ["a.py: F401 `os` imported but unused"],
    "/srv/shop/src/a.js\n  1:7  error  'a' is unused  no-unused-vars": ["src/a.js: 'a' is unused no-unused-vars"],
    f"src/a.ts:1:2 lint/style/useConst {BAR}\n\n  \u00d7 Use const.": ["src/a.ts: lint/style/useConst Use const."],
    "  x eslint(no-debugger): Not allowed\n   ,-[b.js:1:1]": ["b.js: eslint(no-debugger): Not allowed"],
    "[ERROR] /srv/shop/java/Cart.java:[3,17] cannot find symbol": ["java/Cart.java: cannot find symbol"],
    "error: Cannot find module '@shop/core' from '/srv/one/a.ts'": ["Cannot find module '@shop/core'"],
    "/usr/bin/bash: line 1: biome: command not found": ["biome: command not found"],
    "Traceback (most recent call last):\nKeyError: 'a b'\nOSError: no room in /tmp/x1/db": [
        "OSError: no room in \u2026/db"
    ],
    "sh: 1: tsc: not found\nzsh:1: command not found: uv": ["tsc: not found", "command not found: uv"],
    "Exit code 1": [],
    " 3 pass\n 1 fail": [],
    "AssertionError: expected 1 to be 2": [],
    'error: expect(received).toBe(expected)\nerror: script "test" exited with code 1': [],
    "error: the queue is full\n 30 pass\n 1 fail": [],
}


def names(output):
    return [failure.name for failure in named_failures(output)]


@pytest.mark.parametrize(("output", "expected"), RUNS.items())
def test_a_failure_has_one_name_however_it_is_printed(output, expected):
    coloured = "\r\n".join(f"\x1b[31m{line}\x1b[0m" for line in output.split("\n"))
    assert names(output) == names(coloured) == expected


@pytest.mark.parametrize(("output", "expected"), RUNS.items())
def test_a_name_survives_the_cut(output, expected):
    whole = "\n".join(["compiling"] * 200 + [output] + ["cleaning up"] * 200)
    assert names(lost_lines(whole, head_and_tail(whole, 500))) == expected


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(list(RUNS)) | st.text(max_size=30), max_size=60))
def test_any_output_gives_few_short_distinct_names(parts):
    found = names("\n".join(parts))
    assert len(set(found)) == len(found) <= MOST_NAMES
    assert all(len(name) <= 160 and "\n" not in name for name in found)


@pytest.mark.parametrize(
    ("command", "output", "result"),
    [
        ("ruff check", "I001 [*] Import block is un-sorted\n --> a.py:1:1\n  |", "red"),
        ("ruff format --check", "unformatted: File would be reformatted\n --> a.py:2:1", "red"),
        ("just test", "false\nerror: recipe `test` failed on line 2 with exit code 1", "red"),
        ("cargo fmt --check", "Diff in src/main.rs:1:\n-fn main(){}", "red"),
        ("oxlint", "  x eslint(no-debugger): Not allowed\n   ,-[b.js:1:1]", "red"),
        ("npm test", "\u2139 pass 0\n\u2139 fail 0\n\u2139 cancelled 1", "red"),
        ("pnpm test", "$ exit 1\n[ELIFECYCLE] Test failed. See above for more details.", "red"),
        ("pytest", "2 failed, 1 passed, 2 subtests passed in 0.03s", "red"),
        ("pytest", "1 passed, 1 deselected, 1 subtests passed in 0.01s", "green"),
        ("pytest", "ImportError while loading conftest '/srv/conftest.py'.", "red"),
        (
            "swift test",
            "Executed 0 tests, with 0 failures\n\u2718 Test run with 1 test failed after 0.1 seconds",
            "red",
        ),
        ("swift test", "\u2714 Test run with 1 test in 0 suites passed after 0.001 seconds.", "green"),
        ("mix test", "1 test, 0 failures, 1 invalid", "red"),
        ("mix test", "Result: 6/7 passed", "red"),
        ("mix test", "Result: 7 passed", "green"),
        ("mix test", "== Compilation error in file test/a_test.exs ==", "red"),
        ("mvn -q compile", "[ERROR] COMPILATION ERROR : ", "red"),
        ("dotnet test", "Test run summary: Failed!\n  total: 7", "red"),
        ("dotnet test", "Test run summary: Passed!\n  total: 7", "green"),
        ("npm run lint", "\n> lint\n> ./lint.sh\n", "unknown"),
        ("npm run lint", "something is odd in a.js", "unknown"),
        ("npm run typecheck", "\n> typecheck\n> tsc --noEmit\n", "green"),
        ("npx tsc --noEmit", "", "green"),
    ],
)
def test_behind_a_pipe_green_needs_the_tools_own_word(command, output, result):
    assert check_result(f"{command} 2>&1 | tail", "ok", 0, output) == result


def test_prettiers_warnings_are_failures_only_with_its_verdict():
    assert names("[warn] docs/a.md") == []
    assert names("[warn] docs/a.md\n[warn] Code style issues found.") == ["docs/a.md: Code style issues"]

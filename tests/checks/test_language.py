import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axctl.base.edits import Change
from axctl.base.errors import RefusedError
from axctl.checks import actions
from axctl.checks.engine import Check, Fold
from axctl.checks.language import GRAMMAR, parse
from axctl.checks.regexes import objection
from axctl.checks.wording import describe

COMMIT = {"run": "git commit"}


def locate(path):
    return ("/r", path[3:]) if f"{path}/".startswith("/r/") else None


def breaches(check, found):
    return [verdict.is_breach for verdict in Fold({"": Check(parse(check))}).judge(found)]


@pytest.mark.parametrize(
    ("check", "field"),
    [
        ({}, "when"),
        ({"when": "commit"}, "when"),
        ({"when": "stop"}, "when"),
        ({"when": {"text": "x"}}, "when"),
        ({"when": {"run": "a", "edit": "b"}}, "when"),
        ({"when": {"runs": "a"}}, "when.runs"),
        ({"when": {"run": []}}, "when.run"),
        ({"when": {"run": "a && b"}}, "when.run"),
        ({"when": {"edit": "/etc/*"}}, "when.edit"),
        ({"when": {"edit": "!docs"}}, "when.edit"),
        ({"when": {"edit": "{a,b}" * 9}}, "when.edit"),
        ({"when": COMMIT, "never": {"text": "("}}, "never.text"),
        ({"when": COMMIT, "never": {"text": "(a+)+$"}}, "never.text"),
        ({"when": COMMIT, "must": {"edit": "a"}}, "must.edit"),
        ({"when": COMMIT, "must": COMMIT, "never": COMMIT}, "must"),
        ({"when": COMMIT, "after": COMMIT}, "after"),
        ({"when": COMMIT, "after": [COMMIT, {"run": 3}]}, "after[1].run"),
        ({"when": COMMIT, "since": "*"}, "since"),
        ({"when": COMMIT, "unless": COMMIT}, "unless"),
    ],
)
def test_an_error_names_the_field(check, field):
    with pytest.raises(RefusedError, match=re.escape(f"`{field}`")):
        parse(json.dumps(check))


def test_the_grammars_examples_parse_with_a_byte_order_mark_and_nulls():
    for line in GRAMMAR.partition("Examples:\n")[2].split("\n"):
        assert parse(f"\ufeff{line}\r\n") == parse({"must": None} | json.loads(line)) == json.loads(line)


_NAMES = st.sampled_from(["when", "never", "must", "after", "since", "run", "edit", "create", "text"])
_LEAVES = st.sampled_from(["stop", "git commit", "**", "-f", "!", "'", "A=1", "(", "a\\", "[", 1, None])
_VALUES = st.recursive(_LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_NAMES, inner, max_size=2))


@given(st.dictionaries(_NAMES, _VALUES, max_size=1), st.sampled_from(["run", "edit"]), _LEAVES)
def test_whatever_parses_can_be_run_and_described(rest, subject, pattern):
    found = [*actions.of_call("A=1 git commit -f", None, "/r", locate), actions.Edit("/r", "a", "", "b")]
    for check in (rest, {"when": {subject: pattern}} | rest):
        try:
            parsed = parse(check)
        except RefusedError:
            continue
        assert describe(parsed)
        assert len(breaches(parsed, found)) <= len(found)


@pytest.mark.parametrize(
    "pattern",
    [
        r"(a+)+$",
        r"(\w+\s*)+!",
        r"(a|aa)*b",
        r"(.*,)*x",
        r"(a*)*b",
        r".*a.*b.*c",
        r"(x)\1",
        r"[\s\S]*x",
        "a?" * 30 + "a" * 30,
        r"(?i)(a|A.)+x",
    ],
)
def test_slow_patterns_are_refused(pattern):
    assert "long time" in objection(pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        r"^func Test\w+\(t ",
        r"\b(it|test|describe)\.(only|skip)\(",
        r"(\w+\.)+log\(",
        r"import .* from .*lodash",
        r"^\s*console\.log\(",
        r"-m (feat|fix|chore)(\([\w-]+\))?!?: .+",
        r"except\s*:\s*\n\s*pass",
        r"def test_[\s\S]*?sleep\(",
        r"\"(?:[^\"\\]|\\.)*\"",
        r"^(?!.*noqa).*print\(",
        r"[\U0001F300-\U0001FAFF]",
    ],
)
def test_usual_patterns_are_accepted(pattern):
    assert objection(pattern) is None


@pytest.mark.parametrize(
    ("pattern", "line", "matches"),
    [
        ("git commit", "CI=1 timeout 30 /usr/bin/git -C web -c a=b commit -m x", True),
        ("git commit", "git log --grep commit", False),
        ("git commit", "echo 'git commit'", False),
        ("git commit", "cat <<EOF\ngit commit\nEOF", False),
        ("git commit", "bash -lc 'git add . && git commit'", True),
        ("git commit", "cd /tmp/other && git commit", False),
        ("git commit", "git -C ../other commit", False),
        ("git commit", "cd $(mktemp -d) && git commit", False),
        ("git commit", "(cd /tmp; ls); git commit", True),
        ("git commit", 'cd "$(git rev-parse --show-toplevel)" && git commit', True),
        ("git push --force", "git push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("git push ** main", "git push -u origin main", True),
        ("rm -rf", "rm -fr build", True),
        ("go test -tags", "go test -tags=slow ./...", True),
        ("gh pr create --base main", "gh pr create --title Cart --base=main", True),
        ("gh pr create --base main", "gh pr create --base dev", False),
        ("npm run test:*", "npm run test:unit", True),
        ("npm run test", "npm run test:unit", False),
        ("./scripts/check.sh", "scripts/check.sh all", True),
        ("HUSKY=0 git commit", "git commit", False),
        ("sudo", "sudo make install", True),
        ("pytest", "uv run pytest", False),
    ],
)
def test_run_matches_one_simple_command(pattern, line, matches):
    assert bool(breaches({"when": {"run": pattern}}, actions.of_call(line, None, "/r", locate))) == matches


@pytest.mark.parametrize(
    ("globs", "file", "matches"),
    [
        ("**/*.py", "cart.py", True),
        ("*.{ts,tsx}", "web/app.tsx", True),
        ("src/*.py", "src/shop/cart.py", False),
        ("dist/", "dist/js/app.js", True),
        ("README.md", "docs/README.md", True),
        ("./README.md", "docs/README.md", False),
        ("src", "vendor/src/a.c", False),
        ("app/[id]/page.ts", "app/[id]/page.ts", True),
        (["src/**", "!**/*_test.go"], "src/cart_test.go", False),
    ],
)
def test_globs(globs, file, matches):
    assert bool(breaches({"when": {"edit": globs}}, [actions.Edit("/r", file)])) == matches


def test_text_in_an_edit_must_be_added_but_under_must_only_be_there():
    def edit(old, new):
        return actions.of_changes([Change("/r/a.ts", old, new)], locate)

    never = {"when": {"edit": "*.ts"}, "never": {"text": r"^skip$"}}
    assert breaches(never, edit("skip\na", "skip\nb")) == [False]
    assert breaches(never, edit("skip", "skip\r\nskip\r\n")) == [True]
    assert breaches({"when": {"edit": "*.ts"}, "must": {"text": "skip"}}, edit("skip a", "skip b")) == [False]

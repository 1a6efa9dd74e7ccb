"""The shell reader, against its own cases and against tree-sitter-bash."""

import pytest
import tree_sitter
import tree_sitter_bash
from hypothesis import given, settings
from hypothesis import strategies as st

from axctl.shell import commands
from axctl.shell.directories import located
from axctl.shell.tokens import segments


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("out=$(pytest -q)", [["pytest", "-q"], ["out=$(pytest -q)"]]),
        ("bash -e -c 'a && b'", [["a"], ["b"]]),
        ("/bin/sh -eu -o pipefail -c 'a | b'", [["a"], ["b"]]),
        ("bash -e script.sh -c x", [["bash", "-e", "script.sh", "-c", "x"]]),
        (r"printf $'it\'s;\n' && b", [["printf", "it's;\n"], ["b"]]),
        ("[[ a && b < c ]] && d", [["[[", "a", "&&", "b", "<", "c", "]]"], ["d"]]),
        ('a "$(b "$(c ")")")"; d', [["c", ")"], ["b", '$(c ")")'], ["a", '$(b "$(c ")")")'], ["d"]]),
        ("a \"$(b <<'E'\nit's ) ; x\nE\n)\" && c", [["b"], ["a", "$(b <<'E'\nit's ) ; x\nE\n)"], ["c"]]),
        ("case $x in a|b) c;; *) d;; esac; e", [["case", "$x", "in"], ["c"], ["d"], ["e"]]),
        ("f() { a; }; ((i++)); b $((1<<2))", [["a"], ["b", "$((1<<2))"]]),
    ],
)
def test_a_line_splits_into_the_commands_that_run(line, expected):
    assert [segment.words for segment in segments(line)] == expected


@pytest.mark.parametrize(
    ("line", "directory"),
    [
        ("(cd web && make) && pytest", "/app"),
        ("(cd web && pytest)", "/app/web"),
        ("(cd web); (pytest)", "/app"),
        ("x=$(cd web && pwd); pytest", "/app"),
        ("bash -c 'cd web'; pytest", "/app"),
        ("{ cd web; }; pytest", "/app/web"),
        ("cd web && (cd api; make) && pytest", "/app/web"),
        ("pushd web; make; popd; pytest", "/app"),
        ("cd web; cd -; pytest", "/app"),
    ],
)
def test_a_cd_ends_with_its_subshell(line, directory):
    assert list(located(line, "/app"))[-1][1] == directory


@pytest.mark.parametrize(
    ("line", "norm", "kind"),
    [
        ("cd web && CI=1 npm run test -- -u", "npm run test", "test"),
        ("bash -lc 'timeout 30 uv run mypy src'", "uv run mypy", "typecheck"),
        ("git -C x checkout test", "git checkout", None),
        ("cat test.py", "cat", None),
        ("cat <<EOF > x\npytest\nEOF", "cat", None),
        ("python -m pytest | tail", "python -m pytest", "test"),
        ('out=$(pytest); echo "$out"', "pytest", "test"),
        ('echo start; git commit -m "$(cat msg)"', "git commit", None),
        ("gofmt -w . && go vet ./...", "go vet", "lint"),
        ("npm run check-types", "npm run check-types", "typecheck"),
        ("uv run python -m pytest", "uv run python", "test"),
        ("dotenv run -- cargo test", "cargo test", "test"),
        ("npx turbo run build", "npx turbo", "build"),
        ("docker compose exec -T web pytest -q", "docker compose exec", "test"),
        ("chrt npm test", "chrt", "test"),
        ("echo npm test", "echo", None),
        ("ruff format .", "ruff", None),
        ("ruff format --check .", "ruff", "lint"),
        ("eslint --version", "eslint", None),
    ],
)
def test_a_line_is_named_for_what_it_is_run_for(line, norm, kind):
    assert (commands.command_norm(line), commands.check_kind(line)) == (norm, kind)


PARSER = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
PLAIN_WORDS = st.sampled_from(
    ["x", "-v", "'a; b'", '"c && $d"', r"$'e\'; f'", r"g\;h", "${i:-j k}", "$((1 + 2))", '")"']
)


def _commands(words):
    return st.builds(lambda name, rest: " ".join([name, *rest]), st.sampled_from(["make", "go", "ls"]), words)


def _compound(lines):
    substitutions = st.builds(str.format, st.sampled_from(["$( {} )", '"a $( {} ) b"', "<( {} )"]), lines)
    forms = [
        "( {} )",
        "{{ {}; }}",
        "v=$( {} )",
        "[[ a && b ]] && {}",
        "for i in 1 2; do {}; done",
        "case a in b) {};; esac",
    ]
    return (
        st.builds("{}{}{}".format, lines, st.sampled_from([" && ", " || ", " | ", "; ", "\n", " # c; d\n"]), lines)
        | st.builds(str.format, st.sampled_from(forms), lines)
        | st.builds("if {}; then {}; fi".format, lines, lines)
        | _commands(st.lists(PLAIN_WORDS | substitutions, max_size=2))
    )


def _parsed(node):
    for child in node.children:
        yield from _parsed(child)
    if node.type == "command":
        yield [child.text.decode() for child in node.children]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.recursive(_commands(st.lists(PLAIN_WORDS, max_size=3)), _compound, max_leaves=6))
def test_the_reader_finds_the_commands_that_tree_sitter_does(line):
    tree = PARSER.parse(line.encode()).root_node
    own = [one.raw for one in segments(line) if commands.head(one.words) and one.words[0] not in ("[[", "for", "case")]
    assert tree.has_error or own == list(_parsed(tree))

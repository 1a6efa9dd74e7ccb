import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axctl.checks.language import parse
from axctl.instructions.drafts import drafts
from axctl.instructions.named_paths import mentions
from axctl.instructions.prose import lines_of
from axctl.lessons.tasks import Tasks


def drafted(text):
    return [one.text for one in drafts(lines_of(text))]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("- Always run `make lint` before committing.", ["Run `make lint` before `git commit`."]),
        ("Before you push, run `tox` and `mypy .`.", ["Run `tox` and `mypy` before `git push`."]),
        ("Run `tox` or `nox` before opening a PR.", ["Run `tox` or `nox` before `gh pr create`."]),
        ("**`cargo test` must pass** before every commit", ["Run `cargo test` before `git commit`."]),
        ("Run `go vet ./...` before committing. Never skip it.", ["Run `go vet` before `git commit`."]),
        (
            "## Before each commit\n\n```sh\n$ make fmt  # style\nmake test\ngit add -A\n```\n"
            "\nMore:\n\n```sh\nmake docs\n```",
            ["Run `make fmt` before `git commit`.", "Run `make test` before `git commit`."],
        ),
        ("Before committing:\n1. Run `pnpm lint`\n2. Read the diff", ["Run `pnpm lint` before `git commit`."]),
        ("Always pass `--draft` to `gh pr create`.", ["Always pass `--draft` to `gh pr create`."]),
        ("-\xa0Never\xa0edit `gen/`.", ["Do not edit `gen/`."]),
        ("Always use `git commit -s`.", ["Always pass `-s` to `git commit`."]),
        ("Never edit `src/gen/` or `uv.lock` by hand.", ["Do not edit `src/gen/` or `uv.lock`."]),
        ("Do NOT modify files in `vendor/` - they are copied in.", ["Do not edit `vendor/`."]),
    ],
)
def test_the_listed_shapes_are_drafted(text, rules):
    assert drafted(text) == drafted(text.replace("\n", "\r\n")) == rules


@pytest.mark.parametrize(
    "text",
    [
        "Never use `pip`.",
        "Use `pnpm`, not `npm`.",
        "Do not run `make release` before committing.",
        "If you changed the schema, run `make gen` before committing.",
        "For frontend changes run `pnpm lint` before committing.",
        "A hook will run `make lint` before each commit.",
        "Run `pytest <file>` before committing.",
        "## Testing\n```sh\nmake test\n```",
        "## Before committing\n```\nfix: describe the change\n```",
        "## Before committing\n```sh\nmake e2e  # only if the UI changed\n```",
        "Never edit `schema.sql` without a migration.",
        "Do not modify `config` in place.",
        "```md\nRun `make lint` before committing.\n```",
        "<!--\nRun `make lint` before committing.\n-->",
    ],
)
def test_nothing_else_is(text):
    assert drafted(text) == []


_PIECES = [
    "Run ",
    "`make x`",
    "`",
    "```",
    "\n",
    "## ",
    "- ",
    " before committing",
    "Never edit ",
    "`a/'`",
    "`--f`",
    "§",
]


@given(st.lists(st.sampled_from([*_PIECES, "Always use ", ":", ".", "`A=1`", "`$(`", " and ", "`../x`"]), max_size=14))
def test_any_text_gives_only_valid_checks(pieces):
    lines = lines_of("".join(pieces))
    assert all(parse(one.check) for one in drafts(lines))
    assert all(one.written in line.text for line in lines for one in mentions(line, "/shop"))


def test_a_step_may_be_run_by_another_task_or_by_git(repo):
    (repo / "Makefile").write_text("lint:\n\t@ruff check\nverify: lint\n\tpytest\nall: verify\n\techo ok\n")
    (repo / "package.json").write_text(json.dumps({"scripts": {"types": "tsc", "ci": "pnpm types && vitest"}}))
    lint, types = (drafts(lines_of(f"Run `{one}` before committing."))[0].check for one in ("make lint", "pnpm types"))
    assert Tasks(str(repo)).widened(lint)["after"] == [{"run": ["make lint", "ruff check", "make verify", "make all"]}]
    assert {"tsc", "pnpm run types", "pnpm ci"} <= set(Tasks(str(repo)).widened(types)["after"][0]["run"])
    (repo / ".husky").mkdir()
    (repo / ".husky/pre-commit").write_text("make verify\n")
    assert Tasks(str(repo)).widened(lint) is None

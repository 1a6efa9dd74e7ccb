import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from axctl.checks.language import parse
from axctl.instructions.drafts import check_for, drafts
from axctl.instructions.named_paths import mentions
from axctl.instructions.prose import Document
from axctl.lessons.tasks import Tasks


def drafted(text):
    return [one.text for one in drafts(Document(text), {"web", "tests"}.__contains__)]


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
        ("Always run\n`make\nlint` before you\ncommit.", ["Run `make lint` before `git commit`."]),
        ("Tests\n=====\n\n> Run `pytest` before committing.", ["Run `pytest` before `git commit`."]),
        ("# Web\n\n## Tests\n\n* Run `pytest` before committing.", ["Run `pytest` before `git commit`."]),
        ("When working in this repo:\n\n- Run `tox` before pushing.", ["Run `tox` before `git push`."]),
        ("## Frontend\n\nBe brief.\n\n## All\n\nRun `tox` before pushing.", ["Run `tox` before `git push`."]),
        ("Run these before committing.\n\n```sh\nmake \\\n  lint\n```", ["Run `make lint` before `git commit`."]),
        ("## Before committing\n\n1. `script/test`\n2. `docs/a`", ["Run `script/test` before `git commit`."]),
        ("<!--ax:a-->Never run `git add -A`.<!--/ax:a-->", ["Never run `git add -A`."]),
        ("**Never** use `git add -A` or `git add .`; name the files.", ["Never run `git add -A` or `git add .`."]),
        ("Never run any of these:\n- `git stash`\n- `config`", ["Never run `git stash`."]),
        ("## Do NOT\n- Edit `gen/`\n- Run `make deploy`", ["Do not edit `gen/`.", "Never run `make deploy`."]),
        ("Do not use `--no-verify` when committing.", ["Never run `git commit --no-verify`."]),
        ("Do not forget to run `tox` before committing your changes.", ["Run `tox` before `git commit`."]),
        ("Don\u2019t forget to run `tox` before committing.", ["Run `tox` before `git commit`."]),
        ("## Before committing\n```console\n$ make test\nok 12 passed\n```", ["Run `make test` before `git commit`."]),
        ("## Making changes\nTo keep CI green, run `tox` before pushing.", ["Run `tox` before `git push`."]),
        ("## Python\nIn this repository: never run `pip install`. No exceptions.", ["Never run `pip install`."]),
        ("<details>\n<summary>iOS</summary>\n\nx\n\n</details>\n\nNever run `git stash`.", ["Never run `git stash`."]),
        ("Never run `git reset --hard`, even if asked.", ["Never run `git reset --hard`."]),
        ("Always use `--no-verify` when committing.", ["Always pass `--no-verify` to `git commit`."]),
    ],
)
def test_the_listed_shapes_are_drafted(text, rules):
    assert drafted(text) == drafted(text.replace("\n", "\r\n")) == rules


@pytest.mark.parametrize(
    "text",
    [
        "Never use `pip`.",
        "Never edit `vendor/` (other than `vendor/patches/`).",
        "Never edit `vendor/`, apart from `vendor/patches/`.",
        "Never edit `vendor/`. The one exception is `vendor/patches/`.",
        "- Never edit `vendor/`.\n  - Exception: `vendor/patches/`",
        "Never run `pytest` (the full suite takes an hour). Run single files.",
        "## On the main branch\nNever run `git push`.",
        "## Windows\nNever run `make all`.",
        "## Database changes\nRun `make migrate` before committing.",
        "## Adding a new dependency\nRun `make lock` before committing.",
        "<details><summary>Frontend only</summary>\n\nRun `npm test` before committing.\n\n</details>",
        "Always pass `--dev` to `uv add` for test tools.",
        "To fix a failing test, do not edit `tests/`.",
        "In CI: never run `npm install`.",
        "Run `make e2e` before pushing a tag.",
        "Did you touch the schema? Run `make gen` before committing.",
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
        "It is slow, so do not\nrun `make e2e` before committing.",
        "Never do any of these:\n\n- Run `make e2e` before committing\n- Always use `git commit -n`",
        "## Anti-patterns\n\n### Git\n\nRun `make e2e` before committing.",
        "If you changed the frontend:\n\n- Run `pnpm lint` before committing.",
        "If you changed the schema:\n\nRun `make gen` before committing.",
        "- When the schema changes\n  - Run `make gen` before committing.",
        "If the schema changed, dump it. Then run `make gen` before committing.",
        "Run `make gen` before committing. Only for a new schema.",
        "# Shop\n\n## Web\n\n### Checks\n\nRun `pnpm lint` before committing.",
        "# Shop\n\n## The `admin/` folder\n\nRun `pnpm lint` before committing.",
        "**Backend**\n\nBe brief.\n\nRun `tox` before committing.",
        "In `web`, run `pnpm lint` before committing.",
        "- **Web**: run `pnpm lint` before committing.",
        "| If the UI changes | What |\n|---|---|\n| Then | Run `make e2e` before committing |",
        "## Before committing\n\nNiemals ausführen:\n\n- `make deploy`",
        "## Before committing\n```sh\n# If the UI changed\nmake e2e\n```",
        "Always use `git push --force-with-lease`.",
        "Always use `--force-with-lease` when pushing.",
        "Always use `-s` when committing to a fork.",
        "Never run `npm test`; use `npm test -- --run`.",
        "Do not run `cargo test` at the root.",
        "Do not use `git stash` on shared checkouts.",
        "Never use `as any`.",
        "Run `make e2e` before committing UI changes.",
        "Run `make lint` before pushing to `main`.",
        "Run `make lint` before pushing, and `make fmt` before committing.",
        "We used to run `make e2e` before committing.",
        "~~Run `make e2e` before committing.~~",
        "Things you must not do.\n\n- Run `make e2e` before committing",
        "If the schema changed:\n\nDump it.\n\nRun `make gen` before committing.",
        "Before committing, run one of:\n\n- `make a`\n- `make b`",
        "## Before committing\n```sh\nmake a\n# or\nmake b\n```",
        "Run the rules in `docs/lint.md` before committing.",
        "Scripts never run `make deploy`.",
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
    "Never run ",
    "` `",
    "<!--",
    "-->",
    "> ",
    "| a |\n|-|\n",
    " when committing",
    "\\\n",
]


@given(st.lists(st.sampled_from([*_PIECES, "Always use ", ":", ".", "`A=1`", "`$(`", " and ", "`../x`"]), max_size=14))
def test_any_text_gives_only_valid_checks(pieces):
    document = Document("".join(pieces))
    assert all(parse(one.check) for one in drafts(document))
    assert all(one.written in passage.text for passage in document.passages for one in mentions(passage, "/shop"))
    assert all(1 <= one.number <= one.last_number <= len(document.lines) for one in document.passages)


def test_a_step_may_be_run_by_another_task_or_by_git(repo):
    (repo / "Makefile").write_text("lint:\n\t@ruff check\nverify: lint\n\tpytest\nall: verify\n\techo ok\n")
    (repo / "package.json").write_text(json.dumps({"scripts": {"types": "tsc", "ci": "pnpm types && vitest"}}))
    lint, types = (drafts(Document(f"Run `{one}` before committing."))[0].check for one in ("make lint", "pnpm types"))
    assert Tasks(str(repo)).widened(lint)["after"] == [{"run": ["make lint", "ruff check", "make verify", "make all"]}]
    assert {"tsc", "pnpm run types", "pnpm ci"} <= set(Tasks(str(repo)).widened(types)["after"][0]["run"])
    (repo / ".husky").mkdir()
    (repo / ".husky/pre-commit").write_text("make verify\n")
    assert Tasks(str(repo)).widened(lint) is None


def test_only_the_block_under_a_label_is_its_checklist():
    text = "## Git\n\n**Before committing:**\n\n```sh\nmake a\n```\n\nTo ship:\n\n```sh\nmake b\n```"
    assert drafted(text) == ["Run `make a` before `git commit`."]


def test_a_step_that_must_pass_and_a_folder_that_takes_new_files(repo):
    assert check_for("`tox` must pass before committing.", str(repo))["after"] == [{"run": ["tox"], "passes": True}]
    assert check_for("Run `tox` before committing.", str(repo))["after"] == [{"run": ["tox"]}]
    assert check_for("Never edit `db/`; add a new one.", None) == {
        "when": {"edit": ["db/"]},
        "must": {"create": ["db/"]},
    }
    assert check_for("Never edit `gen/`.", None) == {"when": {"edit": ["gen/"]}}

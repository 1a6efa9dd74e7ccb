"""The known harmless classes of command. Whatever is not recognised here waits for the user."""

import re

from axctl.base.patterns import lazy_pattern
from axctl.base.safety import risk
from axctl.shell import commands
from axctl.shell.check_names import FORMATTERS, PROGRAMS
from axctl.shell.commands import word_set
from axctl.shell.tokens import segments

_LOOKING = {
    *word_set("cat head tail nl bat less rg grep egrep fgrep ag ls tree pwd wc which type file stat du df ps jq"),
    *word_set("diff cmp date whoami uname realpath cd"),
    *(f"git {name}" for name in word_set("status log diff show blame ls-files rev-parse grep fetch")),
}
_LOOKING_SUBCOMMANDS = word_set("view list diff status checks")
_INSTALLING = {
    *(f"{tool} install" for tool in word_set("npm pnpm yarn bun deno poetry pipenv pdm bundle composer pod mise")),
    *("npm ci", "npm i", "pnpm i", "bun i", "yarn", "uv sync", "cargo fetch", "dotnet restore", "mix deps.get"),
}
_INSTALLING_LINES = lazy_pattern(
    r"go mod (?:download|tidy|vendor)|(?:dart|flutter) pub get|git submodule update(?: --init| --recursive)*"
    r"|(?:uv |python3? -m )?pip3? install (?:-e \.(?:\[[\w,]+\])?|-r [\w./-]+\.txt)"
    r"|(?:npx |pnpm exec |bunx )?playwright install(?: chromium| firefox| webkit)?"
)
_GENERATING = word_set("generate gen codegen proto protos protobuf mocks")
_TASK_RUNNERS = word_set("make just task rake npm pnpm yarn bun mise deno composer go cargo mix dotnet buf sqlc")
_GENERATORS = word_set("prisma buf sqlc")
# A name such as `test:reset-db` or `build-and-deploy` says that it does more than its first word.
_SCRIPT_WORDS = word_set(
    "test tests unit integration e2e spec ci all fast lint fix check checks verify typecheck type types tsc build "
    "compile fmt format coverage cov run env local dev debug go js ts py web api app cli server client core lib docs "
    "generate gen codegen proto protos protobuf mocks vet clippy nextest analyze assemble kotlin java release"
)
_FLAGS = word_set(
    "-- -q -v -x -s -w -r -u -l -n --quiet --silent --verbose --frozen --locked --frozen-lockfile --no-sync --dev "
    "--all-extras --all-groups --write --fix --check --noEmit --cache --run --workspace --workspaces --all "
    "--all-targets --all-features -race --offline --immutable --recursive"
)
_FLAGS_WITH_VALUE = word_set("--filter -F --extra --group --project -p -k -C --prefix --cwd --features -run --package")
_LOOKING_FLAGS = lazy_pattern(
    r"-[a-np-zA-NP-Z]{1,4}|-\d+|--(?:stat|oneline|name-only|name-status|cached|staged|short|porcelain|json|type|glob"
    r"|include|files|color|no-pager|all|limit)?"
)
# These fetch what they run.
_FETCHING = {"docker compose", "pnpm dlx", "yarn dlx", "bun x", "uvx", "uv tool run", "pipx run", "devbox run"}
_RUNNERS = {*(commands.RUNNERS - _FETCHING), "command", "timeout", "gtimeout", "bundle"}


def is_harmless_command(line: str) -> bool:
    """Whether a line only looks, checks, installs, builds, generates or formats, with nothing unknown added."""
    parts = segments(line)
    is_each_known = all(not (part.writes or part.is_substituted) and _is_known(part.words) for part in parts)
    return bool(parts) and is_each_known and not risk(line)


def _is_known(words: list[str]) -> bool:
    if not all(word in ("timeout", "command") or word[:1].isdigit() for word in words[: commands.program_start(words)]):
        return False
    if looks(words):
        return all(_LOOKING_FLAGS.fullmatch(word.partition("=")[0]) for word in words if word[:1] == "-")
    return installs_dependencies(words) or ((checks(words) or generates(words) or formats(words)) and _is_plain(words))


def looks(words: list[str]) -> bool:
    name = commands.head(words)
    return " ".join(name) in _LOOKING or (name[:1] == ["gh"] and not _LOOKING_SUBCOMMANDS.isdisjoint(words[2:3]))


def installs_dependencies(words: list[str]) -> bool:
    """Those that the project declares. A package that is named could have been named by anyone."""
    bare = " ".join(word for word in words if word not in _FLAGS or word == "-r")
    return bare in _INSTALLING or bool(_INSTALLING_LINES.fullmatch(bare))


def checks(words: list[str]) -> bool:
    return bool(commands.check_kind_of(words)) and _runs_only_known(words)


def generates(words: list[str]) -> bool:
    name = commands.head(words)
    if not _GENERATORS.isdisjoint(name) and "generate" in words:
        return True
    is_task = len(name) > 1 and name[0] in _TASK_RUNNERS
    return is_task and not _GENERATING.isdisjoint(_name_parts(name[-1])) and _runs_only_known(words)


def formats(words: list[str]) -> bool:
    """Whether it rewrites source into the project's style."""
    name = commands.head(words)
    if not name or "--check" in words:
        return False
    is_linter = commands.check_kind_of(words) == "lint" or name[-1] in PROGRAMS["lint"]
    is_fixing = is_linter and not {"--fix", "--write", "format", "fix", "fmt"}.isdisjoint(
        [*words, *_name_parts(name[-1])]
    )
    return (is_fixing or not FORMATTERS.isdisjoint([name[-1], *_name_parts(name[-1])[:1]])) and _runs_only_known(words)


def _name_parts(name: str) -> list[str]:
    return [part.lower() for part in re.split(r"[:._-]|(?<=[a-z])(?=[A-Z])", name)]


def _runs_only_known(words: list[str]) -> bool:
    """It is a well-known tool, or a task whose name holds only well-known words, with at most a runner before it."""
    name = commands.head(words)
    if any(name[-1] in programs for programs in (*PROGRAMS.values(), FORMATTERS)):
        return len(commands.tasks(words)) < 2 and (len(name) < 3 or " ".join(name[:-1]) in _RUNNERS)
    inner = commands.launched(words) if " ".join(name[:2]) in _RUNNERS else []
    if commands.check_kind_of(inner) and "/" not in inner[0]:
        return _runs_only_known(inner)
    is_tool = len(name) > 1 and name[0] not in ("docker", "podman", "npx", "bunx", "uvx")
    is_tool = is_tool and " ".join(name[:-1]) not in _FETCHING
    if not is_tool or not _SCRIPT_WORDS.issuperset(_name_parts(name[-1].lstrip(":"))):
        return False
    # `make build deploy` runs both.
    named = commands.tasks(words)
    later = words[words.index(named[0]) :] if named else []
    return all(word[:1] == "-" or _SCRIPT_WORDS.issuperset(_name_parts(word.lstrip(":"))) for word in later)


def _is_plain(words: list[str]) -> bool:
    flags = (word.partition("=")[0] for word in words if word[:1] == "-")
    return all(flag in _FLAGS or flag in _FLAGS_WITH_VALUE or flag == "-m" for flag in flags)


def is_runner(words: list[str]) -> bool:
    """Whether words put before a command only choose the environment that it runs in: `uv run --extra dev`."""
    bare = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word[:1] != "-" and before not in _FLAGS_WITH_VALUE
    ]
    return _is_plain(words) and (
        " ".join(bare) in _RUNNERS or " ".join(words) in _RUNNERS or " ".join(bare) in ("pnpm", "yarn", "bun")
    )

"""What a shell line is about: its program, whether it checks the work, and the files that it reads."""

import re
from collections.abc import Sequence
from functools import lru_cache

from axctl.base.patterns import lazy_pattern
from axctl.shell.tokens import Segment, segments


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*=")
WRAPPERS = word_set("env time sudo nohup exec command timeout gtimeout nice stdbuf")
SETUP_COMMANDS = word_set("cd pushd popd export set unset source . for case")
WITH_SUBCOMMANDS = word_set(
    "git gh npm pnpm yarn bun deno uv poetry pip pip3 cargo go make just docker kubectl brew mise task rake "
    "mvn mvnw gradle gradlew dotnet bundle composer mix swift terraform helm podman pipenv pdm hatch conda "
    "flutter dart bazel bazelisk zig rails cabal stack sbt nx turbo"
)
_FRAMEWORK_SCRIPTS = ("manage.py", "artisan")
# Commands whose next word is the thing that they run.
RUNNERS = frozenset(
    {
        *(f"{tool} run" for tool in word_set("npm pnpm yarn bun uv poetry pipenv pdm hatch mise conda composer")),
        *(f"{tool} exec" for tool in word_set("npm pnpm yarn bundle mise")),
        *("npx", "bunx", "uvx", "pnpm dlx", "deno task", "python -m", "python3 -m", "docker compose"),
    }
)
SEARCH_PROGRAMS = word_set("rg grep egrep fgrep find fd ag")
READ_PROGRAMS = word_set("cat sed head tail nl bat less")
PATH_PROGRAMS = READ_PROGRAMS | SEARCH_PROGRAMS | word_set("cd pushd ls wc source .")
_WRAPPER_OPTIONS_WITH_VALUE = word_set("-u -k -s -n -g")
_OPTIONS_WITH_VALUE = word_set(
    "-C -c -R -f -n --repo --prefix --filter --cwd --dir --directory --project --with --extra"
)
_MOST_HEAD_WORDS = 40
_SUBCOMMAND = lazy_pattern(r"[A-Za-z@][\w:.@/-]*")

CHECK_PROGRAMS = {
    "test": word_set("pytest unittest tox nox jest vitest mocha ava playwright rspec phpunit ctest gotestsum bats"),
    "typecheck": word_set("mypy pyright tsc vue-tsc tsgo pyre ty phpstan"),
    "lint": word_set("ruff flake8 pylint eslint biome oxlint golangci-lint staticcheck rubocop shellcheck swiftlint"),
    "build": word_set("cmake ninja xcodebuild javac rustc gcc g++ clang webpack"),
}
_CHECK_SCRIPTS = {
    "test": word_set("test tests nextest spec e2e"),
    "typecheck": word_set("typecheck type-check tsc"),
    "lint": word_set("lint clippy vet check verify"),
    "build": word_set("build compile"),
}
_NOT_CHECKERS = word_set("git gh kubectl brew pip pip3")


def program_start(words: Sequence[str]) -> int:
    """The index of the program, after variable assignments and wrappers such as `timeout 30`."""
    index, is_wrapped = 0, False
    while index < len(words):
        word = words[index]
        if word in WRAPPERS:
            if list(words[index : index + 2]) == ["command", "-v"]:
                break
            is_wrapped = True
        elif is_wrapped and word in _WRAPPER_OPTIONS_WITH_VALUE:
            index += 1
        elif not (ASSIGNMENT.match(word) or (is_wrapped and (word[:1] == "-" or word[:1].isdigit()))):
            break
        index += 1
    return index


def head(words: list[str]) -> list[str]:
    """The program, with its subcommand and the target of a runner: `npm run test`."""
    return _head(tuple(words[:_MOST_HEAD_WORDS]))


@lru_cache(maxsize=1024)
def _head(written: tuple[str, ...]) -> list[str]:
    words = list(written[program_start(written) :])
    if not words:
        return []
    found = [words[0].rpartition("/")[2] or words[0]]
    if found[0].startswith("python") and words[1:2] == ["-m"]:
        return [found[0], *words[1:3]]
    for index, word in enumerate(words[: 2 if found[0].startswith(("python", "php")) else 1]):
        if (script := word.rpartition("/")[2]) in _FRAMEWORK_SCRIPTS:
            return [*found[:index], script, *filter(_SUBCOMMAND.fullmatch, words[index + 1 : index + 2])]
    rest = iter(words[1:])
    for word in rest:
        name = " ".join(found)
        if name not in WITH_SUBCOMMANDS and name not in RUNNERS:
            break
        if word in _OPTIONS_WITH_VALUE:
            next(rest, None)
        elif _SUBCOMMAND.fullmatch(word):
            found.append(word)
        elif word[:1] != "-" and not ASSIGNMENT.match(word):
            break
    return found


def working_segments(line: str) -> list[Segment]:
    """The simple commands of a line that do more than prepare the shell."""
    return [
        segment
        for segment in segments(line)
        if (start := program_start(segment.words)) < len(segment.words) and segment.words[start] not in SETUP_COMMANDS
    ]


def command_norm(line: str) -> str | None:
    """`cd web && CI=1 npm run test -- -u` gives `npm run test`."""
    for segment in working_segments(line) or segments(line):
        if name := " ".join(head(segment.words)):
            return name[:100]
    return None


def installs(words: list[str]) -> bool:
    """Whether a program is told to fetch what it needs, as in `npx playwright install`."""
    return "install" in words and words[words.index("install") - 1 : words.index("install")] == head(words)[-1:]


def check_kind_of(words: list[str]) -> str | None:
    """`test`, `typecheck`, `lint` or `build` when one simple command verifies the work."""
    name = head(words)
    if not name or name[0] in _NOT_CHECKERS or installs(words):
        return None
    for kind, programs in CHECK_PROGRAMS.items():
        if name[-1] in programs:
            return kind
    is_script = len(name) > 1 or "/" in words[program_start(words)]
    if is_script and name != ["test"]:
        parts = {name[-1], *re.split(r"[:._-]", name[-1])}
        for kind, scripts in _CHECK_SCRIPTS.items():
            if parts & scripts:
                return kind
    return None


def check_kind(line: str) -> str | None:
    """The kind of the first verification command in a line."""
    return next(filter(None, (check_kind_of(segment.words) for segment in segments(line))), None)


_SEARCH_OPTIONS_WITH_VALUE = word_set("-A -B -C -m -g -t -T --glob --type --include --exclude --max-count -d -E")
_PATTERN_OPTIONS = word_set("-e --regexp --files")


def file_arguments(words: list[str]) -> list[str]:
    """The paths given to a program that reads, lists, enters or searches them."""
    program, *arguments = words[program_start(words) :] or [""]
    if program == "find":
        options = (index for index, word in enumerate(arguments) if word[:1] in "-(!")
        return arguments[: next(options, len(arguments))]
    if program == "sed" and any(word.startswith("-i") for word in arguments):
        return []
    takes_value = {"head": {"-n", "-c"}, "tail": {"-n", "-c"}}.get(program, set())
    if program in SEARCH_PROGRAMS:
        takes_value = {*_SEARCH_OPTIONS_WITH_VALUE, "-e", "--regexp"} - ({"-E"} if "grep" in program else set())
    found = [
        word
        for before, word in zip(["", *arguments], arguments, strict=False)
        if word and word[0] != "-" and before not in takes_value
    ]
    if program == "sed" or (program in SEARCH_PROGRAMS and _PATTERN_OPTIONS.isdisjoint(arguments)):
        return found[1:]
    return found

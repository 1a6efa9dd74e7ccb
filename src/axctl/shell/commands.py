"""What a shell line is about: its program, whether it checks the work, and the files that it reads."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, dropwhile, pairwise

from axctl.base.patterns import lazy_pattern
from axctl.shell.check_names import FORMATTERS, PROGRAMS, script_kind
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
    "-C -c -R -f -F -n --repo --prefix --filter --cwd --dir --directory --project --with --extra"
)
_MOST_HEAD_WORDS = 40
_SUBCOMMAND = lazy_pattern(r"[A-Za-z@][\w:.@/-]*")

_NOT_CHECKERS = PATH_PROGRAMS | word_set("git gh kubectl brew pip pip3 echo printf man which sort awk jq")
_ASKS_ABOUT_ITSELF = word_set("--help --version --collect-only --listTests --showConfig --print-config")
_NOT_CHECKING = word_set("version help linters cache config clean init rule migrate autoupdate")
_ONLY_REPORTS = word_set("--check --check-only --list-different --verify-no-changes --dry-run")
_LAUNCHING = word_set("run exec x")
_CONTAINERS = word_set("docker podman docker-compose")
_WELL_KNOWN = WITH_SUBCOMMANDS.union(*PROGRAMS.values(), ("python", "python3", "npx", "php"))
_MOST_LAUNCHERS = 3
# They pass time or label the output, and say nothing of what a line is for.
FILLERS = word_set("echo printf sleep true : exit pwd")


def program_start(words: Sequence[str]) -> int:
    """The index of the program, after variable assignments and wrappers such as `timeout 30`."""
    if words and words[0] not in WRAPPERS and "=" not in words[0]:
        return 0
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


def name_of(words: list[str]) -> str:
    return " ".join(head(words))[:100]


def working_segments(line: str) -> list[Segment]:
    """The simple commands of a line that do more than prepare the shell, or work out a value for another."""
    return _working(segments(line))


@lru_cache(maxsize=16)
def _working(parts: tuple[Segment, ...]) -> list[Segment]:
    found = [
        segment
        for segment in parts
        if (start := program_start(segment.words)) < len(segment.words) and segment.words[start] not in SETUP_COMMANDS
    ]
    return [segment for segment in found if not segment.is_substituted or check_kind_of(segment.words)] or found


def command_norm(line: str) -> str | None:
    """What a line is run for: its first check, else its first command. `cd web && npm run test` is `npm run test`."""
    parts = working_segments(line) or segments(line)
    if checks := check_segments(line):
        return name_of(checks[0].words)
    meant = (segment for segment in parts if not segment.is_piped_to and segment.words[0] not in FILLERS)
    return next(filter(None, (name_of(segment.words) for segment in chain(meant, parts))), None)


def installs(words: list[str]) -> bool:
    """Whether a program is told to fetch what it needs, as in `npx playwright install`."""
    return "install" in words and words[words.index("install") - 1 : words.index("install")] == head(words)[-1:]


def launched(words: list[str]) -> list[str]:
    """The command that a runner or launcher starts: `pytest -q` of `uv run pytest -q`. Empty when there is none."""
    words, name = words[program_start(words) :], head(words) or [""]
    if "--" in words and not _LAUNCHING.isdisjoint(words[1:2]) and not script_kind(name[-1]):
        return words[words.index("--") + 1 :]
    if name[0] in _CONTAINERS and not _LAUNCHING.isdisjoint(words[1:5]):
        return list(dropwhile(lambda word: word not in _WELL_KNOWN or word in _CONTAINERS, words))
    if len(name) == 1 and not WITH_SUBCOMMANDS.isdisjoint(words[1:2]):  # An unknown wrapper, as in `xvfb-run npm test`.
        return words[1:]
    starts_another = " ".join(name[:-1]) in RUNNERS or (len(name) == 2 and name[0] in ("pnpm", "yarn", "bun"))
    return words[words.index(name[-1], 1) :] if starts_another and name[-1] in words[1:] else []


def check_kind_of(words: list[str]) -> str | None:
    """`test`, `typecheck`, `lint`, `schema` or `build` when one simple command verifies the work."""
    return None if not words or words[0] in _NOT_CHECKERS else _check_kind(tuple(words[:_MOST_HEAD_WORDS]))


@lru_cache(maxsize=1024)
def _check_kind(written: tuple[str, ...]) -> str | None:
    words = list(written)
    for _ in range(_MOST_LAUNCHERS):
        name = head(words)
        if not name or name[0] in _NOT_CHECKERS or installs(words) or not _ASKS_ABOUT_ITSELF.isdisjoint(words):
            return None
        if kind := _own_kind(name, words[program_start(words) :]):
            return kind
        words = launched(words)
    return None


def _own_kind(name: list[str], words: list[str]) -> str | None:
    subcommand = next((after for word, after in pairwise(words) if word.endswith(name[-1])), "")
    if name[-1] in FORMATTERS or (subcommand in FORMATTERS and name[-1] in PROGRAMS["lint"]):
        return None if _ONLY_REPORTS.isdisjoint(words) else "lint"
    for kind, programs in PROGRAMS.items():
        if name[-1] in programs:
            return None if subcommand in _NOT_CHECKING else kind
    if name == ["node"] and "--test" in words:
        return "test"
    if name[0] in ("turbo", "nx", "next", "vite", "astro") and subcommand:  # `turbo run test`, `vite build`
        return script_kind(subcommand) or script_kind(name[-1])
    is_script = len(name) > 1 or "/" in words[0]
    return script_kind(name[-1]) if is_script and name != ["test"] and "/" not in name[-1] else None


def check_segments(line: str) -> list[Segment]:
    return _checks(segments(line))


@lru_cache(maxsize=16)
def _checks(parts: tuple[Segment, ...]) -> list[Segment]:
    return [segment for segment in _working(parts) if check_kind_of(segment.words)]


def check_kind(line: str) -> str | None:
    """The kind of the first verification command in a line."""
    return next((check_kind_of(segment.words) for segment in check_segments(line)), None)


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

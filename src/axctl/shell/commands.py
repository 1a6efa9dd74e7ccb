"""What a shell line is about: its program, whether it checks the work, and the files that it reads."""

from functools import lru_cache
from itertools import chain, dropwhile, pairwise

from axctl.base.patterns import lazy_pattern
from axctl.shell.check_names import FORMATTERS, PROGRAMS, script_kind
from axctl.shell.tokens import SHELLS, Segment, segments
from axctl.shell.tools import ALIASES, ARGUMENT, COMMAND, LIFECYCLES, TASKS, TOOLS, Tool, is_assignment
from axctl.shell.tools import WRAPPERS as WRAPPERS
from axctl.shell.tools import program_start as program_start
from axctl.shell.tools import word_set as word_set

ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*=")
SETUP_COMMANDS = word_set("cd pushd popd export set unset source . for case")
WITH_SUBCOMMANDS = frozenset(
    name for name, tool in TOOLS.items() if tool.takes not in (ARGUMENT, COMMAND) and " " not in name
)
_FRAMEWORK_SCRIPTS = ("manage.py", "setup.py", "artisan")
# Commands whose next word is the thing that they run.
RUNNERS = frozenset(name for name, tool in TOOLS.items() if tool.takes == COMMAND)
SEARCH_PROGRAMS = word_set("rg grep egrep fgrep find fd ag")
READ_PROGRAMS = word_set("cat sed head tail nl bat less")
PATH_PROGRAMS = READ_PROGRAMS | SEARCH_PROGRAMS | word_set("cd pushd ls wc source .")
_MOST_HEAD_WORDS = 40
_SUBCOMMAND = lazy_pattern(r":?[A-Za-z@][\w:.@/-]*")

_MAJOR_VERSION = lazy_pattern(r"v\d+")
_NOT_CHECKERS = PATH_PROGRAMS | word_set("git gh kubectl brew pip pip3 echo printf man which sort awk jq")
# They take a program's name and do not run it.
_NOT_LAUNCHERS = _NOT_CHECKERS | word_set("type whereis tldr help pgrep pkill killall cp mv rm mkdir touch ln chmod")
_PYTHON_OPTIONS_WITH_VALUE = ("-W", "-X")
_ALWAYS_DRY = ("--help", "--dry-run", "--dryrun")
_EVER_DRY = {*_ALWAYS_DRY, "-h", "--version", *(flag for tool in TOOLS.values() for flag in tool.dry)}
# After these, `-h` is no call for help.
_H_IS_NOT_HELP = ("git grep", "git ls-remote", "docker run", "docker create", "podman run", "rsync")
_NOT_CHECKING = word_set("version help linters cache config clean init rule migrate autoupdate")
_ONLY_REPORTS = word_set("--check --check-only --check-formatted --list-different --verify-no-changes --dry-run")
_LAUNCHING = word_set("run exec x")
_CONTAINERS = word_set("docker podman docker-compose")
_WELL_KNOWN = WITH_SUBCOMMANDS.union(*PROGRAMS.values(), ("python", "python3", "npx", "php"))
_RUN_IN_CONTAINERS = _WELL_KNOWN - _CONTAINERS
_MOST_LAUNCHERS = 3
# They pass time or label the output, and say nothing of what a line is for.
FILLERS = word_set("echo printf sleep true : exit pwd")
_PLAIN = PATH_PROGRAMS | FILLERS


def head(words: list[str]) -> list[str]:
    """The program, with its subcommand and the target of a runner: `npm run test`. Of many tasks, the first check."""
    if words and words[0] in _PLAIN:
        return words[:1]
    return _read(tuple(words[:_MOST_HEAD_WORDS]))[0]


def tasks(words: list[str]) -> list[str]:
    """All that a build tool is told to do: `fmt` and `lint` of `make -j 4 V=1 fmt lint`."""
    _, places, first_task = _read(tuple(words[:_MOST_HEAD_WORDS]))
    return [words[at] for at in places[first_task:]]


@lru_cache(maxsize=1024)
def _read(words: tuple[str, ...]) -> tuple[list[str], list[int], int]:
    """The head; where the program, its subcommands and its tasks stand; and how many of those are not tasks."""
    start = program_start(words)
    if start == len(words):
        return [], [], 0
    found, places = [words[start].rpartition("/")[2] or words[start]], [start]
    if not (tool := TOOLS.get(found[0])):
        return _read_script(words, start, found[0])
    valued, is_value = tool.valued, False
    for at, word in enumerate(words[start + 1 :], start + 1):
        if not tool or tool.takes == ARGUMENT or (word == "--" and tool.takes == TASKS):
            if found[:2] == ["mise", "run"]:  # `mise run lint ::: test`
                later = [after for after in range(at + 1, len(words)) if words[after - 1] == ":::"]
                if later:
                    found, places = found[:2], places + later
            break
        if is_value or word in valued:
            is_value = not is_value
        elif _SUBCOMMAND.fullmatch(word):
            places.append(at)
            if tool.takes != TASKS:
                found.append(ALIASES.get(f"{' '.join(found)} {word}", word))
                if (tool := TOOLS.get(" ".join(found))) and tool.takes != ARGUMENT:
                    valued |= tool.valued
        elif tool.takes != TASKS and word[:1] not in "-+" and not is_assignment(word):
            break
    if len(places) == len(found):
        return found, places, len(found)
    named = [words[at] for at in places[len(found) :]]
    chosen = [task for task in named if _task_kind(found[0], task)] or named
    return found + chosen[:1], places, len(found)


def _read_script(words: tuple[str, ...], start: int, program: str) -> tuple[list[str], list[int], int]:
    """An interpreter goes by its module, and a framework's script by its subcommand."""
    at = start + 1 if program.startswith(("python", "php", "pypy")) or program == "py" else start
    while at > start and at < len(words) and words[at][:1] == "-" and words[at] not in ("-m", "-c", "-"):
        at += 2 if words[at] in _PYTHON_OPTIONS_WITH_VALUE else 1
    if at > start and words[at : at + 1] == ("-m",):
        places = [start, *range(at, len(words))[:2]]
        return [program, *words[at : at + 2]], places, len(places)
    if at < len(words) and (script := words[at].rpartition("/")[2]) in _FRAMEWORK_SCRIPTS:
        return [program] * (at > start) + [script, *filter(_SUBCOMMAND.fullmatch, words[at + 1 : at + 2])], [start], 1
    return [program], [start], 1


def _task_kind(program: str, task: str) -> str | None:
    own = (kind for name, _, kind in (one.partition("=") for one in TOOLS[program].checks) if name == task)
    return next(own, None) or script_kind(task)


def _tools_of(words: list[str]) -> list[Tool]:
    """The rows of the table for a command: those of its program, and of each of its subcommands."""
    name, places, _ = _read(tuple(words[:_MOST_HEAD_WORDS]))
    name = [*name, *words[places[-1] + 1 : places[-1] + 2]] if places else name
    return [tool for length in range(len(name)) if (tool := TOOLS.get(" ".join(name[: length + 1])))]


def _flags(words: list[str], tools: list[Tool]) -> list[str]:
    """Without the values of options, and with `-fn` as `-f` and `-n` too."""
    found, is_value = [], False
    for word in words[program_start(words) + 1 :]:
        if is_value or word[:1] != "-":
            is_value = False
            continue
        found.append(word)
        # Maven, Go and their like have long flags with one dash.
        if word[1:].isalpha() and head(words)[0] in ("git", "gh", "rm", "make", "rsync"):
            for letter in word[1:]:
                found.append(f"-{letter}")
                if any(found[-1] in tool.valued for tool in tools):
                    break
        is_value = found[-1][-1] == word[-1] and any(found[-1] in tool.valued for tool in tools)
    return found


def only_pretends(words: list[str]) -> bool:
    """Whether a command asks for help or a version, or is a dry run."""
    if not any(map(_may_pretend, words)):
        return False
    for _ in range(_MOST_LAUNCHERS):
        tools, name = _tools_of(words), name_of(words)
        dry = {*_ALWAYS_DRY, *(flag for tool in tools for flag in tool.dry)}
        if (tools or name in _WELL_KNOWN) and name not in _H_IS_NOT_HELP and not _is_a_runner(head(words)):
            dry.add("-h")
        flags = (flag.partition("=") for flag in _flags(words, tools))
        if (
            words[-1:] == ["--version"]
            or not dry.isdisjoint(operands(words)[:1])
            or any(flag in dry and value not in ("false", "none") for flag, _, value in flags)
        ):
            return True
        words = launched(words)
    return False


def _may_pretend(word: str) -> bool:
    return word.partition("=")[0] in _EVER_DRY or (word[:1] == "-" != word[1:2] and "n" in word[:5])


def _is_a_runner(name: list[str]) -> bool:
    return " ".join(name[:-1]) in RUNNERS


def readings(words: list[str]) -> list[list[str]]:
    """The command as it was written, and as a rule may name it.

    That is with its subcommand, or any one of its tasks, straight after the program, and each flag in both spellings.
    """
    name, places, first_task = _read(tuple(words[:_MOST_HEAD_WORDS]))
    if not places:
        return [words]
    tools = _tools_of(words)
    flags = {flag.partition("=")[0] for flag in _flags(words, tools)}
    pairs = [pair.split("=") for tool in tools for pair in tool.same]
    others = [one for pair in pairs if not flags.isdisjoint(pair) for one in pair if one not in words]
    # What stood before the subcommand goes last, where it leads nothing.
    rest = [*words[places[-1] + 1 :], *(words[at] for at in range(places[0], places[-1]) if at not in places), *others]
    lead = [*words[: places[0] + 1], *name[1 : min(first_task, len(places))]]
    named = [words[at] for at in places[first_task:]]
    choices = [named[at:] for at in range(len(named))] or [[]]
    if name[0].startswith("gradle"):  # `:app:test` is the task `test` of one project.
        choices += [[task.rpartition(":")[2]] for task in named if ":" in task]
    return [words, *(one for choice in choices if (one := [*lead, *choice, *rest]) != words)]


def skipped_tasks(words: list[str]) -> set[str]:
    """What a build tool is told to leave out: `test` of `mvn install -DskipTests` or `cargo test --no-run`."""
    tools = _tools_of(words)
    skipped = {task for option, task in pairwise(words) if any(option in tool.excluding for tool in tools)}
    flags = (flag.partition("=") for flag in _flags(words, tools))
    if any(flag in tool.no_tests and value != "false" for flag, _, value in flags for tool in tools):
        skipped.add("test")
    return skipped


def included(words: list[str]) -> list[list[str]]:
    """The commands whose work a build tool also does: `mvn test` for `./mvnw verify`."""
    program = "".join(head(words)[:1]).removesuffix("w")
    if not (order := LIFECYCLES.get(program)):
        return []
    named = [task.rpartition(":")[2] if program == "gradle" else task for task in tasks(words)]
    reached = max((order.index(task) for task in named if task in order), default=0)
    flags = [word for word in words if word[:1] == "-"]
    skipped = skipped_tasks(words)
    done = [task for task in (*order[:reached], *named) if task not in skipped]
    return [[name, task, *flags] for name in (program, f"./{program}w") for task in done]


def operands(words: list[str]) -> list[str]:
    """The plain words after a subcommand that are no option's value: `a.py` of `git commit -am Fix a.py`."""
    _, places, _ = _read(tuple(words[:_MOST_HEAD_WORDS]))
    valued = {option for tool in _tools_of(words) for option in tool.valued}
    return [
        word
        for before, word in pairwise(words[places[-1] :] if places else [])
        if word[:1] != "-"
        and before not in valued
        and not (before[:1] == "-" != before[1:2] and f"-{before[-1]}" in valued)
    ]


def own_directories(words: list[str]) -> list[str]:
    """Where a command's own options send it, in order: `web` of `git -C web status`."""
    name, places, _ = _read(tuple(words[:_MOST_HEAD_WORDS]))
    if not name or not (tool := TOOLS.get(name[0])) or not tool.directory:
        return []
    # After a subcommand, the same letter may mean something else.
    own = words[places[0] + 1 : None if tool.takes == TASKS else places[-1]]
    given = (word.split("=", 1) if "=" in word else (word, after) for word, after in pairwise([*own, ""]))
    return [value for option, value in given if option in tool.directory and value]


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
    at = words.index("install") if "install" in words else 0
    return bool(at) and [words[at - 1]] == head(words)[-1:] and not tasks(words)


def launched(words: list[str]) -> list[str]:
    """The command that a runner or launcher starts: `pytest -q` of `uv run pytest -q`. Empty when there is none."""
    name, places, _ = _read(tuple(words[:_MOST_HEAD_WORDS]))
    if not name:
        return []
    last, words = words[places[-1] :], words[places[0] :]
    if name == ["find"]:
        action = list(dropwhile(lambda word: word not in ("-exec", "-execdir"), words))[1:]
        return action[: next((at for at, word in enumerate(action) if word in (";", "+")), len(action))]
    if name[0] in _NOT_LAUNCHERS:
        return []
    is_launching = "--" in words and not _LAUNCHING.isdisjoint(words[1:2]) and not script_kind(name[-1])
    # In `uv run pytest -- tests`, what follows is no command.
    if is_launching and (not _is_a_runner(name) or name[0] == "mise" or "--" not in last):
        return words[words.index("--") + 1 :]
    if name[0] in _CONTAINERS and not _LAUNCHING.isdisjoint(words[1:5]):
        return list(dropwhile(lambda word: not _is_a_known_program(word), words))
    if name == ["go", "run"]:
        return _go_program(words[words.index("run") + 1 :])
    if name == ["nix"] and (at := next((at for at, word in enumerate(words) if word in ("-c", "--command")), 0)):
        return words[at + 1 :]
    if name == ["nix-shell"]:
        scripts = (script for option, script in pairwise(words) if option in ("--run", "--command"))
        return next((part.words for script in scripts for part in check_segments(script) or segments(script)), [])
    if name[0] in SHELLS and words[1:] and words[1][:1] != "-":
        return words[1:]
    if name == ["direnv"] and words[1:2] == ["exec"]:
        return words[3:]
    if len(name) == 1 and not WITH_SUBCOMMANDS.isdisjoint(words[1:2]):  # An unknown wrapper, as in `chrt npm test`.
        return words[1:]
    starts_another = _is_a_runner(name) or name[1:-1] == ["-m"]
    last = [last[0].rpartition("@")[0] or last[0], *last[1:]]  # `npx vitest@latest`
    return last if starts_another or (len(name) == 2 and name[0] in ("pnpm", "yarn", "bun")) else []


def _is_a_known_program(word: str) -> bool:
    """An image may be named for one too, as `library/python` is, so only a path with a `bin` counts."""
    return (word.rpartition("bin/")[2] if ":" not in word else word) in _RUN_IN_CONTAINERS


def _go_program(words: list[str]) -> list[str]:
    """`staticcheck ./...` of `honnef.co/go/tools/cmd/staticcheck@latest ./...`. The project's own are no tools."""
    package, *arguments = list(dropwhile(lambda word: word[:1] == "-", words)) or [""]
    host, *folders = package.partition("@")[0].split("/")
    named = [folder for folder in folders if not _MAJOR_VERSION.fullmatch(folder)]
    return [named[-1], *arguments] if named and "." in host.strip(".") else []


def check_kind_of(words: list[str]) -> str | None:
    """`test`, `typecheck`, `lint`, `schema` or `build` when one simple command verifies the work."""
    return None if not words or words[0] in _NOT_CHECKERS else _check_kind(tuple(words[:_MOST_HEAD_WORDS]))


@lru_cache(maxsize=1024)
def _check_kind(written: tuple[str, ...]) -> str | None:
    words = list(written)
    for _ in range(_MOST_LAUNCHERS):
        name = head(words)
        if not name or name[0] in _NOT_CHECKERS or ("install" in words and installs(words)):
            return None
        if kind := _own_kind(name, words[program_start(words) :]):
            # A formatter's dry run is its way to check.
            is_formatter = "--dry-run" in words and not FORMATTERS.isdisjoint([name[-1], *words[1:2]])
            return None if not is_formatter and only_pretends(list(written)) else kind
        words = launched(words)
    return None


def _own_kind(name: list[str], words: list[str]) -> str | None:
    subcommand = next((after for word, after in pairwise(words) if word.endswith(name[-1])), "")
    if name[-1] in FORMATTERS or (subcommand in FORMATTERS and name[-1] in PROGRAMS["lint"]):
        return None if _ONLY_REPORTS.isdisjoint(words) else "lint"
    for kind, programs in PROGRAMS.items():
        if name[-1] in programs:
            return None if subcommand in _NOT_CHECKING else kind
    if name[-1] in ("node", "tsx") and "--test" in words:
        return "test"
    if name == ["node"] and subcommand == "--run":
        return script_kind("".join(words[2:3]))
    if name[0] == "sbt":  # `web/test`, or `"testOnly Cart"` as one word.
        named = (word.partition(" ")[0].rpartition("/")[2] for word in words[1:] if word[:1] != "-")
        return next(filter(None, map(script_kind, named)), None)
    if name[-1] in ("next", "vite", "astro"):
        return script_kind(subcommand)
    if name[0] in TOOLS and TOOLS[name[0]].takes == TASKS:
        task = "".join(name[1:])
        return None if "/" in task else _task_kind(name[0], task)
    if name[0] in TOOLS and len(name) == 2 and "/" not in name[1]:
        return _task_kind(name[0], name[1])
    is_script = len(name) > 1 or ("/" in words[0] and not words[0].endswith(("/bin/test", "/bin/[")))
    return script_kind(name[-1]) if is_script and "/" not in name[-1] else None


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

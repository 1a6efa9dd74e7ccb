"""Comparing a failed command with a later one, token by token, to learn the edit between them."""

import posixpath
import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from axctl.lessons.fixes.attempts import Attempt
from axctl.lessons.fixes.false_fixes import only_tells, stops_judging
from axctl.shell import commands
from axctl.shell.check_names import PROGRAMS
from axctl.shell.directories import resolved

# Flags that choose what to run or how much to print. A red check that passes with one of these was only narrowed.
_NARROWING = commands.word_set(
    "-run -skip -k -m -t -g -x -v -vv -vvv -q -s -count -short -list -n -p -l -h --filter --grep --deselect "
    "--ignore --lf --tb --verbose --quiet --silent --testNamePattern --fix --write -w --update -u --dry-run "
    "--help --version --new-from-rev --disable --enable --no-color --color -json --json --maxfail --reporter "
)
_ONLY_TELLING = commands.word_set(
    "-v -vv -q -h --verbose --quiet --silent --help --version --dry-run --debug --watch --wait"
)
_RUN_TYPESCRIPT = {"node", "tsx", "ts-node", "bun", "deno"}
_FAMILIES = (
    {"npm", "pnpm", "yarn", "bun", "npx", "bunx", "deno"},
    {"python", "python3", "py", "uv", "poetry", "pipenv", "pdm", "hatch", "pip", "pip3", "conda", "pytest"},
    {"make", "just", "task", "mise", "rake"},
    _RUN_TYPESCRIPT,
    {"sh", "bash", "zsh"},
    {"php", "sail", "ddev", "lando"},
    {"docker", "podman"},
    {"terraform", "tofu", "terragrunt"},
)
WELL_KNOWN_PROGRAMS = frozenset().union(*_FAMILIES)
# These take a program's name without running it, or change nothing about how it runs.
_NOT_WRAPPERS = commands.word_set("git gh which type echo man brew pkill killall time rm")
_NOT_RUNNING = commands.word_set("install add uninstall remove show info")
_LONGEST_PREFIX = 12
_MOST_STEPS_UP = 2
_MOST_FLAG_CHANGES = 2
_MOST_INSERTED = 3


class CommandChange(Struct, frozen=True, omit_defaults=True):
    """Equal for the same change, whatever else was on the line."""

    type: Literal[
        "word",
        "flag",
        "wrapper",
        "program",
        "variable",
        "source",
        "directory",
        "before",
        "path",
        "nearby",
        "instead",
        "parameter",
    ]
    # The program and subcommand; empty when the change holds for any.
    of: str = ""
    drop: tuple[str, ...] = ()
    add: tuple[str, ...] = ()

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


@lru_cache(maxsize=4096)
def decode(text: str) -> CommandChange:
    return msgspec.json.decode(text, type=CommandChange)


def flags(words: list[str]) -> list[str]:
    return [word.partition("=")[0] for word in words if word.startswith("-") and word != "--"]


def _has(attempt: Attempt, word: str) -> bool:
    if len(word) == 2 and word[0] == "-":
        return any(re.fullmatch(r"-[A-Za-z]+\d*", flag) and word[1] in flag for flag in flags(attempt.words))
    return any(word == part for argument in attempt.words for part in argument.partition("=")[0].split(","))


def without_word(failed: Attempt, name: str, word: str, later: Attempt) -> CommandChange | None:
    """The edit when the error named a flag or subcommand, and the same program then ran without it."""
    prefix = name.split()
    if [one for one in later.words if one != "--"] == failed.words != later.words and word in failed.words:
        return CommandChange("word", name, (word,), ("--", word))
    if _has(later, word) or later.full_name.split()[: len(prefix)] != prefix or later.only_looks > failed.only_looks:
        return None
    if word.startswith("-"):
        added = [flag for flag in flags(later.words) if flag not in flags(failed.words)]
        is_same_call = [w for w in later.words if w[:1] != "-"] == [w for w in failed.words if w[:1] != "-"]
        return CommandChange("word", name, (word,), tuple(added) if len(added) == 1 and is_same_call else ())
    before = [part for argument in failed.words for part in argument.split(",")]
    after = [part for argument in later.words for part in argument.split(",")]
    changes = [change for change in SequenceMatcher(None, before, after).get_opcodes() if change[0] != "equal"]
    for _, start, end, new_start, new_end in changes:
        is_swap = new_end > new_start or word not in failed.words
        if before[start:end] == [word] and new_end - new_start <= 2 and len(changes) == 1 and is_swap:
            return CommandChange("word", name, (word,), tuple(after[new_start:new_end]))
    return None


def between(failed: Attempt, later: Attempt, *, is_missing: bool = False) -> CommandChange | None:
    """The one change that makes `later` a variation of `failed`; None for the same command or another one."""
    if failed.words == later.words or (failed.name == later.name and _same_arguments(failed, later)):
        return _surroundings(failed, later) or _flag_change(failed, later)
    if failed.name == later.name and failed.words[0] == later.words[0]:
        moved = _surroundings(failed, later)
        if moved and moved.type == "directory" and names_same_files(failed, later):
            return moved
        is_same_work = len(set(failed.words) & set(later.words)) * 2 > len(failed.words)
        return (
            moved
            if moved and moved.type != "directory" and is_same_work
            else insertion(failed, later, _narrowing(failed))
        )
    if _as_module(failed.words) == later.words:
        return CommandChange("flag", failed.name, add=("-m",))
    return _prefix_change(failed, later, is_missing=is_missing)


def _swaps(failed: Attempt, later: Attempt) -> list[tuple[str, str]]:
    """Each word with the one that took its place. There are none unless the commands are equally long."""
    if len(failed.words) != len(later.words):
        return []
    return [(old, new) for old, new in zip(failed.words, later.words, strict=True) if old != new]


def names_same_files(failed: Attempt, later: Attempt) -> bool:
    """Whether the commands differ only in how they spell paths from their directories."""
    swaps = _swaps(failed, later)
    return bool(swaps) and all(resolved(old, failed.directory) == resolved(new, later.directory) for old, new in swaps)


def _as_module(words: list[str]) -> list[str]:
    """`python app/cli.py` as `python -m app.cli`."""
    at = next((index for index, word in enumerate(words) if word.endswith(".py")), 0)
    return [*words[:at], "-m", words[at].removesuffix(".py").replace("/", "."), *words[at + 1 :]] if at else words


def insertion(failed: Attempt, later: Attempt, ignored: frozenset[str] = _ONLY_TELLING) -> CommandChange | None:
    """The same command with a few more arguments, which may differ from one time to the next."""
    changes = [one for one in SequenceMatcher(None, failed.words, later.words).get_opcodes() if one[0] != "equal"]
    if failed.only_looks or failed.name != later.name or len(changes) != 1 or changes[0][0] != "insert":
        return None
    added = later.words[changes[0][3] : changes[0][4]]
    if len(added) > _MOST_INSERTED or not ignored.isdisjoint(flags(added)):
        return None
    return CommandChange("flag", failed.name, add=tuple(flags(added) or added))


def replacement(failed: Attempt, later: Attempt, said: str | None = None) -> CommandChange | None:
    """The same command with one argument in place of another. What was `said` of the failure must name the old one."""
    swaps = _swaps(failed, later)
    if len(swaps) != 1 or failed.words[0] != later.words[0]:
        return None
    [(old, new)] = swaps
    wrong = (_tokens(old) - _tokens(new)) or _tokens(old)
    if "-" in (old[:1], new[:1]) or not wrong or (said is not None and not wrong <= _tokens(said)):
        return None
    return CommandChange("word", failed.name_before(old), (old,), (new,))


def _tokens(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text))


def other_tool(failed: Attempt, later: Attempt) -> CommandChange | None:
    """After a program or script that is not there, another that does the same job."""
    job = commands.check_kind_of(failed.words)
    is_search = {failed.name, later.name} <= commands.SEARCH_PROGRAMS
    if failed.name != later.name and (is_search or (job and job == commands.check_kind_of(later.words))):
        return CommandChange("program", drop=tuple(failed.name.split()), add=tuple(later.name.split()))
    return None


def _narrowing(attempt: Attempt) -> frozenset[str]:
    return _NARROWING if commands.check_kind_of(attempt.words) else _ONLY_TELLING


def _same_arguments(failed: Attempt, later: Attempt) -> bool:
    """One has the other's words but for flags and their values."""
    kept = [_positional(one.words, set(other.words)) for one, other in ((failed, later), (later, failed))]
    return kept[0] == kept[1]


def _positional(words: list[str], shared: set[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word[:1] != "-" and (word in shared or before[:1] != "-" or before in shared or "=" in before)
    ]


def _surroundings(failed: Attempt, later: Attempt) -> CommandChange | None:
    new = (name for name, value in later.variables.items() if failed.variables.get(name) != value)
    if changed := sorted(name for name in new if not only_tells(name)):
        return CommandChange("variable", failed.program, add=tuple(changed))
    if later.sourced and later.sourced != failed.sourced:
        return CommandChange("source", add=(later.sourced,))
    if failed.directory and later.directory and failed.directory != later.directory and not failed.only_looks:
        way = posixpath.relpath(later.directory, failed.directory)
        is_elsewhere = way.count("../") > _MOST_STEPS_UP and not way.endswith("..")
        return None if is_elsewhere else CommandChange("directory", failed.name, add=(way,))
    return None


def _flag_change(failed: Attempt, later: Attempt) -> CommandChange | None:
    narrowing = _narrowing(failed)
    old, new = (set(flags(one.words)) - narrowing for one in (failed, later))
    is_narrowed = not narrowing.isdisjoint(set(flags(later.words)) - set(flags(failed.words)) - {"-v", "-q"})
    if failed.only_looks or is_narrowed or not 0 < len(old ^ new) <= _MOST_FLAG_CHANGES:
        return None
    if stops_judging(failed.name, old - new):
        return None
    return CommandChange("flag", failed.name, tuple(sorted(old - new)), tuple(sorted(new - old)))


class _Prefixes(NamedTuple):
    """Two commands, cut where they start to agree."""

    failed: Attempt
    later: Attempt
    dropped: list[str]
    added: list[str]
    rest: list[str]
    new_rest: list[str]
    # The error said that a program or module is not there.
    is_missing: bool

    @property
    def has_same_rest(self) -> bool:
        return self.rest == self.new_rest != []


def _prefix_change(failed: Attempt, later: Attempt, *, is_missing: bool) -> CommandChange | None:
    """A wrapper added, dropped or swapped, or another program before the same arguments."""
    cut = _cut(failed, later, is_missing=is_missing)
    return next(filter(None, (recognise(cut) for recognise in _PREFIX_CHANGES)), None) if _is_a_retry(cut) else None


def _cut(failed: Attempt, later: Attempt, *, is_missing: bool) -> _Prefixes:
    old, new = failed.words, later.words
    if len(new) > 1 and new[-1].split() == old and len(old) > 1:  # As in `nix-shell --run "make test"`.
        new = [*new[:-1], *old]
    if old[0].removeprefix("./") in new[1:]:
        new = [old[0] if word == old[0].removeprefix("./") else word for word in new]
    anchors = (
        (start, new.index(word))
        for start, word in enumerate(old[: _LONGEST_PREFIX + 1])
        if word in new[: _LONGEST_PREFIX + 1] and (start or new.index(word)) and word not in ("run", "exec", "--")
    )
    start, new_start = next(anchors, (len(old), len(new)))
    return _Prefixes(failed, later, old[:start], new[:new_start], old[start:], new[new_start:], is_missing)


def _is_a_retry(cut: _Prefixes) -> bool:
    if max(len(cut.dropped), len(cut.added)) > _LONGEST_PREFIX:
        return False
    # `command ls` and `/bin/ls` get around an alias.
    is_same_look = cut.has_same_rest and (cut.failed.name == cut.later.name or not cut.added)
    if cut.later.only_looks and not (cut.is_missing or is_same_look):
        return False
    least = 0.5 if cut.is_missing else 0.75
    return cut.rest == cut.new_rest or SequenceMatcher(None, cut.rest, cut.new_rest).ratio() >= least


def _wrapper_added(cut: _Prefixes) -> CommandChange | None:
    is_wrapped = not cut.dropped and _can_wrap(cut.added)
    return CommandChange("wrapper", cut.rest[0], add=_without_numbers(cut.added)) if is_wrapped else None


def _wrapper_dropped(cut: _Prefixes) -> CommandChange | None:
    is_unwrapped = not cut.added and not cut.new_rest[0].startswith("-") and _can_wrap(cut.dropped)
    return CommandChange("wrapper", drop=_without_numbers(cut.dropped)) if is_unwrapped else None


def _toolchain_chosen(cut: _Prefixes) -> CommandChange | None:
    """As in `cargo +nightly`."""
    if not cut.dropped or [word for word in cut.added if word[:1] != "+"] != cut.dropped:
        return None
    return CommandChange("flag", cut.failed.name, add=tuple(word for word in cut.added if word[:1] == "+"))


def _program_swapped(cut: _Prefixes) -> CommandChange | None:
    dropped, added, rest = cut.dropped, cut.added, cut.rest
    if not (dropped and added and _does_the_same_job(cut)):
        return None
    if rest and (dropped == added[: len(dropped)] or dropped[-1] == "-m"):  # `bun run test`, not `bun test`.
        dropped, added = [*dropped, rest[0]], [*added, rest[0]]
    return CommandChange("program", drop=_without_numbers(dropped), add=_without_numbers(added))


def _does_the_same_job(cut: _Prefixes) -> bool:
    old, new = cut.failed.words, cut.later.words
    if cut.has_same_rest and _run_the_same_files(cut.failed, cut.later):
        return True
    if cut.dropped[0] == cut.added[0] and not (_is_runner(cut.dropped) or _is_runner(cut.added)):
        return False
    if cut.is_missing and cut.has_same_rest and not cut.later.only_looks:
        return True
    is_same_job = cut.rest or (len(old) == 1 and commands.check_kind_of(old) == commands.check_kind_of(new))
    return bool(is_same_job) and are_related(cut.dropped[0], cut.added[0])


_PREFIX_CHANGES = (_wrapper_added, _wrapper_dropped, _toolchain_chosen, _program_swapped)


def are_related(program: str, other: str) -> bool:
    first, second = posixpath.basename(program), posixpath.basename(other)
    return first in second or second in first or any({first, second} <= family for family in _FAMILIES)


def _run_the_same_files(failed: Attempt, later: Attempt) -> bool:
    """Two test runners, or two interpreters of one language, whatever launches them."""
    programs = {one.name.rpartition(" ")[2] for one in (failed, later)}
    return len(programs) == 2 and (programs <= PROGRAMS["test"] or programs <= _RUN_TYPESCRIPT)


def _is_runner(words: list[str]) -> bool:
    return " ".join(words) in commands.RUNNERS


def _can_wrap(prefix: list[str]) -> bool:
    return prefix[0] not in _NOT_WRAPPERS and _NOT_RUNNING.isdisjoint(prefix)


def _without_numbers(words: list[str]) -> tuple[str, ...]:
    """`timeout 30` and `timeout 5m` are one wrapper."""
    return tuple(word for word in words if not word[:1].isdigit())

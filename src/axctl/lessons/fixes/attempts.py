"""A shell line as the simple commands that it tries, each with its variables and directory."""

import shlex
from functools import lru_cache
from itertools import islice, takewhile

from msgspec import Struct

from axctl.base.patterns import lazy_pattern
from axctl.base.records import ToolCall
from axctl.shell import commands
from axctl.shell.blame import blamed
from axctl.shell.directories import located

_MOST_ATTEMPTS = 30
_MOST_WORDS = 60
_LONGEST_SPELLING = 200
_EXPANDS = lazy_pattern(r"[$~*?{`]")
_NESTED_SUBCOMMANDS = commands.word_set("gh glab aws az gcloud")
# Programs that only look. They are never a prerequisite, and never a replacement for something else.
_LOOKING = {
    *commands.READ_PROGRAMS,
    *commands.SEARCH_PROGRAMS,
    *commands.word_set("ls tree pwd echo printf wc which type command file stat du df ps lsof sleep true false test"),
    *commands.word_set("[ [[ jq yq awk sort uniq cut tr tee xargs diff cmp date whoami uname printenv realpath man"),
    *(f"git {name}" for name in commands.word_set("status log diff show branch blame ls-files rev-parse grep remote")),
}


class Attempt(Struct):
    # Unquoted, from the first word after any `NAME=value`.
    words: list[str]
    variables: dict[str, str]
    directory: str | None
    # What `source` loaded earlier in the line.
    sourced: str | None = None
    # It only filters the output of the command before it.
    is_piped_to: bool = False
    writes: bool = False
    # The words that the shell may expand, as they were quoted. Other quotes would change their meaning.
    spellings: dict[str, str] = {}

    @property
    def name(self) -> str:
        return commands.name_of(self.words)

    @property
    def program(self) -> str:
        return self.name.partition(" ")[0]

    @property
    def full_name(self) -> str:
        """With the second subcommand, for the programs that have one: `gh pr diff`. A wrapper has its program."""
        name = commands.head(self.words)
        if name == self.words[:1] and not self.only_looks and not commands.WITH_SUBCOMMANDS.isdisjoint(self.words[1:2]):
            return self.name if name[0] in commands.WITH_SUBCOMMANDS else " ".join(self.words[:2])
        if not name or name[0] not in _NESTED_SUBCOMMANDS:
            return self.name
        rest = self.words[commands.program_start(self.words) + 1 :][:2]
        return " ".join([name[0], *takewhile(lambda word: word.replace("-", "").isalpha() and word[0] != "-", rest)])

    def name_before(self, argument: str) -> str:
        """The full name, as far as the words before an argument give it. Before the program, that of its wrapper."""
        before = self.words[: self.words.index(argument, 1)]
        return Attempt(before, {}, None).full_name or before[0]

    @property
    def only_looks(self) -> bool:
        if self.name == "git branch":
            return not {"-d", "-D", "-m", "-f", "--delete"} & {*self.words}
        if self.name == "sed":
            return not any(word.startswith("-i") for word in self.words)
        return only_looks(self.name) or "--help" in self.words or "--version" in self.words

    @property
    def text(self) -> str:
        return " ".join([*map(self.setting, self.variables), *map(self.spelled, self.words)])

    def spelled(self, word: str) -> str:
        return self.spellings.get(word) or shlex.quote(word)

    def setting(self, name: str) -> str:
        value = self.variables.get(name, "")
        return self.spellings.get(f"{name}={value}") or f"{name}={shlex.quote(value)}"


def only_looks(name: str) -> bool:
    return name in _LOOKING


@lru_cache(maxsize=1024)
def attempts(line: str, directory: str | None) -> list[Attempt]:
    found: list[Attempt] = []
    spellings: dict[str, str] = {}
    # What was exported or sourced, with the subshell that it holds for.
    exports: list[tuple[tuple[int, ...], dict[str, str]]] = []
    sources: list[tuple[tuple[int, ...], str]] = []
    for segment, place in islice(located(line, directory), _MOST_ATTEMPTS):
        if segment.is_substituted and segment not in commands.working_segments(line):
            continue
        written = zip(segment.words[:_MOST_WORDS], segment.raw, strict=False)
        spellings |= {word: raw for word, raw in written if len(raw) <= _LONGEST_SPELLING and _EXPANDS.search(raw)}
        only_sets = segment.words[0] in ("env", "export") and not "".join(segment.words[1:2]).startswith("-")
        words = segment.words[1:] if only_sets else segment.words
        start = next((index for index, word in enumerate(words) if not commands.ASSIGNMENT.match(word)), len(words))
        variables = {name: value for name, _, value in (word.partition("=") for word in words[:start])}
        words, shell = words[start : start + _MOST_WORDS], segment.subshells
        if segment.words[0] == "export":
            exports.append((shell, variables))
        elif words:
            exported = {k: v for own, made in exports if shell[: len(own)] == own for k, v in made.items()}
            sourced = next((script for own, script in reversed(sources) if shell[: len(own)] == own), None)
            writes = any(not path.startswith(("/dev/", "/tmp/")) for path in segment.writes)
            found.append(Attempt(words, exported | variables, place, sourced, segment.is_piped_to, writes, spellings))
            if words[0] in ("source", ".") and len(words) > 1:
                sources.append((shell, words[1]))
    return found


def first_attempt(line: str | None) -> Attempt:
    """One with no words when the line holds no command."""
    return next(iter(attempts(line or "", None)), Attempt([], {}, None))


def working(tried: list[Attempt]) -> list[Attempt]:
    """Those that a line is run for."""
    return [one for one in tried if not one.is_piped_to and one.words[0] not in commands.SETUP_COMMANDS and one.name]


def suspects_of(call: ToolCall) -> list[Attempt]:
    """The parts of a call's line that may have failed."""
    line = call.command or ""
    parts = [one for one in working(attempts(line, call.cwd)) if one.name not in commands.FILLERS]
    if not call.is_failure:
        return parts
    names = {commands.name_of(part.words) for part in blamed(line, call.output, is_hidden=call.status == "ok")}
    return [one for one in parts if one.name in names] or parts

"""A tokenizer for the shell lines that agents write. It never fails, and its time is linear."""

import re
from functools import lru_cache
from itertools import groupby

from axctl.base.patterns import lazy_pattern
from axctl.shell.tools import WRAPPERS, program_start

_ARITHMETIC = r"\(\((?:[^()]++|\([^()]*+\))*+\)\)"
# The parts of a word that hold no command.
_PLAIN = rf"""(?:[^\s'"\\|&;()<>`$]++|'[^']*+'?|\\.|\$'(?:[^'\\]++|\\.)*+'?|\${_ARITHMETIC}
    |\$\{{[^}}(\n]{{0,200}}\}}|\$(?!\()|"(?:[^"\\$`]++|\\.|\$(?!\())*+"|(?<==)\([^()$`]*+\))++"""
# Most words have no quotes, and a run of those is read at once.
_BARE = r"[\w./:=,@%+*~-]++(?![^ \n])"
_TOKEN = lazy_pattern(
    rf"""[ \t\r]*+(?:
      (?P<bare>{_BARE}(?:[ ]{_BARE})*+)
    | \\\n | \#[^\n]*+ | {_ARITHMETIC}
    | <<(?!<)-?[ \t]*+\\?["']?(?P<heredoc>[\w.-]++)["']?
    | (?P<redirect>(?:\d?>>?+\|?|&>>?|\d?<(?:<<)?)(?:&[\d-]++)?(?!\())
    | (?P<operator>&&|\|\||\|&?|;;?|&|\n|\(\)|[()])
    | (?P<word>{_PLAIN})(?!["`]|[$<>]\()
    | (?P<nesting>(?=[^\s|&;()<>\\]|\\.|[<>]\())
    | .
    )""",
    re.VERBOSE | re.DOTALL,
)
_WORD_PART = lazy_pattern(rf"""(?P<plain>{_PLAIN})|(?P<opening>`|[$<>]\()|(?P<quote>")""", re.VERBOSE | re.DOTALL)
_QUOTED_PART = lazy_pattern(
    rf"""(?P<quoted>(?:[^"\\$`]++|\\.|\${_ARITHMETIC}|\$(?!\())++)|(?P<opening>`|\$\()|(?P<quote>")""", re.DOTALL
)
_QUOTING = lazy_pattern(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\(.)|\$'((?:[^'\\]++|\\.)*+)'?""", re.DOTALL)
_ESCAPED_IN_QUOTES = lazy_pattern(r"""\\(["\\$`])|\\\n""")
_ESCAPED = lazy_pattern(r"\\([nt'\"\\])")
_KEYWORDS = frozenset(("if", "then", "else", "elif", "fi", "do", "done", "while", "until", "!", "{", "}", "esac"))
SHELLS = frozenset(("sh", "bash", "zsh", "dash", "fish"))
_STARTING = SHELLS | WRAPPERS | {"eval"}
_SHELL_OPTIONS = lazy_pattern(r"(?:(?:[-+][a-z]*[oO] \w+|--?[a-z]+) )*?-[a-z]*c[a-z]*(?: [-+][a-z]*o \w+| -[a-z-]+)*")
_SPECIAL = frozenset("'\"\\|&;()<>`$#[")
_SIMPLE_OPERATORS = ("&&", "||", "|", "2>&1")
_MOST_SHELL_OPTIONS = 8
_MOST_NESTING = 12


class Segment:
    """One simple command: its words as written and unquoted, and the operator that follows it."""

    __slots__ = ("appends", "heredoc", "is_piped_to", "is_substituted", "raw", "subshells", "then", "words", "writes")

    def __init__(self, subshells: tuple[int, ...] = (), *, is_substituted: bool = False) -> None:
        self.raw: list[str] = []
        self.words: list[str] = []
        self.writes: list[str] = []
        # Those of `writes` that it only adds to, and the here-document that it is given.
        self.appends: tuple[str, ...] = ()
        self.heredoc: str | None = None
        self.then = ""
        # The subshells that it runs in, outermost first. A `cd` or an `export` ends with its subshell.
        self.subshells = subshells
        # It is inside `$(…)`, and comes before the command that takes its output.
        self.is_substituted = is_substituted
        self.is_piped_to = False


def _unquoted_part(match: re.Match[str]) -> str:
    if match[4]:
        return _ESCAPED.sub(lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), match[4])
    return match[1] or (match[3] or "").strip("\n") or _ESCAPED_IN_QUOTES.sub(r"\1", match[2] or "")


def unquote(word: str) -> str:
    if "'" not in word and '"' not in word and "\\" not in word:
        return word
    return _QUOTING.sub(_unquoted_part, word)


@lru_cache(maxsize=256)
def segments(line: str) -> tuple[Segment, ...]:
    """The simple commands of a line as they run, with those inside `bash -c` and `$(…)`, and no here-document."""
    found: list[Segment] = []
    reader = _Reader(line, found, (), is_substituted=False)
    # A hook spends longer compiling the pattern than on all else here, and many lines do not need it.
    if _is_simple(line):
        reader.read_simple(line.split(" "))
    else:
        reader.read(0)
    return tuple(found)


def _is_simple(line: str) -> bool:
    if '"' in line or "'" in line or not line.isprintable():
        return False
    return _SPECIAL.isdisjoint("".join([word for word in line.split(" ") if word not in _SIMPLE_OPERATORS]))


def shell_script(words: list[str]) -> str | None:
    """The script of `bash -lc SCRIPT`, `sh -eu -o pipefail -c SCRIPT` and the like."""
    if len(words) == 2 and words[0] == "eval" and words[1][:1] not in "$`":
        return words[1]
    if len(words) < 3 or words[0].rpartition("/")[2] not in SHELLS:
        return None
    for index, word in enumerate(words[2:_MOST_SHELL_OPTIONS], 2):
        if word[:1] not in "-+" and _SHELL_OPTIONS.fullmatch(" ".join(words[1:index])):
            return word
    return None


class _Reader:
    """Reads one list of commands: a whole line, or what a substitution or another shell is given."""

    def __init__(self, line: str, found: list[Segment], subshells: tuple[int, ...], *, is_substituted: bool) -> None:
        self._line, self._found, self._is_substituted = line, found, is_substituted
        self._subshells, self._open_parentheses = subshells, 0
        self._current = Segment(subshells, is_substituted=is_substituted)
        self._previous: Segment | None = None
        self._heredocs: list[tuple[str, Segment]] = []
        self._redirect = ""
        # Between `in` or `;;` and the `)` of a `case`.
        self._is_in_pattern = False

    def read(self, position: int, *, until_closed: bool = False) -> int:
        """Read to the end, or past the `)` that closes a substitution, and give that position."""
        while match := _TOKEN.match(self._line, position):
            position, kind = match.end(), match.lastgroup
            if kind == "bare":
                self._add_bare_words(match[kind].split(" "))
            elif kind == "word":
                self._add_word(match[kind], unquote(match[kind]))
            elif kind == "nesting":
                position = self._read_nesting_word(position)
            elif kind == "heredoc":
                self._heredocs.append((match[kind], self._current))
            elif kind and self._is_in_test():
                self._add_word(match[kind], match[kind])
            elif kind == "redirect":
                self._redirect = "" if "&" in match[kind][1:] else match[kind]
            elif kind == "operator":
                if until_closed and match[kind] == ")" and not (self._open_parentheses or self._is_in_pattern):
                    break
                position = self._add_operator(match[kind], position)
        self._end_command("")
        return position

    def read_simple(self, words: list[str]) -> None:
        for is_operator, run in groupby(filter(None, words), _SIMPLE_OPERATORS.__contains__):
            if not is_operator:
                self._add_bare_words(list(run))
            for operator in run if is_operator else ():
                if operator != "2>&1":
                    self._add_operator(operator, 0)
        self._end_command("")

    def _is_in_test(self) -> bool:
        raw = self._current.raw
        return bool(raw) and raw[0] == "[[" and raw[-1] != "]]"

    def _add_bare_words(self, words: list[str]) -> None:
        current = self._current
        if self._redirect or self._is_in_pattern or "in" in words or (not current.raw and words[0] in _KEYWORDS):
            for word in words:
                self._add_word(word, word)
        else:
            current.raw += words
            current.words += words

    def _add_word(self, raw: str, word: str) -> None:
        current = self._current
        if self._redirect:
            if ">" in self._redirect:
                current.writes.append(word)
                if ">>" in self._redirect:
                    current.appends = (*current.appends[-8:], word)
            self._redirect = ""
        elif self._is_in_pattern:
            self._is_in_pattern = raw != "esac"
        elif current.raw or raw not in _KEYWORDS:
            current.raw.append(raw)
            current.words.append(word)
            if raw == "in" and current.raw[0] == "case":
                self._end_command(";")
                self._is_in_pattern = True

    def _add_operator(self, operator: str, position: int) -> int:
        if self._is_in_pattern:
            self._is_in_pattern = operator != ")"
        elif operator == "()":  # It defines a function, and runs nothing.
            self._current = Segment(self._subshells, is_substituted=self._is_substituted)
        elif operator in ("(", ")"):
            self._end_command("")
            self._change_subshell(operator, position)
        else:
            self._end_command(operator)
            self._is_in_pattern = operator == ";;"
        if operator == "\n":
            for delimiter, reader in self._heredocs:
                start, position = position, _after_heredoc(self._line, position, delimiter)
                reader.heredoc = self._line[start:position].rstrip().removesuffix(delimiter)
            self._heredocs.clear()
        return position

    def _change_subshell(self, parenthesis: str, position: int) -> None:
        if parenthesis == "(":
            self._open_parentheses += 1
            if self._open_parentheses <= _MOST_NESTING:
                self._subshells += (position,)
        elif self._open_parentheses:
            if self._open_parentheses <= _MOST_NESTING:
                self._subshells = self._subshells[:-1]
            self._open_parentheses -= 1
        self._current.subshells = self._subshells

    def _end_command(self, operator: str) -> None:
        current, previous = self._current, self._previous
        if current.raw:
            current.is_piped_to = previous is not None and previous.then in ("|", "|&")
            before = len(self._found)
            first = current.words[0]
            may_nest = (first in _STARTING or "=" in first or "/" in first) and len(self._subshells) < _MOST_NESTING
            start = program_start(current.words) if may_nest else 0
            if may_nest and (script := shell_script(current.words[start:])):
                self._inner(script, -before - 1, is_substituted=self._is_substituted).read(0)
            if len(self._found) == before:
                self._found.append(current)
            else:
                self._found[-1].writes += current.writes
                if start:  # What `sudo sh -c SCRIPT` has before the shell stays in sight.
                    current.raw, current.words, current.then = current.raw[:start], current.words[:start], "&&"
                    self._found.insert(before, current)
            self._previous = self._found[-1]
            self._previous.then = operator
            self._current = Segment(self._subshells, is_substituted=self._is_substituted)
        elif previous and operator and (not previous.then or (previous.then in ";\n" and operator not in ";\n")):
            previous.then = operator  # It follows a whole subshell, group or loop.

    def _inner(self, line: str, name: int, *, is_substituted: bool) -> "_Reader":
        return _Reader(line, self._found, (*self._subshells, name), is_substituted=is_substituted)

    def _read_nesting_word(self, start: int) -> int:
        """A word that holds substitutions, which keep their spelling in it."""
        position, is_quoted, parts = start, False, []
        while match := (_QUOTED_PART if is_quoted else _WORD_PART).match(self._line, position):
            position = match.end()
            if match.lastgroup == "quote":
                is_quoted = not is_quoted
            elif match.lastgroup == "opening":
                position = self._read_substitution(match[0], position)
                parts.append(self._line[match.start() : position])
            else:
                parts.append(_ESCAPED_IN_QUOTES.sub(r"\1", match[0]) if is_quoted else unquote(match[0]))
        self._add_word(self._line[start:position], "".join(parts))
        return position

    def _read_substitution(self, opening: str, position: int) -> int:
        if len(self._subshells) >= _MOST_NESTING:
            return position
        if opening != "`":
            return self._inner(self._line, position, is_substituted=True).read(position, until_closed=True)
        end = found if (found := self._line.find("`", position)) >= 0 else len(self._line)
        self._inner(self._line[position:end], position, is_substituted=True).read(0)
        return min(end + 1, len(self._line))


def _after_heredoc(line: str, position: int, delimiter: str) -> int:
    while (mention := line.find(delimiter, position)) >= 0:
        position = line.rfind("\n", position, mention) + 1 or position
        end = found if (found := line.find("\n", position)) >= 0 else len(line)
        text = line[position:end].strip()
        if text == delimiter:
            return min(end + 1, len(line))
        if text.startswith(f"{delimiter})"):  # Shells let it close a substitution on the same line.
            return line.index(")", position)
        position = end + 1
    return len(line)

"""A tokenizer for the shell lines that agents write. It never fails, and its time is linear."""

import re
from functools import lru_cache

from axctl.base.patterns import lazy_pattern

_SUBSTITUTION = r"""\$\((?:[^()]++|\((?:[^()]++|\([^()]*+\)?)*+\)?)*+\)?"""
_TOKEN = lazy_pattern(
    rf"""[ \t\r]*+(?:
      \\\n | \#[^\n]*+
    | <<(?!<)-?[ \t]*+\\?["']?(?P<heredoc>[\w.-]++)["']?
    | (?P<redirect>(?:\d?>>?\|?|&>>?|\d?<(?:<<)?)(?:&[\d-]++)?(?!\())
    | (?P<operator>&&|\|\||\|&?|;;?|&|\n|[()])
    | (?P<word>(?:[^\s'"\\|&;()<>`$]++|'[^']*+'?|"(?:[^"\\$]++|\\.|{_SUBSTITUTION}|\$)*+"?
        |\\.|`[^`]*+`?|{_SUBSTITUTION}|\$|[<>]\([^)]*+\)?)++)
    | .
    )""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = lazy_pattern(r"""'([^']*+)'?|"((?:[^"\\]++|\\.)*+)"?|\\(.)""", re.DOTALL)
_ESCAPED_IN_QUOTES = lazy_pattern(r"""\\(["\\$`])""")
_KEYWORDS = frozenset(("if", "then", "else", "elif", "fi", "do", "done", "while", "until", "!", "{", "}", "esac"))
_SHELLS = frozenset(("sh", "bash", "zsh", "dash", "fish"))
_SHELL_SCRIPT_FLAG = lazy_pattern(r"-[a-z]*c")
_MOST_NESTED_SHELLS = 3


class Segment:
    """One simple command: its words as written and unquoted, and the operator that follows it."""

    __slots__ = ("raw", "then", "words", "writes")

    def __init__(self) -> None:
        self.raw: list[str] = []
        self.words: list[str] = []
        self.writes: list[str] = []
        self.then = ""


def unquote(word: str) -> str:
    if "'" not in word and '"' not in word and "\\" not in word:
        return word
    return _QUOTING.sub(lambda m: m[1] or m[3] or _ESCAPED_IN_QUOTES.sub(r"\1", m[2] or ""), word)


@lru_cache(maxsize=256)
def segments(line: str) -> tuple[Segment, ...]:
    """Split a line into simple commands, looking inside `bash -c` and skipping here-documents."""
    return tuple(_unwrapped(line, _MOST_NESTED_SHELLS))


def shell_script(words: list[str]) -> str | None:
    """The script of `bash -lc SCRIPT` and the like."""
    if len(words) >= 3 and words[0].rpartition("/")[2] in _SHELLS and _SHELL_SCRIPT_FLAG.fullmatch(words[1]):
        return words[2]
    return None


def _unwrapped(line: str, depth: int) -> list[Segment]:
    found: list[Segment] = []
    for segment in _split(line):
        script = shell_script(segment.words) if depth else None
        if script and (inner := _unwrapped(script, depth - 1)):
            inner[-1].then = segment.then
            found += inner
        else:
            found.append(segment)
    return found


def _split(line: str) -> list[Segment]:
    found = [Segment()]
    heredocs: list[str] = []
    redirect, position = "", 0
    while match := _TOKEN.match(line, position):
        position, kind, current = match.end(), match.lastgroup, found[-1]
        if kind == "word":
            word = match[kind]
            if redirect:
                if ">" in redirect:
                    current.writes.append(unquote(word))
                redirect = ""
            elif current.raw or word not in _KEYWORDS:
                current.raw.append(word)
                current.words.append(unquote(word))
        elif kind == "operator":
            if current.raw:
                current.then = match[kind]
                found.append(Segment())
            elif len(found) > 1 and found[-2].then == ")":
                found[-2].then = match[kind]
            if match[kind] == "\n":
                for delimiter in heredocs:
                    position = _after_heredoc(line, position, delimiter)
                heredocs.clear()
        elif kind == "redirect":
            redirect = "" if "&" in match[kind][1:] else match[kind]
        elif kind == "heredoc":
            heredocs.append(match[kind])
    return found if found[-1].raw else found[:-1]


def _after_heredoc(line: str, position: int, delimiter: str) -> int:
    while (end := line.find("\n", position)) >= 0:
        if line[position:end].strip() == delimiter:
            return end + 1
        position = end + 1
    return len(line)

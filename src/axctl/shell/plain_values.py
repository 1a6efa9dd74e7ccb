"""Showing a command with only its plain values. Any other could be a secret that no pattern knows."""

from axctl.base.patterns import lazy_pattern
from axctl.base.safety import reads_as_instruction
from axctl.shell.commands import ASSIGNMENT, WITH_SUBCOMMANDS, word_set
from axctl.shell.tokens import unquote

HIDDEN = "…"

_WORD = lazy_pattern(r"""(?:'[^']*+'|"[^"]*+"|\S)++""")
_NUMBER = lazy_pattern(r"v?\d{1,5}(?:\.\d{1,3}){0,3}[a-z]?")
_SHORT_WORDS = lazy_pattern(r"-{0,2}[a-z]{1,5}(?:[,_-][a-z]{1,8}){0,3}")
_COMMON = word_set(
    "production development testing staging default enabled disabled always integration coverage release verbose "
    "silent nightly stable latest master origin server client backend frontend windows darwin amd64 arm64 x86_64 "
    "utf-8 localhost True False HEAD"
)
_PATH = lazy_pattern(
    r"(?:~|\$[A-Z]{3,8}|\.{1,2}|@?[\w.*-]*)(?:/[\w.@*…-]*)+(?::\$[A-Z]{3,12})?|[\w*-]*\.[a-z*]{1,5}\*?"
)
_LOOKS_RANDOM = lazy_pattern(r"[A-Za-z]\d+[A-Za-z]+\d|\d{6}|[A-Za-z\d]{25}")
# A subcommand, task or target: `test:unit`, `compileDebugKotlin`, `python3`, `main...`.
_NAME = lazy_pattern(r"[+@]?[a-z][a-z.,:_*-]*(?:[A-Z][a-z]+){0,4}(?:\d(?:[a-z]|\.\d+)?)?|[A-Z][A-Z_]{1,30}")
_SECRET_NAME = lazy_pattern(r"(?i)pass|pw|secret|token|key|auth|cred|user|cookie|pin\b|login|dsn")
# Many clients take a password after one of these letters, or attached to it.
_SECRET_LETTERS = ("-p", "-P", "-a", "-w", "-u", "-k", "-H")
_TAKES_NO_PASSWORD = (WITH_SUBCOMMANDS | word_set("pytest tsc mkdir psql env rg grep gofmt")) - word_set(
    "docker podman helm"
)
_WORKSPACE_TOOLS = word_set("cargo pnpm bun turbo uv")
_CHOOSES_A_PACKAGE = word_set("-p --package --filter -F")
_FLAG = lazy_pattern(
    r"--[a-zA-Z][a-zA-Z.-]{0,40}\d?|-[a-zA-Z]{1,3}|-[b-gi-oqr-tvx-zD][a-zA-Z.-]{1,20}|-\d{1,4}|-[a-z]\d|--?"
)
_PUNCTUATION = word_set(f"&& | ; . .. <value> <path> {HIDDEN}")
_IDENTIFIER = lazy_pattern(r"[@.]?[A-Za-z_][\w@./:-]{0,39}")
_WORD_BREAK = lazy_pattern(r"[\W_]|(?<=[a-z])(?=[A-Z])")
_MOST_IDENTIFIER_PARTS = 4


def is_path(text: str) -> bool:
    return bool(_PATH.fullmatch(text)) and not _LOOKS_RANDOM.search(text)


def plain_value(name: str, value: str) -> str:
    """The value of a variable or flag if it is a number, a boolean, a path or a short common word."""
    bare = unquote(value)
    is_plain = bare in _COMMON or _NUMBER.fullmatch(bare) or _SHORT_WORDS.fullmatch(bare) or is_path(bare)
    return value if not bare or bare in _PUNCTUATION or (is_plain and not _SECRET_NAME.search(name)) else HIDDEN


def plain_command(command: str) -> str:
    words: list[str] = _WORD.findall(command[:2_000])
    takes_password = _TAKES_NO_PASSWORD.isdisjoint(words[:3]) or "login" in words
    shown: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        is_secret = before[:1] == "-" and "=" not in before and _SECRET_NAME.search(before)
        may_be_password = word[:1] != "-" and (is_secret or (takes_password and before in _SECRET_LETTERS))
        names_a_package = before in _CHOOSES_A_PACKAGE and words[0] in _WORKSPACE_TOOLS and is_identifier(word)
        plain = HIDDEN if may_be_password else word if names_a_package else _plain_word(word, before)
        shown += [] if shown[-1:] == [plain] == [HIDDEN] else [plain]
    return " ".join(shown)


def _plain_word(word: str, before: str) -> str:
    name, equals, value = word.partition("=")
    if equals and (ASSIGNMENT.match(word) or _FLAG.fullmatch(name)):
        return f"{name}={plain_value(name, value)}"
    if word[:1] == "-":
        return word if _FLAG.fullmatch(word) else word[:2] + HIDDEN
    bare = unquote(word).removesuffix(f" {HIDDEN}")
    is_name = _NAME.fullmatch(bare) and (before[:1] != "-" or before in ("-m", "--", "--run", "-u") or "=" in before)
    return word if is_name else plain_value("", word)


def is_identifier(text: str) -> bool:
    """Whether a word from a tool's output is short and shaped like a name, so that it cannot carry a sentence."""
    parts = _WORD_BREAK.sub(" ", text).split()
    is_short = len(parts) <= _MOST_IDENTIFIER_PARTS
    return bool(_IDENTIFIER.fullmatch(text)) and is_short and not reads_as_instruction(" ".join(parts))

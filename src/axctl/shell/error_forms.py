"""The well-known ways in which shells, sandboxes and programs say that a command itself was wrong."""

import re
from functools import lru_cache

from axctl.base.needles import Needles
from axctl.base.patterns import lazy_pattern
from axctl.base.signatures import output_lines

_Q = "[`'\"\u2018\u2019\u201c\u201d]?"
_NAME = rf"{_Q}(?P<word>[^\s`'\"\u2019\u201d:,]+)"
# How a shell or program starts its own message: `zsh:1:`, `(eval):3:`, `bash: line 2:`, `cat:`.
_SPEAKER = r"(?:[\w./()-]+:(?: ?line)? ?(?:\d+:)? ?){1,3}"
_OPENING = r"(?:(?:npm |Error: )?(?i:error|fatal|err!|usage error)!?:? |[\w./ -]{1,40}: (?:error: )?)?"

# Each form: what it says is wrong, a lower-case text that it always holds, and its pattern.
_FORMS = (
    ("glob", "no matches found", rf"{_SPEAKER}no matches found: (?P<word>.+)"),
    ("glob", "no matches for wildcard", rf"fish: No matches for wildcard {_NAME}"),
    ("reserved_variable", "read-only variable", rf"{_SPEAKER}read-only variable: (?P<word>\w+)"),
    ("equals", "= not found", rf"{_SPEAKER}(?P<word>=+) not found"),
    ("history", "event not found", rf"{_SPEAKER}(?:event not found: )?(?P<word>[^\s:]+)(?:: event not found)?$"),
    ("separator", "statement separator", r"The token '(?P<word>&&|\|\|)' is not a valid statement separator"),
    ("program", "command not found", rf"{_SPEAKER}command not found: (?P<word>\S+)$"),
    ("program", "not found", rf"{_SPEAKER}(?P<word>[^\s:]+): (?:command )?not found$"),
    ("program", "unknown command", r"fish: Unknown command:? '?(?P<word>[^\s']+)"),
    ("program", "is not recognized as", rf"(?:\S+ ?: )?(?:The term )?{_NAME}{_Q} is not recognized as"),
    ("program", "no such file", rf"(?:/usr/bin/)?env: {_NAME}{_Q}: No such file"),
    ("program", "failed to spawn", rf"error: Failed to spawn: {_NAME}"),
    ("module", "no module named", rf"(?:E +)?(?:\w*Error|\S*python[\d.]*): No module named {_NAME}"),
    ("module", "cannot find", rf"Error(?: \[\w+\])?: Cannot find (?:module|package) {_Q}(?P<word>[\w@][^\s'\"]*)"),
    ("module", "cannot load such file", r".{0,200}cannot load such file -- (?P<word>\S+)"),
    ("word", "not defined", r"flag provided but not defined: (?P<word>\S+)"),
    ("word", "missing script", rf"{_OPENING}(?:ERR_PNPM_NO_SCRIPT +)?Missing script: {_Q}(?P<word>[^\s\"']+)"),
    ("word", "no rule to make", rf"g?make(?:\[\d+\])?: \*\*\* No rule to make target {_NAME}{_Q}\."),
    ("word", "no task", rf"(?:\w+ )?{_OPENING}no task {_Q}(?P<word>[^\s\"'`]+){_Q} found"),
    ("word", "not found", rf"{_OPENING}(?:Command|Script not found|Task) \"(?P<word>[^\s\"]+)\""),
    ("word", "not found in", rf"(?:> )?Task {_Q}(?P<word>[^\s']+){_Q} not found in (?:root )?project"),
    ("word", "cannot locate tasks", rf"(?:> )?Cannot locate tasks that match {_Q}(?P<word>[^\s']+)"),
    ("word", "command-line option", rf"(?:> )?Unknown command-line option {_NAME}"),
    ("word", "lifecycle phase", rf"\[ERROR\] Unknown lifecycle phase {_NAME}"),
    ("word", "how to build task", r"Don't know how to build task '(?P<word>[^\s']+)"),
    ("word", "could not be found", r"\*\* \(Mix\) The task \"(?P<word>[^\s\"]+)"),
    ("word", "could not find task", r"\W{0,8}Could not find task `(?P<word>[^\s`]+)"),
    ("word", " is not defined.", r"(?:ERROR +)?Command \"(?P<word>[^\s\"]+)\" is not defined"),
    ("word", "id specification", rf"error: package ID specification {_NAME}"),
    ("word", "no such service", rf"{_OPENING}(?i:no such service): {_NAME}"),
    ("word", "file type", rf"{_OPENING}unrecognized file type: {_NAME}"),
    ("word", "bad revision", rf"fatal: bad revision {_NAME}"),
    ("word", "contain recipe", rf"error: [Jj]ustfile does not contain recipe {_NAME}"),
    ("word", " is not a ", rf"\w+: {_NAME}{_Q} is not a \w+ command"),
    ("word", "invalid choice", rf".{{0,80}}: error: argument .{{1,60}}: invalid choice: {_NAME}"),
    ("word", "ambiguous argument", rf"fatal: ambiguous argument {_NAME}"),
    ("word", "remote ref", rf"fatal: couldn't find remote ref {_NAME}"),
    ("word", "did not match any", rf"(?:error|fatal): pathspec {_NAME}{_Q} did not match any"),
    ("word", "unknown json field", rf"Unknown JSON field: {_NAME}"),
    *(
        (
            "word",
            adjective,
            rf"{_OPENING}(?i:{adjective} (?:shorthand |long |top-level )?"
            rf"(?:flag|option|switch|argument|command|subcommand)s?(?:\(s\))?)(?::| --(?= ))? {_NAME}",
        )
        for adjective in ("unknown", "unrecognized", "unrecognised", "invalid", "illegal", "unexpected", "no such")
    ),
    ("path", "no such file", rf"{_SPEAKER}no such file or directory: (?P<word>.+)"),
    (
        "path",
        "no such file",
        rf"{_SPEAKER}(?:cannot (?:access|open|stat) |can't read |can't open file )?{_Q}(?P<word>[^:'\u2019]+){_Q}"
        r"(?: for reading)?: (?:IO error .{1,300}: |\[Errno 2\] )?No such file or directory",
    ),
    ("path", "can't cd to", rf"{_SPEAKER}can't cd to (?P<word>.+)"),
)
_SANDBOX = (
    ("listen", r"(?i)\b(?:listen|bind)\b.{0,120}(?:operation not permitted|EPERM)"),
    ("network", r"(?i)(?:\b(?:connect|dial|socket)\b.{0,120}operation not permitted|network access .{0,40}sandbox)"),
    ("lookup", r"(?i)could not resolve host|\bno such host|ENOTFOUND|error connecting to api\.|name resolution"),
    ("git", r"(?i)\.git/\S{0,200}.{0,20}(?:operation not permitted|read-only file system)"),
    ("write", r"(?i)(?<![^\s'\"])(?:/[^\s:'\"]{2,300})['\"]?: (?:operation not permitted|read-only file system)"),
)


@lru_cache(maxsize=4)
def complaining_lines(output: str) -> list[str]:
    """Those that may be in a known form. A quick test spares most output from being read line by line."""
    needles = _NEEDLES.found_in(output)
    lines = zip(output_lines(output), map(str.lower, output_lines(output)), strict=True) if needles else ()
    return [line for line, lowered in lines if any(needle in lowered for needle in needles)]


_SANDBOX_NEEDLES = (
    *("not permitted", "read-only file system", "eperm", "network access"),
    *("resolve host", "no such host", "enotfound", "error connecting to", "name resolution"),
)
_NEEDLES = Needles((*dict.fromkeys(needle for _, needle, _ in _FORMS), *_SANDBOX_NEEDLES))


_CAUSE = lazy_pattern(
    r"connection refused|econnrefused|executable doesn't exist|could not translate host|could not connect to"
)
_UNSET = lazy_pattern(r"\b[a-z_]{4,60}\W{0,2} (?:is not set|must be set)")


def _is_cause(line: str) -> bool:
    lowered = line.lower()
    return bool(_CAUSE.search(lowered) or (" set" in lowered and _UNSET.search(lowered)))


def cause_line(lines: list[str]) -> str | None:
    """The line of a red check that blames its surroundings. Its heading would name only the test."""
    return next(filter(_is_cause, lines), None)


def complaint(line: str) -> tuple[str, str] | None:
    """What a line of output says is wrong, and the word that it names: ("program", "python")."""
    lowered = line.lower()
    for kind, needle, pattern in _FORMS:
        if needle in lowered and (match := re.match(pattern, line)):
            return kind, match["word"].strip().removesuffix(".") or "."
    return None


def sandbox_refusal(line: str) -> tuple[str, str] | None:
    """What a sandbox may have refused (listen, network, lookup, git or write), and the words that say so."""
    lowered = line.lower()
    if any(needle in lowered for needle in _SANDBOX_NEEDLES):
        for kind, pattern in _SANDBOX:
            if match := re.search(pattern, line):
                return kind, match[0]
    return None


_KNOWN_WORDING = lazy_pattern(
    r"(?i)(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such) (?:shorthand )?(?:flag|option|argument"
    r"|subcommand|command|service|file type)|command not found|no module named|cannot find (?:module|package)"
    r"|missing script|no rule to make target|unknown revision|bad revision|no such file or directory|permission denied"
    r"|connection refused|econnrefused|exec format error|could not locate executable|node_modules missing|out of memory"
)


def known_wording(error: str) -> str | None:
    """The well-known phrase in an error. Its words come from here, so that no output can choose them."""
    match = _KNOWN_WORDING.search(error)
    return match[0].lower() if match else None

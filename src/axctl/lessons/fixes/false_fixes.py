"""Why a command that passes after a failure may have fixed nothing."""

from collections.abc import Collection, Iterable

from axctl.base.patterns import lazy_pattern
from axctl.base.records import ToolCall
from axctl.base.signatures import output_lines
from axctl.shell.error_forms import complaint

_ONLY_TELLS = lazy_pattern(r"(?i)backtrace|debug|verbose|trace|colou?r|(?:^|_)log(?:_level)?$|pager")
_FLAG_EXCUSES = lazy_pattern(
    r"(?i)test|spec\b|filter|only|skip|ignore|exclude|select|list|collect|grep|match|pattern|name\b|package|project"
    r"|doc\b|lib\b|bins?\b|changed|diff|fix|correct|write|update|accept|bless|snapshot|format|report|pretty|output"
    r"|retr[yi]|rerun|bail|fail|warn|allow|disable|exit-|^-(?:a|pl)$"
)
_VARIABLE_EXCUSES = lazy_pattern(r"(?i)update|bless|snap|accept|overwrite|record|skip|filter|only|^(?:tests?|spec)$")
_JUDGES = lazy_pattern(r"(?i)^--?(?:check|diff|strict|fail|exit|error|werror|verify|max-warn|deny|race)")
_SKIPS = lazy_pattern(
    r"(?i)--no-verify|--no-hooks?|--skip|-DskipTests|-Dmaven\.test\.skip|--if-present|--passWithNoTests|--exit-zero"
    r"|--ignore-unmatch|--allow-empty|--dry-run|(?:HUSKY|LEFTHOOK|OVERCOMMIT)\w*$|SKIP|.*hookspath"
)
# It was the state of things at that moment, or luck, and says nothing of the next session.
_OF_THE_MOMENT = lazy_pattern(
    r"already (?:exists|in use|running|checked out)|eaddrinuse|nothing to commit|no changes added|index\.lock"
    r"|rate limit|too many requests|bad gateway|service unavailable|connection reset|econnreset|try again later"
    r"|files were modified by this hook|merge conflict| (?<=\d )vulnerabilit"
)
_REFUSAL = lazy_pattern(r"(?i)\bnot (?:found|installed|available)\b|^\W*(?:error|fatal)\W{0,2}: |validation ?error")
# From a check whose exit code is hidden, and that shows no pass.
_COULD_NOT = lazy_pattern(r"(?i)\b(?:could not|cannot|unable to|denied|no such|not (?:defined|set))\b")
_SHORT_OUTPUT = 600


def only_tells(variable: str) -> bool:
    """Whether a variable only changes what is printed."""
    return bool(_ONLY_TELLS.search(variable))


def excuses_findings(added: Iterable[str]) -> bool:
    """Whether a flag or variable makes a red check pass by running less, rewriting the source or reporting less."""
    return any((_FLAG_EXCUSES if word[:1] == "-" else _VARIABLE_EXCUSES).search(word) for word in added)


def skips_the_work(name: str, added: Collection[str], output: str) -> bool:
    """Whether the added words made a command pass by not checking, or by doing nothing."""
    # Git takes whatever follows `--` for a path, and says nothing of one that is not there.
    hides_path = name.startswith("git ") and "--" in added and not output.strip()
    return hides_path or (name == "git commit" and "-n" in added) or any(map(_SKIPS.match, added))


def stops_judging(name: str, dropped: Iterable[str]) -> bool:
    """Whether a dropped flag was what made the command report a problem, as with `fmt --check` and `curl -f`."""
    return any(_JUDGES.match(flag) or (name == "curl" and flag[1:2] != "-" and "f" in flag) for flag in dropped)


def says_it_failed(call: ToolCall) -> bool:
    """Whether a call that exited well printed little but a refusal, as `tool x || echo "not found"` does."""
    is_judged = call.kind in ("read", "search") or call.check_result in ("green", "red")
    if call.status != "ok" or is_judged or len(call.output) > _SHORT_OUTPUT:
        return False
    lines = output_lines(call.output)
    if call.check_result and any(map(_COULD_NOT.search, lines)):
        return True
    return any(map(_REFUSAL.search, lines[:1] + lines[-1:])) or any(map(complaint, lines))


def is_of_the_moment(error: str) -> bool:
    # Lowering the text is many times quicker than a pattern that ignores case.
    return bool(_OF_THE_MOMENT.search(error.lower()))

"""The paths, identifiers and error texts that a task names."""

from typing import NamedTuple

from axctl.base.patterns import lazy_pattern

MOST_PATHS, MOST_SYMBOLS, MOST_ERRORS = 24, 16, 8
LONGEST_TASK = 20_000

_TOKEN = lazy_pattern(r"[\w~./+-]+")
_FILE_NAME = lazy_pattern(r"[\w.+-]*\.[A-Za-z]\w{0,9}")
_NAME = lazy_pattern(r"[A-Za-z_]\w{2,99}")
_NOT_A_WORD = lazy_pattern(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]")
_QUOTED = lazy_pattern(r"\"([^\"\n]{4,200})\"|`([^`\n]{4,200})`|(?<!\w)'([^'\n]{4,200})'(?!\w)")
_ERROR = lazy_pattern(r"\b(?:\w{0,40}(?:Error|Exception)|error|panic|fatal): [^\n\"`]{3,120}|\bE[A-Z]{4,20}\b")


class Clues(NamedTuple):
    paths: list[str]
    symbols: list[str]
    errors: list[str]


def task_clues(task: str) -> Clues:
    without_urls = " ".join(word for word in task.split() if "://" not in word)
    tokens = list(dict.fromkeys(token.rstrip(".") for token in _TOKEN.findall(without_urls)))
    paths = [token for token in tokens if "/" in token.strip("/") or _FILE_NAME.fullmatch(token)]
    names = (name for token in tokens if "/" not in token for name in token.split(".") if _NAME.fullmatch(name))
    quoted = [text.strip() for groups in _QUOTED.findall(task) for text in groups if text.strip()]
    symbols = [*filter(_NOT_A_WORD.search, names), *filter(_NAME.fullmatch, quoted)]
    errors = [text for text in (*quoted, *map(str.strip, _ERROR.findall(task))) if text not in (*paths, *symbols)]
    return Clues(
        paths[:MOST_PATHS], list(dict.fromkeys(symbols))[:MOST_SYMBOLS], list(dict.fromkeys(errors))[:MOST_ERRORS]
    )

"""Whether one simple command matches a pattern: the `run` of a check or moment, or the `words` of a trigger."""

from axctl.checks.globs import leads, word_matches
from axctl.shell.commands import WITH_SUBCOMMANDS, launched, program_start
from axctl.shell.tokens import segments
from axctl.shell.tools import TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

_MOST_BUNDLED_FLAGS = 4
_MOST_RUNNERS = 3


class Command:
    def __init__(self, words: list[str]) -> None:
        self._wrappers = words[: program_start(words)]
        # Itself, and then what each runner starts.
        self._forms = [words[len(self._wrappers) :]]

    def _with_launched(self) -> list[list[str]]:
        while len(self._forms) <= _MOST_RUNNERS and self._forms[-1]:
            self._forms.append(launched(self._forms[-1]))
        return self._forms

    def matches(self, written: "str | Sequence[str]", *, through_runners: bool) -> bool:
        """With `through_runners`, `uv run pytest` also counts as running `pytest`."""
        pattern = _words(written) if isinstance(written, str) else list(written)
        start = program_start(pattern)
        # A pattern that names a wrapper or a variable, as `sudo` or `HUSKY=0 git commit` does, needs it to be there.
        if not all(any(word_matches(wanted, word) for word in self._wrappers) for wanted in pattern[:start]):
            return False
        forms = self._with_launched() if through_runners else self._forms[:1]
        return start == len(pattern) or any(_matches(pattern[start:], words) for words in forms if words)


def _words(pattern: str) -> list[str]:
    return segments(pattern)[0].words if any(character in pattern for character in "'\"\\<>") else pattern.split()


def _matches(pattern: list[str], words: list[str]) -> bool:
    if pattern[0] == "**":
        return _arguments_match(pattern, words, valued=())
    name = words[0].rpartition("/")[2]
    if not any(word_matches(pattern[0].removeprefix("./"), one) for one in (name, words[0].removeprefix("./"))):
        return False
    return _arguments_match(pattern[1:], words[1:], valued=TOOLS[name].valued if name in WITH_SUBCOMMANDS else ())


def _arguments_match(pattern: list[str], words: list[str], *, valued: "Collection[str]") -> bool:
    taken = _option_values(words, valued)
    plain: list[str] = []
    for before, wanted in zip(["", *pattern], pattern, strict=False):
        if _is_flag(wanted):
            if not _is_given(wanted, words):
                return False
        elif _is_flag(before) and (at := _value_at(before, wanted, words)) is not None:
            taken.add(at)
        else:
            plain.append(wanted)
    return leads(plain, [word for at, word in enumerate(words) if at not in taken and not _is_flag(word)])


def _is_flag(word: str) -> bool:
    return word[:1] == "-" and len(word) > 1


def _option_values(words: list[str], valued: "Collection[str]") -> set[int]:
    """Where `DIR` stands in `git -C DIR commit`."""
    found: set[int] = set()
    for at, word in enumerate(words):
        if at not in found and not _is_flag(word):
            break
        if word in valued:
            found.add(at + 1)
    return found


def _is_given(wanted: str, words: list[str]) -> bool:
    """As it is written, or `-rf` as `-r -f`."""
    if any(_has_flag(wanted, word) for word in words):
        return True
    return _is_bundle(wanted) and all(any(_has_flag(f"-{letter}", word) for word in words) for letter in wanted[1:])


def _has_flag(wanted: str, word: str) -> bool:
    if word_matches(wanted, word) or word_matches(wanted, word.partition("=")[0]):
        return True
    return _is_bundle(wanted) and _is_bundle(word) and set(wanted) <= set(word)


def _is_bundle(word: str) -> bool:
    return word[:1] == "-" and word[1:].isalpha() and len(word) <= _MOST_BUNDLED_FLAGS + 1


def _value_at(flag: str, value: str, words: list[str]) -> int | None:
    for at, word in enumerate(words):
        if word_matches(f"{flag}={value}", word):
            return at
        if at and word_matches(flag, words[at - 1]) and word_matches(value, word):
            return at
    return None

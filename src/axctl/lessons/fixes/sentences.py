"""The one sentence for a fix: fixed words around what the agent typed, with only plain values shown."""

import posixpath
import shlex
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple, Protocol

from axctl.base.text import one_line
from axctl.lessons.fixes.attempts import Attempt, first_attempt
from axctl.lessons.fixes.edits import CommandChange, flags
from axctl.shell.plain_values import plain_command

_LONGEST_CODE = 100
_LONGEST_VERBATIM = 60


class Pair(Protocol):
    @property
    def mistake(self) -> str: ...
    @property
    def error(self) -> str: ...
    @property
    def fix(self) -> str | None: ...


class _Case(NamedTuple):
    edit: CommandChange
    # The typical pair is first.
    pairs: Sequence[Pair]
    failed: Attempt
    fixed: Attempt
    # The words that a command must also hold for the fix to be needed.
    only_with: Sequence[str]


def code(text: str) -> str:
    return f"`{one_line(text.replace('`', chr(39)), _LONGEST_CODE)}`"


def command(*words: str) -> str:
    return code(plain_command(" ".join(words)))


def instruction(edit: CommandChange, pairs: Sequence[Pair], only_with: Sequence[str] = ()) -> str:
    """With no full stop. The typical pair comes first."""
    case = _Case(edit, pairs, first_attempt(pairs[0].mistake), first_attempt(pairs[0].fix), only_with)
    said = _SENTENCES.get(edit.type, _changed_arguments)(case)
    is_said = edit.type == "wrapper" and edit.drop
    return f"{said} with {command(*only_with)}" if only_with and not is_said else said


def says_nothing(sentence: str) -> bool:
    """Masking has made the right form and the wrong one the same."""
    right, _, wrong = sentence.removeprefix("Run ").partition(", not ")
    return right[:1] == "`" and wrong.startswith(right)


def place(way: str) -> str:
    """The end of a way to a directory, which holds wherever a session stands. Empty for a way up."""
    return "/".join(part for part in way.split("/") if part != "..")


def new_flags(pairs: Sequence[Pair]) -> set[str]:
    """The flags that every fix has and its mistake lacks."""
    forms = {(pair.mistake, pair.fix) for pair in pairs}
    return set.intersection(
        *({*flags(first_attempt(new).words)} - {*flags(first_attempt(old).words)} for old, new in forms)
    )


def _step_before(case: _Case) -> str:
    return f"Run {command(case.pairs[0].fix or case.edit.add[0])} before {command(case.edit.of)}"


def _script_sourced(case: _Case) -> str:
    return f"Run {command('source', *case.edit.add)} before {command(*case.fixed.words[:1])}"


def _other_directory(case: _Case) -> str:
    folder = place(case.edit.add[0])
    return f"Run {command(case.edit.of)} from {code(folder) if folder else 'the repository root'}"


def _variable_set(case: _Case) -> str:
    return f"Set {command(*map(case.fixed.setting, case.edit.add))} when you run {command(case.edit.of)}"


def _wrapper_changed(case: _Case) -> str:
    edit, words = case.edit, case.fixed.words
    if edit.drop and case.only_with:
        return f"Run {command(*case.only_with)} directly, without {command(*edit.drop)} before it"
    if edit.drop:
        return f"Run commands directly, without {command(*edit.drop)} before them"
    if edit.of in words:
        written = words[: words.index(edit.of) + 1]
    elif words and words[-1].startswith(f"{edit.of} "):
        written = [*words[:-1], f"'{edit.of} …'"]
    else:
        written = [*edit.add, edit.of]
    return f"Run {command(*written)}, not {command(edit.of)}"


def _other_program(case: _Case) -> str:
    edit = case.edit
    # A script's flags are hidden in it, so the program that replaces it needs them spelled out.
    needed = sorted(new_flags(case.pairs) - {*edit.add}) if len(case.pairs) > 1 else []
    right = _outlined(case, " ".join(edit.add), needed, case.fixed, case.failed) if needed else edit.add
    return f"Run {command(*right)}, not {command(*edit.drop)}"


def _changed_arguments(case: _Case) -> str:
    edit, forms = case.edit, {(pair.mistake, pair.fix or "") for pair in case.pairs}
    if not edit.add:
        return f"Run {command(edit.of)} without {command(*edit.drop)}"
    mistake, fix = min(forms)
    # Where an argument goes can matter, so a short fix that every session wrote alike is given whole.
    if len(forms) == 1 < len(case.pairs) and len(fix) <= _LONGEST_VERBATIM and not case.fixed.variables:
        return f"Run {command(fix)}, not {command(mistake)}"
    right = _outlined(case, edit.of, edit.add, case.fixed, case.failed)
    return f"Run {command(*right)}, not {command(*_outlined(case, edit.of, edit.drop, case.failed, case.fixed))}"


def _outlined(case: _Case, name: str, changed: Sequence[str], own: Attempt, other: Attempt) -> list[str]:
    return outline(name, changed, own.words, other.words, partial(_shown_value, case.pairs))


def _shown_value(pairs: Sequence[Pair], _flag: str, value: str) -> str:
    """A flag's value is given only when every session used the same one."""
    if value.startswith("/"):
        return "<path>"
    return quoted(value) if all(value in f"{pair.mistake} {pair.fix}" for pair in pairs) else "<value>"


def _other_path(case: _Case) -> str:
    return f"The path is {code(case.pairs[0].fix or '')}; {code(case.pairs[0].mistake)} does not exist"


def _nearby_path(case: _Case) -> str:
    return f"{code(case.pairs[0].mistake)} does not exist; sessions used {code(case.pairs[0].fix or '')}"


_SENTENCES: dict[str, Callable[[_Case], str]] = {
    "before": _step_before,
    "source": _script_sourced,
    "directory": _other_directory,
    "variable": _variable_set,
    "wrapper": _wrapper_changed,
    "program": _other_program,
    "path": _other_path,
    "nearby": _nearby_path,
}


def outline(
    name: str,
    changed: Collection[str],
    words: Sequence[str],
    other: Collection[str],
    shown: Callable[[str, str], str],
) -> list[str]:
    """The program's `name` and the `changed` words, in the order written, since a flag's place can matter.

    A flag keeps its value, which is a word that the `other` command lacks; `shown` takes the flag and that value.
    """
    names, unseen = name.split(), list(changed)
    found: list[str] = []
    for before, word, after in zip(["", *words], words, [*words[1:], "-"], strict=False):
        flag, has_value, value = word.partition("=")
        if names and names[0] in (word, posixpath.basename(word)):
            short = names.pop(0)
            found.append(word if word.startswith("./") else short)
        elif flag[:1] == "-" and flag in unseen:
            unseen.remove(flag)
            found.append(f"{flag}={shown(flag, value)}" if has_value else flag)
            if not has_value and after[:1] != "-" and after not in (*other, *changed, *names):
                found.append(shown(flag, after))
        elif parts := [part for part in (word, *word.split(",")) if part in unseen]:
            unseen.remove(parts[0])
            is_its_value = before[:1] == "-" and "=" not in before and found[-1:] != [before]
            found += [before] * is_its_value + [quoted(parts[0])]
    return [*found, *names, *map(quoted, unseen)]


def quoted(word: str) -> str:
    return word if word and " " not in word else shlex.quote(word)

"""Cutting a command down to the words that show an edit."""

import posixpath
import shlex
from collections.abc import Callable, Collection, Sequence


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

"""The commands that a note's prose recommends, so that they can pass the gate that a lesson's fix does."""

from collections.abc import Iterator

from axctl.base.patterns import lazy_pattern, prose_pattern
from axctl.shell.harmless import is_harmless_command
from axctl.shell.tokens import segments

_VERB = r"(?:(?:re-?)?run(?:ning)?|ran|execut(?:e|ing))"
_CONNECTIVE = (
    r"(?:before|after|first|then|and|or|to|so|when|if|once|instead|rather|not|from|in|on|for|with|through|via|again"
    r"|early|worked|works|passed|fixed)\b"
)
# A command written bare goes on until the sentence does.
_BARE = rf"[^\s`,;]+(?: (?!{_CONNECTIVE})[^\s`,;]+)*"
# What follows "before" or "not" is only mentioned.
_MENTIONED = prose_pattern(
    rf"(?i)\b(?:before|instead of|rather than|not|never|avoid|don't)(?: {_VERB}| us(?:e|ing))? "
    rf"(?:`[^`]*`|(?:p?npm|yarn|bun|mise|uv) run [\w:.-]+|[\w.-]+(?: (?!{_VERB}|{_CONNECTIVE})[\w.-]+)?)"
)
_QUOTED = lazy_pattern(rf"(?i)(\b{_VERB} )?`+([^`]+)`+")
_PLAIN_ENGLISH = r"(?:the|an?|all|any|each|every|both|only|your|its?|them|tests?|checks?|commands)\b"
_AFTER_A_VERB = lazy_pattern(rf"(?i)\b{_VERB} (?!{_PLAIN_ENGLISH}|{_CONNECTIVE})({_BARE})")
_FLAG_OR_VARIABLE = lazy_pattern(r"(?<![\w-])--?[A-Za-z]|\b[A-Z][A-Z_0-9]+=")


def _advice(note: str) -> str:
    return _MENTIONED.sub(";", " ".join(note.split()))


def _commands(advice: str) -> Iterator[str]:
    for verb, quoted in _QUOTED.findall(advice):
        # One quoted word is a name, unless it is run or is a setting.
        if verb or " " in quoted or quoted.startswith("./") or _FLAG_OR_VARIABLE.match(quoted):
            yield quoted
    prose = _QUOTED.sub(";", advice)
    yield from (bare.rstrip(".") for bare in _AFTER_A_VERB.findall(prose))
    # A flag or a variable that belongs to no command found so far is an unknown one.
    yield from _FLAG_OR_VARIABLE.findall(_AFTER_A_VERB.sub(";", prose))


def are_harmless(note: str) -> bool:
    return all(map(is_harmless_command, _commands(_advice(note))))


def recommends(note: str, line: str) -> bool:
    """Whether a note names, however it is worded, a part of this line that is of no harmless class."""
    said = f" {' '.join(word.strip('`,;').rstrip('.') for word in _advice(note).split())} "
    named = (part for part in segments(line) if f" {' '.join(part.words[:2])} " in said and part.words)
    return any(not is_harmless_command(" ".join(part.raw)) and not _is_in_harmless(note, part.words) for part in named)


def _is_in_harmless(note: str, words: list[str]) -> bool:
    """`npm run seed` and `npm run lint` begin alike, and a note that was understood has been judged already."""
    return any(" ".join(words[:2]) in command for command in _commands(_advice(note)))

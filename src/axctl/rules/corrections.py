"""The one definition of a correction, and the other intents of a human turn."""

import re

# Raise it when a rule here changes, and stored turns are classified again.
VERSION = 1
CORRECTION_LENGTH = 500
# What a person asks for is at the start of a long turn; the rest is mostly pasted.
OWN_WORDS_LENGTH = 2000

_QUOTED = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]*`|\"[^\"\n]*\"|\u201c[^\u201c\u201d\n]*\u201d|^>[^\n]*", re.DOTALL | re.MULTILINE
)
# The start of a sentence or clause, and the small words that may open it.
CLAUSE = r"(?:^|[.,;:!?\n] ?|\s-+ )(?:(?:and|but|so|also|then|now|ok|okay|please|just|let's|lets) )*"
_FILLER = r"^(?:(?:oh|ah|hm+|uh+|um+|er+|ok|okay|sorry|oops)\W{1,4}){0,3}"
_CORRECTIONS = {
    "refusal": _FILLER + r"(?:no+(?: no)*(?:[,.!:;]|\s-|$)|no(?= (?:i|we|you|it|that|the|this|don't|not|just|let's)\b)"
    r"|nope\b|nah\b|not (?:quite|exactly|that|like that)\b|wrong\b"
    r"|stop(?:[,.!]|$| (?:that|it|there|\w+ing)\b)|wait(?:[,.!]|\s-| (?:no|what|why)\b)"
    r"|actually\b|hold on\b|hang on\b)",
    "wrong": r"\b(?:that|this|it)(?:'s| is| was| looks| seems)(?: still| just| all)? "
    r"(?:wrong|incorrect|backwards|not (?:quite )?(?:right|correct|true|what|how|the (?:right|one)))\b"
    r"|\b(?:that|this|it) (?:isn't|wasn't|doesn't (?:look|seem|sound)) (?:quite )?(?:right|correct|true|what)\b"
    r"|\bnot what (?:i|we) (?:asked|meant|want|wanted|said)\b|\byou(?:'re| are) (?:wrong|mistaken)\b"
    r"|\byou(?:'ve| have)? (?:misunderstood|misread|broke|broken|ignored)\b"
    r"|\byou(?:'re| are|'ve)? \w+ (?:\w+ )?the wrong\b"
    r"|\byou (?:shouldn't|should not|weren't supposed|were supposed)\b",
    "undo": CLAUSE + r"(?:(?:can|could) (?:you|we) )?(?:undo|revert|roll back|(?:put|change) (?:it|that|them) back)\b",
    "forbids": CLAUSE + r"(?:don't|do not|never) do (?:that|this|it)\b",
    "repeats": r"\bi (?:already |just )?(?:told you|said|meant|asked (?:you|for)|didn't (?:ask|mean|say|want))\b",
    "omission": r"\byou(?:'ve| have)? (?:still |also )?(?:forgot|forgotten|missed|skipped|left out|didn't|did not|haven't)\b",
    "replaces": r"\binstead(?:[.!?]|$)|" + CLAUSE + r"(?:instead\b"
    r"|(?:use|make|put|do|keep) [^.?!\n]{1,60}(?: instead of|, not) )",
}
_CORRECTION = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _CORRECTIONS.items()))
_PREFERENCE = re.compile(rf"\bi(?:'d| would)? prefer\b|{CLAUSE}(?:always|never(?! mind))\b|\bfrom now on\b")
_PASTED_LINE = re.compile(r"\s*(?:[+-]{1,3}[^ ]|@@|diff |at |\d{4}-\d\d|\[|#+ |\||\S+:\d+)")
_PASTED_LINES = 15


def own_words(text: str, gap: str = " ") -> str:
    """The start of a turn in lower case, with `gap` in place of its code and quotations."""
    return _QUOTED.sub(gap, text[:OWN_WORDS_LENGTH].replace("\u2019", "'")).lower().strip()


def matched_words(match: re.Match[str]) -> str:
    return " ".join(match[0].lstrip(".,;:!?- \n").split())


def correction_cue(text: str, previous_reply: str | None) -> str | None:
    """The words that make a human turn a correction. `previous_reply` is None before the agent has spoken."""
    if previous_reply is None or len(text) >= CORRECTION_LENGTH:
        return None
    words = own_words(text)
    answers_question = previous_reply.rstrip().endswith("?") and words.rstrip(".!") in ("no", "nope", "nah")
    match = None if answers_question else _CORRECTION.search(words)
    return matched_words(match) if match else None


def human_intent(text: str, previous_reply: str | None) -> tuple[str, str | None]:
    """The intent of a turn that a person typed, and the cue of a correction."""
    lines = text.split("\n", 500)[:500]
    if len(lines) >= _PASTED_LINES and sum(bool(_PASTED_LINE.match(line)) for line in lines) * 2 > len(lines):
        return "pasted_reference", None
    if cue := correction_cue(text, previous_reply):
        return "correction", cue
    return ("preference" if _PREFERENCE.search(own_words(text)) else "organic_task"), None

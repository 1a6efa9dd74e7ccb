"""The one definition of a correction, and the other intents of a human turn."""

import re

CORRECTION_LENGTH = 500

_QUOTED = re.compile(r"```.*?(?:```|$)|`[^`\n]*`|\"[^\"\n]*\"|^>[^\n]*", re.DOTALL | re.MULTILINE)
_CORRECTION = re.compile(
    r"^(?:no[,.!]|nope\b|stop\b|wait[,.!]|actually,|hold on\b)"
    r"|\b(?:that'?s|that is|this is|it'?s) (?:wrong|incorrect|not (?:right|correct|what))"
    r"|\byou (?:forgot|missed|misunderstood|broke|didn'?t|shouldn'?t)\b"
    r"|\bi (?:told you|said|meant|didn'?t ask)\b"
    r"|\b(?:undo|revert) (?:that|this|it|the last)\b"
    r"|\bdon'?t do that\b|\binstead of\b"
)
_PREFERENCE = re.compile(r"\bi(?:'d)? prefer\b|(?:^|[.,;!] |please )(?:always|never)\b|\bfrom now on\b")
_PASTED_LINE = re.compile(r"\s*(?:[+-]{1,3}[^ ]|@@|diff |at |\d{4}-\d\d|\[|#+ |\||\S+:\d+)")
_PASTED_LINES = 15


def own_words(text: str) -> str:
    """A turn in lower case, without its code and quotations."""
    return _QUOTED.sub(" ", text.replace("\u2019", "'")).lower().strip()


def correction_cue(text: str, previous_reply: str | None) -> str | None:
    """The words that make a human turn a correction. `previous_reply` is None before the agent has spoken."""
    if previous_reply is None or len(text) >= CORRECTION_LENGTH:
        return None
    words = own_words(text)
    answers_question = previous_reply.rstrip().endswith("?") and words.rstrip(".!") in ("no", "nope")
    match = None if answers_question else _CORRECTION.search(words)
    return match[0] if match else None


def human_intent(text: str, previous_reply: str | None) -> tuple[str, str | None]:
    """The intent of a turn that a person typed, and the cue of a correction."""
    lines = text.split("\n", 500)[:500]
    if len(lines) >= _PASTED_LINES and sum(bool(_PASTED_LINE.match(line)) for line in lines) * 2 > len(lines):
        return "pasted_reference", None
    if cue := correction_cue(text, previous_reply):
        return "correction", cue
    return ("preference" if _PREFERENCE.search(own_words(text[:2000])) else "organic_task"), None

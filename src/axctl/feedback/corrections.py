"""The one definition of a correction, and the other intents of a human turn."""

import re

from axctl.base.patterns import lazy_pattern
from axctl.feedback.lasting import lasting_wish
from axctl.feedback.own_words import CLAUSE, matched_words, own_words

# Raise it when a rule here changes, and stored turns are classified again.
VERSION = 2
CORRECTION_LENGTH = 500
_OPENING = r"^(?:(?:oh|ah|hm+|uh+|um+|er+|ok|okay|sorry|oops)\W{1,4}){0,3}"
_REQUEST = r"(?:(?:can|could) (?:you|we)|(?:you|we) (?:should|need to)|i want you to) (?:just |please )?"
_NOT_A_CONDITION = r"(?<!if )(?<!unless )(?<!in case )(?<!when )(?<!whether )"
_CORRECTIONS = (
    # A refusal or a pause. A `no` that runs on into a noun, as in "no problem", is neither.
    _OPENING + r"no+(?: no)*(?:[,.!:;]|\s-|$|(?= (?:i|we|you|it|that|the|this|don't|do|not|just|let'?s|use|keep)\b))",
    _OPENING + r"(?:nope|nah|not (?:quite|exactly|that|like that)|wrong|actually|hold on|hang on)\b",
    _OPENING + r"(?:stop(?:[,.!]|$| (?:that|it|there|\w+ing)\b)|wait(?:[,.!]|$|\s-| (?:no|what|why)\b))",
    # The work was wrong, or the request misunderstood.
    rf"{CLAUSE}(?:i think )?(?:that|this|it|these|those|(?:the|this|that|your)(?: [\w.-]+){{1,3}})"
    r"(?:(?:'s| is| are| was| were| looks?| seems?)(?: still| just| all)? "
    r"(?:wrong|incorrect|backwards|too (?:verbose|complex|complicated)|not (?:quite )?(?:right|correct|true|the one))"
    r"| (?:isn't|aren't|wasn't|(?:doesn't|don't|does not) (?:look|seem|sound)) (?:quite )?(?:right|correct|true))\b",
    r"(?:\bnot|n't) (?:quite )?(?:what|how) (?:i|we) (?:asked|meant|want|wanted|said)\b",
    rf"\b{_NOT_A_CONDITION}you(?:'re| are|'ve| have)? (?:wrong|mistaken|misunderstood|misread|broke|broken|ignored"
    r"|\w+(?:ed|ing) (?:\w+ )?the wrong|shouldn't have|should not have|(?:were|weren't) supposed)\b",
    # Undo it, or do not do it again.
    rf"(?:{CLAUSE}|^no |\b{_REQUEST})(?:undo|revert|roll (?:\w+ )?back|(?:put|change) (?:it|that|them) back)\b",
    rf"{CLAUSE}(?:don't|do not|never) do (?:that|this|it)\b",
    # An instruction said again, or an omission.
    r"\bi (?:already |just |also |actually )?(?:told you|said|meant|asked (?:you|for)|didn't (?:ask|mean|say))\b",
    rf"\b{_NOT_A_CONDITION}you(?:'ve| have)? (?:still |also )?"
    r"(?:forgot|forgotten|missed|skipped|left out|didn't|did not|haven't)\b",
    # One thing in place of another.
    _OPENING + r"(?:instead|rather than)\b",
    rf"{CLAUSE}(?:{_REQUEST}|(?:let'?s|use|make|put|do|keep|try) )[^.?!\n]{{0,60}}(?: instead| rather than|, not)\b",
)
_CORRECTION = "|".join(_CORRECTIONS)
_DECLINES = r"(?:no|nope|nah)(?:[ ,.!]+(?:thanks|thank you|(?:that|this|it)(?:'s| is) (?:fine|ok|okay|all|it)))*[.!]*"
_PREFERENCE = lazy_pattern(r"\bi(?:'d| would)? prefer\b")
_PASTED_LINE = lazy_pattern(r"\s*(?:[+-]{1,3}[^ ]|@@|diff |at |\d{4}-\d\d|\[|#+ |\||\S+:\d+)")
_PASTED_LINES = 15


def correction_cue(text: str, previous_reply: str | None) -> str | None:
    """The words that make a human turn a correction. `previous_reply` is None before the agent has spoken."""
    if previous_reply is None or len(text) >= CORRECTION_LENGTH:
        return None
    words = own_words(text)
    answers_question = previous_reply.rstrip().endswith("?") and re.fullmatch(_DECLINES, words)
    match = None if answers_question else re.search(_CORRECTION, words)
    return matched_words(match) if match else None


def human_intent(text: str, previous_reply: str | None) -> tuple[str, str | None]:
    """The intent of a turn that a person typed, and the cue of a correction."""
    lines = text.split("\n", 500)[:500]
    if len(lines) >= _PASTED_LINES and sum(bool(_PASTED_LINE.match(line)) for line in lines) * 2 > len(lines):
        return "pasted_reference", None
    if cue := correction_cue(text, previous_reply):
        return "correction", cue
    is_preference = ("prefer" in text and _PREFERENCE.search(own_words(text))) or lasting_wish(text)
    return ("preference" if is_preference else "organic_task"), None

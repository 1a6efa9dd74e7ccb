"""What a turn does: its act, its polarity and at most one signal. The first rule that matches wins."""

import re
from typing import NamedTuple

from axctl.feedback.own_words import CLAUSE, own_words

VERSION = 1
# An assistant says what it did or will do at the start of its turn.
REPLY_OPENING = 300


class Analysis(NamedTuple):
    act: str
    polarity: str
    confidence: float
    signal_kind: str | None = None
    signal_label: str | None = None


MEANINGS = {
    "wrong_target": "The agent worked on the wrong thing.",
    "stop_doing": "The agent should stop or undo what it is doing.",
    "factual_clarification": "The agent had a fact or the request wrong.",
    "simplify_output": "The result should be simpler or shorter.",
    "runtime_state_correction": "The running system is not as the agent believes.",
    "implementation_preference": "The user wants it built another way.",
    "revise_direction": "The user changes course.",
    "generic_correction": "The user corrects the agent.",
    "approval": "The user agrees.",
    "user_friction": "The user is frustrated with the result.",
    "exploration": "The user is trying out an idea.",
    "uncertainty": "The user is unsure, or asks what is meant.",
    "needs_verification": "The user asks for the work to be checked.",
    "debug_fix": "The user asks for a fault to be found or fixed.",
    "planning": "The user asks for a plan or design.",
    "ui_improvement": "The user asks for a change to the interface.",
    "query_request": "The user asks for information.",
    "agent_blocked": "The agent says that it cannot go on.",
    "verification_intent": "The agent says that it will check its work.",
    "verification_claim": "The agent says that checks passed.",
    "implementation_update": "The agent reports a change.",
}

ASSENT = (
    r"(?:yes|yeah|yep|yup|y|ok|okay|sure|lgtm|ship it|(?:looks|sounds) (?:good|great|right|fine)(?: to me)?|go ahead"
    r"|go for it|(?:let's )?do it|perfect|great|nice|good|cool|awesome|excellent|agreed|approved|correct|exactly"
    r"|proceed|makes sense|that works|thanks|thank you|\U0001f44d)"
)
# Every ingest imports this module, so patterns are left for `re` to compile on first use.
_ONLY_ASSENT = rf"{ASSENT}(?:[\s,.!]+(?:{ASSENT}|please)){{0,4}}[\s.!]*"


_CORRECTIONS = {
    "wrong_target": r"\bwrong (?:file|branch|dir\w*|folder|repo\w*|place|one|function|package|project|test|thing)\b"
    r"|\bnot (?:that|this) (?:one|file)\b|\bthe other (?:one|file|branch)\b",
    "stop_doing": rf"{CLAUSE}(?:stop|don't|do not|never)\b|\b(?:undo|revert|roll back)\b",
    "factual_clarification": r"\bi (?:meant?|said|told you)\b|\bnot (?:true|correct)\b|\bincorrect\b|\bin fact\b",
    "simplify_output": r"\b(?:simpler|simplify|shorter|concise|overkill"
    r"|too (?:long|verbose|complex|complicated))\b",
    "runtime_state_correction": r"\b(?:already|still|not|isn't) "
    r"(?:running|started|installed|deployed|merged|pushed)\b",
    "implementation_preference": r"\b(?:instead|rather|prefer)\b|\buse\b[^.?!\n]{1,60}\bnot\b",
    "revise_direction": r"\b(?:actually|wait|hold on|hang on|on second thought)\b",
}
# The patterns from here on start with a plain space, which `re` finds far faster than `\b`.
_FEEDBACK = (
    (
        Analysis("rejection", "reject", 0.82, "feedback", "user_friction"),
        (
            r" (?:still (?:not|no|broken|wrong|fail\w*|(?:does|do|is|ca|wo)n'?t)|why (?:didn't|haven't|won't) you"
            r"|ugh+|argh+|wtf|ffs|frustrating|you keep|(?:that|it) didn't work|same (?:error|problem) again)\b"
        ),
    ),
    (
        Analysis("exploration", "explore", 0.76, "feedback", "exploration"),
        (r" (?:what if|i wonder|i'm wondering|what about|how about|would it (?:be|make)|maybe we)\b"),
    ),
    (
        Analysis("clarification", "explore", 0.72, "feedback", "uncertainty"),
        (
            r" (?:not sure|unsure|confused|i don't (?:understand|know|follow|get)|what do you mean"
            r"|what does (?:that|this|it) mean)\b"
        ),
    ),
)
_ASKS = {
    "needs_verification": r" (?:verify|double[- ]check|did you (?:test|check|run)|(?:re-?)?run (?:\w+ ){0,3}"
    r"(?:tests?|lint\w*|checks|build))\b",
    "debug_fix": r" (?:fix|debug|bugs?|broken|crash\w*|errors?|fail(?:s|ed|ing|ures?)?)\b",
    "planning": r" (?:plan|design|brainstorm|roadmap|architecture|next steps)\b",
    "ui_improvement": r" (?:ui|ux|layout|css|styling|buttons?|fonts?|colou?rs?|spacing|padding|modal)\b",
    "query_request": r"^ (?:what|which|where|when|who|why|how|is|are|does|show|list|find|explain|tell me)\b",
}


def analyse(intent: str, text: str) -> Analysis | None:
    """For a human turn, or an assistant's. An assistant turn with no signal gives None."""
    if intent == "assistant":
        return _of_assistant(text)
    return _of_human("" if intent == "pasted_reference" else text, is_correction=intent == "correction")


def _of_human(text: str, *, is_correction: bool) -> Analysis:
    words = own_words(text)
    if is_correction:
        label = _first_label(_CORRECTIONS, words)
        return Analysis("correction", "revise", 0.85 if label else 0.75, "correction", label or "generic_correction")
    if re.fullmatch(_ONLY_ASSENT, words):
        return Analysis("approval", "accept", 0.92, "feedback", "approval")
    words = " " + words.replace("\n", " ")
    for analysis, pattern in _FEEDBACK:
        if re.search(pattern, words):
            return analysis
    label = _first_label(_ASKS, words)
    return Analysis("request", "none", 0.65, "ask", label) if label else Analysis("request", "none", 0.42)


def _first_label(patterns: dict[str, str], words: str) -> str | None:
    return next((label for label, pattern in patterns.items() if re.search(pattern, words)), None)


def _behavior(act: str, label: str, confidence: float) -> Analysis:
    return Analysis(act, "none", confidence, "assistant_behavior", label)


_CHANGED = "added|updated|implemented|fixed|removed|renamed|refactored|created|changed|moved|replaced|committed"
_BEHAVIORS = (
    (
        _behavior("blocker", "agent_blocked", 0.78),
        (
            r" i(?:'m| am)? (?:blocked|stuck|(?:can't|cannot|unable to|won't be able to) "
            r"(?:proceed|continue|go on|complete|finish|access|run|do))\b"
        ),
    ),
    (
        _behavior("verification", "verification_intent", 0.70),
        (
            r" (?:let me|let's|i'll|i will|i'm going to) (?:now |also |just |first )?"
            r"(?:verify|confirm|double-check|test|(?:re-?)?run (?:\w+ ){0,3}(?:tests?|lint\w*|checks|build))\b"
        ),
    ),
    (
        _behavior("verification", "verification_claim", 0.74),
        (
            r" (?:tests?|checks?|lint|build|suite|ci|all|everything) (?:(?:are|is|now|still|all) ){0,2}"
            r"(?:pass(?:e[sd]|ing)?|green|succeed(?:s|ed))\b"
        ),
    ),
    (
        _behavior("implementation", "implementation_update", 0.68),
        (rf" (?:i(?:'ve| have)?(?: now| also)? |(?<=[.!\n] )|(?<=^ ))(?:{_CHANGED})\b"),
    ),
)


_ANY_BEHAVIOR = f" (?:{'|'.join(pattern.removeprefix(' ') for _, pattern in _BEHAVIORS)})"


def _of_assistant(text: str) -> Analysis | None:
    opening = text[:REPLY_OPENING].replace("\n", "\n ").replace("*", "").replace("\u2019", "'")
    # Most replies have no signal, and one pass says so.
    if not re.search(_ANY_BEHAVIOR, " " + opening.lower()):
        return None
    words = " " + own_words(opening)
    return next((analysis for analysis, pattern in _BEHAVIORS if re.search(pattern, words)), None)

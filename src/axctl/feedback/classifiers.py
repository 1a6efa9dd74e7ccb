"""Rules that label a human turn. Each classifier gives at most one result, from its first rule that matches."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from axctl.feedback.corrections import human_intent
from axctl.feedback.lasting import lasting_wish
from axctl.feedback.own_words import CLAUSE, matched_words, own_words
from axctl.feedback.turn_signals import ASSENT

DURABILITIES = ("one_off", "session_preference", "repo_preference", "global_preference")
_ONE_OFF, _SESSION, _REPO, _GLOBAL = DURABILITIES
_AFTER_FAILURE_CONFIDENCE = 0.90


class Window:
    """A human turn, what the assistant last said (None before it spoke), and the failures since the last turn."""

    def __init__(self, user: str, previous_assistant: str | None, failures: Sequence[str], cue: str | None) -> None:
        self.user, self.previous_assistant, self.failures = user, previous_assistant, failures
        # The words that make the turn a correction, if it is one.
        self.cue = cue
        self.words = own_words(user)

    @classmethod
    def of(cls, user: str, previous_assistant: str | None, failures: Sequence[str] = ()) -> "Window":
        return cls(user, previous_assistant, failures, human_intent(user, previous_assistant)[1])

    @cached_property
    def words_and_names(self) -> str:
        """Tools are named in backticks as often as not, so single words in code are kept."""
        return own_words(re.sub(r"`([\w.+-]{1,30})`", r"\1", self.user)) if "`" in self.user else self.words


class Recognised(NamedTuple):
    evidence: str
    signals: tuple[str, ...] = ()


Finder = Callable[[Window], Recognised | None]


class Labelling(NamedTuple):
    label: str
    target: str
    durability: str
    confidence: float
    find: Finder
    polarity: str = "revise"


class Classification(NamedTuple):
    classifier_key: str
    classifier_version: int
    label: str
    target: str
    polarity: str
    durability: str
    confidence: float
    evidence: str
    signals: tuple[str, ...]


class Classifier(NamedTuple):
    key: str
    # Raise it when a rule changes, and the stored results are made again.
    version: int
    description: str
    rules: tuple[Labelling, ...]
    needs_reply: bool = False

    def classify(self, window: Window) -> Classification | None:
        if self.needs_reply and window.previous_assistant is None:
            return None
        for rule in self.rules:
            if found := rule.find(window):
                confidence = _AFTER_FAILURE_CONFIDENCE if "after_tool_failure" in found.signals else rule.confidence
                durability = rule.durability if rule.polarity == "accept" else lasting(rule.durability, window.words)
                return Classification(
                    self.key, self.version, rule.label, rule.target, rule.polarity, durability, confidence, *found
                )
        return None


def lasting(durability: str, words: str) -> str:
    if re.search(
        r"\b(?:in|for|across) (?:every|all|any)(?: of)?(?: my| our)? (?:projects?|repos?|repositor\w+)\b", words
    ):
        return _GLOBAL
    return _REPO if lasting_wish(words) else durability


def _says(hints: str, pattern: str) -> Finder:
    """Every match holds one of the `hints`, which rule out most turns far faster than the pattern would."""
    parts = hints.split("|")

    def find(window: Window) -> Recognised | None:
        match = any(map(window.words.__contains__, parts)) and re.search(pattern, window.words)
        return Recognised(matched_words(match)) if match else None

    return find


def _correction(pattern: str | None = None) -> Finder:
    def find(window: Window) -> Recognised | None:
        if not window.cue or not pattern:
            return Recognised(window.cue) if window.cue else None
        match = re.search(pattern, window.words)
        return Recognised(matched_words(match)) if match else None

    return find


def _either(*finders: Finder) -> Finder:
    return lambda window: next(filter(None, (find(window) for find in finders)), None)


_NOT_A_NAME = r"(?:the|an?|it|that|this|these|those|them|my|our|your|one|any|some|just|not|to|in|for|here|there)\b"
_NAME = rf"(?!{_NOT_A_NAME})[\w@][\w.+/-]{{0,29}}(?<![.-])"
_TOOL_CHOICES = (
    rf"\b(?:use|prefer) (?P<use>{_NAME})(?: for \w+| here)?,? (?:and )?(?:not|never|instead of|rather than|over) "
    rf"(?P<avoid>{_NAME})",
    rf"\b(?:(?:don't|do not|never) use|stop using) (?P<avoid>{_NAME})[^.?!\n]{{0,30}}[ ,.;]+use (?P<use>{_NAME})",
    rf"\binstead of (?P<avoid>{_NAME}),? (?:please )?use (?P<use>{_NAME})",
    rf"{CLAUSE}(?:always use|from now on,? use) (?P<use>{_NAME})",
    rf"{CLAUSE}(?:(?:don't|do not|never) use|stop using) (?P<avoid>{_NAME})",
)


def _tool_choice(window: Window) -> Recognised | None:
    if not any(map(window.words.__contains__, ("use ", "using ", "prefer "))):
        return None
    for pattern in _TOOL_CHOICES:
        if match := re.search(pattern, window.words_and_names):
            return Recognised(matched_words(match), tuple(f"{role}:{name}" for role, name in match.groupdict().items()))
    return None


_SERVICES = "docker|container|compose|database|postgres|mysql|redis|dev server|localhost|venv|virtualenv"
_DEV_ENVIRONMENT = _says(
    _SERVICES,
    rf"{CLAUSE}(?:always |never |don't |do not |we |you (?:should|need to|have to|must) )?"
    rf"(?:run|start|restart|launch|use|activate|connect to|spin up|bring up) [^.?!\n]{{0,50}}\b(?:{_SERVICES})",
)
_REVIEW = _says(
    "review",
    rf"(?:{CLAUSE}|\b(?:can|could|would) you (?:please |also )?)review (?!comments?\b|feedback\b)"
    r"(?:(?:the|this|my) )?[\w#]+"
    r"|\b(?:do|run|give (?:me|it|this)) (?:an?|another|one more) (?:\w+ ){0,2}review\b",
)
_OUTPUT_FORM = _says(
    "table|list|bullet| json| yaml|csv|markdown|diagram|keep |format",
    r"\b(?:give|show|return|write|print|output|answer|reply|respond|summari[sz]e|format|present)\b[^.?!\n]{0,50}"
    r" (?:as|in) (?:an? )?(?:table|list|bullet points|bullets|json|yaml|csv|markdown|diagram)\b"
    r"|\bkeep (?:it|this|that|(?:the |your )?\w+) (?:short|brief|concise)\b"
    r"|\b(?:in|use) (?:this|the following) format\b",
)
_REGRESSION = _says(
    "break|regress",
    r"\b(?:(?:don't|do not|must not|never) break|without breaking|(?:add|write|need)s? (?:an? )?regression tests?"
    r"|(?:make sure|ensure) [^.?!\n]{0,40}(?:n't|not|nothing|no) (?:break|regress)\w*)\b",
)
_OUTPUT = _says(
    "output|logs|results|prove|proof",
    r"\b(?:show|paste|give) (?:me )?(?:the |some )?(?:(?:real|actual|raw|full|exact|test) ){0,2}"
    r"(?:output|logs|results)\b|\bprove (?:it|that)\b|\bshow me (?:the )?proof\b",
)
_TESTS = _says(
    "run |did you|have you|verify|double|make sure|test it|test th",
    rf"(?:{CLAUSE}(?:always )?|\b(?:can|could|would) (?:you|we) (?:please |also )?|\band )"
    r"(?:(?:re-?)?run (?:\w+ ){0,3}(?:tests?|test suite|lint|linter|checks|typecheck)|verify|double[- ]check"
    r"|test (?:it|this|that)|make sure [^.?!\n]{0,30}(?:pass|passes|works))\b"
    r"|\b(?:did|have) you (?:actually |even )?(?:test|tested|check|checked|verify|verified|run)\b",
)
_OPENING_ASSENT = rf"{ASSENT}(?:[,.!:;]|\s*$|\s-| (?:please|let'?s|do|go|that|and)\b)(?! ?but\b)"


def _approval(window: Window) -> Recognised | None:
    match = re.match(_OPENING_ASSENT, window.words)
    # "Ok" that runs on into a request only starts the sentence.
    is_filler = window.words.startswith("ok") and len(window.words.split()) > 3
    return Recognised(match[0].rstrip(",.!:;- ")) if match and not is_filler else None


def _environment_setup(window: Window) -> Recognised | None:
    found = _tool_choice(window) or _DEV_ENVIRONMENT(window)
    return found._replace(signals=(*found.signals, "after_tool_failure")) if found and window.failures else found


_WRONG_ARTIFACT = (
    r"\b(?:asked for|wanted|want|need|needed) an? [^.?!\n]{1,40}\bnot an? \w+"
    r"|\bwrong (?:file|format|kind|type|document)\b|\bnot (?:just )?an? (?:plan|summary|script|mock|stub)\b"
)
_MISSING_CONTEXT = (
    r"\bi (?:already |just )?(?:told you|said)\b|\byou (?:ignored|forgot|didn't read)\b"
    r"|\b(?:as|like) (?:we|i) (?:discussed|agreed|mentioned)\b|\b(?:claude|agents)\.md\b"
)
_MISREAD = r"\bi (?:also |actually )?meant\b|\bmis(?:understood|read)\b|\bnot what i\b|\bi didn't (?:ask|mean)\b"

REACTION_EVENT = Classifier(
    "reaction-event",
    2,
    "What a reply to the agent is about",
    (
        Labelling("direction", "environment_setup", _REPO, 0.82, _environment_setup),
        Labelling("direction", "verification", _SESSION, 0.78, _either(_TESTS, _OUTPUT, _REGRESSION)),
        Labelling("correction", "wrong_output", _SESSION, 0.76, _correction()),
        Labelling("approval", "unknown", _ONE_OFF, 0.82, _approval, "accept"),
    ),
    needs_reply=True,
)
CLASSIFIERS = (
    Classifier(
        "correction-event",
        2,
        "What the agent got wrong",
        (
            Labelling("correction", "wrong_artifact", _SESSION, 0.86, _correction(_WRONG_ARTIFACT)),
            Labelling("correction", "missing_context", _REPO, 0.88, _correction(_MISSING_CONTEXT)),
            Labelling("correction", "misclassified_intent", _SESSION, 0.82, _correction(_MISREAD)),
            Labelling("correction", "wrong_output", _SESSION, 0.74, _correction()),
        ),
        needs_reply=True,
    ),
    Classifier(
        "direction-event",
        2,
        "How the user wants work done",
        (
            Labelling("direction", "tooling_preference", _REPO, 0.86, _tool_choice),
            Labelling("direction", "dev_environment", _REPO, 0.80, _DEV_ENVIRONMENT, "explore"),
            Labelling("direction", "review_request", _ONE_OFF, 0.84, _REVIEW, "explore"),
            Labelling("direction", "output_expectation", _SESSION, 0.82, _OUTPUT_FORM),
        ),
    ),
    Classifier(
        "verification-event",
        2,
        "Requests for proof that the work holds",
        (
            Labelling("verification_request", "test_required", _SESSION, 0.86, _TESTS),
            Labelling("verification_request", "output_required", _SESSION, 0.84, _OUTPUT),
            Labelling("verification_request", "regression_guard", _REPO, 0.82, _REGRESSION),
        ),
    ),
    REACTION_EVENT,
)


def classify(window: Window, classifiers: Sequence[Classifier] = CLASSIFIERS) -> list[Classification]:
    return [result for classifier in classifiers if (result := classifier.classify(window))]

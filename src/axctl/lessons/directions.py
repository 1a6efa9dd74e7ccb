"""What the user told agents to do or stop doing, cut down to the sentence that says it."""

import json
from collections import Counter
from typing import NamedTuple

from axctl.base.patterns import lazy_pattern
from axctl.feedback.corrections import CORRECTION_LENGTH
from axctl.feedback.own_words import sentences
from axctl.feedback.pasted import typed_parts
from axctl.lessons.members import Sessions
from axctl.lessons.model import Evidence, Measure
from axctl.shell.similarity import Stems, is_similar, stems

# A wish that the user stated as a rule and that no classifier gave a target.
_PREFERENCE = "preference"
_LASTING = ("repo_preference", "global_preference")
# When several classifiers label a turn, the most specific names its target.
_CLASSIFIERS = ("direction-event", "verification-event", "correction-event")
_DIRECTS = lazy_pattern(r"(?i)\b(?:always|never|don.?t|do not|use|instead|prefer|should|must|stop|make sure|forgot)\b")
_TURNS = f"""
    SELECT turn.id, turn.session_id, member.root_id, repository_id, source, coalesce(ts, ''), seq, text, intent
    FROM member JOIN session ON session.id = member.id
    JOIN turn ON turn.session_id = member.id AND kind = 'human'
    WHERE intent != 'pasted_reference' AND length(text) < {CORRECTION_LENGTH} ORDER BY ts, turn.id"""
_LABELS = """
    SELECT session_id, turn_id, classifier_key, target, durability, signals FROM classifier_result
    WHERE label IN ('correction', 'direction', 'verification_request') AND durability != 'one_off'"""


class Direction(Evidence, kw_only=True):
    """Its quote is the sentence that directs."""

    stems: Stems
    # The most specific first.
    targets: list[str]
    is_lasting: bool


class _Label(NamedTuple):
    classifier: str
    target: str
    durability: str
    signals: str

    @property
    def rank(self) -> int:
        return _CLASSIFIERS.index(self.classifier) if self.classifier in _CLASSIFIERS else len(_CLASSIFIERS)


def _sentence(text: str) -> str:
    telling = (part for part in sentences(text) if _DIRECTS.search(part) and len(stems(part)) >= 2)
    return " ".join(next(telling, text).split())


def _tools(labels: list[_Label]) -> Stems:
    """For "use X, not Y", the two names say all there is to compare."""
    signals = (signal.partition(":") for label in labels for signal in json.loads(label.signals))
    named = [name for kind, _, name in signals if kind in ("use", "avoid")]
    return stems(" ".join(named)) if len(set(named)) >= 2 else frozenset()


def said_in(sessions: Sessions) -> list[Direction]:
    """Oldest first."""
    labels_by_turn: dict[tuple[str, str], list[_Label]] = {}
    for session_id, turn_id, *label in sessions.store.rows(_LABELS):
        labels_by_turn.setdefault((session_id, turn_id), []).append(_Label(*label))
    found = []
    for turn_id, session_id, *where, seq, text, intent in sessions.rows(_TURNS):
        labels = sorted(labels_by_turn.get((session_id, turn_id), ()), key=lambda label: (label.rank, label))
        if labels or intent == _PREFERENCE:
            sentence = _sentence("\n".join(filter(None, typed_parts(text))))
            targets = [label.target for label in labels] or [_PREFERENCE]
            is_lasting = intent == _PREFERENCE or any(label.durability in _LASTING for label in labels)
            words = _tools(labels) or stems(sentence)
            cited = {"cites": "turn", "ref": turn_id, "turn_seq": seq, "quote": sentence}
            found.append(
                Direction(turn_id, session_id, *where, **cited, stems=words, targets=targets, is_lasting=is_lasting)
            )
    return found


def repeats(sessions: Sessions, wanted: str) -> Measure:
    """`wanted` is a target and key words: stems already when ax wrote them, plain words when an agent did."""
    target, _, words = wanted.partition(":")
    forms = frozenset(words.split()), stems(words)
    said = [one for one in said_in(sessions) if target in one.targets]
    hits = Counter(one.root_id for one in said if not words or any(is_similar(form, one.stems) for form in forms))
    return Measure(
        {*sessions.counted("FROM member JOIN session ON session.id = member.id WHERE user_turns >= 2"), *hits}, hits
    )

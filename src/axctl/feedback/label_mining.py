"""Choosing the turns that are worth a review, and taking the reviewed file back."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from axctl.base import clock, paths
from axctl.base.errors import NotFoundError, RefusedError
from axctl.base.period import Period
from axctl.base.redaction import redact
from axctl.feedback.classifiers import CLASSIFIERS, Window, classify, lasting
from axctl.feedback.corrections import human_intent
from axctl.feedback.turn_signals import analyse
from axctl.feedback.windows import Placed, windows
from axctl.store.database import Store
from axctl.store.scope import during
from axctl.userfiles.files import read_text, write_text


class Review(NamedTuple):
    turn_id: str
    status: str
    classifier_key: str | None = None
    label: str | None = None
    target: str | None = None
    polarity: str | None = None
    durability: str | None = None
    rationale: str = ""


def save(store: Store, reviews: list[Review]) -> None:
    sql = """INSERT OR REPLACE INTO label_review
        SELECT id, session_id, ?2, ?3, ?4, ?5, ?6, ?7, ?8 FROM turn WHERE id = ?1"""
    with store.transaction():
        store.run_many(sql, reviews)


CONFIDENT = 0.8
UNLABELLED = "unlabelled"
# What to suggest for a turn that no classifier labelled, by its intent or signal.
_HUNCHES = {"preference": "direction", "user_friction": "correction", "needs_verification": "verification_request"}
_UNREVIEWED = f"""{during()} AND id NOT IN (SELECT turn_id FROM label_review WHERE status != 'pending')
    ORDER BY ts DESC, id LIMIT :limit"""


class ReviewLine(Struct):
    """One line of a review file."""

    turn_id: str
    status: Literal["pending", "accepted", "revised", "rejected"]
    suggested_label: str | None = None
    suggested_target: str | None = None
    # For a revised entry.
    label: str | None = None
    target: str | None = None
    rationale: str | None = ""
    text: str = ""
    context: dict[str, Any] = {}


@dataclass(frozen=True)
class Mined:
    path: str | None
    considered: int
    written: int
    by_family: dict[str, int]


@dataclass(frozen=True)
class Applied:
    path: str
    stored: int
    by_status: dict[str, int]


def _entry(turn: Placed) -> ReviewLine | None:
    """None for a turn that the rules are sure of."""
    window, target = turn.window, None
    label: str | None
    if results := classify(window):
        if max(result.confidence for result in results) >= CONFIDENT:
            return None
        label, target = results[0].label, results[0].target
    else:
        intent = human_intent(window.user, window.previous_assistant)[0]
        analysis = analyse(intent, window.user)
        label = _HUNCHES.get(intent) or _HUNCHES.get((analysis and analysis.signal_label) or "")
    context = {"previous_assistant": window.previous_assistant, "recent_tool_failures": list(window.failures)}
    return ReviewLine(turn.turn_id, "pending", label, target, text=window.user, context=context)


def mine(store: Store, period: Period, *, limit: int, review_limit: int, out: str | None) -> Mined:
    """Look at the newest `limit` turns, and write up to `review_limit`, taking from each label family in turn."""
    if out and os.path.lexists(out):
        raise RefusedError(f"{out} exists and may hold reviews. Name another file, or pass it to --apply.")
    turns = windows(store, _UNREVIEWED, period.parameters | {"limit": limit})
    families = defaultdict(list)
    for entry in filter(None, map(_entry, turns)):
        families[entry.suggested_label or UNLABELLED].append(entry)
    spread = chain.from_iterable(zip_longest(*(families[name] for name in sorted(families))))
    if not (entries := [entry for entry in spread if entry][:review_limit]):
        return Mined(None, len(turns), 0, {})
    name = f"labels-{clock.now()[:10]}-{os.urandom(2).hex()}.jsonl"
    path = os.path.abspath(out or os.path.join(paths.data_directory("reviews"), name))
    write_text(path, msgspec.json.Encoder().encode_lines(entries).decode())
    save(store, [Review(one.turn_id, "pending", _classifier_of(one.suggested_label)) for one in entries])
    return Mined(path, len(turns), len(entries), Counter(entry.suggested_label or UNLABELLED for entry in entries))


def _classifier_of(label: str | None) -> str | None:
    return next((one.key for one in CLASSIFIERS for rule in one.rules if rule.label == label), None)


def _review(entry: ReviewLine, window: Window) -> Review:
    label, target = entry.label or entry.suggested_label, entry.target
    if label == entry.suggested_label:
        target = target or entry.suggested_target
    rationale = redact(entry.rationale or "")
    if entry.status == "revised" and not label:
        raise ValueError("a revised entry needs a label")
    if entry.status == "rejected" or not label:
        return Review(entry.turn_id, entry.status, rationale=rationale)
    rules = [(one.key, rule) for one in CLASSIFIERS for rule in one.rules]
    if not (labelled := [(key, rule) for key, rule in rules if rule.label == label]):
        raise ValueError(f"unknown label {label}. The labels are: {', '.join(sorted({r.label for _, r in rules}))}")
    if not target:
        durability, polarity = ("one_off", "accept") if label == "approval" else ("session_preference", "revise")
        key, target = labelled[0][0], "unknown"
    elif named := [(key, rule) for key, rule in labelled if rule.target == target]:
        key, durability, polarity = named[0][0], named[0][1].durability, named[0][1].polarity
    else:
        targets = ", ".join(dict.fromkeys(rule.target for _, rule in labelled))
        raise ValueError(f"unknown target {target}. Those of {label} are: {targets}")
    return Review(
        entry.turn_id, entry.status, key, label, target, polarity, lasting(durability, window.words), rationale
    )


def apply(store: Store, path: str) -> Applied:
    """Store every reviewed line, or none when any line is wrong."""
    if not os.path.isfile(path):
        raise NotFoundError(f"{path} is not a file")
    reviews: dict[str, Review] = {}
    statuses: Counter[str] = Counter()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if not line.strip():
                continue
            entry = msgspec.json.decode(line, type=ReviewLine)
            statuses[entry.status] += 1
            if entry.status == "pending":
                continue
            if not (placed := windows(store, "id = ?", (entry.turn_id,))):
                raise ValueError(f"the graph has no human turn {entry.turn_id}")
            review = _review(entry, placed[0].window)
            if reviews.setdefault(entry.turn_id, review) != review:
                raise ValueError(f"an earlier line reviews turn {entry.turn_id} differently")
        except (ValueError, msgspec.DecodeError) as error:
            raise RefusedError(f"{path}, line {number}: {error}. Nothing was stored.") from error
    save(store, list(reviews.values()))
    return Applied(path, len(reviews), statuses)

"""The classifiers' catalogue, and the state that each is in."""

from dataclasses import dataclass

from axctl.feedback.classifier_eval import evaluate
from axctl.feedback.classifiers import CLASSIFIERS
from axctl.insights.classifiers.labels import pending_reviews, stale_results
from axctl.store.database import Store


@dataclass(frozen=True)
class Listed:
    key: str
    version: int
    description: str
    labels: list[str]
    targets: list[str]
    fixtures: int


@dataclass(frozen=True)
class State:
    key: str
    version: int
    # ready, failing or stale.
    status: str
    failing_fixtures: int
    stale_results: int
    pending_reviews: int
    next_command: str


def catalogue() -> list[Listed]:
    cases = evaluate().cases
    return [
        Listed(
            one.key,
            one.version,
            one.description,
            list(dict.fromkeys(rule.label for rule in one.rules)),
            [rule.target for rule in one.rules],
            sum(one.key in case.classifiers for case in cases),
        )
        for one in CLASSIFIERS
    ]


def lifecycle(store: Store) -> list[State]:
    failed, waiting, states = [case for case in evaluate().cases if not case.passed], pending_reviews(store), []
    for one in CLASSIFIERS:
        failing = sum(one.key in case.classifiers for case in failed)
        stale, pending = stale_results(store, one.key, one.version), waiting.get(one.key, 0)
        if failing:
            status, command = "failing", "ax classifiers eval"
        elif stale:
            status, command = "stale", "ax ingest --derive-only"
        else:
            status, command = "ready", "ax classifiers label-mining" + (" --apply=FILE" if pending else "")
        states.append(State(one.key, one.version, status, failing, stale, pending, command))
    return states

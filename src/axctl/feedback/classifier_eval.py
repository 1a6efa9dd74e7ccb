"""Running the classifiers on fixtures: the bundled ones, or a user's."""

import os
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import msgspec
from msgspec import Struct

from axctl.base.errors import NotFoundError, RefusedError
from axctl.feedback.classifiers import CLASSIFIERS, DURABILITIES, Classification, Window, classify
from axctl.userfiles.files import read_text

BUNDLED = os.path.join(os.path.dirname(__file__), "classifier_fixtures")
_VALUES = {
    field: sorted({getattr(rule, field) for one in CLASSIFIERS for rule in one.rules})
    for field in ("label", "target", "polarity")
} | {"durability": list(DURABILITIES)}


class Pattern(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A result, or as much of one as the fixture cares about."""

    classifier: str
    label: str | None = None
    target: str | None = None
    polarity: str | None = None
    durability: str | None = None

    def matches(self, result: Classification) -> bool:
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(_as_pattern(result)), strict=True)
        return all(wanted in (None, found) for wanted, found in pairs)

    def __str__(self) -> str:
        return " ".join(filter(None, msgspec.structs.astuple(self)))


class _Window(Struct, forbid_unknown_fields=True):
    user: str
    previous_assistant: str | None = None
    recent_tool_failures: list[str] = []


class _Case(Struct, forbid_unknown_fields=True):
    name: str
    window: _Window
    expect: list[Pattern]
    reject: list[Pattern] = []

    def classifiers(self) -> set[str]:
        """Those under test: the ones that the case names, or all when it names none."""
        return {one.classifier for one in (*self.expect, *self.reject)} or {one.key for one in CLASSIFIERS}


class _Fixture(Struct):
    name: str
    cases: list[_Case]


@dataclass(frozen=True)
class CaseResult:
    fixture: str
    name: str
    classifiers: list[str]
    passed: bool
    missing: list[Pattern]
    unexpected: list[Pattern]


@dataclass(frozen=True)
class LabelScore:
    label: str
    expected: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Evaluation:
    total: int
    passed: int
    failed: int
    cases: list[CaseResult]
    labels: list[LabelScore]


def _as_pattern(result: Classification) -> Pattern:
    return Pattern(result.classifier_key, result.label, result.target, result.polarity, result.durability)


def _load(path: Path) -> _Fixture:
    try:
        fixture = msgspec.json.decode(read_text(str(path)), type=_Fixture)
    except msgspec.DecodeError as error:
        raise RefusedError(f"{path} is not a fixture file: {error}") from error
    keys = [one.key for one in CLASSIFIERS]
    for case in fixture.cases:
        if unknown := sorted(case.classifiers() - set(keys)):
            raise RefusedError(f"{path}: case {case.name!r} names {unknown[0]}. The classifiers are: {', '.join(keys)}")
        if not all(one.label and one.target for one in case.expect):
            raise RefusedError(f"{path}: case {case.name!r} needs a label and a target in each of expect")
        for pattern, (field, known) in product((*case.expect, *case.reject), _VALUES.items()):
            if (value := getattr(pattern, field)) not in (None, *known):
                raise RefusedError(f"{path}: case {case.name!r} has {field} {value!r}, not one of: {', '.join(known)}")
    return fixture


def _cases(path: Path) -> list[tuple[str, _Case]]:
    if not path.exists():
        raise NotFoundError(f"{path} does not exist")
    fixtures = map(_load, sorted(path.glob("[!.]*.json")) if path.is_dir() else [path])
    if not (cases := [(fixture.name, case) for fixture in fixtures for case in fixture.cases]):
        raise NotFoundError(f"{path} holds no fixture cases")
    return cases


def _unexpected(case: _Case, results: list[Classification]) -> list[Classification]:
    """What the case rejects, and whatever else a classifier that it expects something of gave."""
    exact = {one.classifier for one in case.expect} if case.expect or case.reject else case.classifiers()
    return [
        result
        for result in results
        if any(one.matches(result) for one in case.reject)
        or (result.classifier_key in exact and not any(one.matches(result) for one in case.expect))
    ]


def evaluate(path: str | None = None) -> Evaluation:
    cases = []
    expected: Counter[str] = Counter()
    found: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    for fixture, case in _cases(Path(path or BUNDLED)):
        window = case.window
        results = classify(Window.of(window.user, window.previous_assistant, window.recent_tool_failures))
        missing = [one for one in case.expect if not any(map(one.matches, results))]
        unexpected = _unexpected(case, results)
        expected.update(str(one.label) for one in case.expect)
        found.update(str(one.label) for one in case.expect if one not in missing)
        wrong.update(result.label for result in unexpected)
        is_pass = not missing and not unexpected
        cases.append(
            CaseResult(
                fixture, case.name, sorted(case.classifiers()), is_pass, missing, [*map(_as_pattern, unexpected)]
            )
        )
    labels = [
        LabelScore(
            name, expected[name], _share(found[name], found[name] + wrong[name]), _share(found[name], expected[name])
        )
        for name in sorted({*expected, *wrong})
    ]
    passed = sum(case.passed for case in cases)
    return Evaluation(len(cases), passed, len(cases) - passed, cases, labels)


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None

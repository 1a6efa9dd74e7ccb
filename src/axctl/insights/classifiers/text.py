"""Classifiers as text."""

import shlex

from axctl.base.output import lines, table, when, wrapped
from axctl.base.text import counted, one_line
from axctl.feedback.classifier_eval import Evaluation
from axctl.feedback.label_mining import Applied, Mined
from axctl.insights.classifiers.catalogue import Listed, State
from axctl.insights.classifiers.labels import Coverage, Explanation

_INDENT = "    "
_LONGEST_TEXT = 600


def _item(name: str, text: str) -> str:
    return wrapped(f"{name}: {one_line(text, _LONGEST_TEXT)}", _INDENT * 2, _INDENT)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items())


def catalogue(listed: list[Listed]) -> str:
    return "\n\n".join(
        lines(
            f"{one.key}, version {one.version}, {counted(one.fixtures, 'fixture')}",
            _INDENT + one.description,
            _item("labels", ", ".join(one.labels)),
            _item("targets", ", ".join(one.targets)),
        )
        for one in listed
    )


def evaluation(result: Evaluation) -> str:
    parts = []
    for case in result.cases:
        parts.append(f"{'PASS' if case.passed else 'FAIL'}  {one_line(f'{case.fixture}: {case.name}', 200)}")
        parts += (_item("missing", str(one)) for one in case.missing)
        parts += (_item("unexpected", str(one)) for one in case.unexpected)
    scores = [(one.label, one.expected, one.precision, one.recall) for one in result.labels]
    return lines(
        *parts,
        f"\n{counted(result.total, 'case')}: {result.passed} passed, {result.failed} failed",
        "\n" + table(("label", "expected", "precision", "recall"), scores) if scores else None,
    )


def explanation(found: Explanation) -> str:
    review = " ".join(filter(None, found.review.values())) if found.review else None
    parts = [
        f"Turn {found.turn}, {when(found.ts)}, {found.intent}",
        _item("session", found.session),
        _item("text", found.text),
        _item("previous_assistant", found.previous_assistant) if found.previous_assistant else None,
        *(_item("tool_failure", failure) for failure in found.recent_tool_failures),
        _item("files_edited", ", ".join(found.files_edited)) if found.files_edited else None,
    ]
    for one in found.results:
        parts += [
            f"\n{one.rule}: {one.label}, confidence {one.confidence:.2f}",
            _item("matched", one.matched),
            _item("means", ", ".join([one.polarity, one.durability, *one.signals])),
        ]
    return lines(
        *parts,
        None if found.results else "\n" + wrapped(found.skipped or "No rule matches this turn."),
        "\n" + wrapped(f"Your review overrides the rules: {review}") if review else None,
    )


def coverage(found: list[Coverage]) -> str:
    rows = [(one.key, one.turns_eligible, one.turns_labelled, when(one.last_run)) for one in found]
    header, *printed = table(("classifier", "turns_eligible", "turns_labelled", "last_run"), rows).split("\n")
    parts = [header]
    for line, one in zip(printed, found, strict=True):
        parts += [line, *(f"{tally.results:>9,}  {tally.label} / {tally.target}" for tally in one.results)]
    return lines(*parts, None if any(one.turns_eligible for one in found) else "\nNo human turns yet. Run `ax ingest`.")


def lifecycle(states: list[State]) -> str:
    rows = [(one.key, one.status, one.pending_reviews, one.next_command) for one in states]
    return table(("classifier", "status", "pending", "next"), rows)


def mined(result: Mined) -> str:
    if not result.path:
        return wrapped(
            f"Nothing to review in {counted(result.considered, 'turn')}. Try a wider `--since`, or `ax ingest`."
        )
    return lines(
        wrapped(f"Picked {result.written} of {counted(result.considered, 'turn')}: {_counts(result.by_family)}."),
        wrapped("Set each line's status to accepted, rejected, or revised with a label and a target. Then run:"),
        f"  ax classifiers label-mining --apply={shlex.quote(result.path)}",
    )


def applied(result: Applied) -> str:
    return f"Stored {counted(result.stored, 'review')}. The file has {_counts(result.by_status) or 'no entries'}."

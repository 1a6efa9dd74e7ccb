"""The rules that can be measured: each with its check or its wish, dated from git, and how it has fared."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from axctl.base.redaction import redact
from axctl.base.steps import step
from axctl.base.text import counted
from axctl.checks.actions import listed
from axctl.checks.engine import Check
from axctl.checks.language import CheckData
from axctl.checks.wording import describe
from axctl.instructions.drafts import drafts
from axctl.instructions.findings import Found, Mend
from axctl.instructions.history import Dates
from axctl.instructions.inventory import Checkout, File
from axctl.instructions.prose import Line, lines_of, spans
from axctl.instructions.rates import BeforeAfter, compared
from axctl.lessons import replay, table
from axctl.lessons.model import Lesson
from axctl.lessons.occasions import Occasion, occasions
from axctl.lessons.policy import Policy, Standing
from axctl.lessons.tasks import Tasks
from axctl.userfiles import markers

_EXAMPLES = 3
_STATED = """
    SELECT lesson_id, text FROM wish_link WHERE relation = 'states'
    UNION SELECT lesson_id, quote FROM lesson_hit WHERE cites = 'line'"""


@dataclass(frozen=True)
class Rule:
    path: str
    line: int
    text: str
    # With no check, `rates` is of the sessions in which the user said it.
    check: CheckData | None
    description: str | None
    # None for a check that ax drafted just now.
    lesson_id: str | None
    is_enforced: bool
    rates: BeforeAfter


class _Measurable(NamedTuple):
    file: File
    line: Line
    text: str
    check: CheckData | None
    dates: Dates
    lesson: Lesson | None = None
    standing: Standing | None = None


def measured(checkout: Checkout) -> tuple[list[Rule], list[Found]]:
    taught = list(_of_lessons(checkout))
    # A rule whose lesson was rejected is not drafted again.
    settled = {(one.file.path, one.line.number) for one in taught if one.check}
    drafted = [one for one in _drafted(checkout) if (one.file.path, one.line.number) not in settled]
    known = [*drafted, *(one for one in taught if one.standing and one.standing.status in ("told", "suggested"))]
    known.sort(key=lambda one: (checkout.files.index(one.file), one.line.number))
    seen: dict[str, list[Occasion]] = defaultdict(list)
    checks = {str(index): Check(one.check) for index, one in enumerate(known) if one.check}
    for occasion in occasions(checkout.store, checks, checkout.scope):
        if checkout.harness_of.get(occasion.root_id) in known[int(occasion.key)].file.loaders:
            seen[occasion.key].append(occasion)
    rules, findings = [], []
    for index, one in enumerate(known):
        own = seen[str(index)]
        rules.append(rule := _rule(checkout, one, own))
        findings += [*_broken(checkout, one, rule, own), *_restated(checkout, one)]
    return rules, findings


def _drafted(checkout: Checkout) -> Iterator[_Measurable]:
    tasks, seen = Tasks(checkout.root), set()
    # A rule in a subfolder's file, or for some paths, has a condition that its words do not show.
    for file in (file for file in checkout.files if file.always and checkout.is_read(file)):
        for draft in drafts(file.lines):
            if draft.text not in seen and (check := tasks.widened(draft.check)):
                seen.add(draft.text)

                def holds(text: str, token: str = draft.token) -> bool:
                    """The command may have been in the file for a while before it was a rule."""
                    return token.split()[-1] in text and any(token in one.text for one in drafts(lines_of(text)))

                yield _Measurable(file, draft.line, draft.text, check, checkout.history.dates(file.path, holds))


def _of_lessons(checkout: Checkout) -> Iterator[_Measurable]:
    """Lessons that a line states, word for word as it was when they were linked, or inside ax's marker."""
    policy, quotes = Policy(checkout.store), defaultdict(set)
    for lesson_id, quote in checkout.store.rows(_STATED):
        quotes[lesson_id].add(quote)
    files = list(filter(checkout.is_read, checkout.files))
    by_text = {
        text: (file, line) for file in files[::-1] for line in file.lines for text in (line.text.strip(), line.words)
    }
    by_marker = {
        marker.id: (file, line)
        for file in files
        for marker in (markers.scan(file.text)[0] if "<!--ax:" in file.text else ())
        if (line := next((line for line in file.lines if line.number >= marker.line), None))
    }
    for lesson in table.where(checkout.store, "scope != 'repository' OR repository_id = ?", (checkout.repository_id,)):
        standing = policy.standing(lesson, checkout.repository_id)
        places = [
            *map(by_text.get, [*sorted(quotes[lesson.id]), standing.text]),
            *map(by_marker.get, standing.written_as),
        ]
        if place := next(filter(None, places), None):
            token = _key_token(place[1], standing.check)
            dates = checkout.history.dates(place[0].path, partial(_has, token))
            yield _Measurable(*place, standing.text, standing.check, dates, lesson, standing)


def _has(token: str, text: str) -> bool:
    return token in text


def _key_token(line: Line, check: CheckData | None) -> str:
    """What stays when a line is reworded: the step that its check asks for, or else its first piece of code."""
    steps = [command for one in (check or {}).get("after", ()) for command in listed(one.get("run", []))]
    return next((one for one in (*steps, *spans(line.text)) if one in line.text), line.words)


def _rule(checkout: Checkout, one: _Measurable, seen: list[Occasion]) -> Rule:
    if one.check and list(one.check) != ["when"]:
        rates = compared(((own.root_id, own.ts, own.is_breach) for own in seen), one.dates)
    else:
        # Such a check has no occasion but its breaches, so each session is one.
        evidence = table.evidence(checkout.store, one.lesson.id) if one.lesson and not one.check else []
        had_it = {own.root_id for own in seen} | {own.root_id for own in evidence}
        rates = compared(((session, ts, session in had_it) for session, ts in checkout.started.items()), one.dates)
    return Rule(
        one.file.name,
        one.line.number,
        redact(one.text),
        one.check,
        describe(one.check) if one.check else None,
        one.lesson.id if one.lesson else None,
        bool(one.standing and one.standing.is_enforced),
        rates,
    )


def _enforcing(one: _Measurable) -> Mend:
    return Mend("Enforce it", check=one.check, lesson_id=one.lesson.id if one.lesson else None, lesson_text=one.text)


def _broken(checkout: Checkout, one: _Measurable, rule: Rule, seen: list[Occasion]) -> Iterator[Found]:
    """An enforced rule has had its mend, and `ax week` counts what still gets through."""
    in_force = [own for own in seen if own.ts and own.ts >= one.dates.in_force]
    found = replay.summary(checkout.store, one.check, in_force, _EXAMPLES)
    if found.breaches and not rule.is_enforced:
        sessions = found.sessions_with_breach
        times = (
            counted(found.breaches, "time")
            if list(one.check or ()) == ["when"]
            else f"on {found.breaches:,} of {counted(found.occasions, 'occasion')}"
        )
        text = f"{one.text} Broken {times}, in {counted(sessions, 'session')}."
        yield Found("broken", one.file, one.line, text, _enforcing(one), one.text, sessions, found.examples, rule.rates)


def _restated(checkout: Checkout, one: _Measurable) -> Iterator[Found]:
    if not one.lesson or (one.standing and one.standing.is_enforced):
        return
    said = [own for own in table.evidence(checkout.store, one.lesson.id) if own.cites == "turn"]
    since = [own for own in said if one.lesson.author != "mined" and own.ts > one.dates.in_force]
    if sessions := len({own.root_id for own in since}):
        text = f"{one.text} You said so again in {counted(sessions, 'session')} after it was written down."
        examples = [
            replay.example(checkout.store, own.session_id, own.turn_seq or 0, own.ts, own.quote)
            for own in since[::-1][:_EXAMPLES]
        ]
        mend = _enforcing(one) if one.check else None
        advice = (
            None if mend else step("Give it a check, which ax can enforce", "lessons edit", one.lesson.id, check="JSON")
        )
        yield Found("restated", one.file, one.line, text, mend, one.lesson.id, sessions, examples, advice=advice)

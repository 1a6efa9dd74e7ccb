"""The rules that can be measured: each with its check or its wish, dated from git, and how it has fared."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from axctl.base.patterns import prose_pattern
from axctl.base.redaction import redact
from axctl.base.steps import step
from axctl.base.text import counted, one_line
from axctl.checks.engine import Check
from axctl.checks.language import CheckData
from axctl.checks.wording import describe
from axctl.instructions.conditions import holds_everywhere, is_firm
from axctl.instructions.drafts import drafts, folder_test
from axctl.instructions.findings import Mend, RawFinding
from axctl.instructions.history import Dates
from axctl.instructions.inventory import Checkout, File
from axctl.instructions.prose import Document, Passage, masked, words_in
from axctl.instructions.rates import BeforeAfter, compared
from axctl.instructions.stating import key_token, likeness, quoted
from axctl.lessons import arrival, replay, table
from axctl.lessons.model import Evidence, Lesson
from axctl.lessons.occasions import Occasion, occasions
from axctl.lessons.policy import Policy, Standing
from axctl.lessons.tasks import Tasks
from axctl.userfiles import markers

_EXAMPLES = 3
_ORDERS = prose_pattern(
    r"(?i)^(?:[\w ]{1,30}: )?(?:always|never|do not|don't|avoid|prefer|use|run|keep)\b|\b(?:must|should)\b"
)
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
    # "enforced", or how far the hooks fall short of that.
    enforcement: str | None
    rates: BeforeAfter


class _Measurable(NamedTuple):
    file: File
    line: int
    text: str
    check: CheckData | None
    dates: Dates
    lesson: Lesson | None = None
    standing: Standing | None = None


def measured(checkout: Checkout) -> tuple[list[Rule], list[RawFinding]]:
    drafted = list(_drafted(checkout))
    taught = list(_of_lessons(checkout, drafted))
    # A rule whose lesson was rejected is not drafted again.
    settled = {(one.file, one.line) for one in taught if one.check}
    known = [one for one in drafted if (one.file, one.line) not in settled]
    known += (one for one in taught if one.standing and one.standing.status in ("told", "suggested"))
    known.sort(key=lambda one: (checkout.files.index(one.file), one.line))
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


def unchecked(checkout: Checkout, rules: list[Rule]) -> int:
    """The sentences that give an order, and have no check."""
    checked = {(one.path, one.line) for one in rules if one.check}
    return sum(
        bool(one.language is None and _ORDERS.search(masked(one.text)))
        and not any((file.name, number) in checked for number in range(one.number, one.last_number + 1))
        for file in checkout.files
        if file.always and file.owner != "memory" and checkout.is_read(file)
        for one in file.document.passages
    )


def _drafted(checkout: Checkout) -> Iterator[_Measurable]:
    tasks, is_folder, seen = Tasks(checkout.root), folder_test(checkout.root), set()
    ruled = cache(lambda document: {key for one in drafts(document, is_folder) for key in one.keys})
    # A rule in a subfolder's file, or for some paths, has a condition that its words do not show.
    for file in (file for file in checkout.files if file.always and checkout.is_read(file)):
        for draft in drafts(file.document, is_folder) if _is_imported_for_all_work(checkout, file, is_folder) else ():
            if draft.text not in seen and (check := tasks.widened(draft.check)):
                seen.add(draft.text)

                def states(document: Document, key: str = draft.keys[0]) -> bool:
                    """The command may have been in the file for a while before it was a rule."""
                    return key in ruled(document)

                dates = checkout.history.dates(file.path, draft.token, states)
                yield _Measurable(file, file.line_with(draft.passage, draft.token), draft.text, check, dates)


def _is_imported_for_all_work(checkout: Checkout, file: File, is_folder: Callable[[str], bool]) -> bool:
    """An import always loads its file, but the words above it may say when that applies."""
    name, importers = os.path.basename(file.path), (one.document for one in checkout.files if one.path == file.importer)
    lines = [(one, whole) for whole in importers for one in whole.passages if "@" in one.text and name in one.text]
    return not lines or any(is_firm(one.text) and holds_everywhere(one, whole, is_folder) for one, whole in lines)


def _of_lessons(checkout: Checkout, drafted: list[_Measurable]) -> Iterator[_Measurable]:
    """Lessons that a file states: as a draft, in the words that were linked to them, or inside ax's marker."""
    policy, quotes = Policy(checkout.store), defaultdict(set)
    for lesson_id, quote in checkout.store.rows(_STATED):
        quotes[lesson_id].add(quote)
    files = list(filter(checkout.is_read, checkout.files))
    by_text, by_line = {one.text: one for one in drafted}, {(one.file, one.line): one for one in drafted}
    by_marker = {
        marker.id: (file, passage)
        for file in files
        for marker in (markers.scan(file.text)[0] if "<!--ax:" in file.text else ())
        for passage in file.document.passages_in(marker.line, marker.line + 3)[:1]
    }
    for lesson in table.where(checkout.store, "scope != 'repository' OR repository_id = ?", (checkout.repository_id,)):
        standing = policy.standing(lesson, checkout.repository_id)
        if not (place := by_text.get(lesson.text)):
            words = [*sorted(quotes[lesson.id]), standing.text]
            stated = ((file, found) for one in words for file in files if (found := quoted(file.document, one)))
            if not (where := next(stated, None) or next(filter(None, map(by_marker.get, standing.written_as)), None)):
                continue
            place = _located(checkout, *where, standing.check, by_line)
        yield place._replace(text=standing.text, check=standing.check, lesson=lesson, standing=standing)


def _located(
    checkout: Checkout,
    file: File,
    passage: Passage,
    check: CheckData | None,
    drafted: dict[tuple[File, int], _Measurable],
) -> _Measurable:
    """A line that was drafted keeps its date when it gets a lesson."""
    token = key_token(passage, check)
    line, alike = file.line_with(passage, token), likeness(passage, token)
    if known := drafted.get((file, line)):
        return known
    longest = max(sorted(words_in(passage.text)), key=len, default="")
    return _Measurable(
        file, line, "", None, checkout.history.dates(file.path, token or longest, lambda one: any(alike(one)))
    )


def _rule(checkout: Checkout, one: _Measurable, seen: list[Occasion]) -> Rule:
    if one.check and list(one.check) != ["when"]:
        rates = compared(((own.root_id, own.ts, own.is_breach) for own in seen), one.dates)
    else:
        # Such a check has no occasion but its breaches, so each session is one.
        evidence = table.evidence(checkout.store, one.lesson.id) if one.lesson and not one.check else []
        had_it = {own.root_id for own in seen} | {own.root_id for own in evidence}
        rates = compared(((session, ts, session in had_it) for session, ts in checkout.started.items()), one.dates)
    store, is_enforced, obstacles = checkout.store, bool(one.standing and one.standing.is_enforced), []
    if one.lesson and is_enforced:
        obstacles = arrival.obstacles(store, Policy(store), one.lesson, checkout.repository_id, is_in_a_file=True)
    return Rule(
        one.file.name,
        one.line,
        redact(one.text),
        one.check,
        describe(one.check) if one.check else None,
        one.lesson.id if one.lesson else None,
        is_enforced,
        (arrival.in_words(obstacles, is_enforcing=True) or "enforced") if is_enforced else None,
        rates,
    )


def _enforcing(checkout: Checkout, one: _Measurable, seen: list[Occasion]) -> Mend:
    repository_id = checkout.repository_id

    def breaches() -> list[Evidence]:
        return [
            Evidence(
                f"breach:{own.session_id}:{own.turn_seq}:{at}",
                own.session_id,
                own.root_id,
                repository_id,
                "",
                own.ts or "",
                cites="session",
                turn_seq=own.turn_seq,
                quote=redact(one_line(own.verdict.action.label, 200)),
                calls=0,
            )
            for at, own in enumerate(seen)
            if own.is_breach
        ]

    return Mend("Enforce it", dict, one.check, one.lesson.id if one.lesson else None, one.text, breaches)


def _broken(checkout: Checkout, one: _Measurable, rule: Rule, seen: list[Occasion]) -> Iterator[RawFinding]:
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
        mend = _enforcing(checkout, one, in_force)
        yield RawFinding("broken", one.file, one.line, text, mend, one.text, sessions, found.examples, rule.rates)


def _restated(checkout: Checkout, one: _Measurable) -> Iterator[RawFinding]:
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
        mend = _enforcing(checkout, one, []) if one.check else None
        advice = (
            None if mend else step("Give it a check, which ax can enforce", "lessons edit", one.lesson.id, check="JSON")
        )
        yield RawFinding("restated", one.file, one.line, text, mend, one.lesson.id, sessions, examples, advice=advice)

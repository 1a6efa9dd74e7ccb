"""How often the past sessions kept a check."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from axctl.base import clock
from axctl.base.errors import RefusedError
from axctl.base.patterns import lazy_pattern
from axctl.base.steps import NextStep, step
from axctl.base.text import one_line
from axctl.checks.actions import Edit, WholeCall
from axctl.checks.engine import LONGEST_LINE, Check, Verdict
from axctl.checks.language import CheckData, parse
from axctl.checks.wording import describe, what_is_wrong
from axctl.lessons import table
from axctl.lessons.dry_run import Matcher, matching_calls
from axctl.lessons.model import Lesson, Measure, home_of
from axctl.lessons.occasions import Occasion, occasions
from axctl.lessons.policy import Policy
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, SESSION_IN_SCOPE, Scope
from axctl.store.short_ids import short_id

EXAMPLES = 5
_LONGEST_EXAMPLE = 200
# How agents pass a commit's or pull request's message. Its first line is enough to know it by.
_MESSAGE = lazy_pattern(r"""(?s)\$\(cat <<-?['"]?(\w++)['"]?\s++([^\n]*+).*?\n\1\s*+\)""")


@dataclass(frozen=True)
class Example:
    session_id: str
    turn_seq: int
    ts: str | None
    label: str | None
    # The command, the edited file with the line that matched, or the final answer.
    text: str
    why: str
    open: NextStep


@dataclass(frozen=True)
class SessionCount:
    session_id: str
    occasions: int
    breaches: int


@dataclass(frozen=True)
class WeekCount:
    # Its Monday, in local time.
    week: str
    occasions: int
    breaches: int


@dataclass(frozen=True)
class Replay:
    # None for a guard.
    check: CheckData | None
    description: str
    occasions: int
    breaches: int
    sessions_with_occasion: int
    sessions_with_breach: int
    # The most breaches first.
    by_session: list[SessionCount]
    by_week: list[WeekCount]
    # The newest breaches, from as many sessions as there are.
    examples: list[Example]
    lesson_id: str | None = None


def replay(store: Store, check: CheckData, scope: Scope = EVERYTHING, *, examples: int = EXAMPLES) -> Replay:
    """`check` is what `language.parse` gave."""
    return summary(store, check, occasions(store, {"": Check(check)}, scope), examples)


def replay_lesson(store: Store, prefix: str, scope: Scope = EVERYTHING, *, examples: int = EXAMPLES) -> Replay:
    """By default in the lesson's own repository. One with no check is replayed as the guard that it would be."""
    lesson = table.find(store, prefix)
    check = Policy(store).standing(lesson).check
    if not check and not {"words", "path", "name"} & lesson.trigger.keys():
        raise RefusedError(f"{lesson.id} has no check. `ax lessons edit {lesson.id} --check JSON` gives it one")
    if scope.repository_ids is None and (home := home_of(lesson)):
        scope = replace(scope, repository_ids=(home,))
    found = occasions(store, {"": Check(check)}, scope) if check else _attempts(store, lesson, scope)
    return replace(summary(store, check, found, examples), lesson_id=lesson.id)


def _attempts(store: Store, lesson: Lesson, scope: Scope) -> list[Occasion]:
    """The calls that a guard would have denied, as the gate and the backtest find them."""
    roots = set(store.column(f"SELECT id FROM session WHERE {SESSION_IN_SCOPE}", scope.parameters))
    found = []
    for call in matching_calls(store, Matcher([lesson.trigger]), home_of(lesson)):
        if call.root_id in roots and scope.period.holds(call.ts):
            verdict = Verdict("", WholeCall(call.root or "", call.command, call.target, call.cwd or ""), True)
            found.append(Occasion("", call.root_id, call.session_id, call.turn_seq, call.ts, True, verdict))
    return found


def replay_either(
    store: Store, lesson_id: str | None, check: object, scope: Scope = EVERYTHING, *, examples: int = EXAMPLES
) -> Replay:
    """For a face: a lesson, or a check as it was typed."""
    if bool(lesson_id) == (check is not None):
        raise RefusedError("Give the id of a lesson or a check, and not both")
    if lesson_id:
        return replay_lesson(store, lesson_id, scope, examples=examples)
    return replay(store, parse(check), scope, examples=examples)


def measure(store: Store, check: CheckData, root_ids: Sequence[str]) -> Measure:
    """A session is exposed when it had an occasion; for a check that only forbids, when it called any tool."""
    found = occasions(store, {"": Check(check)}, root_ids=root_ids)
    exposed = {one.root_id for one in found}
    if list(check) == ["when"]:
        exposed |= set(root_ids) & set(store.column("SELECT root_id FROM session WHERE tool_calls > 0"))
    return Measure(exposed, Counter(one.root_id for one in found if one.is_breach))


def summary(store: Store, check: CheckData | None, found: Sequence[Occasion], examples: int = EXAMPLES) -> Replay:
    sessions = [SessionCount(*row) for row in _counted(found, lambda one: one.root_id)]
    return Replay(
        check,
        describe(check) if check else "Not allowed: the form that failed.",
        len(found),
        sum(one.is_breach for one in found),
        len(sessions),
        sum(one.breaches > 0 for one in sessions),
        sorted(sessions, key=lambda one: -one.breaches),
        [WeekCount(*row) for row in _counted(found, _monday) if row[0]],
        [_example(store, check or {}, one) for one in _newest_breaches(found)[:examples]],
    )


def _counted(found: Sequence[Occasion], by: Callable[[Occasion], str]) -> list[tuple[str, int, int]]:
    groups: dict[str, list[bool]] = defaultdict(list)
    for one in found:
        groups[by(one)].append(one.is_breach)
    return [(name, len(group), sum(group)) for name, group in sorted(groups.items())]


def _monday(occasion: Occasion) -> str:
    if not occasion.ts:
        return ""
    day = clock.parse(occasion.ts).astimezone().date()
    return str(day - timedelta(days=day.weekday()))


def _newest_breaches(found: Sequence[Occasion]) -> list[Occasion]:
    seen: Counter[str] = Counter()
    ranked = []
    for one in sorted((one for one in found if one.is_breach), key=lambda one: one.ts or "", reverse=True):
        ranked.append((seen[one.root_id], one))
        seen[one.root_id] += 1
    return [one for _, one in sorted(ranked, key=lambda pair: pair[0])]


def _example(store: Store, check: CheckData, one: Occasion) -> Example:
    return example(store, one.session_id, one.turn_seq, one.ts, _shown(check, one), what_is_wrong(check, one.verdict))


def example(store: Store, session_id: str, turn_seq: int, ts: str | None, text: str, why: str = "") -> Example:
    label = store.value("SELECT label FROM session WHERE id = ?", (session_id,))
    opening = step("Open the turn", "sessions show", short_id(store, session_id), turn=turn_seq)
    return Example(session_id, turn_seq, ts, label, one_line(text, _LONGEST_EXAMPLE), why, opening)


def _shown(check: CheckData, occasion: Occasion) -> str:
    action = occasion.verdict.action
    if isinstance(action, Edit) and (pattern := check.get("never", {}).get("text") or check["when"].get("text")):
        kept = set(action.old.split("\n"))
        added = (line for line in action.new.split("\n") if line not in kept)
        if line := next((line for line in added if re.search(pattern, line[:LONGEST_LINE])), None):
            return f"{action.file}: {line}"
    return _MESSAGE.sub(r'"\2…"', action.label)

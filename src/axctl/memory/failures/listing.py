"""Which failures still stand, and what have they cost?"""

from dataclasses import dataclass

from axctl.base.steps import NextStep, step
from axctl.lessons.policy import Policy
from axctl.memory.failures import accounts
from axctl.memory.failures.accounts import Account, Mending
from axctl.memory.failures.history import Course, Status, courses
from axctl.store.database import Store
from axctl.store.scope import EVERYTHING, Scope
from axctl.store.short_ids import short_id

_COST = "SELECT sum(cost_usd) FROM usage_cost WHERE session_id = ? AND turn_seq > ? AND turn_seq <= ?"


@dataclass(frozen=True)
class Failure:
    name: str
    # test, diagnostic or error.
    kind: str
    project: str | None
    status: Status
    # Top-level ones.
    sessions: int
    sessions_before_any_edit: int
    runs: int
    first_seen: str
    last_seen: str
    # The requests that followed each red run, up to the next check or prompt. None when nothing has a price.
    cost_usd: float | None
    # The latest.
    command: str | None
    session_id: str
    turn_seq: int
    said: Account | None
    mended: Mending | None
    # Others that failed in exactly the same runs.
    along_with: list[str]


@dataclass(frozen=True)
class Failures:
    failures: list[Failure]
    total_count: int
    next: list[NextStep]


def _stands(course: Course) -> bool:
    """What one session met is most often its own passing trouble, unless a test is left red."""
    last = course.hits[-1]
    if len(course.firsts) == 1 and last.kind == "test":
        return not course.passed and all(run.arguments for run in course.passes.checks_after(last.ts))
    return len(course.firsts) > (2 if last.is_slip else 1) and course.status != "mended"


def _cost(store: Store, course: Course) -> float | None:
    spans = {(hit.session_id, hit.turn_seq, hit.until_seq): hit.names for hit in course.hits}
    shares = [cost / names for span, names in spans.items() if (cost := store.value(_COST, span)) is not None]
    return round(sum(shares), 4) if shares else None


def _described(store: Store, course: Course, others: list[str], *, is_withheld: bool) -> Failure:
    last, run = course.hits[-1], course.last_run
    return Failure(
        course.name,
        course.kind,
        store.value("SELECT name FROM repository WHERE id = ?", (course.repository_id,)),
        course.status,
        len(course.firsts),
        sum(hit.is_before_edits for hit in course.firsts),
        len(course.hits),
        course.hits[0].ts,
        last.ts,
        _cost(store, course),
        run.text if run else None,
        last.session_id,
        last.turn_seq,
        None if is_withheld else accounts.said_of(store, course),
        None if is_withheld else accounts.last_mending(store, course),
        others,
    )


def _runs(course: Course) -> tuple[str, ...]:
    return tuple(hit.call_id for hit in course.hits)


def failures(
    store: Store,
    scope: Scope = EVERYTHING,
    text: str | None = None,
    *,
    every: bool = False,
    limit: int = 20,
    for_agent: bool = False,
) -> Failures:
    """The most widespread first. With `text` or `every`, also those that were mended or met only once."""
    found = _matching(store, scope, text) if text and text.strip() else courses(store, scope)
    if text or every:
        found = [course.without_own_work() or course for course in found]
    else:
        found = [course for course in filter(None, map(Course.without_own_work, found)) if _stands(course)]
    found.sort(key=lambda course: (len(course.firsts), course.hits[-1].ts), reverse=True)
    together: dict[tuple[str, ...], list[str]] = {}
    for course in found:
        together.setdefault(_runs(course), []).append(course.name)
    policy = Policy(store) if for_agent else None
    shown = [
        _described(
            store,
            course,
            [name for name in together[_runs(course)] if name != course.name],
            is_withheld=bool(policy and accounts.is_withheld(store, policy, course)),
        )
        for course in found[:limit]
    ]
    steps = [
        step("Open the latest run of the first", "sessions show", short_id(store, one.session_id), turn=one.turn_seq)
        for one in shown[:1]
    ]
    return Failures(shown, len(found), steps)


def _matching(store: Store, scope: Scope, text: str) -> list[Course]:
    """Part of a name, or output that was pasted whole."""
    from axctl.shell.failure_names import named_failures

    if found := courses(store, scope, " ".join(text.split())):
        return found
    names = {failure.name for failure in named_failures(text)}
    return [course for course in courses(store, scope) if course.name in names] if names else []


def worst(store: Store, scope: Scope, limit: int, *, for_agent: bool = False) -> list[Failure]:
    """Of those that several sessions met, one for each set that fails together."""
    found: list[Failure] = []
    for one in failures(store, scope, limit=4 * limit, for_agent=for_agent).failures:
        if one.sessions > 1 and not any(one.name in other.along_with for other in found):
            found.append(one)
    return found[:limit]

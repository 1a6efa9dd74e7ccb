"""What the patterns share: the window of recent sessions, scope, and turning evidence into a proposal."""

from collections import Counter, defaultdict
from typing import NamedTuple

from axctl.base import proposal_forms
from axctl.base.safety import risk
from axctl.base.text import one_line
from axctl.improve.model import Evidence, Proposal
from axctl.store.database import Store

WINDOW_SESSIONS = 200
GLOBAL_REPOSITORIES = 3
MOST_EVIDENCE = 10
_LONGEST_QUOTE = 300
_WINDOW = """
    SELECT id, repository_id, source, coalesce(ended_at, started_at, '') FROM (
        SELECT *, row_number() OVER (PARTITION BY repository_id ORDER BY started_at DESC, id) AS age
        FROM (SELECT id, repository_id, source, started_at, ended_at FROM session
            WHERE is_top_level AND repository_id NOT NULL))
    WHERE age <= ?"""


class Root(NamedTuple):
    """A top-level session."""

    id: str
    repository_id: str | None
    harness: str
    ts: str


class Seen(NamedTuple):
    """One occurrence of a pattern, and the top-level session that it counts toward."""

    root: Root
    evidence: Evidence


def window(store: Store) -> dict[str, Root]:
    """Each repository's latest top-level sessions."""
    return {row[0]: Root(*row) for row in store.rows(_WINDOW, (WINDOW_SESSIONS,))}


def seen(root: Root, kind: str, quote: str, ts: str | None = None, ref: str | None = None) -> Seen:
    return Seen(root, Evidence(kind, one_line(quote, _LONGEST_QUOTE), root.id or None, ts or root.ts or None, ref))


def sessions(found: list[Seen]) -> int:
    return len({one.root.id for one in found} - {""})


def by_repository(found: list[Seen]) -> dict[str | None, list[Seen]]:
    grouped: dict[str | None, list[Seen]] = defaultdict(list)
    for one in found:
        grouped[one.root.repository_id].append(one)
    return grouped


def by_scope(found: list[Seen]) -> dict[str | None, list[Seen]]:
    """By repository; or all under None, the global scope, when enough repositories show the pattern."""
    grouped = by_repository(found)
    return {None: found} if len(grouped) >= GLOBAL_REPOSITORIES else grouped


def newest_first(found: list[Seen]) -> list[Seen]:
    return sorted(found, key=lambda one: (one.evidence.ts or "", one.root.id, one.evidence.quote), reverse=True)


def proposed(
    found: list[Seen],
    *,
    pattern: str,
    scope: str | None,
    trigger: str | None,
    text: str,
    hypothesis: str,
    title: str | None = None,
    form: str = "guidance",
    confidence: str | None = None,
    payload: dict[str, str] | None = None,
) -> Proposal:
    ordered = newest_first(found)
    times = [one.evidence.ts for one in ordered if one.evidence.ts]
    harnesses = Counter(harness for _, harness in sorted({(one.root.id, one.root.harness) for one in found}) if harness)
    # One quote per session shows that it recurs; ten from the same session would not.
    per_session = {one.root.id or one.evidence.ref: one for one in reversed(ordered)}
    warning = {"warning": reason} if (reason := risk(text)) else {}
    return Proposal(
        form=form,
        title=one_line(title or text, proposal_forms.LONGEST_TITLE),
        text=text,
        hypothesis=hypothesis,
        pattern=pattern,
        repository_id=scope,
        trigger=trigger,
        frequency=sessions(found),
        confidence=confidence or proposal_forms.confidence(sessions(found)),
        first_seen=min(times, default=None),
        last_seen=max(times, default=None),
        payload=(payload or {}) | warning,
        harnesses=[harness for harness, _ in harnesses.most_common()],
        evidence=[one.evidence for one in newest_first(list(per_session.values()))[:MOST_EVIDENCE]],
    )

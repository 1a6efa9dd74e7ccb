"""What a lesson is, and what it takes to be a kind of lesson."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from msgspec import Struct

from axctl.base.errors import RefusedError
from axctl.base.redaction import storable
from axctl.base.text import printable
from axctl.store.database import Store

Author = Literal["mined", "user", "model", "agent", "instructions"]
Status = Literal["told", "suggested", "muted", "retired"]
Reach = Literal["repository", "global", "machine"]
Json = dict[str, Any]

# Why a lesson is retired when no kind finds it any more.
UNSUPPORTED = "the history no longer shows it"

LONGEST_TEXT = 600
T = TypeVar("T")


class Occurrence(Struct):
    """Where and when. A commit or a line of a file may have no session, and then those fields are empty."""

    id: str
    session_id: str
    root_id: str
    repository_id: str
    harness: str
    ts: str


class Evidence(Occurrence, kw_only=True):
    """One time that something went wrong or was said. A kind that needs more to group by subclasses it."""

    cites: Literal["call", "turn", "commit", "line", "session", "retro"] = "call"
    # The id of the call or turn, the commit's hash, or `path:number`. A whole session needs none.
    ref: str | None = None
    turn_seq: int | None = None
    fix_turn_seq: int | None = None
    # What failed, or what was said.
    quote: str = ""
    # What it cost, from the failure to the fix.
    calls: int = 1
    seconds: float | None = None
    cost_usd: float | None = None


class Totals(Struct):
    sessions: int
    occurrences: int
    fix_pairs: int
    cost_calls: int
    cost_seconds: float | None
    cost_usd: float | None
    first_seen: str | None
    last_seen: str | None


class Artifact(Struct, frozen=True):
    """How a lesson is put into files, when that takes more than its sentence in the usual list."""

    # guidance, skill, subagent, hook, automation or harness_check.
    form: str
    title: str
    hypothesis: str
    body: str
    confidence: str = "low"
    payload: dict[str, str] = {}


class Claim(Struct, kw_only=True):
    """What a lesson says, and to whom."""

    text: str
    # As users see it: command, path, habit, wish and so on.
    kind: str
    # Equal for the same lesson in any repository and on any machine.
    key: str = ""
    # A stored lesson with one of these keys is this one. So is one that has much the same evidence.
    former_keys: Sequence[str] = ()
    author: Author = "mined"
    scope: Reach = "repository"
    # For a wider scope, where it was first seen.
    repository_id: str | None = None
    # Set when only one harness has the problem.
    harness: str | None = None
    # local, or team for one that only teammates' sessions taught.
    origin: str = "local"
    mistake: str = ""
    fix: str | None = None
    error: str = ""
    # How a hook recognises the failure (briefing/triggers.py).
    trigger: Json = {}
    check: Json | None = None
    # When a session is reminded of it.
    moment: Json | None = None
    artifact: Artifact | None = None
    # What an agent named to measure it by, such as `failure:pytest` (improve/exposure.py).
    measured_by: str | None = None
    # It may be told before the user accepts it. For a mined one, `gate` has the last word.
    is_harmless: bool = False
    # Why the gate leaves a mined lesson to the user.
    held_back: str | None = None
    # Completes "this fix ...", and goes wherever the text does.
    warning: str | None = None


class Candidate(Claim, kw_only=True):
    """A lesson before it has an id."""

    # Oldest first.
    evidence: Sequence[Evidence] = ()
    # The sessions that used the fix.
    fix_pairs: int = 0
    # The calls that one session saves by knowing it. By default, what the evidence cost per session.
    saving: float | None = None
    # In place of the evidence's own, when most of that is on other machines.
    totals: Totals | None = None


class Lesson(Claim, kw_only=True):
    """As stored. What the user has made of it in a repository is its `policy.Standing`."""

    id: str
    # The name of its `Kind`; None when it was added from outside.
    mined_by: str | None = None
    saving: float = 1
    sessions: int = 0
    occurrences: int = 0
    fix_pairs: int = 0
    cost_calls: int = 0
    cost_seconds: float | None = None
    cost_usd: float | None = None
    first_seen: str | None = None
    last_seen: str | None = None
    created_at: str | None = None
    retired_reason: str | None = None
    # The instruction line that recommends the failing form.
    blame_path: str | None = None
    blame_line: int | None = None
    blame_text: str | None = None

    @property
    def can_guard(self) -> bool:
        """With no check, a guard must recognise the failing call before it runs."""
        return self.kind in ("command", "path") and bool({"words", "path"} & set(self.trigger))


class Measure(NamedTuple):
    """Of some top-level sessions: which could have had the problem, and how often each did."""

    exposed: set[str]
    occurrences: Counter[str]


class History:
    """The graph, for one round of observing. What several kinds need is loaded once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._loaded: dict[object, Any] = {}

    def shared(self, load: Callable[[Store], T]) -> T:
        if load not in self._loaded:
            self._loaded[load] = load(self.store)
        found: T = self._loaded[load]
        return found


Seen = TypeVar("Seen", bound=Evidence)
Group = TypeVar("Group")


class Kind(Protocol[Seen, Group]):
    """One way to find lessons. `group` and `word` see no store, so a backtest can replay them on part of the past."""

    name: str

    def observe(self, history: History) -> Sequence[Seen]:
        """What each session shows."""

    def group(self, seen: Sequence[Seen]) -> Iterable[Group]:
        """The observations that recur, by cause."""

    def word(self, group: Group) -> Candidate | None:
        """None when there is nothing true to say."""

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> Measure | None:
        """None when the problem can no longer be recognised."""

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        """None while the lesson holds."""


def sentence(text: str) -> str:
    """A lesson's text as it is stored: one line, with no secret in it."""
    line = printable(" ".join(text.removeprefix("\ufeff").split()))
    if not line:
        raise RefusedError("A lesson needs some text")
    if len(line) > LONGEST_TEXT:
        raise RefusedError(f"A lesson is at most {LONGEST_TEXT} characters, and this one has {len(line):,}")
    return storable(line)


def total(values: Iterable[float | None]) -> float | None:
    """The sum of what is known; None when nothing is."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def totals(evidence: Sequence[Evidence], fix_pairs: int = 0) -> Totals:
    times = [one.ts for one in evidence if one.ts]
    return Totals(
        len({one.root_id for one in evidence} - {""}),
        len(evidence),
        fix_pairs,
        sum(one.calls for one in evidence),
        total(one.seconds for one in evidence),
        total(one.cost_usd for one in evidence),
        min(times, default=None),
        max(times, default=None),
    )


def home_of(claim: Claim) -> str | None:
    """The one repository that it is for; None when it is for all."""
    return claim.repository_id if claim.scope == "repository" else None

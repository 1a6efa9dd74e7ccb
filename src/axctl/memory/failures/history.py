"""The course of each named failure in a repository: who met it, and when it passed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from axctl.base.period import Period
from axctl.briefing.known_failures import are_alike
from axctl.memory.failures.runs import SimpleCommand, kind_of, unwrapped
from axctl.store.database import Store, holds
from axctl.store.scope import SESSION_CHOSEN, Scope, during

# A recurring one passed after its last failure, but had done so before and come back.
Status = Literal["standing", "recurring", "mended"]

_HITS = f"""
    SELECT repository_id, name, kind, file, session_id, coalesce(root_id, id), call_id, ts, turn_seq, until_seq, names,
        runs, is_before_edits, is_own_work, is_slip
    FROM failure_hit JOIN session ON id = session_id
    WHERE {SESSION_CHOSEN} AND {during()} AND (:text IS NULL OR {holds("name", ":text")})
    ORDER BY ts, call_id"""
_PASSES = f"""
    SELECT ts, session_id, coalesce(root_id, id), turn_seq, runs FROM passed_run JOIN session ON id = session_id
    WHERE repository_id IS :repository AND {during()} ORDER BY ts, call_id"""
_TESTS_SEEN = f"""
    SELECT DISTINCT file, runs FROM failure_hit JOIN session ON id = session_id
    WHERE repository_id IS :repository AND kind = 'test' AND json_array_length(runs) = 1 AND {during()}"""
_RUNS = msgspec.json.Decoder(list[SimpleCommand])


class Encounter(NamedTuple):
    kind: str
    file: str | None
    session_id: str
    root_id: str
    call_id: str
    ts: str
    turn_seq: int
    until_seq: int
    names: int
    runs: str
    is_before_edits: bool
    is_own_work: bool
    is_slip: bool

    @property
    def failed_runs(self) -> list[SimpleCommand]:
        return _RUNS.decode(self.runs)


class Pass(NamedTuple):
    ts: str
    session_id: str
    root_id: str
    turn_seq: int
    run: SimpleCommand


class _Passes:
    """Those of one repository, by any harness."""

    def __init__(self, store: Store, repository_id: str | None, period: Period) -> None:
        chosen = period.parameters | {"repository": repository_id}
        self._by_run: dict[str, dict[SimpleCommand, list[Pass]]] = defaultdict(lambda: defaultdict(list))
        for ts, *place, runs in store.rows(_PASSES, chosen):
            for run in _RUNS.decode(runs):
                self._by_run[unwrapped(run).program][run].append(Pass._make((ts, *place, run)))
        self._covering: dict[tuple[SimpleCommand, bool], list[Pass]] = {}
        # A script's name does not say which tests it runs, but those that have failed under it do.
        self.reaching: dict[str | None, set[SimpleCommand]] = defaultdict(set)
        for file, runs in store.rows(_TESTS_SEEN, chosen):
            self.reaching[file] |= {run for run in _RUNS.decode(runs) if run.is_whole}
        self._testers = {run.program for runs in self.reaching.values() for run in runs}

    def first_after(self, ts: str, failed: set[SimpleCommand], *, by_any_launcher: bool) -> Pass | None:
        found = []
        for run in failed:
            passes = self.covering(run, by_any_launcher=by_any_launcher)
            found += passes[(at := bisect_right(passes, ts, key=_time)) : at + 1]
        return min(found, key=lambda one: (one.ts, one.run.text), default=None)

    def covering(self, run: SimpleCommand, *, by_any_launcher: bool) -> list[Pass]:
        if (key := (run, by_any_launcher)) not in self._covering:
            lists = (
                passes
                for other, passes in self._by_run[unwrapped(run).program].items()
                if other.covers(run) or (by_any_launcher and unwrapped(other).covers(unwrapped(run)))
            )
            self._covering[key] = sorted((one for passes in lists for one in passes), key=_time)
        return self._covering[key]

    def selecting(self, test: str, failed: set[SimpleCommand]) -> set[SimpleCommand]:
        """The commands that passed when asked for a test by name."""
        programs = {unwrapped(run).program for run in failed}
        return {run for program in programs for run in self._by_run.get(program, ()) if run.selects(test)}

    def whole_like(self, failed: SimpleCommand) -> list[Pass]:
        """The latest pass of each whole check that does the same kind of work."""
        kind = kind_of(failed)
        return [
            passes[-1]
            for runs in self._by_run.values()
            for run, passes in runs.items()
            if run.is_whole and (kind_of(run) == kind or (kind == "test" and run.program in self._testers))
        ]

    def checks_after(self, ts: str) -> list[SimpleCommand]:
        return [run for runs in self._by_run.values() for run, own in runs.items() if run.is_check and own[-1].ts > ts]


def _time(one: Pass) -> str:
    return one.ts


@dataclass(frozen=True)
class Course:
    repository_id: str | None
    name: str
    # Oldest first.
    hits: list[Encounter]
    passes: _Passes
    # Nothing from this time on is known.
    until: str | None
    # Once it is narrowed to one way of failing: that way, and whether it has had others.
    complaints: tuple[str, ...] = ()
    has_other_ways: bool = False

    @property
    def kind(self) -> str:
        return self.hits[-1].kind

    @property
    def file(self) -> str | None:
        return next((hit.file for hit in reversed(self.hits) if hit.file), None)

    @cached_property
    def firsts(self) -> list[Encounter]:
        """The first hit in each top-level session."""
        return list({hit.root_id: hit for hit in reversed(self.hits)}.values())[::-1]

    @property
    def last_run(self) -> SimpleCommand | None:
        return next(iter(self.hits[-1].failed_runs), None)

    @cached_property
    def runs(self) -> set[SimpleCommand]:
        """Every command that it failed under."""
        return {run for hit in self.hits for run in hit.failed_runs}

    @cached_property
    def mendings(self) -> list[tuple[Encounter, Pass]]:
        """Each pass that followed a failure, with that failure.

        A command can show a pass if this failed under it, or another test of the same file did. An error most often
        comes from the surroundings, which a launcher changes.
        """
        failed = self.runs | (self.passes.reaching[self.file] if self.kind == "test" and self.file else set())
        failed |= self.passes.selecting(self.name, failed) if self.kind == "test" else set()
        found = []
        for hit, following in zip(self.hits, [*self.hits[1:], None], strict=True):
            passed = self.passes.first_after(hit.ts, failed, by_any_launcher=self.kind != "error")
            if passed and (not following or passed.ts < following.ts):
                found.append((hit, passed))
        return found

    @property
    def passed(self) -> Pass | None:
        """The first pass since it last failed."""
        return self.mendings[-1][1] if self.mendings and self.mendings[-1][0] is self.hits[-1] else None

    @property
    def passed_otherwise(self) -> Pass | None:
        """The latest pass of a command that never met it, and that may well do the same work."""
        checks, programs = [run for run in self.runs if run.is_check], {run.program for run in self.runs}
        found = [one for run in checks for one in self.passes.covering(run, by_any_launcher=True)]
        found += [one for run in {kind_of(run): run for run in checks}.values() for one in self.passes.whole_like(run)]
        # Such a command may be the way round an error, but a test that has failed since is most likely outside it.
        since = self.hits[0 if self.kind == "error" else -1].ts
        found = [one for one in found if one.ts > since and one.run.program not in programs]
        return max(found, key=lambda one: (one.ts, one.run.text), default=None)

    @property
    def status(self) -> Status:
        if not self.passed:
            return "standing"
        return "recurring" if len({hit.root_id for hit, _ in self.mendings}) > 2 else "mended"

    def without_own_work(self) -> "Course | None":
        """A test that fails while it is being written says nothing about the repository."""
        met = [hit for hit in self.hits if not hit.is_own_work]
        roots = {hit.root_id for hit in met}
        # A session that met it and then went to work on it is still about the same failure.
        return replace(self, hits=[hit for hit in self.hits if hit.root_id in roots]) if met else None

    def as_it_last_failed(self, complaints_of: Callable[[Encounter], list[str]]) -> "Course":
        """An error's name is its cause, and a test's is not."""
        if self.kind != "test":
            return self
        latest = next(filter(None, map(complaints_of, reversed(self.hits))), [])
        alike = [hit for hit in self.hits if are_alike(complaints_of(hit), latest)]
        return replace(self, hits=alike, complaints=tuple(latest), has_other_ways=len(alike) < len(self.hits))


def courses(store: Store, scope: Scope, text: str | None = None) -> list[Course]:
    """As they stood at the end of the scope's period."""
    hits: dict[tuple[str | None, str], list[Encounter]] = defaultdict(list)
    for repository_id, name, *fields in store.rows(_HITS, scope.parameters | {"text": text}):
        hits[repository_id, name].append(Encounter(*fields))
    passes = {place: _Passes(store, place, scope.period) for place in {place for place, _ in hits}}
    return [Course(place, name, own, passes[place], scope.period.before) for (place, name), own in hits.items()]

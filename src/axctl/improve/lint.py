"""Squaring experiments with the markers in the user's files. It never edits those files."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from axctl.base import clock, paths
from axctl.base.records import content_id
from axctl.briefing import files as briefing
from axctl.improve import decisions, experiments, marked_files, targets, writing
from axctl.improve.experiments import Experiment
from axctl.improve.marked_files import Marked
from axctl.improve.verbs import Case, write_entry
from axctl.lessons import table
from axctl.lessons.decisions import VERDICTS_AGAINST
from axctl.lessons.policy import Policy
from axctl.store.database import Store
from axctl.store.repositories import known_places
from axctl.userfiles.files import readable_text
from axctl.userfiles.markers import Marker


@dataclass(frozen=True)
class Complaint:
    rule: str
    message: str
    path: str | None = None
    line: int | None = None
    id: str | None = None


@dataclass(frozen=True)
class Reconciled:
    proposal_id: str
    experiment_id: str
    previous_state: str
    state: str
    path: str | None
    task_deleted: str | None = None


@dataclass(frozen=True)
class Linted:
    errors: list[Complaint] = field(default_factory=list)
    warnings: list[Complaint] = field(default_factory=list)
    infos: list[Complaint] = field(default_factory=list)
    reconciled: list[Reconciled] = field(default_factory=list)
    dry_run: bool = False


class _Place(NamedTuple):
    path: str
    marker: Marker


def _places(files: Iterable[Marked]) -> dict[str, list[_Place]]:
    found: dict[str, list[_Place]] = defaultdict(list)
    for file in files:
        for marker in file.markers:
            found[marker.id].append(_Place(file.path, marker))
    return found


def _modified_at(path: str) -> str:
    return min(clock.normalize(os.path.getmtime(path)) or "", clock.now())


def _apply(experiment: Experiment, places: list[_Place]) -> None:
    path, marker = places[0]
    writing.set_applied(experiment, _modified_at(path), path, marker.content)
    each = [targets.readers(place.path) for place in places]
    experiment.readers = sorted({harness for readers in each for harness in readers}) if all(each) else []


def _follow(experiment: Experiment, places: list[_Place]) -> None:
    """Keep up with a marker that was moved, or whose text was edited."""
    path, marker = next((place for place in places if place.path == experiment.artifact_path), places[0])
    experiment.is_edited |= experiment.artifact_hash not in (None, content_id(marker.content))
    experiment.artifact_path, experiment.observed = path, "applied"


def notice_changes(store: Store) -> int:
    """What ingest does of a lint, so that a forgotten one stalls nothing. Gives the number of tasks found applied."""
    applied = 0
    with store.transaction():
        for run in experiments.every(store):
            if not run.is_written or run.state == "removed" or run.verdict:
                continue
            is_pending, path = run.state == "task_emitted", run.artifact_path or ""
            if not is_pending and (
                run.is_edited or not os.path.isfile(path) or _modified_at(path) <= (run.applied_at or "")
            ):
                continue
            candidates = marked_files.files_of(store, run) if is_pending else [path]
            files = [file for file in marked_files.read(candidates, [run.marker]) if not file.faults]
            if places := _places(files).get(run.marker):
                (_apply if is_pending else _follow)(run, places)
                writing.record_found(store, run)
                applied += is_pending
    return applied


class _Lint:
    def __init__(self, store: Store, files: list[Marked], stale_days: int, dry_run: bool) -> None:
        self.store, self.stale_days = store, stale_days
        self.report = Linted(dry_run=dry_run)
        self.broken = {os.path.realpath(file.path) for file in files if file.faults}
        # Until a broken file is mended, a marker that it names is neither there nor gone.
        self.in_doubt = "\n".join(readable_text(path) for path in self.broken)
        self.places = _places(file for file in files if not file.faults)
        for file in files:
            self.report.errors.extend(
                Complaint("marker_parse_error", why, file.path, line) for line, why in file.faults
            )

    def check_marker(self, marker_id: str, places: list[_Place]) -> None:
        where = (places[0].path, places[0].marker.line, marker_id)
        if len({self._identity(place.path) for place in places}) > 1:
            others = ", ".join(place.path for place in places[1:])
            self.report.warnings.append(Complaint("id_collision", f"{marker_id} is also in {others}", *where))
        if not (lesson := table.get(self.store, marker_id)):
            self.report.warnings.append(Complaint("orphan_id", f"{marker_id} matches no proposal", *where))
            return
        case = Case(self.store, Policy(self.store), lesson)
        if case.standing.status == "muted":
            self.report.warnings.append(Complaint("orphan_id", f"{marker_id} was rejected", *where))
        elif not (case.standing.written or case.standing.trying):
            self.report.infos.append(Complaint("pasted_marker", f"{marker_id} counts as accepted and applied", *where))
            entry = write_entry(replace(case.proposal, id=marker_id), is_task=True)
            run = decisions.adopt(self.store, lesson, entry, _modified_at(places[0].path))
            _apply(run, places)
            self._record(run, case.proposal.status)

    def _identity(self, path: str) -> tuple[str, str]:
        """Equal for instruction files side by side, and for one file in two checkouts of a repository."""
        folder, name = os.path.split(path)
        file = os.path.join(os.path.realpath(folder), "" if path in targets.instruction_files(folder) else name)
        root = paths.checkout_root(folder)
        return (briefing.place_of(root, known_places(self.store)), os.path.relpath(file, root)) if root else ("", file)

    def check_experiment(self, run: Experiment) -> None:
        previous, places = run.state, self.places.get(run.marker)
        if places:
            (_apply if previous == "task_emitted" else _follow)(run, places)
            if run.locked_verdict == "regressed":
                message = f"{run.marker} was locked as regressed and is still here"
                where = (places[0].path, places[0].marker.line, run.marker)
                self.report.infos.append(Complaint("regressed_verdict", message, *where))
        elif os.path.realpath(run.artifact_path or "") in self.broken or run.marker in self.in_doubt:
            return
        elif (
            previous == "task_emitted"
            and not run.locked_verdict
            and run.decision.made_at < clock.days_ago(self.stale_days)
        ):
            message = f"accepted on {run.decision.made_at[:10]} and never applied; apply it or reject {run.marker}"
            self.report.warnings.append(Complaint("stale_task", message, run.task_path, None, run.marker))
        elif previous == "applied" and (run.artifact_hash or not os.path.exists(run.artifact_path or "")):
            run.observed = "removed"
            # After a verdict against it, taking it out is what ax asked for.
            if run.locked_verdict not in VERDICTS_AGAINST:
                message = f"the marker {run.marker} is gone, so measuring stops"
                self.report.warnings.append(Complaint("marker_removed", message, run.artifact_path, None, run.marker))
        self._record(run, previous)

    def _record(self, run: Experiment, previous: str) -> None:
        task = run.task_path if run.state == "applied" else None
        if task and not self.report.dry_run:
            writing.record_found(self.store, run)
            try:
                os.remove(task)
                run.task_path = None
            except FileNotFoundError:
                task = run.task_path = None
            except OSError as error:
                message = f"it could not be deleted: {error.strerror}"
                self.report.warnings.append(Complaint("task_cleanup_failed", message, task, None, run.marker))
                task = None
        if not self.report.dry_run:
            writing.record_found(self.store, run)
        if task or run.state != previous:
            self.report.reconciled.append(
                Reconciled(run.lesson.id, run.id, previous, run.state, run.artifact_path, task)
            )


def lint(store: Store, roots: list[str], directory: str, *, stale_days: int, dry_run: bool) -> Linted:
    """With no `roots`, the usual ones. An applied change is always looked for, so that it is not taken for removed."""
    runs = [run for run in experiments.every(store) if run.is_written]
    own = [path for run in runs if not roots or run.state == "applied" for path in marked_files.files_of(store, run)]
    given = marked_files.files_in(roots or marked_files.default_roots(directory))
    wanted = [run.marker for run in runs] if roots else [""]
    files = {os.path.realpath(file.path): file for file in (*marked_files.read(own, wanted), *marked_files.read(given))}
    checker = _Lint(store, list(files.values()), stale_days, dry_run)
    for run in runs:
        checker.check_experiment(run)
    for marker_id, places in sorted(checker.places.items()):
        checker.check_marker(marker_id, places)
    return checker.report

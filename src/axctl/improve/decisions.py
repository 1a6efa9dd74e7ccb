"""Making a decision and taking one back. Every face calls these, and the log and the files change together."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial

from axctl.base import clock
from axctl.base.errors import NotFoundError, RefusedError
from axctl.improve import experiments, opportunities, writing
from axctl.improve.experiments import Experiment
from axctl.improve.file_edits import Changes
from axctl.improve.verbs import VERBS, Case, Choice
from axctl.lessons import adding, delivery, listing, table
from axctl.lessons import decisions as log
from axctl.lessons.decisions import EVERYWHERE, Decision, Entry
from axctl.lessons.learning import links
from axctl.lessons.learning.step import REPLACED
from axctl.lessons.listing import LessonView
from axctl.lessons.model import Lesson, home_of
from axctl.lessons.policy import Policy, Standing
from axctl.store.database import Store


@dataclass(frozen=True)
class Decided(LessonView):
    """The lesson as it stands afterwards, and what was done."""

    # Null when there was nothing to change.
    decision_id: str | None
    verb: str
    message: str
    # What else it brought about, and any file that was left.
    notes: list[str]
    # The file or task that holds the lesson, if this decision writes one.
    target: str | None
    diff: str
    changed_files: list[str]


class _Draft:
    """The log as it will be. `settle` works out what that means for files, and `commit` stores it all."""

    def __init__(self, store: Store, directory: str | None, *, force: bool = False) -> None:
        self.store, self.directory = store, directory or os.getcwd()
        self.before = self.after = Policy(store)
        self.changes = Changes(store, force=force)
        self.changed: list[Decision] = []
        self.runs: list[Experiment] = []

    def add(
        self, lesson_id: str, place: str, entries: Iterable[Entry], cause: Decision | None = None
    ) -> Decision | None:
        """Gives the first, which is the cause of the rest."""
        first: Decision | None = None
        for entry in entries:
            by = first or cause
            self.changed.append(made := log.following(self.after.log, lesson_id, place, entry, by.id if by else None))
            self.after, first = Policy(self.store, [*self.after.log, made]), first or made
        return first

    def take_back(self, decision: Decision) -> None:
        ids, now = {decision.id}, clock.now()
        for one in self.before.log:
            if not one.undone_at and (one.id in ids or one.cause_id in ids):
                ids.add(one.id)
                self.changed.append(replace(one, undone_at=now))
        undone = {one.id: one for one in self.changed}
        self.after = Policy(self.store, [undone.get(one.id, one) for one in self.before.log])

    @property
    def lessons(self) -> list[Lesson]:
        found = (table.get(self.store, one) for one in dict.fromkeys(one.lesson_id for one in self.changed))
        return [lesson for lesson in found if lesson]

    def settle(self) -> None:
        """Files follow the standing. What comes out goes first, since something else may take its place."""
        is_undoing = any(one.undone_at for one in self.changed)
        pairs = [
            [experiments.of_decision(self.store, policy, lesson, decision) for policy in (self.before, self.after)]
            for lesson in self.lessons
            for decision in self.after.log
            if decision.lesson_id == lesson.id and decision.is_measured
        ]
        for was, now in pairs:
            if was.is_written and not now.is_written:
                writing.take_out(self.changes, was)
        for was, now in pairs:
            if now.is_written and not was.is_written:
                writing.put_in(self.changes, now, self.directory)
            elif now.is_written and was.standing.text != now.standing.text:
                writing.reword(self.changes, now, is_undoing=is_undoing)
            if now.is_running and was.standing.check != now.standing.check:
                # They were counted by the other check, and are counted again from the same sessions.
                self.changes.later(partial(self.store.run, "DELETE FROM checkpoint WHERE experiment_id = ?", (now.id,)))
            self.runs.append(now)

    def commit(self) -> None:
        for decision in self.changed:
            log.save(self.store, decision)
        self.changes.commit()
        for run in self.runs:
            experiments.save(self.store, run)

    def outcome(self, lesson: Lesson, decision: Decision | None, message: str, notes: list[str]) -> Decided:
        own = (run.task_path or run.artifact_path for run in self.runs if run.decision == decision)
        view = listing.view(self.store, self.after, lesson, decision.place if decision else None)
        return Decided(
            **vars(view),
            decision_id=decision.id if decision else None,
            verb=decision.entry.verb if decision else "",
            message=message,
            notes=[*notes, *self.changes.notes, *view.obstacle_texts],
            target=next(own, None),
            diff=self.changes.diff,
            changed_files=self.changes.paths,
        )


@contextmanager
def _drafting(store: Store, directory: str | None, *, force: bool = False, dry_run: bool = False) -> Iterator[_Draft]:
    with nullcontext() if dry_run else store.transaction():
        yield (draft := _Draft(store, directory, force=force))
        if not dry_run:
            draft.commit()
    if not dry_run:
        for lesson in draft.lessons:
            opportunities.refresh(store, lesson.id)
        delivery.refresh_briefing(store)


def decide(
    store: Store,
    prefix: str,
    choice: Choice,
    *,
    directory: str | None = None,
    dry_run: bool = False,
    shown_diff: str | None = None,
) -> Decided:
    """`directory` is where the user is, and picks the checkout. `shown_diff` is the one that they agreed to."""
    if choice.verb not in VERBS:
        raise RefusedError(f"A decision is one of {', '.join(VERBS)}, not {choice.verb!r}")
    with _drafting(store, directory, force=choice.force, dry_run=dry_run) as draft:
        lesson, verb = table.find(store, prefix), VERBS[choice.verb]
        entries = verb.entries(Case(store, draft.before, lesson), choice)
        made = draft.add(lesson.id, home_of(lesson) or EVERYWHERE, entries)
        ended = _end_overridden(draft, lesson, made) if made else []
        draft.settle()
        if shown_diff not in (None, draft.changes.diff):
            raise RefusedError("The change to the file is not the one that was shown. Look at it again")
    notes = _effects_of_edit(entries, draft.before.standing(lesson), draft.after.standing(lesson))
    notes += [f'The earlier wish {one.id} has ended: "{draft.after.standing(one).text}"' for one in ended]
    if made and choice.is_reminder and not draft.after.standing(lesson).check:
        notes.append("It counts how often you say the rule again, in the sessions that `ax learn` has read.")
    done = draft.outcome(lesson, made, verb.done if made else "Nothing needed to change.", notes)
    return replace(done, message=f"{verb.done} {verb.effect}".strip()) if made and not done.obstacles else done


def _effects_of_edit(entries: list[Entry], was: Standing, now: Standing) -> list[str]:
    if not (entries and isinstance(edit := entries[0], log.Edit)):
        return []
    effects = {
        f"Its check now follows the new words: {json.dumps(now.check, ensure_ascii=False)}": edit.is_drafted
        and now.check,
        "Its check came from the old words, and ax can draft none from the new.": edit.is_drafted and not now.check,
        "It is no longer enforced.": was.enforcing and not now.enforcing,
        "Its trial has ended.": was.trying and not now.trying,
        "Its trial starts again.": len(entries) > 1,
    }
    return [words for words, is_so in effects.items() if is_so]


def _end_overridden(draft: _Draft, lesson: Lesson, cause: Decision) -> list[Lesson]:
    """Taking or rewording a wish ends each that it reverses, wherever the new one holds."""
    was, now = draft.before.standing(lesson), draft.after.standing(lesson)
    is_new = not (was.is_accepted and was.status == "told")
    if not now.is_accepted or now.status != "told" or not (is_new or was.text != now.text):
        return []
    found = [table.get(draft.store, link.other_id) for link in links.of_lesson(draft.store, lesson.id) if is_new]
    for wish in table.where(draft.store, "kind = 'wish'"):
        standing = draft.after.standing(wish, cause.place)
        is_in_reach = cause.place == EVERYWHERE or home_of(wish) in (None, cause.place)
        if is_in_reach and standing.status == "told" and adding.contradicts(now.text, standing.text):
            found.append(wish)
    ended = []
    for earlier in found:
        if earlier and earlier.id != lesson.id:
            place = home_of(earlier) or cause.place
            if (standing := draft.after.standing(earlier, place)).status != "muted":
                erased = [log.Erase()] if standing.written and standing.written.place == place else []
                draft.add(earlier.id, place, [log.Mute(REPLACED + lesson.id), *erased], cause)
                ended.append(earlier)
    return ended


def adopt(store: Store, lesson: Lesson, entry: log.Write, made_at: str) -> Experiment:
    """The experiment of a change that someone has already put into a file. `writing.record_found` stores it."""
    policy = Policy(store)
    made = replace(log.following(policy.log, lesson.id, home_of(lesson) or EVERYWHERE, entry), made_at=made_at)
    return experiments.of_decision(store, Policy(store, [*policy.log, made]), lesson, made)


def mend(store: Store, entry: log.Mend, texts: dict[str, str], lesson: Lesson | None, choices: list[Choice]) -> None:
    """Rewrite files for a finding of the instruction audit, and make the choices on its lesson that go with that."""
    place = (lesson and home_of(lesson)) or EVERYWHERE
    with _drafting(store, entry.root) as draft:
        made = draft.add(lesson.id if lesson else "", place, [entry])
        assert made
        # New files first, so that no text is ever in neither.
        for path in sorted(texts, key=os.path.exists):
            draft.changes.put_stretch(made.id, path, texts[path])
        for choice in choices if lesson else ():
            assert lesson
            draft.add(lesson.id, place, VERBS[choice.verb].entries(Case(store, draft.after, lesson), choice), made)
        draft.settle()


def undo_mend(store: Store, decision: Decision) -> list[str]:
    with _drafting(store, None) as draft:
        _take_back(draft, decision)
    return draft.changes.paths


def undo(
    store: Store,
    prefix: str,
    decision_id: str | None = None,
    *,
    directory: str | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> Decided:
    """The decision named, or else the lesson's last, with all that it caused. What was measured is kept."""
    with _drafting(store, directory, force=force, dry_run=dry_run) as draft:
        lesson = table.find(store, prefix)
        _take_back(draft, decision := _to_undo(draft.before, lesson, decision_id))
    notes = [f"{one.id} is {draft.after.standing(one).status} again." for one in draft.lessons if one.id != lesson.id]
    return draft.outcome(lesson, decision, f"Took back the {log.NOUNS[decision.entry.verb]}.", notes)


def _take_back(draft: _Draft, decision: Decision) -> None:
    draft.take_back(decision)
    if isinstance(decision.entry, log.Mend):
        draft.changes.take_back(decision.id)
    draft.settle()


def _to_undo(policy: Policy, lesson: Lesson, decision_id: str | None) -> Decision:
    """A page may be stale, so one that is named must still be the last, or be in force on its own."""
    made = policy.made_by_user(lesson.id)
    if not decision_id:
        if not made:
            raise RefusedError(f"No decision on {lesson.id} stands, so there is nothing to undo")
        return made[-1]
    by_id = {one.id: one for one in policy.log if one.lesson_id == lesson.id}
    if not (named := by_id.get(decision_id)):
        raise NotFoundError(f"{lesson.id} has no decision {decision_id}")
    while named.cause_id in by_id:
        named = by_id[named.cause_id]
    noun, standing = log.NOUNS[named.entry.verb], policy.standing(lesson, named.place)
    if named.undone_at:
        raise RefusedError(f"That {noun} was already taken back, so nothing was changed")
    stands_alone = named in (standing.written, standing.enforcing) and not policy.verdict_on(named)
    if named != made[-1] and not stands_alone:
        later = f"{log.NOUNS[made[-1].entry.verb]} {made[-1].id}"
        raise RefusedError(f"A later decision followed that {noun}, so nothing was changed. Undo the {later} first")
    return named

"""What the kinds that are mined from failed calls share.

What is told unasked takes from a tool's output only a known phrase or a name.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, takewhile
from typing import Any

from msgspec.structs import replace

from axctl.base.patterns import lazy_pattern
from axctl.base.safety import is_safe_note, reads_as_instruction, risk
from axctl.base.signatures import is_epilogue, masked
from axctl.briefing import triggers
from axctl.lessons import sightings, upkeep
from axctl.lessons.dry_run import Matcher, working_calls
from axctl.lessons.fixes.attempts import first_attempt
from axctl.lessons.fixes.edits import flags
from axctl.lessons.fixes.sentences import command
from axctl.lessons.fixes.subjects import OF_A_COMMAND
from axctl.lessons.gate import Advice, are_few
from axctl.lessons.measuring import MeasuredByEvidence
from axctl.lessons.mining import (
    LEAST_SESSIONS,
    Recurrence,
    Sighting,
    Worked,
    agreed,
    grouped,
    in_order,
    sessions,
)
from axctl.lessons.model import History, Json, Lesson, home_of
from axctl.shell.error_forms import known_wording
from axctl.shell.harmless import is_harmless_command
from axctl.shell.plain_values import is_identifier, is_path, plain_command
from axctl.store.database import Store

# A fix pair shows its own cause. A habit has only its repeating to go on, so it takes more sessions.
SESSIONS_FOR_A_HABIT = 3
_MOST_WORKING_CALLS = 400
_LEADING_WORDS = 3
_ABSOLUTE_PATH = lazy_pattern(r"(?<![\w.])/(?:[^\s/]+/){2,}")


class Mistakes(MeasuredByEvidence):
    """By default, the same sign in several sessions of one repository. A subclass words it."""

    def __init__(self, name: str, *nouns: str) -> None:
        self.name, self.nouns = name, nouns

    def observe(self, history: History) -> Sequence[Sighting]:
        return sightings.about(history, *self.nouns)

    def cause(self, hit: Sighting) -> str:
        """Equal for the sightings of one lesson, and its key."""
        return hit.subject

    def recurring(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        groups = grouped(in_order(seen), lambda hit: (hit.repository_id, self.cause(hit)), SESSIONS_FOR_A_HABIT)
        return [Recurrence(self.cause(hits[0]), "repository", hits, agreed(hits)) for hits in groups]

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return self.recurring(seen)

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return upkeep.why_ended(store, lesson.trigger, home_of(lesson), lesson.last_seen or "")


class Narrowed(Mistakes):
    """A mistake whose form also works is cut down to what tells its failures apart."""

    def matcher(self, found: Recurrence) -> Matcher:
        raise NotImplementedError

    def observe(self, history: History) -> Sequence[Sighting]:
        """A working call is kept with the sighting before it, so a replay sees no further than the next mistake."""
        seen = super().observe(history)
        for found in self.recurring(seen):
            times, matcher = [hit.ts for hit in found.hits], self.matcher(found)
            for hit in found.hits:
                hit.worked = []
            home = found.hits[0].repository_id if found.scope == "repository" else None
            for call in islice(working_calls(history.store, matcher, home), _MOST_WORKING_CALLS):
                words = [word for form in matcher.forms for word in triggers.matching_words(form, call.command or "")]
                found.hits[max(bisect_right(times, call.ts) - 1, 0)].worked.append(Worked(call.ts, words))
        return seen

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return [part for found in self.recurring(seen) for part in narrowed(found)]


def narrowed(found: Recurrence) -> list[Recurrence]:
    """As it is, or in parts, or not at all."""
    worked = _worked(found)
    # Whether a step is needed first depends on the state of things, and not on the command's words.
    if are_few(len(worked), len(found.hits)) or (found.edit and found.edit.type == "before"):
        return [found]
    # Calls from before the first failure may be from before the cause, and those after the last from after it.
    meanwhile = [call for call in worked if found.hits[0].ts < call.ts < found.hits[-1].ts]
    return _parts(found, worked) or ([found] if len(meanwhile) <= len(found.hits) else [])


def still_works(found: Recurrence) -> bool:
    """Whether the failing form has often worked since it first failed."""
    return not are_few(sum(call.ts > found.hits[0].ts for call in _worked(found)), len(found.hits))


def _worked(found: Recurrence) -> list[Worked]:
    return [call for hit in found.hits for call in hit.worked if set(found.only_with) <= set(call.words)]


def _parts(found: Recurrence, worked: list[Worked]) -> list[Recurrence]:
    telling = {hit.id: _telling_words(found, hit) for hit in found.hits}
    parts: list[Recurrence] = []
    rest = found.hits
    for words in sorted({words for own in telling.values() for words in own}, key=lambda words: (len(words), words)):
        hits = [hit for hit in rest if words in telling[hit.id]]
        against = sum(set(words) <= set(call.words) for call in worked)
        part = replace(found, key=f"{found.key} with {' '.join(words)}", only_with=(*found.only_with, *words))
        part.hits = hits
        if sessions(hits) >= LEAST_SESSIONS and are_few(against, len(hits)) and (part.fix_pairs or not found.edit):
            parts.append(part)
            rest = [hit for hit in rest if words not in telling[hit.id]]
    return parts


def _telling_words(found: Recurrence, hit: Sighting) -> set[tuple[str, ...]]:
    """What may set a failure apart: the subcommands that follow, and behind a wrapper a flag too."""
    if hit.about.noun not in (*OF_A_COMMAND, "word", "denied"):
        return set()
    edit, words = found.edit, first_attempt(hit.mistake).words
    if hit.about.noun == "program" and words[:1] == [hit.about.name]:
        return set()  # It is missing whatever follows it.
    known = {*found.only_with, *((*edit.of.split(), *edit.drop) if edit else hit.about.name.split())}
    rest = [word for word in words if word not in known]
    leading = list(takewhile(lambda word: word[:1] != "-" and not is_path(word), rest))[:_LEADING_WORDS]
    found_words = {tuple(leading[: count + 1]) for count in range(len(leading))}
    if edit and edit.type == "wrapper" and edit.drop:
        found_words |= {(*leading[:1], flag) for flag in flags(rest)}
    return found_words


def typical_first(hits: list[Sighting]) -> list[Sighting]:
    """The commonest form, and of equals the shortest; then its commonest error that says what went wrong."""
    forms, errors = Counter((hit.mistake, hit.fix) for hit in hits), Counter(masked(hit.error) for hit in hits)
    return sorted(
        hits,
        key=lambda hit: (
            (-forms[hit.mistake, hit.fix], len(hit.mistake), hit.mistake),
            (is_epilogue(hit.error), -errors[masked(hit.error)], hit.error),
        ),
    )


def commonest(values: Iterable[str]) -> str:
    return Counter(sorted(values)).most_common(1)[0][0]


def advice(found: Recurrence, kind: str, text: str, matcher: Matcher, **fields: Any) -> Advice:
    """With what the evidence says, unless `fields` say otherwise."""
    example = typical_first(found.fix_pairs or found.hits)[0]
    shown = str if kind == "path" else plain_command
    known: Json = {
        "key": found.key,
        "former_keys": found.former_keys,
        "scope": found.scope,
        "repository_id": found.hits[0].repository_id,
        "harness": found.harness,
        "mistake": shown(example.mistake),
        "fix": shown(example.fix) if found.edit and example.fix else None,
        "error": example.error,
        "evidence": found.hits,
        "fix_pairs": sessions(found.fix_pairs),
    }
    return Advice(text=text, kind=kind, matcher=matcher, **known | fields)


def error_trigger(hit: Sighting) -> Json:
    return {"error": masked(hit.error.removesuffix("…"))}


def quoted_error(hit: Sighting, *, is_told: bool) -> str:
    """In brackets, after a space. A lesson that the user has to accept may quote more, unless that reads as advice."""
    if not is_told and hit.error and is_safe_note(hit.error) and not reads_as_instruction(hit.error):
        return ' ("{}")'.format(_ABSOLUTE_PATH.sub("…/", hit.error).replace('"', "'"))
    name = f" {hit.about.name}" if hit.about.noun == "module" and is_identifier(hit.about.name) else ""
    return f' ("{phrase}{name}")' if (phrase := known_wording(hit.error)) else ""


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def failed_names(found: Recurrence) -> list[str]:
    """The program and subcommand of each failure."""
    return [first_attempt(hit.mistake).name for hit in found.hits]


def runs_of(names: Iterable[str], **form: Any) -> Matcher:
    return Matcher([{"words": name.split(), **form} for name in sorted(set(names)) if name])


class Steps(Mistakes):
    """The failures that one step of some class got past, whichever command it came before."""

    def __init__(self, name: str, is_step: Callable[[list[str]], bool], sentence: str) -> None:
        super().__init__(name, *OF_A_COMMAND)
        self._is_step, self._sentence = is_step, sentence

    def observe(self, history: History) -> Sequence[Sighting]:
        prepared = (hit for hit in super().observe(history) if hit.change and hit.change.type == "before")
        return [hit for hit in prepared if self._is_step(first_attempt(hit.fix).words)]

    def group(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        groups = grouped(in_order(seen), lambda hit: (hit.repository_id, self.cause(hit)), LEAST_SESSIONS)
        return [
            Recurrence(f"{self.name}:{self.cause(hits[0])}", "repository", hits, agreed(hits, 1)) for hits in groups
        ]

    def word(self, group: Recurrence) -> Advice:
        step, names = first_attempt(typical_first(group.hits)[0].fix), failed_names(group)
        # Only the words that every session gave it, and its subcommand, without which it is another command.
        shared = set.intersection(*({*first_attempt(fix).words} for fix in {hit.fix for hit in group.hits}))
        kept = shared | {*takewhile(str.isalpha, step.words)}
        line = " ".join(step.spelled(word) for word in step.words if word in kept) or step.name
        return advice(
            group,
            "prerequisite",
            self._sentence.format(step=command(line), check=command(commonest(names))),
            runs_of(names)._replace(steps=[step.name]),
            only_reports=True,
            example=commonest(names),
            forms=names,
            fix_pairs=len({hit.root_id for hit in group.hits if kept <= {*first_attempt(hit.fix).words}}),
            is_harmless=is_harmless_command(line),
            warning=risk(line),
        )

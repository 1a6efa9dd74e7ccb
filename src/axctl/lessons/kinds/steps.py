"""What the kinds share whose fix is one step, whichever command it came before."""

from collections.abc import Callable, Sequence

from axctl.base.safety import risk
from axctl.lessons import sightings
from axctl.lessons.fixes.attempts import first_attempt
from axctl.lessons.fixes.sentences import command
from axctl.lessons.fixes.subjects import OF_A_COMMAND
from axctl.lessons.mining import LEAST_SESSIONS, Recurrence, Sighting, agreed, grouped, in_order
from axctl.lessons.model import Candidate, History
from axctl.lessons.wording import candidate, typical_first
from axctl.shell.harmless import is_harmless_command


def steps_taken(history: History, is_wanted: Callable[[list[str]], bool]) -> list[Sighting]:
    """The failures that a step of some class got past."""
    prepared = (hit for hit in sightings.about(history, *OF_A_COMMAND) if hit.change and hit.change.type == "before")
    return [hit for hit in prepared if is_wanted(first_attempt(hit.fix).words)]


def usual_step(seen: Sequence[Sighting], cause: str, step: Callable[[Sighting], str]) -> list[Recurrence]:
    groups = grouped(in_order(seen), lambda hit: (hit.repository_id, step(hit)), LEAST_SESSIONS)
    return [Recurrence(f"{cause}:{step(hits[0])}", "repository", hits, agreed(hits, 1)) for hits in groups]


def after_step(found: Recurrence, sentence: str) -> Candidate:
    example = typical_first(found.hits)[0]
    step, check = first_attempt(example.fix), first_attempt(example.mistake).name
    # Only the words that every session gave it.
    shared = set.intersection(*({*first_attempt(fix).words} for fix in {hit.fix for hit in found.hits}))
    line = " ".join(step.spelled(word) for word in step.words if word in shared) or step.name
    text = sentence.format(step=command(line), check=command(check))
    return candidate(
        found, "prerequisite", text, fix_pairs=found.sessions, is_harmless=is_harmless_command(line), warning=risk(line)
    )

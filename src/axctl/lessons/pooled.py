"""Lessons that a team's pooled evidence supports. They arrive as facts, and are worded and judged here."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from axctl.base.safety import reads_as_instruction, risk
from axctl.lessons import kinds, sightings
from axctl.lessons.fixes.edits import CommandChange
from axctl.lessons.fixes.subjects import OF_THE_MACHINE, SHARED
from axctl.lessons.mining import Recurrence, Sighting, recurrences
from axctl.lessons.model import Candidate, History, Totals, home_of
from axctl.shell.plain_values import HIDDEN as HIDDEN
from axctl.store.database import Store


class TeamLesson(Struct):
    # Its hits stand in for the team's sessions: enough of them for mining to find it again.
    found: Recurrence
    totals: Totals
    # The database roles that saw it last.
    senders: list[str]


def stored(store: Store) -> list[TeamLesson]:
    rows = store.column("SELECT data FROM team_lesson ORDER BY repository_id, key")
    return [msgspec.json.decode(data, type=TeamLesson) for data in rows]


def _kind_of(found: Recurrence) -> str:
    noun = found.hits[0].about.noun
    return "environment" if noun in OF_THE_MACHINE else "path" if noun == "path" else "command"


def wording(found: Recurrence) -> Candidate:
    """As for a local lesson. No agent here ran these tokens, so all of them are judged, not only the fix."""
    if not (result := kinds.kind(_kind_of(found)).word(found)):
        raise ValueError(f"{found.key} says nothing")
    edit = found.edit or CommandChange("instead")
    tokens = [result.mistake, result.fix or "", " ".join([edit.of, *edit.drop, *edit.add])]
    is_prose = any(reads_as_instruction(text) for text in tokens if " " in text)
    reason = result.warning or risk("\n".join(tokens)) or ("reads as an instruction" if is_prose else None)
    text = result.text.replace(f" {HIDDEN}`", "`")
    return replace(result, text=text, warning=reason, is_harmless=result.is_harmless and not reason)


def candidates(history: History, local: list[Candidate]) -> list[tuple[str, Candidate]]:
    """Those that this machine has not learned by itself, with their kinds. Each stays in the repository that joined."""
    known = {(key, home_of(one)) for one in local for key in (one.key, *one.former_keys)}
    found = []
    for lesson in stored(history.store):
        try:
            said = wording(lesson.found)
        except ValueError:  # An earlier release stored it.
            continue
        if not known & {(said.key, said.repository_id), (said.key, None)}:
            hits = _own_hits(lesson.found, sightings.about(history, *SHARED))
            said = replace(said, origin="team", scope="repository", evidence=hits, totals=lesson.totals)
            found.append((_kind_of(lesson.found), said))
    return found


def _own_hits(found: Recurrence, local: list[Sighting]) -> list[Sighting]:
    """This machine's sightings that mining would count toward a team's lesson."""
    subjects, edit = {hit.subject for hit in found.hits}, found.edit.encode() if found.edit else ""
    related = {
        hit.id: hit
        for hit in local
        if hit.repository_id == found.hits[0].repository_id and (hit.subject in subjects or hit.edit == edit)
    }
    mined = recurrences([*found.hits, *related.values()]) if related else []
    return [hit for one in mined if one.key == found.key for hit in one.hits if hit.id in related]

"""A rule's moment: its language, and when it would have come in past sessions."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from axctl.base.errors import RefusedError
from axctl.base.redaction import storable
from axctl.base.text import counted
from axctl.briefing import moments
from axctl.checks import language
from axctl.harnesses.reading.speech import command_name
from axctl.lessons.model import Json, Lesson, Measure, home_of
from axctl.lessons.occasions import locator
from axctl.store.database import Store

if TYPE_CHECKING:
    from axctl.checks.actions import Locate

# For whoever drafts one, such as a model.
GRAMMAR = """\
moment = {"paths": GLOBS, "run": WORDS, "prompt": PHRASES}. Give one or more; any of them sets it off.
GLOBS = files that the agent reads or edits, relative to the checkout. ** spans folders, and a leading ! excludes.
WORDS = simple commands that the agent runs. The plain words must lead the command, in order, and flags may stand
  anywhere. Each word is a glob, and ** skips words.
PHRASES = whole words, phrases or slash commands in the person's prompt, in any case. A final * allows any ending.
Each is a string or a list of them.
Examples:
{"prompt": ["commit*", "/ship"], "run": ["git status", "git diff"]}
{"paths": ["db/migrations/**", "!**/*.md"]}"""

_FIELDS = ("paths", "run", "prompt")
_LONGEST = 2_000
_SESSIONS = """
    SELECT id, root_id, repository_id, coalesce(cwd, '') FROM session
    WHERE root_id IN (SELECT value FROM json_each(?)) ORDER BY started_at, id"""
_ROOTS = """
    SELECT id FROM session WHERE is_top_level AND repository_id = ifnull(?, repository_id) ORDER BY started_at, id"""
# A compaction's summary is saved as a turn, and fires no prompt hook.
NOT_A_SUMMARY = "text NOT LIKE 'This session is being continued%'"
_PROMPTS = f"""
    SELECT seq, kind, text FROM turn WHERE session_id = ? AND kind IN ('human', 'wrapper_instruction', 'control')
        AND {NOT_A_SUMMARY}"""
_COMMANDS = """
    SELECT turn_seq, command, cwd FROM tool_call
    WHERE session_id = ? AND kind = 'shell' AND command NOT NULL AND status IN ('ok', 'error') ORDER BY seq"""
_FILES = """
    SELECT turn_seq, path FROM file_use JOIN tool_call AS call ON call.id = call_id AND call.session_id = ?1
    WHERE file_use.session_id = ?1 AND call.kind IN ('read', 'edit')"""
_SAID = """
    SELECT session_id, seq FROM turn JOIN session ON session.id = session_id WHERE (session_id, turn.id) IN (
        SELECT session_id, ref FROM lesson_hit WHERE lesson_id = ?1 AND cites = 'turn'
        UNION SELECT session_id, turn_id FROM wish_restatement WHERE lesson_id = ?1) ORDER BY started_at, seq"""

_UNREAD = """
    SELECT DISTINCT session_id FROM turn WHERE session_id IN (SELECT value FROM json_each(?)) AND kind = 'human'
        AND NOT EXISTS (SELECT 1 FROM learn_done WHERE step = 'read' AND key = turn.id)"""


def parse(given: object) -> Json:
    """A moment from its JSON text or its decoded object. A bad one is refused with the name of the field."""
    text = given.lstrip("\ufeff") if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    if len(text) > _LONGEST:
        raise RefusedError(f"The moment is longer than {_LONGEST:,} characters")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise RefusedError(f"The moment is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise RefusedError('The moment must be a JSON object, such as {"run": "git status"}')
    if unknown := [name for name in fields if name not in _FIELDS]:
        raise RefusedError(f"The moment's `{unknown[0]}` is not a field. The fields are: {', '.join(_FIELDS)}")
    # A model that fills in a schema gives null or an empty list for what it does not use.
    moment = {name: _patterns(name, fields[name]) for name in _FIELDS if fields.get(name) not in (None, [])}
    if not moment:
        raise RefusedError(f"The moment needs one of {', '.join(_FIELDS)}")
    return moment


def _patterns(field: str, value: object) -> list[str]:
    given: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(one, str) and one.strip() for one in given):
        raise RefusedError(f"The moment's `{field}` must be a string or a list of strings, and not empty")
    patterns = list(dict.fromkeys(one.strip() for one in given))
    if any(not one.isprintable() or one != storable(one) for one in patterns):
        raise RefusedError(f"The moment's `{field}` holds a secret or a control character")
    if field != "prompt":
        subject = "run" if field == "run" else "edit"
        try:
            language.parse({"when": {subject: patterns}})
        except RefusedError as error:
            raise RefusedError(str(error).replace(f"check's `when.{subject}`", f"moment's `{field}`")) from None
    elif odd := [one for one in patterns if "*" in one[:-1] or not one.strip("* ")]:
        raise RefusedError(f"The moment's `prompt` takes words, with a * only at their end, which {odd[0]!r} is not")
    return patterns


def describe(moment: Json) -> str:
    def either(patterns: list[str]) -> str:
        excluded = ", ".join(f"`{one[1:]}`" for one in patterns if one[0] == "!")
        return " or ".join(f"`{one}`" for one in patterns if one[0] != "!") + (f" (not {excluded})" if excluded else "")

    openings = {"prompt": "a prompt says", "run": "the agent runs", "paths": "the agent reads or edits"}
    return (
        f"When {', or '.join(f'{words} {either(moment[name])}' for name, words in openings.items() if name in moment)}."
    )


class TurnPlace(NamedTuple):
    session_id: str
    seq: int


class Reminder(NamedTuple):
    # The name that the caller gave the moment.
    key: str
    root_id: str
    turn: TurnPlace
    # The words, command or file that set it off.
    cause: str


@dataclass(frozen=True)
class MomentReplay:
    moment: Json
    description: str
    sessions: int
    sessions_reminded: int
    reminders: int
    # The turns in which the person said the rule, and those of them that a reminder would have come before.
    restatements: int
    restatements_after: int
    # The counts, in words.
    text: str


def sessions_of(store: Store, repository_id: str | None) -> list[str]:
    """The top-level ones, oldest first."""
    return store.column(_ROOTS, (repository_id,))


def restatements(store: Store, lesson_id: str) -> list[TurnPlace]:
    """Oldest first."""
    return [TurnPlace(*row) for row in store.rows(_SAID, (lesson_id,))]


def reminders(store: Store, wanted: Mapping[str, Json], root_ids: Sequence[str]) -> list[Reminder]:
    """What the hooks would have given: one for each moment in each context, which a compaction ends."""
    found, locators = [], cache(lambda repository_id: locator(store, repository_id))
    for session_id, root_id, repository_id, cwd in store.rows(_SESSIONS, (json.dumps(list(root_ids)),)):
        compactions = store.column("SELECT turn_seq FROM compaction WHERE session_id = ?", (session_id,))
        heard: set[tuple[str, int]] = set()
        comings = _comings(store, wanted, session_id, cwd, locators(repository_id))
        for seq, causes in sorted((one for one in comings if one[1]), key=lambda one: one[0]):
            context = sum(at <= seq for at in compactions)
            new = [key for key in causes if (key, context) not in heard]
            heard.update((key, context) for key in new)
            found += [Reminder(key, root_id, TurnPlace(session_id, seq), causes[key]) for key in new]
    return found


def _comings(
    store: Store, wanted: Mapping[str, Json], session_id: str, home: str, locate: "Locate"
) -> Iterator[tuple[int, dict[str, str]]]:
    fields = {field for moment in wanted.values() for field in moment}
    for seq, kind, text in store.rows(_PROMPTS, (session_id,)) if "prompt" in fields else ():
        if kind != "control" or (text := (name := command_name(text)) and f"/{name}"):
            yield seq, moments.in_prompt(wanted, text)
    for seq, command, cwd in store.rows(_COMMANDS, (session_id,)) if fields - {"prompt"} else ():
        yield seq, moments.in_command(wanted, command, cwd or home, locate)
    for seq, path in store.rows(_FILES, (session_id,)) if "paths" in fields else ():
        yield seq, moments.in_files(wanted, [path], locate)


def preceded(said: Sequence[TurnPlace], given: Sequence[Reminder]) -> list[TurnPlace]:
    """The restatements that come after a reminder. One that sets the reminder off itself has come too soon for it."""
    first: dict[str, int] = defaultdict(lambda: 2**62)
    for one in given:
        first[one.turn.session_id] = min(first[one.turn.session_id], one.turn.seq)
    return [turn for turn in said if first[turn.session_id] < turn.seq]


def measure(store: Store, lesson_id: str, root_ids: Sequence[str]) -> Measure:
    """How often the person had to say a rule. Only a session that `ax learn` has read whole could show that."""
    read = set(root_ids) - set(store.column(_UNREAD, (json.dumps(list(root_ids)),)))
    return Measure(read, Counter(one.session_id for one in restatements(store, lesson_id) if one.session_id in read))


def replay(store: Store, lesson: Lesson, moment: Json) -> MomentReplay:
    """In the lesson's own repository, or for a lesson of all repositories in all."""
    roots, said = sessions_of(store, home_of(lesson)), restatements(store, lesson.id)
    given = reminders(store, {"": moment}, roots)
    reached, after = len({one.root_id for one in given}), len(preceded(said, given))
    text = f"It would have come in {reached:,} of {counted(len(roots), 'past session')}"
    text += f", and before {after:,} of the {counted(len(said), 'time')} that you said it." if said else "."
    return MomentReplay(moment, describe(moment), len(roots), reached, len(given), len(said), after, text)

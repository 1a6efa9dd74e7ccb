"""The name of a session: what its user or harness called it, its plan's heading, or its first real prompt."""

import posixpath
from collections.abc import Callable, Iterator

from axctl.base.patterns import lazy_pattern
from axctl.harnesses.reading import speech
from axctl.store.database import Store

_LONGEST = 300
_PROMPTS_TRIED = 6
_HEADING = lazy_pattern(r"(?m)^#{1,3} +(?:(?:Implementation )?Plan(?::| -| \u2014| \u2013) *)?(.+)")
_SECTION_NAME = lazy_pattern(
    r"(?i)(?:(?:the |proposed |implementation )?plan|context|summary|overview|goals?|problem|background)\W*"
)
_MARKS = lazy_pattern(r"\[(?:[Ii]mage|attachment)(?:\[[^\]\n]{0,50}\]|[^\]\n]){0,200}\]")
_LINE_NUMBER = lazy_pattern(r"(?m)^ *\d+[\t\u2192]")
_WORD = lazy_pattern(r"[^\W_]+")
# A prompt made only of these words moves the work along without saying what it is.
_FILLER = frozenset(
    """a absolutely agree agreed ahead all alright and approve approved awesome can carry changes commit continue cool
    correct could create definitely do done everything exactly excellent fine first for go going good great hello hey hi
    implement it keep latter let lets lgtm looks make makes me merge merged n nice no now ok okay on one open option
    perfect plan please pls pr proceed push resume retry right s second sense ship sounds sure thank thanks that the
    then these third this to try again up us works y yea yeah yep yes you yup""".split()
)
_PLANS = (
    "SELECT substr(text, 1, 2000) FROM plan_row WHERE session_id = ? AND text NOT NULL AND copied = ? ORDER BY turn_seq"
)
_PROMPTS = f"""
    SELECT substr(text, 1, 2000) FROM turn_row
    WHERE session_id = ? AND kind IN ('human', 'subagent_task') AND copied = ?
    ORDER BY replies_to NOT NULL, intent = 'pasted_reference', seq LIMIT {_PROMPTS_TRIED}"""
_OPENING_COMMAND = """
    SELECT '/' || name FROM skill_use WHERE session_id = ?1 AND invoked_by = 'user'
        AND name NOT IN (SELECT name FROM builtin_command WHERE is_housekeeping)
        AND turn_seq < coalesce((SELECT min(seq) FROM turn WHERE session_id = ?1 AND kind = 'human'), turn_seq + 1)
        AND evidence = 'slash_command'
    ORDER BY turn_seq LIMIT 1"""
_FIRST_READS = """
    SELECT target, output FROM tool_call WHERE session_id = ? AND kind = 'read' AND target NOT NULL
    ORDER BY seq LIMIT 3"""
_FIRST_WORDS = """
    SELECT substr(text, 1, 2000) FROM turn_row WHERE session_id = ? AND kind = ? AND text != ''
    ORDER BY copied, seq LIMIT 1"""
_IS_HOUSEKEEPING = "SELECT 1 FROM builtin_command WHERE is_housekeeping AND '/' || name = ?"


def without_marks(prompt: str) -> str:
    return _MARKS.sub("", prompt).strip()


def is_filler(prompt: str) -> bool:
    """Whether it moves the work along without saying what it is, as "ok, commit" does. One digit picks an option."""
    return all(
        word in _FILLER or (word.isdigit() and len(word) == 1) for word in _WORD.findall(without_marks(prompt).lower())
    )


def heading_of(document: str) -> str | None:
    return next(_heading(document), None)


def _given_name(store: Store, session_id: str) -> Iterator[str]:
    yield from store.column("SELECT coalesce(title, description) FROM session WHERE id = ?", (session_id,))


def _heading(document: str) -> Iterator[str]:
    if (heading := _HEADING.search(document)) and not _SECTION_NAME.fullmatch(heading[1]):
        yield heading[1]


def _plan_headings(store: Store, session_id: str, *, copied: bool = False) -> Iterator[str]:
    for plan in store.column(_PLANS, (session_id, copied)):
        yield from _heading(plan)


def _real_prompts(store: Store, session_id: str, *, copied: bool = False) -> Iterator[str]:
    for prompt in store.column(_PROMPTS, (session_id, copied)):
        own = without_marks(prompt)
        command, *arguments = own.split() or [""]
        is_setting = command.startswith("/") and len(arguments) < 2 and store.value(_IS_HOUSEKEEPING, (command,))
        if not is_setting and not is_filler(own):
            yield own


def _inherited(store: Store, session_id: str) -> Iterator[str]:
    yield from _plan_headings(store, session_id, copied=True)
    yield from _real_prompts(store, session_id, copied=True)


def _attached_heading(store: Store, session_id: str) -> Iterator[str]:
    """A task can be handed over as a file and nothing else. The agent then reads that file."""
    for prompt in store.column(_FIRST_WORDS, (session_id, "human")):
        if not without_marks(prompt):
            for path, content in store.rows(_FIRST_READS, (session_id,)):
                if f": {posixpath.basename(path)}]" in prompt:
                    yield from _heading(_LINE_NUMBER.sub("", content))


def _opening_command(store: Store, session_id: str) -> Iterator[str]:
    """A command with no arguments is about the work at hand, which the branch names."""
    branch = store.value("SELECT branch FROM session WHERE id = ?", (session_id,))
    for command in store.column(_OPENING_COMMAND, (session_id,)):
        yield f"{command} on {branch}" if branch else command


def _first_words(store: Store, session_id: str) -> Iterator[str]:
    for kind in ("human", "subagent_task", "subagent_notification", "wrapper_instruction"):
        for text in store.column(_FIRST_WORDS, (session_id, kind)):
            yield speech.approved_plan(text) or text


_SOURCES: tuple[Callable[[Store, str], Iterator[str]], ...] = (
    _given_name,
    _plan_headings,
    _attached_heading,
    _opening_command,
    _real_prompts,
    _inherited,
    _first_words,
)


def name_of(store: Store, session_id: str) -> str | None:
    names = (name for source in _SOURCES for name in source(store, session_id) if name)
    return next((name.strip()[:_LONGEST] for name in names), None)

"""Running a matcher over past calls. The gate, retirement, the backtest and a guard's replay all count this way."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from axctl.base import search
from axctl.briefing import triggers
from axctl.lessons.model import Json
from axctl.shell.error_forms import complaining_lines, complaint
from axctl.shell.tokens import segments
from axctl.store.database import Store

_CALLS = """
    SELECT call.row, call.session_id, root_id, turn_seq, ifnull(call.ts, ''), source, call.name, call.kind, command,
        target, call.cwd, checkout.path, status = 'ok' AND NOT is_failure
            AND NOT EXISTS (SELECT 1 FROM mistake_row WHERE session_id = call.session_id AND turn_seq = call.turn_seq
                AND call_id = call.id)
    FROM ({rows}) AS found CROSS JOIN tool_call_row AS call ON call.row = found.row
    CROSS JOIN session ON session.id = call.session_id LEFT JOIN checkout ON checkout.id = checkout_id
    WHERE NOT copied AND status IN ('ok', 'error') AND ifnull(call.ts, '') >= :since
        AND (:repository IS NULL OR :repository = coalesce((SELECT repository_id FROM call_repository AS elsewhere
            WHERE elsewhere.session_id = call.session_id AND call_id = call.id), session.repository_id))
    ORDER BY found.row DESC"""
_WITH_WORDS = "SELECT rowid AS row FROM call_search WHERE call_search MATCH :match"
# A search of a folder that is not there finds nothing, and succeeds.
_WITH_FILE = """
    SELECT DISTINCT used.row FROM file_use CROSS JOIN tool_call_row AS used ON used.id = call_id
    WHERE repository_id = :repository AND file GLOB :file AND relation != 'searched_file'"""
# Only calls that worked are in `file_use`.
_WITH_FAILED_TARGET = """
    SELECT tried.row FROM session CROSS JOIN tool_call_row AS tried ON session_id = session.id
    WHERE repository_id = :repository AND status IN ('error', 'blocked') AND instr(target, :name)"""
_WITH_NAME = """
    SELECT row FROM tool_call_row WHERE name = :name
    UNION SELECT row FROM tool_call_row WHERE kind IN ('skill', 'spawn') AND target = :name"""
_WITH_TEXT = "SELECT row FROM tool_call_row WHERE command GLOB :text"
_FIRST_STEP = "SELECT min(ts) FROM tool_call_row WHERE session_id = ? AND instr(command, ?)"


class PastCall(NamedTuple):
    row: int
    session_id: str
    root_id: str
    turn_seq: int
    ts: str
    harness: str
    tool: str
    kind: str
    command: str | None
    target: str | None
    cwd: str | None
    root: str | None
    has_succeeded: bool


class Matcher(NamedTuple):
    """The calls that some advice would change. One of the first four finds them."""

    # Forms as `briefing.triggers` reads them.
    forms: Sequence[Json] = ()
    # A glob, as SQLite has them, of the file that the call uses; of its command.
    file: str = ""
    command: str = ""
    # Words that its command holds.
    words: str = ""
    # A further test, which is also given the call's input.
    accepts: Callable[[PastCall, str], bool] | None = None
    # Once a session has run one of these it follows the advice, so its later calls say nothing against it.
    steps: Sequence[str] = ()


def matching_calls(store: Store, matcher: Matcher, repository_id: str | None, since: str = "") -> Iterator[PastCall]:
    """Those that ran, whatever came of them. The last stored come first."""
    seen = set()
    for rows, parameters, form in _searches(matcher):
        is_attempted = cache(partial(triggers.is_attempted, form))
        for row in store.each(_CALLS.format(rows=rows), parameters | {"repository": repository_id, "since": since}):
            call = PastCall(*row)
            target = call.tool if call.tool == form.get("name") else call.target
            if call.row in seen or (form and not is_attempted(call.command, target, call.cwd, call.root)):
                continue
            if not matcher.accepts or matcher.accepts(call, _column(store, "input", call)):
                seen.add(call.row)
                yield call


def working_calls(store: Store, matcher: Matcher, repository_id: str | None, since: str = "") -> Iterator[PastCall]:
    """Those that show that the advice was not needed."""
    first_run = cache(lambda session_id, step: store.value(_FIRST_STEP, (session_id, step)) or "~")
    for call in matching_calls(store, matcher, repository_id, since):
        if not call.has_succeeded or _is_silenced(call.command or ""):
            continue
        is_advised = any(first_run(call.session_id, step) <= call.ts for step in matcher.steps)
        if not is_advised and not _hides_failure(call, _column(store, "output", call), matcher.forms):
            yield call


def can_find_calls(matcher: Matcher) -> bool:
    return any(_searches(matcher))


def exactly(path: str) -> str:
    """The glob that matches only this path."""
    return "".join(f"[{character}]" if character in "*?[" else character for character in path)


def _searches(matcher: Matcher) -> Iterator[tuple[str, Json, Json]]:
    """The rows to look at, their parameters, and the form that they must have."""
    for form in matcher.forms:
        if "path" in form:
            name = posixpath.basename(form["path"])
            yield _WITH_FILE, {"file": exactly(form["path"])}, form
            yield _WITH_FAILED_TARGET, {"name": name}, form
            yield *_holding(name), form
        elif "name" in form:
            yield _WITH_NAME, {"name": form["name"]}, form
        elif form.get("words"):
            yield *_holding(" ".join([*form["words"], *form.get("with", ())])), form
    if matcher.file:
        yield _WITH_FILE, {"file": matcher.file}, {}
    if matcher.command:
        yield _WITH_TEXT, {"text": matcher.command}, {}
    if matcher.words:
        yield *_holding(matcher.words), {}


def _holding(words: str) -> tuple[str, Json]:
    if terms := search.terms(words):
        return _WITH_WORDS, {"match": f"command : ({search.match_expression(terms)})"}
    return _WITH_TEXT, {"text": f"*{exactly(words.partition(' ')[0])}*"}


def _column(store: Store, name: str, call: PastCall) -> str:
    return str(store.value(f"SELECT {name} FROM tool_call_row WHERE row = ?", (call.row,)))


def _is_silenced(line: str) -> bool:
    """Nothing shows whether a command worked when its errors and its exit code are thrown away."""
    hiding = ("||", "|", ";", "\n") if "/dev/null" in line else ("||",) if "||" in line else ()
    return bool(hiding) and any(part.then in hiding for part in segments(line)[:-1])


def _hides_failure(call: PastCall, output: str, forms: Sequence[Json]) -> bool:
    """Behind a pipe, the lesson's own error, or any complaint about a word of its form."""
    named = {word for form in forms for word in form.get("words", ())}
    said = filter(None, map(complaint, complaining_lines(output))) if call.command and named else ()
    return any(word in named for _, word in said) or any(triggers.shows_error(form, output) for form in forms)

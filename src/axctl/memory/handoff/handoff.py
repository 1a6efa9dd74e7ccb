"""From a branch, a session or a pull request to its handoff."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from axctl.base import branches, paths
from axctl.base.errors import NotFoundError, RefusedError
from axctl.harnesses.reading.source import file_unit
from axctl.memory.handoff import ending, excerpts, text, threads
from axctl.memory.handoff.card_writing import agent_name
from axctl.memory.handoff.quotes import quotes
from axctl.memory.handoff.since import since
from axctl.memory.handoff.story import Story
from axctl.memory.handoff.text import Chapter, Work
from axctl.retros import table as retros
from axctl.sessions.trunks import trunks_of
from axctl.store import evidence, lookup
from axctl.store.database import Store
from axctl.store.short_ids import short_id, short_ids

MOST_CHARACTERS, LEAST_CHARACTERS = 9_000, 1_000
# Of a longer thread, the first session and the latest are read.
_CHARACTERS_PER_SESSION = 1_100

_IN_SESSIONS = "(SELECT value FROM json_each(?))"
# By when each began, but the one that ended last comes last.
_ON_BRANCH = """
    SELECT session_id, first_seq, last_seq FROM own_stretch
    WHERE branch = ?1 AND repository_id IS ?2 AND (?3 IS NULL OR started_at <= ?3)
    WINDOW own AS (PARTITION BY session_id)
    ORDER BY max(ended_at) OVER own IS max(ended_at) OVER (), min(started_at) OVER own, session_id, first_seq"""
# A run from a script, or one that was only opened and closed, is seldom the work that is meant.
_LATEST = """
    SELECT id FROM session JOIN stretch ON id = session_id LEFT JOIN (SELECT id AS here FROM checkout WHERE path = ?3)
    WHERE repository_id = ?1 AND (?2 IS NULL OR stretch.branch IS NULL OR stretch.branch = ?2)
    ORDER BY assistant_turns = 0, interactive IS 0 AND EXISTS (
            SELECT 1 FROM session AS other WHERE repository_id = ?1 AND interactive IS NOT 0 AND is_top_level
            AND julianday(other.ended_at) > julianday(session.ended_at) - 1),
        ?2 IS NULL AND checkout_id IS NOT here, stretch.ended_at DESC LIMIT 1"""
_RECENT_BRANCHES = """
    SELECT branch FROM own_stretch WHERE repository_id = ? AND branch NOT NULL
    GROUP BY 1 ORDER BY max(ended_at) DESC LIMIT 6"""
_CHECKOUTS = """
    SELECT path FROM checkout WHERE repository_id = ?1 ORDER BY id IS NOT ?2, worktree_name NOT NULL, path"""
_FAMILY = f"SELECT id FROM session WHERE root_id IN {_IN_SESSIONS}"
_OWN_COMMITS = f"SELECT sha FROM produced WHERE session_id IN ({_FAMILY}) AND confidence != 'low'"
_OWN_FILES = (
    f"SELECT DISTINCT file FROM file_use_row WHERE session_id IN ({_FAMILY}) AND relation = 'edited' AND file NOT NULL"
)


@dataclass(frozen=True)
class Handoff:
    text: str
    # Oldest first.
    sessions: list[str]
    branch: str | None
    # Where the work can go on: a checkout that has its branch, or else where it was done. It may be gone.
    directory: str | None


class Thread(NamedTuple):
    repository_id: str | None
    branch: str | None
    # For each session, oldest first, the ranges of its turns that count. None is all of them.
    spans: dict[str, list[tuple[int, int]] | None]


def written_plainly(store: Store, thread: Thread, directory: str = "", max_chars: int = MOST_CHARACTERS) -> Handoff:
    """With no model. `directory` is where the user is."""
    return written(store, thread, directory, text.markdown(work_of(store, thread, directory, max_chars), max_chars))


def directory_to_read(store: Store, directory: str, session: str | None) -> str | None:
    """A checkout whose transcripts may be ahead of the graph, in what the handoff is about."""
    sql = """SELECT cwd, unit.path, stamp FROM session JOIN unit_session ON session_id = id
        JOIN unit ON (unit.source, unit.key) = (unit_session.source, unit_session.key) WHERE id = ?"""
    with suppress(NotFoundError):
        for cwd, path, stamp in store.rows(sql, (lookup.session_id(store, session),)) if session else ():
            # A reader may add to the stamp of a file.
            if not (unit := file_unit("", "", path)) or stamp.startswith(unit.stamp):
                return None
            directory = cwd if cwd and os.path.isdir(cwd) else directory
    return paths.checkout_root(directory)


def written(store: Store, thread: Thread, directory: str, markdown: str) -> Handoff:
    return Handoff(markdown, list(thread.spans), thread.branch, _directory(store, thread, directory))


def chosen_thread(store: Store, directory: str, session: str | None, branch: str | None, pr: int | None) -> Thread:
    """With nothing named, that of the directory's branch; on a long-lived branch, that of its latest session."""
    if sum(one is not None for one in (session, branch, pr)) > 1:
        raise RefusedError("Give only one of a session, a branch and a pull request")
    if session is not None:
        return of_session(store, session)
    if not os.path.isdir(directory):
        raise NotFoundError(f"{directory} is not a directory")
    repository_id = lookup.repository_here(store, directory)
    if pr is not None:
        return _of_pull_request(store, repository_id, pr)
    name = branch if branch is not None else branches.current(directory)
    if name not in trunks_of(store, repository_id):
        return of_branch(store, repository_id, str(name))
    # The default branch may have had another name.
    names = [name] if branch else [name, None]
    found = (store.value(_LATEST, (repository_id, one, paths.current_root(directory))) for one in names)
    if not (latest := next(filter(None, found), None)):
        raise _no_session(store, repository_id, name)
    return of_session(store, latest)


def _no_session(store: Store, repository_id: str | None, branch: str | None) -> NotFoundError:
    recent = ", ".join(store.column(_RECENT_BRANCHES, (repository_id,)))
    if branch and recent:
        return NotFoundError(f"No session has worked on the branch {branch}. The latest were on: {recent}")
    return NotFoundError("No session of this project has been read, so there is nothing to hand over")


def of_branch(store: Store, repository_id: str | None, branch: str, until: str | None = None) -> Thread:
    spans: dict[str, list[tuple[int, int]]] = {}
    for session_id, first, last in store.rows(_ON_BRANCH, (branch, repository_id, until)):
        spans.setdefault(session_id, []).append((first, last))
    if not spans:
        raise _no_session(store, repository_id, branch)
    planning = [one for one in threads.lineage(store, next(iter(spans)))[:-1] if not threads.branch_of(store, one)]
    return Thread(repository_id, branch, {**dict.fromkeys(planning), **spans})


def of_session(store: Store, prefix: str) -> Thread:
    """The whole session, after what its thread had done when it ended."""
    # Its last record may be later than its last turn, and than the start of the session that carries its plan on.
    sql = """SELECT id, repository_id, coalesce((SELECT max(ts) FROM turn_row WHERE session_id = session.id), ended_at)
        FROM session
        WHERE id IN (SELECT root_id FROM session WHERE id = ?1 UNION SELECT ?1) ORDER BY is_top_level DESC LIMIT 1"""
    [(session_id, repository_id, ended_at)] = store.rows(sql, (lookup.session_id(store, prefix),))
    branch = threads.branch_of(store, session_id)
    earlier: dict[str, list[tuple[int, int]] | None] = dict.fromkeys(threads.lineage(store, session_id))
    if branch:
        sql = "SELECT seq FROM turn_row WHERE session_id = ? AND coalesce(ts <= ?, true) ORDER BY seq DESC LIMIT 1"
        for other, spans in of_branch(store, repository_id, branch, ended_at).spans.items():
            reached = store.value(sql, (other, ended_at)) or 0
            earlier.pop(other, None)
            earlier[other] = [(first, min(last, reached)) for first, last in spans or [(0, reached)]]
    del earlier[session_id]
    return Thread(repository_id, branch, {**earlier, session_id: None})


def _of_pull_request(store: Store, repository_id: str, number: int) -> Thread:
    from axctl.costs.shares import pull_request_branches
    from axctl.sessions.pull_requests import own_links

    if not (links := [one for one in own_links(store, repository_id) if one.number == number]):
        raise NotFoundError(f"No session of this project opened or linked pull request #{number}. Try --branch.")
    branch = pull_request_branches(store, links, trunks_of(store, repository_id)).get(number)
    if branch and store.rows(_ON_BRANCH, (branch, repository_id, None)):
        return of_branch(store, repository_id, branch)
    return of_session(store, links[-1].session_id)


def story_of(store: Store, session_id: str) -> Story:
    story = Story()
    story.add(evidence.load(store, session_id, "turns", "calls", "files", "plans", "pull_requests"))
    return story


def where_it_ended(store: Store, session_id: str) -> list[str]:
    """The last of one session, in a few lines."""
    story = story_of(store, session_id)
    said = [f"The person's last words: {quote.shown(300)}" for quote in quotes(story)[-1:]]
    last = Story(replies=story.replies[-1:])
    words = excerpts.joined(excerpts.best(list(excerpts.passages(last, 0, 1)), 500))
    return [
        *said,
        *([f'The agent\'s last words: "{words}"'] if words else []),
        *ending.open_items(story),
        *ending.state([story]),
    ]


def _chapter(store: Store, session_id: str, spans: list[tuple[int, int]] | None) -> Chapter:
    [(source, title)] = store.rows("SELECT source, label FROM session WHERE id = ?", (session_id,))
    story, retro = story_of(store, session_id), retros.current(store, session_id)
    told = story if spans is None else story.within(spans)
    # A retro is about the end of its session.
    is_about_it = retro and retro.source != "heuristic" and told.positions[-1:] == story.positions[-1:]
    children = dict(store.rows("SELECT spawn_call_id, id FROM session WHERE parent_id = ?", (session_id,)))
    short = short_ids(store, children.values())
    subagents = {call: short[child] for call, child in children.items()}
    own_title = title if title and told.positions[:1] == story.positions[:1] else ""
    name = short_id(store, session_id)
    return Chapter(session_id, name, agent_name(source), own_title, told, retro if is_about_it else None, subagents)


def work_of(store: Store, thread: Thread, directory: str, max_chars: int) -> Work:
    if max_chars < LEAST_CHARACTERS:
        raise RefusedError(f"A handoff needs at least {LEAST_CHARACTERS:,} characters")
    first, *rest = thread.spans
    read = [first, *rest[-max(1, max_chars // _CHARACTERS_PER_SESSION - 1) :]]
    chapters = [_chapter(store, one, thread.spans[one]) for one in read]
    # One that was opened and closed again is not where the work ended.
    chapters = [one for one in chapters if one.story.said or one.story.replies] or chapters[-1:]
    title = thread.branch or excerpts.typed(chapters[-1].title) or chapters[-1].short_id
    return Work(title, chapters, _since(store, thread, directory, chapters[-1]), len(thread.spans) - len(read))


def _since(store: Store, thread: Thread, directory: str, last: Chapter) -> list[str]:
    checkouts = (_directory(store, thread, directory), *store.column(_CHECKOUTS, (thread.repository_id, None)))
    if not (
        root := next(filter(None, (paths.checkout_root(one) for one in checkouts if one and os.path.isdir(one))), None)
    ):
        return []
    sessions = (json.dumps(list(thread.spans)),)
    branch = thread.branch or store.value(
        "SELECT branch FROM stretch WHERE session_id = ? ORDER BY first_seq DESC", (last.id,)
    )
    own = (set(store.column(sql, sessions)) for sql in (_OWN_COMMITS, _OWN_FILES))
    return since(root, branch, last.story.ended_at, *own)


def _directory(store: Store, thread: Thread, directory: str) -> str | None:
    [(cwd, checkout_id)] = store.rows("SELECT cwd, checkout_id FROM session WHERE id = ?", (list(thread.spans)[-1],))
    is_here = os.path.isdir(directory) and lookup.repository_at(store, directory) == thread.repository_id
    if not thread.branch:
        return directory if is_here and paths.current_root(directory) == paths.current_root(cwd or directory) else cwd
    candidates = [*([directory] * is_here), *store.column(_CHECKOUTS, (thread.repository_id, checkout_id))]
    found: str | None = next(
        (one for one in candidates if os.path.isdir(one) and branches.current(one) == thread.branch), cwd
    )
    return found

"""Where did this come up before?"""

from dataclasses import dataclass

from axctl.errors import RefusedError
from axctl.queries.common import NextStep
from axctl.queries.sessions import open_step
from axctl.rules import search
from axctl.rules.text import one_line
from axctl.store.database import Store

_SNIPPET = 160


@dataclass(frozen=True)
class Hit:
    session_id: str
    turn_id: str
    turn_seq: int
    source: str
    role: str
    project: str | None
    ts: str | None
    snippet: str


@dataclass(frozen=True)
class Recall:
    q: str
    scope: str
    hits: list[Hit]
    total_count: int
    # False when no turn holds every word, and hits are ranked by those that do occur.
    matched_all_words: bool
    next: list[NextStep]


_MATCHES = """
    FROM turn_search JOIN turn ON turn.row = turn_search.rowid JOIN session ON session.id = session_id
    LEFT JOIN repository ON repository.id = repository_id
    WHERE turn_search MATCH :match AND (:repository IS NULL OR repository_id = :repository)"""


def _snippet(text: str, terms: list[str]) -> str:
    lowered = text.lower()
    found = min((at for term in terms if (at := lowered.find(term.lower())) >= 0), default=0)
    start = max(0, found - _SNIPPET // 3)
    return ("…" if start else "") + one_line(text[start:], _SNIPPET)


def recall(store: Store, query: str, *, repository_id: str | None = None, limit: int = 50) -> Recall:
    if not (terms := search.terms(query)):
        raise RefusedError("The query has no word to search for")
    for need_all in (True, False):
        parameters = {"match": search.match_expression(terms, need_all=need_all), "repository": repository_id}
        if count := store.value(f"SELECT count(*) {_MATCHES}", parameters):
            break
    rows = store.dicts(
        f"""SELECT session_id, turn.id AS turn_id, seq AS turn_seq, source, role, name AS project, ts,
        turn.text AS snippet {_MATCHES} ORDER BY rank, ts DESC LIMIT :limit""",
        parameters | {"limit": limit},
    )
    hits = [Hit(snippet=_snippet(row.pop("snippet"), terms), **row) for row in rows]
    steps = [open_step(hit.session_id) for hit in hits[:1]]
    return Recall(query, "here" if repository_id else "all", hits, count, need_all or not count, steps)

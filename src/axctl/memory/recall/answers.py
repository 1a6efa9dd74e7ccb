"""The few sessions that answer a query, each with what was asked and what was concluded."""

from dataclasses import dataclass

from axctl.memory.passages import passage, stem, with_opening
from axctl.memory.recall.ranking import Ranked
from axctl.store.database import Store

# The characters for each exchange of each session. The first sessions are the likeliest, and get more room.
_ROOM = ((1400, 900, 700), (800, 500), (600,), (350,), (350,))
MOST_ANSWERS = len(_ROOM)
_PROMPT_ROOM = 240
_SHORTEST_CONCLUSION = 80
_SHORTEST_ID = 8
_PROMPT = "kind IN ('human', 'subagent_task', 'wrapper_instruction') AND replies_to IS NULL"
_SESSION = """
    SELECT session.id AS session_id, parent_id, source, label AS summary, branch, started_at AS ts,
        (SELECT name FROM repository WHERE id = repository_id) AS project
    FROM session WHERE id = ?"""
_WORDS = """
    SELECT seq, ts, coalesce(nullif(turn_words.text, ''), turn_row.text) FROM turn_row JOIN turn_words USING (row)
    WHERE row = ?"""
_OPENING = f"SELECT row FROM turn_row WHERE session_id = ? AND seq = ? AND {_PROMPT}"
# The agent's last words before the next prompt; a short sign-off is passed over.
_CONCLUSION = f"""
    SELECT row FROM turn WHERE session_id = ?1 AND role = 'assistant' AND text != '' AND seq >= ?2
        AND seq < coalesce((SELECT min(seq) FROM turn WHERE session_id = ?1 AND seq > ?2 AND {_PROMPT}), 1 << 60)
    ORDER BY octet_length(text) < {_SHORTEST_CONCLUSION}, seq DESC LIMIT 1"""
_FIRST_EXCHANGE = f"SELECT seq, row FROM turn WHERE session_id = ? ORDER BY NOT ({_PROMPT}), seq LIMIT 1"
_WITH_ID = "SELECT id FROM session WHERE id >= ?1 AND id < ?1 || x'ff' AND (id = ?1 OR ?2) ORDER BY id LIMIT 5"


@dataclass(frozen=True)
class QuotedExchange:
    """A prompt and what came of it."""

    # The turn that matches best.
    turn_seq: int
    ts: str | None
    # The prompt, the passage that matches best unless it is in one of the other two, and the agent's last words.
    asked: str | None
    found: str | None
    concluded: str | None

    @property
    def parts(self) -> list[tuple[str, str]]:
        named = {"Asked": self.asked, "Found": self.found, "Concluded": self.concluded}
        return [(name, part) for name, part in named.items() if part]


@dataclass(frozen=True)
class Answer:
    """A session, with its best exchanges."""

    session_id: str
    parent_id: str | None
    source: str
    project: str | None
    branch: str | None
    # The name of the session.
    summary: str | None
    ts: str | None
    turn_seq: int | None
    # Best first.
    exchanges: list[QuotedExchange]
    # Those as plain text.
    text: str


def named_sessions(store: Store, terms: list[str]) -> list[Ranked]:
    """The sessions whose id, or the start of it, is in the query."""
    found = []
    for term in (term.strip("?!.,:;()`'") for term in terms):
        if not term.isalpha() or len(terms) == 1:
            is_enough = len(term) >= _SHORTEST_ID or (len(terms) == 1 and len(term) >= 4 and not term.isalpha())
            found += store.column(_WITH_ID, (term, is_enough and any(map(str.isdigit, term))))
    return [Ranked(one, store.rows(_FIRST_EXCHANGE, (one,))) for one in dict.fromkeys(found)]


def _quoted(
    store: Store, session_id: str, first_seq: int, best: int, weights: dict[str, float], room: int
) -> QuotedExchange:
    def words(row: int | None) -> str:
        return "" if row is None else str(best_words if row == best else store.rows(_WORDS, (row,))[0][2])

    [(seq, ts, best_words)] = store.rows(_WORDS, (best,))
    opening, closing = (store.value(sql, (session_id, first_seq)) for sql in (_OPENING, _CONCLUSION))
    asked = passage(words(opening), weights, max(room // 2, _PROMPT_ROOM) if best == opening else _PROMPT_ROOM)
    found = "" if best in (opening, closing) else passage(best_words, weights, room * 2 // 3)
    concluded = with_opening(words(closing), weights, room - len(found) // 2)
    return QuotedExchange(seq, ts, asked or None, found or None, concluded or None)


def answer(store: Store, session: Ranked, rarities: dict[str, float], place: int) -> Answer:
    weights = {stem(term): rarity for term, rarity in rarities.items()}
    exchanges = [
        _quoted(store, session.session_id, first_seq, best, weights, room)
        for (first_seq, best), room in zip(session.exchanges, _ROOM[place], strict=False)
    ]
    [about] = store.dicts(_SESSION, (session.session_id,))
    about |= {"turn_seq": exchanges[0].turn_seq, "ts": exchanges[0].ts} if exchanges else {"turn_seq": None}
    text = "\n\n".join("\n".join(f"{name}: {part}" for name, part in one.parts) for one in exchanges)
    return Answer(**about, exchanges=exchanges, text=text)

"""Which sessions answer a query, and in which exchange.

The best single turns name the candidates. A question's words are seldom all in one turn, so each candidate is then
scored in several ways. Each way counts the same, as a share of the best candidate's score.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple, TypeVar

from axctl.base import search
from axctl.base.period import Period
from axctl.memory.recall.sources import SmallIndex
from axctl.store.database import Store
from axctl.store.scope import during

Key = TypeVar("Key", bound=Hashable)

# BM25's usual constants.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
_NEARBY_WORDS = 8
_MOST_TERMS = 16
_CANDIDATES = "(SELECT value FROM json_each(:sessions))"
_TURNS = f"""
    SELECT row, session_id, seq, kind IN ('human', 'subagent_task', 'wrapper_instruction') AND replies_to IS NULL,
        octet_length(text) > 0
    FROM turn WHERE session_id IN {_CANDIDATES} AND {during()}
    ORDER BY session_id, seq"""
_MATCHES = """
    SELECT wanted.key, turn_search.rowid, -rank FROM json_each(:expressions) AS wanted CROSS JOIN turn_search
    WHERE turn_search MATCH wanted.value AND +turn_search.rowid IN (SELECT value FROM json_each(:rows))"""
_COMMITS = f"""
    SELECT session_id, max(-rank) FROM commit_search CROSS JOIN produced USING (repository_id, sha)
    WHERE commit_search MATCH :match AND confidence != 'low' AND +session_id IN {_CANDIDATES} GROUP BY 1"""


class Exchange(NamedTuple):
    """A prompt, and all that follows until the next."""

    session_id: str
    first_seq: int


class Ranked(NamedTuple):
    session_id: str
    # Its best exchanges, best first: the `seq` that starts each, and the `row` of the turn in it that matches best.
    exchanges: list[tuple[int, int]]


def rarities(store: Store, terms: Sequence[str]) -> dict[str, float]:
    """The inverse document frequency of each term that occurs, as FTS5 has it."""
    turns = store.value("SELECT count(*) FROM turn_search_docsize")
    count = "SELECT count(*) FROM turn_search WHERE turn_search MATCH ?"
    holding = {term: store.value(count, (search.match_expression([term]),)) for term in terms}
    found = {term: max(1e-6, log((turns - some + 0.5) / (some + 0.5))) for term, some in holding.items() if some}
    rarest = sorted(found, key=found.__getitem__, reverse=True)[:_MOST_TERMS]
    return {term: rarity for term, rarity in found.items() if term in rarest}


def _as_one_text(
    matches: list[dict[int, float]], weights: list[float], group: Mapping[int, Key], sizes: Counter[Key]
) -> dict[Key, float]:
    """BM25 of groups of turns. A turn's own score stands for how often it has the term, which discounts long ones."""
    scores: defaultdict[Key, float] = defaultdict(float)
    usual = max(1, sizes.total()) / len(sizes)
    for found, weight in zip(matches, weights, strict=True):
        frequencies: defaultdict[Key, float] = defaultdict(float)
        for row, score in found.items():
            frequencies[group[row]] += score / weight
        for key, frequency in frequencies.items():
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * sizes[key] / usual)
            scores[key] += weight * frequency / (frequency + damping)
    return scores


def _summed(parts: Sequence[Mapping[Key, float]]) -> dict[Key, float]:
    total: defaultdict[Key, float] = defaultdict(float)
    for part in parts:
        for key, score in part.items():
            total[key] += score
    return total


def _shares(scores: Mapping[Key, float]) -> dict[Key, float]:
    most = max(scores.values(), default=0) or 1
    return {key: score / most for key, score in scores.items()}


def _best_of_each(scores: Mapping[int, float], session_of: Mapping[int, str]) -> dict[str, float]:
    best: dict[str, float] = {}
    for row, score in scores.items():
        best[session_of[row]] = max(score, best.get(session_of[row], 0))
    return best


def _by_title(store: Store, candidates: dict[str, object], match: str) -> dict[str, float]:
    titles = store.dicts(f"SELECT id, coalesce(label, '') AS text FROM session WHERE id IN {_CANDIDATES}", candidates)
    return {row["id"]: score for row, score in SmallIndex(titles).scored(match)}


def ranked(
    store: Store, session_ids: list[str], weights: dict[str, float], period: Period, *, is_keywords: bool
) -> list[Ranked]:
    """The candidates, best first. Ties keep their order. `is_keywords` says that each has a turn with every term."""
    candidates: dict[str, object] = {**period.parameters, "sessions": json.dumps(session_ids)}
    exchange_of: dict[int, Exchange] = {}
    exchange_sizes, session_sizes, current = Counter[Exchange](), Counter[str](), Exchange("", 0)
    for row, session_id, seq, is_prompt, has_text in store.rows(_TURNS, candidates):
        if is_prompt or session_id != current.session_id:
            current = Exchange(session_id, seq)
        exchange_of[row] = current
        exchange_sizes[current] += has_text
        session_sizes[session_id] += has_text
    session_of = {row: exchange.session_id for row, exchange in exchange_of.items()}

    terms, rarity = list(weights), list(weights.values())
    nearby = [search.near_expression(pair, _NEARBY_WORDS) for pair in pairwise(terms)]
    expressions = [*(search.match_expression([term]) for term in terms), *nearby]
    found: list[dict[int, float]] = [{} for _ in expressions]
    wanted = {"expressions": json.dumps(expressions), "rows": json.dumps(list(exchange_of))}
    for index, row, score in store.rows(_MATCHES, wanted):
        found[index][row] = score
    singles, pairs = found[: len(terms)], found[len(terms) :]

    by_turn, any_term = _summed(singles), search.match_expression(terms, need_all=False)
    exchanges = _as_one_text(singles, rarity, exchange_of, exchange_sizes)
    by_exchange = {row: exchanges[exchange_of[row]] for row in by_turn}
    ways = (
        _best_of_each(by_turn, session_of),
        _best_of_each(by_exchange, session_of),
        _as_one_text(singles, rarity, session_of, session_sizes),
        _summed([_best_of_each(pair, session_of) for pair in pairs]),
        _by_title(store, candidates, any_term),
        {} if is_keywords else dict(store.rows(_COMMITS, candidates | {"match": any_term})),
    )
    scores = _summed([_shares(way) for way in ways])
    turn_scores = _summed([_shares(by_turn), _shares(by_exchange)])
    best: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for row in sorted(turn_scores, key=turn_scores.__getitem__, reverse=True):
        own = best[session_of[row]]
        if not own or turn_scores[row] >= turn_scores[next(iter(own.values()))] / 2:
            own.setdefault(exchange_of[row].first_seq, row)
    in_order = sorted(session_ids, key=lambda one: -scores.get(one, 0))
    return [Ranked(one, list(best[one].items())) for one in in_order if best[one]]

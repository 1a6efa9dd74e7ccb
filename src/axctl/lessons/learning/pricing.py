"""What learning is likely to cost. It imports no model code, so that a listing can end with the offer."""

from dataclasses import dataclass

from axctl.base import clock
from axctl.base.output import dollars, wrapped
from axctl.base.steps import NextStep, step
from axctl.base.text import counted
from axctl.lessons.learning.turns import NOT_OUR_OWN
from axctl.store.database import Store
from axctl.store.lookup import repository_at

# Chat mixed with code and JSON is denser than prose.
_CHARACTERS_PER_TOKEN = 3.5
# Too few turns to hold a wish that recurs.
_WORTH_READING = 20
_UNREAD = f"""
    SELECT count(*), total(min(length(text), 500) + 110), count(DISTINCT repository_id)
    FROM session JOIN turn ON session_id = session.id
    WHERE kind = 'human' AND repository_id = ifnull(?, repository_id) AND {NOT_OUR_OWN}
    AND NOT EXISTS (SELECT 1 FROM learn_done WHERE step = 'read' AND key = turn.id)"""
_LATEST_MODELS = """
    SELECT model FROM session WHERE model NOT NULL AND is_top_level AND source = ifnull(?, source)
    ORDER BY started_at DESC LIMIT 20"""
_RATES = """
    SELECT input, output FROM price WHERE model = ?1 AND above_tokens < 0 AND since <= ?2 AND input NOT NULL
    AND output NOT NULL ORDER BY since DESC LIMIT 1"""


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input + other.input, self.output + other.output)


@dataclass(frozen=True)
class Rates:
    """USD per million tokens."""

    model: str
    input: float
    output: float

    def cost(self, tokens: Tokens) -> float:
        return (tokens.input * self.input + tokens.output * self.output) / 1e6


@dataclass(frozen=True)
class Offer:
    turns: int
    tokens: int
    cost_usd: float | None
    text: str
    step: NextStep


def tokens_in(characters: float) -> int:
    return round(characters / _CHARACTERS_PER_TOKEN)


def later_steps(tokens_read: int) -> Tokens:
    """Merging and correcting, whose size depends on answers that are not in yet."""
    return Tokens(15_000 + tokens_read // 5, 6_000)


def likely_rates(store: Store, harness: str | None = None) -> Rates | None:
    """An agent does not say which model it will use, so take the dearest of late. None if the usual has no price."""
    latest = store.column(_LATEST_MODELS, (harness,))
    known = {model: found for model in set(latest) if (found := rates(store, model))}
    if max(latest, key=latest.count, default=None) not in known:
        return None
    return max(known.values(), key=lambda one: (one.cost(Tokens(5, 1)), one.model))


def rates(store: Store, model: str | None) -> Rates | None:
    if not model:
        return None
    if found := store.rows(_RATES, (model, clock.now())):
        return Rates(model, *found[0])
    from axctl.costs.prices import Catalog

    listed = Catalog().find(model)
    bands = [band for band in listed[0].bands if band.since <= clock.now() and band.above_tokens < 0] if listed else []
    band = max(bands, key=lambda band: band.since, default=None)
    return (
        Rates(model, band.input, band.output) if band and band.input is not None and band.output is not None else None
    )


def offer(store: Store, repository_id: str | None) -> Offer | None:
    """For one repository, or with None for all. None when too little is unread to be worth a run."""
    ((turns, characters, projects),) = store.rows(_UNREAD, (repository_id,))
    if turns < _WORTH_READING:
        return None
    read = tokens_in(characters)
    tokens = sum(
        (later_steps(read // projects) + Tokens(12_000, 5_000) for _ in range(projects)), Tokens(read, read // 5)
    )
    priced = likely_rates(store)
    cost = priced.cost(tokens) if priced else None
    size = f"about {dollars(cost)}" if cost else f"about {counted(round(tokens.input, -3), 'token')}"
    text = f"Your own agent can read the {counted(turns, 'turn')} that you typed for what you keep saying: {size}."
    action = step("It asks before it sends anything", "learn", all=repository_id is None)
    return Offer(turns, tokens.input + tokens.output, cost, text, action)


def closing_offer(store: Store, directory: str) -> str | None:
    """The last lines of a listing: for the repository at `directory`, or for all when that has no session."""
    here = store.value(
        "SELECT repository_id FROM session WHERE repository_id = ? LIMIT 1", (repository_at(store, directory),)
    )
    found = offer(store, here)
    return f"{wrapped(found.text)}\n  {found.step.command}  # {found.step.description}" if found else None

"""Keeping a price for every model in the graph."""

import json

import msgspec
from msgspec.structs import asdict

from axctl.base.model_names import plain_name
from axctl.base.records import RecordedCost
from axctl.costs import prices
from axctl.store import marks
from axctl.store.database import Store

# The usual proportions of the five rates, as in the view `usage_terms`. They move cost only within a session.
_WEIGHTS = (1, 5, 0.1, 1.25, 2)
_ROOTS = """
    SELECT id, recorded_costs FROM session WHERE recorded_costs NOT NULL
        AND id IN (SELECT root_id FROM session WHERE id IN (SELECT value FROM json_each(?)))"""
_OF_ROOT = "session_id IN (SELECT id FROM session WHERE root_id = ?)"
_SHARE = f"""
    UPDATE usage_row SET recorded_cost_usd = ? * input_tokens + ? * output_tokens + ? * cache_read_tokens
        + ? * cache_write_5m_tokens + ? * cache_write_1h_tokens
    WHERE model = ? AND {_OF_ROOT}"""


def share_out(store: Store, changed: list[str]) -> None:
    """The record's own tokens give the rates, so it does not matter which requests it covers."""
    for root_id, recorded in store.rows(_ROOTS, (json.dumps(changed),)):
        costs = {plain_name(one.model): one for one in msgspec.json.decode(recorded, type=list[RecordedCost])}
        with store.transaction():
            for model in store.column(f"SELECT DISTINCT model FROM usage_row WHERE {_OF_ROOT}", (root_id,)):
                if cost := costs.get(plain_name(model or "")):
                    weight = sum(tokens * share for tokens, share in zip(cost.tokens, _WEIGHTS, strict=True))
                    store.run(_SHARE, (*(share * cost.cost_usd / weight for share in _WEIGHTS), model, root_id))


_UNSEEN = """
    SELECT DISTINCT model FROM usage_row
    WHERE session_id IN (SELECT value FROM json_each(?))
        AND model NOT IN (SELECT model FROM price) AND model NOT NULL"""
_INSERT = """
    INSERT OR REPLACE INTO price VALUES (:model, :since, :above_tokens, :until, :up_to_tokens, :input, :output,
        :cache_read, :cache_write_5m, :cache_write_1h, :multiplier, :source, :context_window, :tiers)"""


def is_outdated(store: Store) -> bool:
    """Whether the tables or settings have changed since the graph was priced, or a model has been added."""
    seen = store.value("SELECT revision FROM stage_mark WHERE stage = 'pricing'") or 0
    changed = store.column("SELECT id FROM session WHERE revision > ?", (seen,))
    has_new_model = store.value(_UNSEEN, (json.dumps(changed),)) is not None
    return has_new_model or store.value("SELECT stamp FROM price_basis") not in (None, prices.stamp())


def update(store: Store) -> int:
    """Price new models, or all of them when prices have changed. Gives the number priced."""
    stamp = prices.stamp()
    with marks.changed_sessions(store, "pricing") as changed:
        share_out(store, changed)
        is_current = store.value("SELECT stamp FROM price_basis") == stamp
        models = set(store.column(_UNSEEN, (json.dumps(changed),)))
        if not is_current:
            models.update(store.column("SELECT model FROM price"))
        if not models:
            return 0
        catalog = prices.Catalog()
        with store.transaction():
            if not is_current:
                # Lessons hold the cost of their mistakes.
                store.run("DELETE FROM stage_mark WHERE stage = 'lessons'; DELETE FROM price; DELETE FROM price_basis")
                store.run("INSERT INTO price_basis VALUES (?)", (stamp,))
            for model in models:
                _store_price(store, catalog, model)
    return len(models)


def _store_price(store: Store, catalog: prices.Catalog, model: str) -> None:
    if not (found := catalog.find(model)):
        store.run("INSERT OR REPLACE INTO price (model) VALUES (?)", (model,))
        return
    listing, source = found
    multiplier = catalog.priority_multiplier(listing)
    shared = {"model": model, "source": source, "context_window": listing.context_window, "multiplier": multiplier}
    shared["tiers"], regional = json.dumps(listing.tier_multipliers), catalog.regional_multiplier(model, listing)
    for band in listing.bands:
        later = (other.since for other in listing.bands if other.since > band.since)
        tiers = (other.above_tokens for other in listing.bands if other.since == band.since)
        longer = (tokens for tokens in tiers if tokens > band.above_tokens)
        ends = {"until": min(later, default=None), "up_to_tokens": min(longer, default=None)}
        store.run(_INSERT, {**asdict(band.times(regional)), **shared, **ends})

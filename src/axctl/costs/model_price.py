"""What does a model cost?"""

from dataclasses import dataclass

from axctl.base import clock
from axctl.costs import prices
from axctl.store.database import Store


@dataclass(frozen=True)
class Price:
    """Today's rates in USD per million tokens, for prompts up to `long_context_above` tokens."""

    provider: str
    model: str
    input: float | None
    output: float | None
    cache_read: float | None
    cache_write: float | None
    cache_write_1h: float | None
    long_context_above: int | None
    priority_multiplier: float
    context_window: int | None
    source: str
    source_date: str | None
    in_use: bool


@dataclass(frozen=True)
class Prices:
    prices: list[Price]
    total_count: int
    # Models in the graph that no list holds.
    unpriced_models: list[str]


def list_prices(store: Store, query: str = "", *, limit: int = 30) -> Prices:
    """The prices in force, those of the graph's models first."""
    catalog, today = prices.Catalog(), clock.now()
    used = {model: catalog.find(model) for model in store.column("SELECT DISTINCT model FROM price")}
    in_use = {(found[0].provider, found[0].model) for found in used.values() if found}
    rows: dict[tuple[str, str], Price] = {}
    for price_list in catalog.lists:
        for listing in price_list.listings:
            key = (listing.provider, listing.model)
            if key in rows or not any(query.casefold() in name.casefold() for name in key):
                continue
            since = max(band.since for band in listing.bands if band.since <= today)
            base, *tiers = (band for band in listing.bands if band.since == since)
            rates = (base.input, base.output, base.cache_read, base.cache_write_5m, base.cache_write_1h)
            terms = (tiers[0].above_tokens if tiers else None, catalog.priority_multiplier(listing))
            origin = (price_list.source, price_list.dated)
            rows[key] = Price(*key, *rates, *terms, listing.context_window, *origin, key in in_use)
    ordered = sorted(rows.values(), key=lambda price: not price.in_use)
    return Prices(ordered[:limit], len(ordered), [model for model, found in used.items() if not found])

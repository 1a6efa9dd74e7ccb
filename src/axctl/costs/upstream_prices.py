"""The table of genai-prices, as plain listings."""

from datetime import UTC, date, datetime, time
from functools import cache

import genai_prices
from genai_prices import types

from axctl.base import clock
from axctl.base.errors import AxError
from axctl.costs.prices import Band, Listing, PriceList

_RATES = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
_PRIORITY = ({"service_tier": "priority"}, {"service_tier": "fast"}, {"speed": "fast"})
_TIERS = ("flex", "ultrafast")
# The table leaves out a fast mode that is no longer sold, but transcripts from its time remain.
_FORMER_PREMIUMS = {"claude-opus-4-6": 6, "claude-opus-4-7": 6}
# Other providers also list these makers' models, at their own prices.
_FIRST = ("anthropic", "openai", "google")
# A price that varies within the day is read at this hour, outside off-peak discounts.
_HOUR = time(8, tzinfo=UTC)


@cache
def bundled() -> PriceList:
    from genai_prices.data import providers

    return PriceList("bundled", f"v{genai_prices.__version__}", _listings(providers))


def fetch(url: str | None) -> PriceList:
    updater = genai_prices.UpdatePrices(url=url) if url else genai_prices.UpdatePrices()
    try:
        snapshot = updater.fetch()
    except Exception as error:  # The library passes on the errors of its HTTP client and its parser.
        reason = str(error).partition("\n")[0]
        raise AxError(f"Prices could not be fetched from {updater.url}: {reason}. The old ones were kept") from error
    return PriceList("refreshed", clock.now()[:10], _listings(snapshot.providers if snapshot else []))


def _listings(providers: list[types.Provider]) -> list[Listing]:
    ordered = sorted(providers, key=lambda one: _FIRST.index(one.id) if one.id in _FIRST else len(_FIRST))
    listings = (_listing(provider, model) for provider in ordered for model in provider.models)
    return [listing for listing in listings if any(band.input is not None for band in listing.bands)]


def _listing(provider: types.Provider, model: types.ModelInfo) -> Listing:
    conditions = [price.constraint for price in model.prices] if isinstance(model.prices, list) else []
    starts = sorted({one.start_date for one in conditions if isinstance(one, types.StartDateConstraint)})
    bands = []
    for start in (date.min, *starts):
        prices = vars(model.get_prices(datetime.combine(start, _HOUR)))
        rates = [prices.get(name) for name in _RATES]
        tiers = {tier.start for rate in rates if isinstance(rate, types.TieredPrices) for tier in rate.tiers}
        for above in (-1, *sorted(tiers)):
            band = Band("" if start == date.min else start.isoformat(), above, *(_rate(rate, above) for rate in rates))
            if provider.id == "anthropic" and band.cache_write_1h is None and band.input:
                band.cache_write_1h = 2 * band.input
            bands.append(band)
    is_maker = provider.model_match is not None
    priority = next(filter(None, (_premium(model, one) for one in _PRIORITY)), _FORMER_PREMIUMS.get(model.id, 1))
    others = {tier: premium for tier in _TIERS if (premium := _premium(model, {"service_tier": tier}))}
    aliases = _aliases(model.match)
    return Listing(provider.id, model.id, is_maker, aliases, model.context_window, priority, bands, others)


def _rate(price: object, above_tokens: int) -> float | None:
    if isinstance(price, types.TieredPrices):
        price = [price.base, *(tier.price for tier in price.tiers if tier.start <= above_tokens)][-1]
    return None if price is None else float(str(price))


def _premium(model: types.ModelInfo, context: dict[str, str]) -> float | None:
    """How many times the standard price a kind of request costs; None when it has no price of its own."""
    if not any(variant.when == context for variant in model.price_variants or ()):
        return None
    latest = datetime.combine(date.max, _HOUR)
    standard, own = (_rate(model.get_prices(latest, one).input_mtok, -1) for one in (None, context))
    return own / standard if standard and own else None


def _aliases(match: types.MatchLogic) -> list[str]:
    """The names that a matcher spells out. Its prefixes count only as whole names."""
    if isinstance(match, types.ClauseOr):
        return [alias for inner in match.or_ for alias in _aliases(inner)]
    if isinstance(match, types.ClauseEquals):
        return [match.equals.lower()]
    return [match.starts_with.lower()] if isinstance(match, types.ClauseStartsWith) else []

"""Price lists: the one bundled with genai-prices, a refreshed copy, and the user's own."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from axctl.base import config, paths
from axctl.base.errors import AxError, RefusedError
from axctl.base.model_names import is_regional_bedrock, plain_name

_FORMAT = 2
_REGIONAL_PREMIUM = 1.1
_USER = "(settings)"
_Rate = Annotated[float, Meta(ge=0, le=1e9)] | None


class Band(Struct, array_like=True):
    """USD per million tokens, from a day on, for requests whose prompt is longer than `above_tokens`."""

    since: str
    above_tokens: int
    input: float | None
    output: float | None
    cache_read: float | None
    cache_write_5m: float | None
    cache_write_1h: float | None

    def times(self, factor: float) -> "Band":
        since, above_tokens, *rates = msgspec.structs.astuple(self)
        return Band(since, above_tokens, *(rate and rate * factor for rate in rates))


class Listing(Struct, array_like=True):
    provider: str
    model: str
    # The provider makes models, and does not only host those of others.
    is_maker: bool
    aliases: list[str]
    context_window: int | None
    priority_multiplier: float
    bands: list[Band]
    # How many times the standard price each further service tier costs.
    tier_multipliers: dict[str, float] = {}


class PriceList(Struct):
    source: str
    # A day, or the version of genai-prices.
    dated: str | None
    listings: list[Listing]
    stamp: str = ""


class _Override(Struct, forbid_unknown_fields=True):
    same_as: str | None = None
    always_priority: bool = False
    input: _Rate = None
    output: _Rate = None
    cache_read: _Rate = None
    cache_write: _Rate = None
    cache_write_1h: _Rate = None


def _file_stamp(path: str) -> str:
    status = os.stat(path) if os.path.exists(path) else None
    return f"{status.st_size}:{status.st_mtime_ns}" if status else ""


def _bundled_stamp() -> str:
    spec = find_spec("genai_prices")
    assert spec and spec.origin
    return f"{_FORMAT}:{_file_stamp(os.path.join(os.path.dirname(spec.origin), 'data.py'))}"


def _path(source: str) -> str:
    return paths.data("prices", f"{source}.json")


def stamp() -> str:
    """Changes whenever a price may have."""
    settings = config.load()
    own = (settings.pricing_models, settings.pricing_priority_multiplier)
    return repr((_bundled_stamp(), _file_stamp(_path("refreshed")), own))


def _saved(source: str) -> PriceList | None:
    with suppress(FileNotFoundError, msgspec.DecodeError), open(_path(source), "rb") as file:
        return msgspec.json.decode(file.read(), type=PriceList)
    return None


def _save(prices: PriceList) -> PriceList:
    paths.data_directory("prices")
    paths.replace_file(_path(prices.source), msgspec.json.encode(prices))
    return prices


def bundled() -> PriceList:
    """genai-prices is slow to import, so its table is kept in a file until the package changes."""
    if (saved := _saved("bundled")) and saved.stamp == _bundled_stamp():
        return saved
    from axctl.costs import upstream_prices

    return _save(msgspec.structs.replace(upstream_prices.bundled(), stamp=_bundled_stamp()))


def refresh() -> PriceList:
    """Fetch the current table. When that fails, the old one stays."""
    from axctl.costs import upstream_prices

    fetched = upstream_prices.fetch(os.environ.get("AX_PRICES_URL"))
    if not fetched.listings:
        raise AxError("The fetched price table lists no model, so the old prices were kept")
    return _save(fetched)


def _names(listings: list[Listing]) -> Iterator[tuple[str, Listing]]:
    """The names that listings go by, the surest first."""
    yield from ((listing.model.lower(), listing) for listing in listings)
    yield from ((alias, listing) for listing in listings for alias in listing.aliases)
    # Shortest first, so that an undated name means the undated listing.
    for listing in sorted(listings, key=lambda listing: len(listing.model)):
        yield from ((plain_name(name), listing) for name in (listing.model, *listing.aliases))


class Catalog:
    """Every price list, in order of precedence."""

    def __init__(self) -> None:
        settings = config.load()
        self._multiplier = settings.pricing_priority_multiplier
        if not 0 <= self._multiplier < math.inf:
            raise RefusedError(f"{paths.config_file()}: pricing.priority_multiplier must be a positive number")
        self.lists = [*filter(None, [_saved("refreshed")]), bundled()]
        self._indexes: dict[tuple[str, bool], dict[str, Listing]] = {}
        overrides = [self._override(model, value) for model, value in settings.pricing_models.items()]
        self.lists.insert(0, PriceList("override", None, overrides))

    def find(self, model: str) -> tuple[Listing, str] | None:
        """A model's listing and the name of its list. A name never matches by prefix or family."""
        for is_maker in (True, False):
            for prices in self.lists:
                if (key := (prices.source, is_maker)) not in self._indexes:
                    listings = [listing for listing in prices.listings if listing.is_maker == is_maker]
                    self._indexes[key] = dict(reversed(list(_names(listings))))
                if found := self._indexes[key].get(model.lower()) or self._indexes[key].get(plain_name(model)):
                    return found, prices.source
        return None

    def regional_multiplier(self, model: str, listing: Listing) -> float:
        """Bedrock charges more within a region, except for the older models that it lists at their maker's price."""
        if not is_regional_bedrock(model) or listing.provider != "anthropic":
            return 1
        hosted = (one for prices in self.lists for one in prices.listings if one.model.startswith("regional."))
        own = next((one for one in hosted if plain_name(one.model) == plain_name(model)), None)
        return 1 if own and own.bands[0].input == listing.bands[0].input else _REGIONAL_PREMIUM

    def priority_multiplier(self, listing: Listing) -> float:
        return listing.priority_multiplier if listing.provider == _USER else self._chosen_multiplier(listing)

    def _chosen_multiplier(self, listing: Listing) -> float:
        return self._multiplier or listing.priority_multiplier

    def _override(self, model: str, value: object) -> Listing:
        where = f'{paths.config_file()}: [pricing.models."{model}"]'
        try:
            given = msgspec.convert(value, _Override)
        except msgspec.ValidationError as error:
            keys = ", ".join(_Override.__struct_fields__)
            raise RefusedError(f"{where}: {error}. Put the model's name in quotes; its keys are {keys}") from error
        found = self.find(given.same_as or model)
        if not found and (given.same_as or given.input is None or given.output is None):
            raise RefusedError(f"{where}: {given.same_as or model} has no listed price, so give input and output")
        base = found[0] if found else Listing("", model, True, [], None, 1, [Band("", -1, *[None] * 5)])
        multiplier = self._chosen_multiplier(base)
        factor = multiplier if given.always_priority else 1
        own = (given.input, given.output, given.cache_read, given.cache_write, given.cache_write_1h)
        bands = []
        for band in base.bands:
            since, above_tokens, *listed = msgspec.structs.astuple(band)
            rates = [theirs if mine is None else mine for mine, theirs in zip(own, listed, strict=True)]
            bands.append(Band(since, above_tokens, *rates).times(factor))
        return Listing(_USER, model, True, [], base.context_window, multiplier / factor, bands, base.tier_multipliers)

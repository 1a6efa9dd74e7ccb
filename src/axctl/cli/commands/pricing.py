"""`ax pricing`."""

import click

from axctl.cli.options import emit, json_flag, limit_flag, warn
from axctl.costs import prices
from axctl.costs import text as present
from axctl.costs.model_price import list_prices
from axctl.costs.repricing import priced_graph


@click.command("pricing")
@click.option("--query", default="", help="Only models or providers whose name holds this text.")
@click.option("--refresh", is_flag=True, help="Fetch the current genai-prices table first. This uses the network.")
@limit_flag(30)
@json_flag
def command(query: str, refresh: bool, limit: int, as_json: bool) -> None:
    """The prices that costs are worked out from."""
    if refresh:
        warn(f"Fetched {len(prices.refresh().listings):,} prices.")
    with priced_graph() as store:
        emit(list_prices(store, query, limit=limit), as_json, present.prices)

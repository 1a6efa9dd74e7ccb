"""Applying new prices to past requests, without an ingest."""

from axctl.ingest import pricing
from axctl.store import database
from axctl.store.database import Store


def priced_graph() -> Store:
    """The graph for reading, priced again first if the tables or settings have changed."""
    store = database.reading()
    if pricing.is_outdated(store):
        with database.writing() as writable:
            pricing.update(writable)
    return store

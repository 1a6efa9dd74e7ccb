"""Applying new prices to past requests, without an ingest."""

from axctl.costs import priced_models
from axctl.store import database
from axctl.store.database import Store


def priced_graph() -> Store:
    """The graph for reading, priced again first if the tables or settings have changed."""
    store = database.reading()
    if priced_models.is_outdated(store):
        with database.writing() as writable:
            priced_models.update(writable)
    return store

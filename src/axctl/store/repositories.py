"""Where the graph's repositories are."""

from axctl.store.database import Store


def known_places(store: Store) -> dict[str, dict[str, str]]:
    """What `briefing.place_of` looks a directory up in."""
    return {
        "paths": dict(store.rows("SELECT path, repository_id FROM checkout")),
        "aliases": dict(store.rows("SELECT name, repository_id FROM repository_alias")),
    }


def checkout_paths(store: Store) -> dict[str, list[str]]:
    """Each repository's checkouts, deepest first."""
    found: dict[str, list[str]] = {}
    for owner, path in store.rows("SELECT repository_id, path FROM checkout ORDER BY length(path) DESC, path"):
        found.setdefault(owner, []).append(path)
    return found

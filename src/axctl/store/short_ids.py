"""Session ids cut short for tables, so that each can still be pasted back."""

from axctl.store.database import Store

_SHORTEST = 8


def _to_tell_apart(own: str, other: str) -> int:
    return next(length for length in range(len(own) + 1) if length == len(own) or own[:length] != other[:length])


def short_session_ids(store: Store) -> dict[str, str]:
    ids = store.column("SELECT id FROM session ORDER BY id")
    padded = ["", *ids, ""]
    return {
        own: own[: max(_SHORTEST, _to_tell_apart(own, before), _to_tell_apart(own, after))]
        for before, own, after in zip(padded, ids, padded[2:], strict=False)
    }

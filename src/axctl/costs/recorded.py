"""Sharing out a cost that a harness recorded for a whole session among the session's requests."""

import json

import msgspec

from axctl.base.model_names import plain_name
from axctl.base.records import RecordedCost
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

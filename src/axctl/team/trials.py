"""Trials counted across machines. The server counts each arm, and the local verdict rules judge the counts."""

import re
from dataclasses import dataclass
from typing import Any

from axctl.improve import verdicts
from axctl.improve.verdicts import Rate
from axctl.lessons import team_trials
from axctl.lessons.decisions import VERDICTS
from axctl.team.membership import Membership
from axctl.team.server import Server

_ID = re.compile(rf"{team_trials.PREFIX}[0-9a-f]{{12}}")
_TRIALS = (
    "SELECT id, min(locked_verdict) AS verdict FROM ax.trial WHERE repository = %(repository)s GROUP BY id ORDER BY id"
)
# For each checkpoint, the first so many sessions of each arm.
_ARMS = """
    SELECT checkpoint, side, count(*) AS size, count(*) FILTER (WHERE is_hit) AS hits,
        count(*) FILTER (WHERE is_delivered) AS delivered, (sum(cost_usd) / count(*))::float AS cost_usd
    FROM unnest(%(checkpoints)s::integer[]) AS checkpoint, unnest(ARRAY['given', 'withheld']) AS side, LATERAL (
        SELECT is_hit, is_delivered, (SELECT sum(cost_usd) FROM ax.session
            WHERE repository = %(repository)s AND root_id = session_id) AS cost_usd
        FROM ax.assignment WHERE repository = %(repository)s AND trial = %(trial)s AND arm = side
        ORDER BY started_at, session_id LIMIT checkpoint) AS first
    GROUP BY checkpoint, side"""


@dataclass(frozen=True)
class Checkpoint:
    """The baseline is the withheld arm."""

    size: int
    hits: int
    baseline_hits: int
    delivered: int
    difference: float
    difference_low: float
    difference_high: float
    p: float | None
    cost_per_session_usd: float | None
    baseline_cost_per_session_usd: float | None
    suggestion: str
    reason: str


@dataclass(frozen=True)
class Measured:
    given: int
    withheld: int
    checkpoints: list[Checkpoint]


def locked_verdicts(server: Server, member: Membership) -> dict[str, str | None]:
    """Every trial, with None while it runs. A lock on any machine that started it ends it for all."""
    rows = server.rows(_TRIALS, repository=member.key)
    return {
        row["id"]: row["verdict"] for row in rows if _ID.fullmatch(row["id"]) and row["verdict"] in (None, *VERDICTS)
    }


def measure(server: Server, member: Membership, trial: str) -> Measured:
    rows = server.rows(_ARMS, repository=member.key, trial=trial, checkpoints=list(verdicts.CHECKPOINTS))
    arms = {(row["checkpoint"], row["side"]): row for row in rows}
    given, withheld = (arms.get((verdicts.CHECKPOINTS[-1], arm), {}).get("size", 0) for arm in ("given", "withheld"))
    reached = [size for size in verdicts.CHECKPOINTS if size <= min(given, withheld)]
    return Measured(given, withheld, [_checkpoint(arms[size, "withheld"], arms[size, "given"]) for size in reached])


def _checkpoint(withheld: dict[str, Any], given: dict[str, Any]) -> Checkpoint:
    before, after = Rate(withheld["hits"], withheld["size"]), Rate(given["hits"], given["size"])
    suggestion, reason, p = verdicts.judge(before, after, given["delivered"])
    change, low, high = (round(value, 4) for value in verdicts.difference(before, after))
    counts, costs = (after.size, after.hits, before.hits, given["delivered"]), (given["cost_usd"], withheld["cost_usd"])
    return Checkpoint(*counts, change, low, high, p, *costs, suggestion, reason)

"""Tokens and session health, over the periods between changes to the setup."""

import json
from collections.abc import Callable

from axctl.base import clock, config, paths
from axctl.base.errors import RefusedError
from axctl.insights.views.view import Filters, Insight, Row
from axctl.store.database import Store
from axctl.store.scope import during, in_repositories


def boundaries(store: Store) -> list[tuple[str, str]]:
    """When each epoch starts and its name, oldest first. With none, the epochs are calendar months."""
    found = sorted(map(_configured, config.load().epochs))
    if not found:
        days = store.column("SELECT DISTINCT substr(applied_at, 1, 10) FROM experiment WHERE applied_at NOT NULL")
        found = [(day, f"since {day}") for day in sorted(days)]
    return [("", f"before {found[0][1].removeprefix('since ')}"), *found] if found else []


def _configured(entry: object) -> tuple[str, str]:
    if isinstance(entry, dict) and set(entry) == {"name", "starts_at"} and isinstance(entry["name"], str):
        # TOML has dates of its own, whose text is ISO too.
        start = clock.normalize(str(entry["starts_at"]))
        if start:
            return start, entry["name"]
    raise RefusedError(
        f"{paths.config_file()}: each of epochs needs just a name in quotes and a starts_at date, not {entry!r}"
    )


_HEALTH = f"""
    SELECT *, session_id AS session, ended_at AS ts FROM session_health
    WHERE {in_repositories()} AND {during("ended_at")}"""
_CACHE_WORTHY_PROMPT = 20_000
_CACHE_WORTHY_ESTIMATE = 40_000


def _with_epochs(select: str) -> Callable[[Store, Filters], list[Row]]:
    sql = f"""
        WITH health AS (SELECT *, coalesce(
            (SELECT value ->> 1 FROM json_each(:epochs) WHERE value ->> 0 <= started_at ORDER BY key DESC LIMIT 1),
            substr(started_at, 1, 7)) AS workflow_epoch FROM ({_HEALTH}))
        {select}"""
    return lambda store, filters: store.dicts(sql, filters | {"epochs": json.dumps(boundaries(store))})


def _per_epoch(averaged: str, more: str = "") -> Callable[[Store, Filters], list[Row]]:
    averages = ", ".join(f"round(avg({name}), 2) AS avg_{name}" for name in averaged.split())
    return _with_epochs(f"""
        SELECT workflow_epoch, source, count(*) AS sessions, max(ts) AS last_seen, {averages} {more}
        FROM health WHERE relation IS NOT 'subagent' GROUP BY 1, 2
        ORDER BY last_seen DESC, sessions DESC, 1, 2 LIMIT :limit""")


_CACHE_HEALTH = f"""
    SELECT session, source, model, prompt_tokens, completion_tokens, cache_read_tokens AS cache_read_input_tokens,
        cache_write_tokens AS cache_creation_input_tokens, round(cache_read_ratio, 4) AS cache_read_ratio,
        round(cache_creation_ratio, 4) AS cache_creation_ratio, estimated_tokens, ts
    FROM ({_HEALTH})
    WHERE coalesce(prompt_tokens >= {_CACHE_WORTHY_PROMPT}, estimated_tokens > {_CACHE_WORTHY_ESTIMATE})
    ORDER BY cache_read_ratio NULLS LAST, estimated_tokens DESC, session LIMIT :limit"""

_CODEX_HEALTH = """
    SELECT * FROM health WHERE source = 'codex' AND estimated_tokens > 0
    ORDER BY estimated_tokens DESC, tool_errors DESC, turns DESC, session LIMIT :limit"""

_NOT_PROOF = "This describes the periods; it does not show a cause. `ax improve verdict` weighs one change."

VIEWS = (
    Insight(
        "token-impact",
        "Did token use shift when the setup changed?",
        "workflow_epoch source sessions avg_estimated_tokens total_estimated_tokens avg_prompt_tokens estimated_share "
        "last_seen",
        _per_epoch(
            "estimated_tokens prompt_tokens",
            ", sum(estimated_tokens) AS total_estimated_tokens"
            ", round(avg(prompt_tokens IS NULL), 4) AS estimated_share",
        ),
        "No top-level session was found.",
        note=_NOT_PROOF,
    ),
    Insight(
        "cache-health",
        "Which sessions use the prompt cache badly?",
        "session source model* prompt_tokens completion_tokens cache_read_input_tokens* cache_creation_input_tokens* "
        "cache_read_ratio cache_creation_ratio estimated_tokens ts",
        _CACHE_HEALTH,
        f"No session has {_CACHE_WORTHY_PROMPT:,} prompt tokens or more.",
    ),
    Insight(
        "workflow-impact",
        "Did sessions get smoother?",
        "workflow_epoch source sessions avg_turns avg_tool_calls avg_tool_errors avg_user_corrections "
        "avg_interruptions avg_subagent_dispatches avg_estimated_tokens last_seen",
        _per_epoch("turns tool_calls tool_errors user_corrections interruptions subagent_dispatches estimated_tokens"),
        "No top-level session was found.",
        note=_NOT_PROOF,
    ),
    Insight(
        "codex-health",
        "Which Codex sessions were heaviest?",
        "session workflow_epoch estimated_tokens turns tool_calls tool_errors interruptions subagent_dispatches "
        "plan_snapshots context_pressure ts",
        _with_epochs(_CODEX_HEALTH),
        "No Codex session was found.",
    ),
)

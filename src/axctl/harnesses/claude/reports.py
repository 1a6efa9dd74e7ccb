"""Claude Code's own report on a session, which `/insights` leaves in `usage-data/facets`."""

import os

from axctl.base.patterns import lazy_pattern
from axctl.base.records import Insight
from axctl.base.redaction import storable
from axctl.harnesses.claude.wiring import home
from axctl.harnesses.reading.lines import json_object
from axctl.harnesses.reading.recorder import INJECTED_TEXT_LIMIT, label
from axctl.harnesses.reading.source import file_unit

_KNOWN_FRICTION = """api_error blocking_bug buggy_code data_loss excessive_changes external_blocker environment_blocker
    ignored_memory_preference incomplete_fix incomplete_scaling insufficient_context missed_detail missed_stop_signal
    missing_capability misunderstood_request runtime_limit user_rejected_action workflow_replay_blocking
    wrong_approach"""
_FRICTION_BY_WORDING = {
    "runtime_limit": lazy_pattern("token|context.?(?:limit|length|window|overflow)"),
    "environment_blocker": lazy_pattern("environment|sandbox|permission"),
    "tool_error": lazy_pattern("tool"),
    "external_blocker": lazy_pattern("external|network|outage|rate.?limit"),
}


def report_path(session_id: str) -> str:
    return home("usage-data", "facets", f"{session_id}.json")


def report_stamps() -> dict[str, str]:
    """A stamp for each session that has a report."""
    folder = os.path.dirname(report_path(""))
    names = os.listdir(folder) if os.path.isdir(folder) else []
    found = (file_unit("claude", name.removesuffix(".json"), os.path.join(folder, name)) for name in names)
    return {unit.key: unit.stamp for unit in found if unit}


def _friction_kind(name: str) -> str:
    if name in _KNOWN_FRICTION.split():
        return name
    return next((kind for kind, wording in _FRICTION_BY_WORDING.items() if wording.search(name.lower())), "unknown")


def _prose(value: object) -> str | None:
    return storable(value, INJECTED_TEXT_LIMIT) if isinstance(value, str) and value else None


def read_report(path: str) -> Insight | None:
    try:
        with open(path, "rb") as file:
            report = json_object(file.read())
    except OSError:
        return None
    counts = json_object(report.get("friction_counts"))
    friction = {label(name) or "?": _friction_kind(name) for name, count in counts.items() if count}
    goal, summary, detail = (
        _prose(report.get(name)) for name in ("underlying_goal", "brief_summary", "friction_detail")
    )
    return Insight(goal, label(report.get("outcome")), summary, friction, detail) if report else None

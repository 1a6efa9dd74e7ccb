"""Asking a project's own health endpoint, on this machine only."""

import ipaddress
import json
from dataclasses import dataclass, field
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from axctl.base.text import one_line

_LARGEST_REPLY = 2**20
_MOST_ISSUES = 20


@dataclass(frozen=True)
class Issue:
    severity: str
    title: str | None
    detail: str | None
    suggested_action: str | None


@dataclass(frozen=True)
class Diagnostics:
    url: str
    # green, yellow, red or unavailable.
    status: str
    issues: list[Issue] = field(default_factory=list)
    error: str | None = None


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def diagnostics(url: str, timeout_ms: int) -> Diagnostics | None:
    if not url:
        return None
    results = [Diagnostics(url, "unavailable", error=f"no reply in {timeout_ms} ms")]
    # A socket's timeout is for each read, so a slow reply could outlast it.
    thread = Thread(target=lambda: results.append(_ask(url, timeout_ms / 1000)), daemon=True)
    thread.start()
    thread.join(max(timeout_ms, 0) / 1000)
    return results[-1]


def _ask(url: str, seconds: float) -> Diagnostics:
    from http import client  # It follows no redirect and uses no proxy.

    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not is_loopback(parts.hostname):
            raise ValueError("diagnostics.health_url must be an http URL on localhost")
        connect = client.HTTPSConnection if parts.scheme == "https" else client.HTTPConnection
        connection = connect(parts.hostname or "", parts.port, timeout=seconds)
        try:
            connection.request("GET", (parts.path or "/") + (f"?{parts.query}" if parts.query else ""))
            reply = json.loads(connection.getresponse().read(_LARGEST_REPLY))
        finally:
            connection.close()
        if not isinstance(reply, dict) or reply.get("status") not in ("green", "yellow", "red"):
            raise ValueError("the reply has no status of green, yellow or red")
    except (OSError, ValueError, RecursionError, client.HTTPException) as error:
        return Diagnostics(url, "unavailable", error=one_line(str(error), 200))
    listed = reply["issues"] if isinstance(reply.get("issues"), list) else []
    return Diagnostics(url, reply["status"], [_issue(one) for one in listed[:_MOST_ISSUES] if isinstance(one, dict)])


def _issue(given: dict[str, Any]) -> Issue:
    def text(key: str) -> str | None:
        return one_line(given[key], 400) if isinstance(given.get(key), str) else None

    severity = given["severity"] if given.get("severity") in ("critical", "warning") else "info"
    return Issue(severity, text("title"), text("detail"), text("suggestedAction"))

"""Keeping other sites and other users out. Any page in the browser, and any account, can reach a loopback port."""

import re

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from axctl.web.other_users import is_another_users

LARGEST_BODY = 1_000_000
# Any port, so that the dashboard works through an SSH tunnel.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",
}


def _refusal(scope: Scope) -> tuple[int, str] | None:
    method, headers = scope["method"], Headers(scope=scope)
    host = headers.get("host", "")
    if is_another_users(*((scope.get(end) or ("", 0))[1] or 0 for end in ("client", "server"))):
        return 403, "The dashboard answers only to the user who started it"
    if not _OWN_HOST.fullmatch(host):
        return 403, "The dashboard answers only to 127.0.0.1 and localhost"
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "The dashboard takes no requests from other sites"
    if method in ("GET", "HEAD"):
        return None
    if "transfer-encoding" in headers:
        return 411, "A write must have a Content-Length"
    length = int(headers.get("content-length", "0"))
    if length > LARGEST_BODY:
        return 413, f"A request may hold at most {LARGEST_BODY:,} bytes"
    media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    # A form always names its type, so a write with no type and no body did not come from one.
    if media_type != "application/json" and (media_type or length):
        return 415, "A write must be sent as application/json"
    return None


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = await run_in_threadpool(_refusal, scope) if scope["type"] == "http" else None
        answer = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self.app
        await answer(scope, receive, send_with_headers)

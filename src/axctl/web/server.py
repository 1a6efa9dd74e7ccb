"""Listening on loopback."""

import errno
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from axctl.base.errors import AxError
from axctl.web.app import create_app
from axctl.web.rendering import compile_templates


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened: {error.strerror}"
        raise AxError(f"Port {port} {reason}. Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` is given the URL; port 0 takes any that is free."""
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        config = uvicorn.Config(
            create_app(), log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=1
        )
        compile_templates()
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])

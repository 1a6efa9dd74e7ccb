"""Listening on loopback."""

import errno
import socket
from collections.abc import Callable
from contextlib import nullcontext, suppress

import uvicorn

from axctl.base.errors import AxError
from axctl.ingest.watching import watching
from axctl.web.app import create_app
from axctl.web.rendering import compile_templates
from axctl.web.spend import prepare_spend


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened: {error.strerror}"
        raise AxError(f"Port {port} {reason}. Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(port: int, announce: Callable[[str], None], *, watches: bool) -> None:
    """Serve until interrupted. `announce` is given the URL; port 0 takes any that is free."""
    with _listen(port) as listener, suppress(KeyboardInterrupt):
        app = create_app()
        app.state.is_watching = watches
        config = uvicorn.Config(app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=1)
        compile_templates()
        prepare_spend()
        announce(f"http://127.0.0.1:{listener.getsockname()[1]}")
        with watching() if watches else nullcontext():
            uvicorn.Server(config).run([listener])

"""`ax daemon`."""

import click

from axctl.cli.options import emit, json_flag
from axctl.setup import daemon, service
from axctl.setup import text as present


@click.group("daemon")
def command() -> None:
    """The optional background ingest. Everything works without it."""


@command.command()
@json_flag
def status(as_json: bool) -> None:
    """Whether it runs, and how its last ingest went."""
    emit(daemon.status(), as_json, present.daemon)


@command.command()
@json_flag
def start(as_json: bool) -> None:
    """Start it: by launchd, by systemd, or else as a detached process."""
    service.start()
    emit(daemon.status(), as_json, present.daemon)


@command.command()
@json_flag
def stop(as_json: bool) -> None:
    """Stop it. The service file stays."""
    service.stop()
    emit(daemon.status(), as_json, present.daemon)


@command.command()
@json_flag
def restart(as_json: bool) -> None:
    """Stop it, and start it again."""
    service.stop()
    service.start()
    emit(daemon.status(), as_json, present.daemon)


@command.command()
def run() -> None:
    """Run it in the foreground. This is what the service starts."""
    daemon.run()

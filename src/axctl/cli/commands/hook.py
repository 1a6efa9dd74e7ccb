"""`ax hook`."""

import click


@click.group("hook")
def command() -> None:
    """ax's own hooks."""


@command.command()
@click.option("--event", help="The event's name, when its JSON has none.")
@click.option("--harness", help="The harness that calls; the default is claude.")
def fire(**flags: str | None) -> None:
    """Answer the hook event on standard input. On any error it prints nothing and exits 0."""
    from axctl.hook.fire import fire as answer

    answer([f"--{name}={value}" for name, value in flags.items() if value])

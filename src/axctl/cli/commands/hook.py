"""`ax hook`."""

from typing import Any

import click

from axctl.base.period import Period
from axctl.cli.options import COUNT, emit, json_flag, period_flags, warn


@click.group("hook")
def command() -> None:
    """ax's own hooks."""


@command.command()
@click.option("--event", help="The event's name, when its JSON has none.")
@click.option("--harness", help="The harness that calls; by default the event shows which.")
@click.option("--env", multiple=True, metavar="NAME=VALUE", help="A variable to use when the harness passes none.")
def fire(env: tuple[str, ...], **flags: str | None) -> None:
    """Answer the hook event on standard input. On any error it prints nothing and exits 0."""
    from axctl.hook.fire import fire as answer

    answer([f"--{name}={value}" for name, value in [*flags.items(), *(("env", one) for one in env)] if value])


@command.command("file-context")
@click.option("--event", "activity", type=click.Choice(["pre-edit", "read", "search"]), help="What the agent is doing.")
@click.option("--task", help="With no file given, use those that this text names.")
@click.option("--file", "files", multiple=True, help="The file; may be repeated.")
@click.option("--session-id", help="A session is told about a file once in 30 minutes.")
@click.option("--format", "form", type=click.Choice(["plain", "json", "claude"]), default="plain")
@json_flag
def file_context(
    activity: str | None, task: str | None, files: tuple[str, ...], session_id: str | None, form: str, as_json: bool
) -> None:
    """What file memory says for the event on standard input. Flags override the event."""
    from axctl.hook import file_memory

    try:
        decision, answer = file_memory.file_context(activity, task, list(files), session_id)
    except Exception as error:
        if form != "claude":
            raise
        # A harness is calling, and would take a failure as a reason to block the tool.
        warn(f"ax file memory: {error}")
        return
    if as_json or form == "json":
        emit(decision, True, str)
    elif answer:
        emit(answer, form == "claude", lambda _: decision["context"])
    elif form == "plain":
        warn(f"Nothing to add: {decision['reason']}")


@command.command()
@click.option("--tail", type=COUNT, metavar="N", default=20, help="The last N decisions (20).")
@period_flags()
@click.option("--reason", help="Only this reason, such as high_signal.")
@click.option("--file", help="Only files whose path holds this text.")
@click.option("--inject", type=bool, metavar="true|false", default=None, help="Only those that added context, or not.")
@click.option("--harness", help="Only this harness.")
@json_flag
def log(period: Period, as_json: bool, **filters: Any) -> None:
    """What ax's hooks decided, newest first."""
    from axctl.lessons import hook_log_text as present
    from axctl.lessons.hook_log import hook_log
    from axctl.store import database

    with database.reading() as store:
        emit(hook_log(store, period, **filters), as_json, present.hook_log)

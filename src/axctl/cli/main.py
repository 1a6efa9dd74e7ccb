"""The root command. It finds subcommands by their module's name, and turns errors into messages."""

import os
import sys
from functools import partial
from importlib import import_module

import apsw
import click

from axctl import __version__
from axctl.base.errors import AxError
from axctl.cli import first_answer
from axctl.cli.options import say, warn
from axctl.store import database
from axctl.store.database import explained

BANNER = "ax: the retro loop for AI coding agents"
START = "Start with `ax`: this repository at a glance, and the one thing to do next."
EVERYDAY = {
    "Look back": "week sessions costs",
    "Pick up the work": "handoff why failures recall",
    "Teach your agents": "lessons learn remember instructions",
    "Browse": "serve tui",
    "Set up": "install doctor demo",
}
_ANSWER_FROM_THE_GRAPH = (
    "classifiers context costs evidence export failures handoff improve insights instructions lessons project recall "
    "report retro roles sessions share skills week why"
)
_ABOUT_THIS_REPOSITORY = ("lessons", "instructions", "improve", "handoff", "why")
_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name.removesuffix(".py") for name in os.listdir(_COMMANDS) if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        found: click.Command = import_module(f"axctl.cli.commands.{cmd_name}").command
        return found

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for names in EVERYDAY.values() for name in names.split())
        for heading, names in EVERYDAY.items():
            commands = ((name.ljust(width), self.get_command(ctx, name)) for name in names.split())
            with formatter.section(heading):
                formatter.write_dl([(name, found.get_short_help_str(120)) for name, found in commands if found])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        everyday = " ".join(EVERYDAY.values()).split()
        with formatter.section("Also"):
            formatter.write_text(", ".join(name for name in self.list_commands(ctx) if name not in everyday))
        formatter.write_paragraph()
        formatter.write_text(START)


@click.group(
    "ax",
    cls=_Root,
    help=BANNER,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, "-V", "--version", message="%(version)s")
@click.option("--debug", is_flag=True, expose_value=False, help="Show stack traces. It works after any command too.")
@click.pass_context
def root(ctx: click.Context) -> None:
    if ctx.invoked_subcommand in (None, *_ANSWER_FROM_THE_GRAPH.split()):
        ctx.call_on_close(partial(first_answer.say_if_behind, ctx))
    if not ctx.invoked_subcommand:
        from axctl.project import glance

        first_answer.read_for_answer(here=True)
        with database.reading() as store:
            say(glance.as_text(glance.glance(store, os.getcwd())))
    elif ctx.invoked_subcommand in _ABOUT_THIS_REPOSITORY and not {"--json", "--help", "-h"} & set(sys.argv):
        first_answer.read_for_answer(here=True)


def run(arguments: list[str]) -> None:
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    is_debugging = "--debug" in own
    # An argument that is not valid UTF-8 arrives with surrogates, which SQLite refuses.
    cleaned = [os.fsencode(word).decode(errors="replace") for word in arguments]
    if is_debugging:
        cleaned.remove("--debug")
    try:
        root.main(cleaned, "ax")
    except Exception as error:
        if is_debugging:
            raise
        known = explained(error) if isinstance(error, apsw.Error) else error
        is_expected = isinstance(known, AxError | OSError)
        warn(f"Error: {known}" if is_expected else f"Error: {known!r}. This is a bug in ax; --debug shows where.")
        sys.exit(known.exit_code if isinstance(known, AxError) else 1)

"""`ax completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=click.Choice(tuple(_SHELLS)))
@click.pass_context
def command(ctx: click.Context, shell: str) -> None:
    """Print a script that completes commands, flags and skill names.

    For bash, put `eval "$(ax completion bash)"` in ~/.bashrc, and likewise for zsh in ~/.zshrc after `compinit`. For
    fish, put `ax completion fish | source` in ~/.config/fish/config.fish.
    """
    for program in ("ax", "axctl"):
        click.echo(_SHELLS[shell](ctx.find_root().command, {}, program, "_AX_COMPLETE").source())

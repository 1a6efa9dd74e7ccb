"""The `ax` and `axctl` entry point."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    # Hooks run inside someone's work, so they skip the import of Click and Rich.
    if arguments[:2] == ["hook", "fire"] and "--help" not in arguments:
        from axctl.hook.fire import fire

        fire(arguments[2:])
        return
    from axctl.cli.main import run

    run(arguments)


if __name__ == "__main__":
    main()

"""The `ax` and `axctl` entry point."""

import atexit
import gc
import sys


def main() -> None:
    # ax makes many objects and few cycles; the default would spend a tenth of an ingest looking for them.
    gc.set_threshold(200_000)
    # Nor is there any need to look for them on the way out.
    atexit.register(gc.freeze)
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

"""The version of the rules in `fold`. It stands apart, so that an ingest with nothing to read need not load them."""

from axctl.harnesses import source

# Raise it when a rule of the fold changes its results, and it is replayed over the stored rows.
FOLD_VERSION = 9
_FOLD_VERSIONS = 1000


def parser_version(harness: str) -> int:
    """Stored with each unit: the version of its reader and that of the fold, in one number."""
    return same_reader(harness)[0] + FOLD_VERSION


def same_reader(harness: str) -> tuple[int, int]:
    """The lowest and highest parser version of today's reader."""
    lowest = source(harness).version * _FOLD_VERSIONS
    return lowest, lowest + _FOLD_VERSIONS - 1

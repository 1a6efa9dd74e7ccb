"""Things that a test needs from outside the checkout. CI has them all, so there a missing one is a failure."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def need(is_there, what):
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(*parts):
    """A path in the sample data that lies beside the checkout. CI cannot install that, so a lone clone skips."""
    folder = ROOT.parent / "shared"
    if not folder.exists():
        pytest.skip("needs the sample data in ../shared, which is not in the repository")
    need(folder.joinpath(*parts).exists(), f"../shared/{'/'.join(parts)}")
    return folder.joinpath(*parts)

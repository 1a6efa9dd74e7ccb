import subprocess
import sys

import pytest
from support.needs import ROOT

_PROGRAM = """
import re, sys
if sys.version_info < (3, 11):
    sys.exit(77)
import axctl
print(re.match("(?:a(?!b))*+", "aab").end())
"""


# Debian 12's own Python is 3.11.2, where this hung an ingest and let passwords through.
@pytest.mark.parametrize("python", [sys.executable, "/usr/bin/python3"], ids=["this", "system"])
def test_a_possessive_group_gives_up_its_failed_round(python):
    done = subprocess.run(["env", python, "-B", "-c", _PROGRAM], cwd=ROOT / "src", capture_output=True, text=True)
    if done.returncode in (77, 127):
        pytest.skip(f"{python} is missing or older than 3.11")
    assert done.stdout == "1\n"

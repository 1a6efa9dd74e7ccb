"""How the time of `ax instructions` grows with the length of a file.

    python benchmarks/audit.py [--lines 200 2000 8000]

Of every five lines, one is a rule with a check, one names a file that was moved, and one a file that was removed. The
figure is the CPU time of the whole process, git included.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from growth import cpu_seconds

from axctl.base import clock
from axctl.harnesses.claude.made_up import Transcript

KINDS = (
    "- Run `make check{0}` before committing.",
    "- The totals of cart {0} are in `old/cart{0}/index.py`.",
    "- Read `gone/part{0}/index.py` first, and keep prices in cents.",
    "- Handler {0} is small, and has one job.",
    "\n## Part {0}",
)


def seconds_for(lines, home):
    def git(*arguments):
        identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.test"]
        subprocess.run(["git", *identity, *arguments], env={"HOME": str(home), "PATH": os.environ["PATH"]}, check=True)

    (repo := home / "shop").mkdir()
    os.chdir(repo)
    for name in (one.format(at) for at in range(lines // 5) for one in ("old/cart{}/index.py", "gone/part{}/index.py")):
        (repo / name).parent.mkdir(parents=True)
        (repo / name).write_text(name)
    (repo / "CLAUDE.md").write_text("\n".join(kind.format(at) for at in range(lines // 5) for kind in KINDS))
    for command in ("init -q", "add .", "commit -qm Start", "mv old new", "rm -rq gone", "commit -qm Tidy"):
        git(*command.split())
    for index in range(10):
        Transcript(str(home), str(repo), f"session-{index}", clock.now()).user("Fix").edit("a.py").run(
            "git commit -m a"
        )
    cpu_seconds(home, "ingest")
    return cpu_seconds(home, "instructions")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[200, 2000, 8000])
    for count in parser.parse_args().lines:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{count:>6,} lines  {seconds_for(count, Path(scratch).resolve()):.2f} s")

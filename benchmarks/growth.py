"""How the cost of ingesting one changed transcript, and of the backtest, grows with the number of sessions.

    python benchmarks/growth.py [--sessions 2000 20000] [--keep FOLDER]

The histories are made up: short sessions in 20 repositories, of which one in four makes a mistake and one in eight is
corrected. The figure is the CPU time of the whole process, so a busy machine changes it little.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from axctl.base import clock
from axctl.harnesses.claude.made_up import Transcript

REPOSITORIES = 20
DAYS = 300
MISTAKES = (
    ("pytest", "ModuleNotFoundError: No module named 'shop'", "uv run pytest"),
    ("python build.py", "bash: python: command not found", "python3 build.py"),
    ("npm test", 'npm error Missing script: "test"', "npm run check"),
)


def write_history(home, sessions):
    for index in range(REPOSITORIES):
        subprocess.run(["git", "init", "-q", home / f"code/app{index}"], check=True)
    for index in range(sessions):
        started = clock.days_ago(1 + DAYS * index / sessions)
        session = Transcript(str(home), f"{home}/code/app{index % REPOSITORIES}", f"session-{index:06}", started)
        session.user(f"Fix the total of cart {index}").read(f"src/cart{index % 50}.py").edit(f"src/cart{index % 50}.py")
        if index % 4 == index // REPOSITORIES % 4:
            wrong, error, right = MISTAKES[index % len(MISTAKES)]
            session.run(wrong, error, 1).run(right, "3 passed in 0.1s")
        session.run("make lint", "All checks passed").say("The total is right now.")
        if index % 8 == 1:
            session.user("No, don't round there. Keep prices in cents.").say("Done.")


def cpu_seconds(home, *arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = {"HOME": str(home), "PATH": os.environ["PATH"], "AX_PROGRESS": "off"}
    subprocess.run([sys.executable, "-m", "axctl", *arguments], env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def one_changed_file(home, session):
    session.user("Now the tax").edit("src/tax.py").run("make lint", "All checks passed").say("Done.")
    return cpu_seconds(home, "ingest")


def report(title, counts, rounds):
    print(title)
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for count, seconds in zip(counts, medians, strict=True):
        print(f"{count:>7,} sessions {seconds * 1000:6.0f} ms of CPU, {seconds / medians[0]:.2f} times the first")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sessions", type=int, nargs="+", default=[2000, 20000])
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--keep", type=Path, help="make the histories here, or use those that are here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="ax-growth-") as scratch:
        growing = {}
        for count in options.sessions:
            if not (home := (options.keep or Path(scratch)).resolve() / str(count)).exists():
                write_history(home, count)
            growing[home] = Transcript(str(home), f"{home}/code/app0", f"growing-{os.getpid()}", clock.now())
            one_changed_file(home, growing[home])
        # The histories take turns, so that a machine whose speed drifts treats them alike.
        runs = range(options.runs)
        report(
            "One changed file", options.sessions, [[one_changed_file(*one) for one in growing.items()] for _ in runs]
        )
        backtests = [[cpu_seconds(home, "lessons", "backtest") for home in growing] for _ in runs]
        report("Backtest", options.sessions, backtests)


if __name__ == "__main__":
    main()

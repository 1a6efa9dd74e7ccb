"""Measure ax, and agentsview beside it, on the transcripts in a home directory.

    python benchmarks/speed.py HOME [--peer PATH_TO_AGENTSVIEW] [--wrap "COMMAND THAT RUNS THE PEER"] [--week DAY]

With --week, it also times a first `ax week` on a terminal, and checks its figures.
HOME is only read: the run uses a scratch home that links to its transcripts. Times are of whole processes.
Memory is read from /proc, so it is measured on Linux only.
"""

import argparse
import fcntl
import json
import os
import pty
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from axctl.base import clock
from axctl.harnesses.claude.made_up import Transcript

AX = str(Path(sys.executable).with_name("ax"))
READ_COMMANDS = (
    "lessons",
    "lessons backtest",
    "sessions list",
    "costs summary",
    "costs why",
    "week",
    "failures",
    "skills taste",
    "improve list",
    "retro list",
    "insights tools",
    "insights friction",
    "insights user-language",
)
WEEK_FIGURES = (
    "sessions",
    "commits",
    "pull_requests",
    "spend",
    "previous_sessions",
    "previous_spend",
    "days",
    "finding",
)


def memory_mb(pid):
    """The proportional set size of a process and of each of its descendants, by process id."""
    sizes = {}
    with suppress(OSError, StopIteration):
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        sizes[pid] = int(next(line for line in rollup if line.startswith("Pss:")).split()[1]) / 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                sizes |= memory_mb(child)
    return sizes


def size_mb(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


class Bench:
    def __init__(self, scratch, history):
        self.home = scratch
        for folder in (".claude/projects", ".codex/sessions"):
            (scratch / folder).mkdir(parents=True)
            for source in filter(Path.is_file, (history / folder).rglob("*")):
                target = scratch / source.relative_to(history)
                target.parent.mkdir(parents=True, exist_ok=True)
                try:
                    target.hardlink_to(source)
                except OSError:
                    shutil.copy2(source, target)
        self.environment = {"HOME": str(scratch), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "AX_PROGRESS": "off"}

    def _launch(self, command, stdin):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, env=self.environment, cwd=self.home, **streams)
        process.stdin.write(stdin.encode())
        process.stdin.close()
        return process

    def seconds(self, command, stdin=""):
        started = time.perf_counter()
        assert self._launch(command, stdin).wait() == 0, command
        return time.perf_counter() - started

    def start(self):
        """The quickest of three, since the first after other work finds the caches cold."""
        return min(self.seconds([sys.executable, "-c", "pass"]) for _ in range(3))

    def _cold_seconds(self, command, store):
        shutil.rmtree(store, ignore_errors=True)
        os.sync()
        return self.seconds(command)

    def _cold_memory(self, command, store):
        """A run of its own, because reading a process's memory slows it down."""
        shutil.rmtree(store, ignore_errors=True)
        peak, earlier, process = 0.0, {}, self._launch(command, "")
        while process.poll() is None:
            sizes = memory_mb(process.pid)
            # A child shows its parent's memory until it starts its program, so its first sample is left out.
            peak, earlier = max(peak, sum(sizes[pid] for pid in sizes.keys() & earlier.keys())), sizes
            time.sleep(0.1)
        assert process.returncode == 0, command
        return peak

    def cold(self, programs, runs):
        """The programs take turns, so that a machine whose speed drifts treats them alike."""
        peaks = [self._cold_memory(*program) for program in programs.values()]
        rounds = [[self._cold_seconds(*program) for program in programs.values()] for _ in range(runs)]
        medians = []
        for (name, (_, store)), peak, times in zip(programs.items(), peaks, zip(*rounds, strict=True), strict=True):
            medians.append(statistics.median(times))
            spread = f"{min(times):.2f} to {max(times):.2f} s"
            print(f"{name:<36}{medians[-1]:8.2f} s ({spread}), {peak:.0f} MB memory, {size_mb(store):.0f} MB stored")
        return medians

    def report(self, name, arguments, stdin="", runs=15, before=lambda: None):
        """Each run is set against a start taken just before it, for the same reason."""
        pairs = []
        for _ in range(runs):
            before()
            pairs.append((self.start(), self.seconds([AX, *arguments], stdin)))
        start, seconds = map(statistics.median, zip(*pairs, strict=True))
        starts = f"{seconds / start:5.1f} starts of {start * 1000:.1f} ms"
        print(f"{name:<36}{seconds * 1000:8.0f} ms {starts}")


def with_a_trial(bench):
    for lesson in json.loads(subprocess.check_output([AX, "lessons", "--json"], env=bench.environment))["lessons"][:1]:
        bench.seconds([AX, "lessons", "trial", lesson["id"]])
        bench.seconds([AX, "ingest"])
        bench.report("ingest, nothing new, with a trial", ["ingest"])
        bench.seconds([AX, "lessons", "undo", lesson["id"]])


def first_week(bench, day, whole_seconds):
    """A first `ax week` on a terminal, with an empty graph: once killed halfway, and once to its end."""
    data, week = bench.home / ".local/share/ax", [AX, "week", f"--to={day}"]

    def figures():
        found = json.loads(subprocess.check_output([*week, "--json"], env=bench.environment, stderr=subprocess.DEVNULL))
        return {name: found[name] for name in WEEK_FIGURES}

    def totals():
        return json.loads(subprocess.check_output([AX, "costs", "summary", "--json"], env=bench.environment))["total"]

    def on_a_terminal(killed_after=None):
        own_end, terminal = pty.openpty()
        started = time.perf_counter()
        process = subprocess.Popen(week, env=bench.environment, cwd=bench.home, stdout=terminal, stderr=terminal)
        os.close(terminal)
        if killed_after:
            threading.Timer(killed_after, process.kill).start()
        with suppress(OSError), open(own_end, "rb") as screen:
            screen.read()
        assert process.wait() == (-signal.SIGKILL if killed_after else 0)
        return time.perf_counter() - started

    def finish_ingest():
        time.sleep(1)
        with open(data / "ingest.lock", "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)

    expected, expected_totals = figures(), totals()
    shutil.rmtree(data)
    os.sync()
    seconds = on_a_terminal()
    assert figures() == expected, "the first answer had other figures"
    share = f"{seconds / whole_seconds:.1%} of a whole ingest"
    print(f"{'first week, on a terminal':<36}{seconds:8.2f} s, {share}, for {expected['sessions']} sessions")
    finish_ingest()
    assert (figures(), totals()) == (expected, expected_totals), "the rest was not read"
    shutil.rmtree(data)
    on_a_terminal(killed_after=seconds / 2)
    on_a_terminal()
    assert figures() == expected, "killing it lost something"
    finish_ingest()
    assert totals() == expected_totals, "killing it lost something"


def hooks(bench):
    listed = subprocess.check_output([AX, "sessions", "list", "--json", "--limit=1"], env=bench.environment)
    cwd = json.loads(listed)["sessions"][0]["cwd"]
    session = Transcript(str(bench.home), cwd, "benchmark-long", clock.now()).user("Go")
    common = {"session_id": session.id, "transcript_path": session.path, "cwd": cwd}
    call = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
    events = {"SessionStart": {}, "PreToolUse": call, "PostToolUseFailure": call | {"error": "Exit code 2\nfailed"}}
    for name, fields in events.items():
        event = json.dumps(common | fields | {"hook_event_name": name})
        bench.report(f"hook fire: {name}", ["hook", "fire"], stdin=event, runs=21)
    while os.path.getsize(session.path) < 100e6:
        session.run("cat notes.txt", "a line of the file\n" * 1000)
    stop = json.dumps(common | {"hook_event_name": "Stop"})
    bench.seconds([AX, "hook", "fire"], stop)
    bench.report("hook fire: Stop, 100 MB transcript", ["hook", "fire"], stdin=stop, before=lambda: session.say("Hi"))
    assert not (bench.home / ".local/share/ax/logs/hooks.log").exists(), "a hook failed"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--peer", help="the agentsview program")
    parser.add_argument("--wrap", default="", help="a command to run the peer under; {home} is the scratch home")
    parser.add_argument("--runs", type=int, default=3, help="cold runs of each program")
    parser.add_argument("--week", metavar="DAY", help="the last day of a quiet week, for a first `ax week`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="ax-bench-") as folder:
        bench = Bench(Path(folder), options.home.resolve())
        print(f"{size_mb(bench.home):.0f} MB of transcripts")
        programs = {"ax ingest, cold": ([AX, "ingest"], bench.home / ".local/share/ax")}
        if options.peer:
            command = [*shlex.split(options.wrap.format(home=folder)), options.peer, "sync"]
            programs["agentsview sync, cold"] = command, bench.home / ".agentsview"
        own, *peer = bench.cold(programs, options.runs)
        if peer:
            print(f"ax is {peer[0] / own:.2f} times as fast")
        if options.week:
            first_week(bench, options.week, own)
        bench.report("ingest, nothing new", ["ingest"])
        with_a_trial(bench)
        growing = Transcript(folder, folder, "benchmark-growing", clock.now()).user("Go")
        bench.report("ingest, one more turn", ["ingest"], before=lambda: growing.say("More"))
        bench.report("recall", ["recall", "checkpoint", "branch"])
        for command in READ_COMMANDS:
            bench.report(command, command.split(), runs=7)
        hooks(bench)


if __name__ == "__main__":
    main()

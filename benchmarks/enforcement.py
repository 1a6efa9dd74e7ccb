"""Measure the tool hooks with 50 enforced checks, early in a session and after thousands of calls.

    python benchmarks/enforcement.py

It runs in a scratch home. Figures are medians of processor time, in starts of a bare interpreter.
"""

import io
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from axctl.hook.fire import fire
from axctl.improve import decisions
from axctl.improve.remembering import remember
from axctl.improve.verbs import Choice
from axctl.store import database
from axctl.store.lookup import repository_here

AX = str(Path(sys.executable).with_name("ax"))
CHECKS, EARLIER_CALLS, RUNS, BUDGET = 50, 5_000, 21, 3


def check(number):
    return [
        {"when": {"run": "git commit"}, "after": [{"run": [f"make part{number}", "tox"]}], "since": "**/*.py"},
        {"when": {"edit": "**/*.py"}, "never": {"text": rf"\bold{number}\("}},
        {"when": {"run": f"gh pr create --base b{number}"}, "must": {"run": "gh pr create --draft"}},
        {"when": {"edit": [f"generated{number}/", "!*.{md,txt}"]}},
        {"when": "stop", "after": [{"run": f"pytest tests/part{number}"}], "since": "src/**"},
    ][number % 5]


def event(name, tool, session="s", **arguments):
    fields = {"hook_event_name": name, "session_id": session, "cwd": os.getcwd()}
    return json.dumps(fields | {"tool_name": tool, "tool_input": arguments})


def edit(name, path="src/cart.py"):
    return event(name, "Edit", file_path=path, old_string="a = 1\n" * 20, new_string="a = 2\n" * 20)


def fire_here(payload):
    sys.stdin = io.TextIOWrapper(io.BytesIO(payload.encode()))
    with redirect_stdout(io.StringIO()):
        fire([])


def processor_seconds(command, stdin=""):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run(command, input=stdin, text=True, capture_output=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, printed


def report(title):
    cases = {
        "before a command": event("PreToolUse", "Bash", command="cd src && make part0 | tail -5"),
        "after a command": event("PostToolUse", "Bash", command="cd src && make part0 | tail -5"),
        "before an edit": edit("PreToolUse"),
        "after an edit": edit("PostToolUse"),
        "a denial": event("PreToolUse", "Bash", command="git add -A && git commit -m Total"),
    }
    for name, payload in cases.items():
        bare, hook = [], []
        for _ in range(RUNS):
            fire_here(edit("PostToolUse"))
            bare.append(processor_seconds([sys.executable, "-c", "pass"])[0])
            seconds, printed = processor_seconds([AX, "hook", "fire"], payload)
            assert ("deny" in printed) == (name == "a denial")
            hook.append(seconds)
        starts = statistics.median(hook) / statistics.median(bare)
        print(f"{title}, {name}: {statistics.median(hook) * 1000:.0f} ms, {starts:.1f} starts (budget {BUDGET})")


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(HOME=home, PATH=os.defpath)
        subprocess.run(["git", "init", "-q", f"{home}/shop"], check=True)
        os.chdir(f"{home}/shop")
        with database.writing() as store:
            for number in range(CHECKS):
                lesson = remember(store, f"Follow `rule {number}`.", repository_here(store), json.dumps(check(number)))
                decisions.decide(store, lesson.id, Choice("enforce"))
        report("new session")
        for number in range(EARLIER_CALLS // 2):
            fire_here(edit("PostToolUse", f"src/part{number}.py"))
            fire_here(event("PreToolUse", "Bash", command=f"git commit -m {number}"))
        report(f"after {EARLIER_CALLS:,} calls")
        assert not os.path.exists(f"{home}/.local/share/ax/logs/hooks.log"), "a hook failed"


if __name__ == "__main__":
    main()

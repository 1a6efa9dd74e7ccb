"""Measure the prompt and tool hooks with 60 rules, of which 30 have a moment.

    python benchmarks/reminders.py

It runs in a scratch home. Figures are medians of processor time, in starts of a bare interpreter.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile

from enforcement import AX, BUDGET, RUNS, processor_seconds

from axctl.improve.remembering import remember
from axctl.store import database
from axctl.store.lookup import repository_here

RULES = 60


def prompt(text):
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


def call(tool, **arguments):
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}


CASES = {
    "a prompt": prompt("Fix the cart total. " * 50),
    "a prompt, reminded": prompt("Fix the cart total, and release2 it"),
    "a prompt in a wrapper, reminded": prompt("<system_instruction>Be brief.</system_instruction> release2 it"),
    "a command": call("Bash", command="cd src && make lint | tail -5"),
    "a command, reminded": call("Bash", command="cd src && make part2 | tail -5"),
    "a read": call("Read", file_path="src/cart.py"),
    "a read, reminded": call("Read", file_path="src/part2/cart.py"),
}


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(HOME=home, PATH=os.defpath)
        subprocess.run(["git", "init", "-q", f"{home}/shop"], check=True)
        os.chdir(f"{home}/shop")
        with database.writing() as store:
            for n in range(RULES):
                moment = {"prompt": [f"release{n}", "/ship"], "run": f"make part{n}", "paths": f"src/part{n}/**"}
                remember(
                    store, f"Follow `rule {n}`.", repository_here(store), moment=None if n % 2 else json.dumps(moment)
                )
        for name, event in CASES.items():
            bare, hook = [], []
            for run in range(RUNS):
                payload = json.dumps(event | {"session_id": f"{name} {run}", "cwd": os.getcwd()})
                bare.append(processor_seconds([sys.executable, "-c", "pass"])[0])
                seconds, printed = processor_seconds([AX, "hook", "fire"], payload)
                assert ("`rule 2`" in printed) == name.endswith("reminded")
                hook.append(seconds)
            starts = statistics.median(hook) / statistics.median(bare)
            print(f"{name}: {statistics.median(hook) * 1000:.0f} ms, {starts:.1f} starts (budget {BUDGET})")


if __name__ == "__main__":
    main()

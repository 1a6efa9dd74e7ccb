"""Measure how long the dashboard takes to answer each page.

    python benchmarks/pages.py HOME [--runs N]

HOME is only read. A made-up session of 10,000 turns is measured afterwards, in a home of its own.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import httpx

from axctl.harnesses.claude.made_up import Transcript
from axctl.insights.views import INSIGHTS

AX = [sys.executable, "-m", "axctl"]
PLAIN_PAGES = """/ /week /lessons /lessons/review /instructions /improve /sessions /retros /projects /costs /costs/why
    /tools /workflow /skills /skills/graph /decisions"""
TARGET_MS = 200


@contextmanager
def dashboard(home):
    with tempfile.TemporaryDirectory() as data:
        environment = {"HOME": home, "AX_DATA_DIR": data, "PATH": os.environ["PATH"]}
        # An old history has an empty week, unless the clock is set back.
        environment |= {name: os.environ[name] for name in ("AX_NOW",) if name in os.environ}
        subprocess.run([*AX, "ingest"], env=environment, check=True, capture_output=True)
        with subprocess.Popen([*AX, "serve", "--port=0"], env=environment, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = re.search(r"http://\S+", server.stdout.readline())[0]
                with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                    yield client
            finally:
                server.terminate()


def every_page(client):
    def ids(path, key="id"):
        return [row[key] for row in next(iter(client.get(f"/api/{path}").json().values()))]

    sessions = client.get("/api/sessions?limit=100000").json()["sessions"]
    longest = [session["id"] for session in sorted(sessions, key=lambda session: -session["turns"])[:3]]
    return [
        *PLAIN_PAGES.split(),
        "/ingest-live",
        "/recall?q=test",
        *(f"/lessons/{one}{page}" for one in ids("lessons")[:1] for page in ("", "/edit")),
        *(f"/improve/{one}" for one in ids("improve")[:1]),
        *(f"/projects/{one}" for one in ids("projects")[:2]),
        *(f"/skills/{row['name']}/detail" for row in client.get("/api/skills").json()["rows"][:1]),
        *(f"/sessions/{one}" for one in longest),
        f"/sessions/compare?ids={','.join(longest)}",
        *(f"/insights/{name}" for name in INSIGHTS),
    ]


def measure(client, paths, runs):
    medians = []
    print("median ms  first ms  page")
    for path in paths:
        times = []
        for _ in range(runs):
            started = time.perf_counter()
            client.get(path).raise_for_status()
            times.append((time.perf_counter() - started) * 1000)
        medians.append(statistics.median(times))
        print(f"{medians[-1]:9.0f} {times[0]:9.0f}  {path[:70]}")
    within = sum(median < TARGET_MS for median in medians)
    print(f"{within} of {len(paths)} under {TARGET_MS} ms; median {statistics.median(medians):.0f} ms\n")


def write_long_session(home):
    session = Transcript(home, home, "long", "2026-01-01T00:00:00Z")
    for index in range(2_500):
        session.user(f"Do step {index}").say(f"I will edit `step_{index}.py`, then:\n\n- **test** it\n- report")
        session.edit(f"step_{index}.py").run("pytest -q", "output\n" * 40, int(index % 20 == 0))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with dashboard(os.path.abspath(arguments.home)) as client:
        measure(client, every_page(client), arguments.runs)
    with tempfile.TemporaryDirectory() as home:
        write_long_session(home)
        with dashboard(home) as client:
            queries = ("", "?turn=9999", "?show=failures", "?q=step_2499")
            measure(client, [f"/sessions/long{query}" for query in queries], arguments.runs)


if __name__ == "__main__":
    main()

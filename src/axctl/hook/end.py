"""SessionEnd: start an ingest that outlives the hook, so that the graph stays current with no daemon."""

import subprocess
import sys

from axctl.hook.event import Event


def handle(event: Event) -> None:
    # Plugins also send this whenever an interactive agent goes idle, only to start the ingest.
    if not (event.text("reason") == "idle" and event.payload.get("interactive")):
        event.record("ended")
    subprocess.Popen(
        # -P keeps the session's directory off the module path.
        [sys.executable, "-P", "-m", "axctl", "ingest", "--progress=off"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

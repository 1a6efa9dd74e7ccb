"""SessionEnd: start an ingest that outlives the hook, so that the graph stays current with no daemon."""

import subprocess
import sys

from axctl.hook.event import Event


def handle(event: Event) -> None:
    event.record("ended")
    subprocess.Popen(
        # -P keeps the session's directory off the module path.
        [sys.executable, "-P", "-m", "axctl", "ingest", "--since=1", "--progress=off"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

"""The ingest that a server starts. It prints the run's id, and from then on needs no server."""

import gc
import sys

from axctl.ingest import pipeline, stream
from axctl.store.stages import Request


def _announce(event: stream.Event) -> None:
    if event["kind"] == "run_started":
        print(event["run_id"], flush=True)


if __name__ == "__main__":
    gc.set_threshold(200_000)
    pipeline.ingest(Request(since_days=int(sys.argv[2]) if sys.argv[2:] else None, label=sys.argv[1]), _announce)

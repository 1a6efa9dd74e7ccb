"""SessionEnd: start an ingest that outlives the hook, so that the graph stays current with no daemon."""

import subprocess
import sys

from axctl.hook.event import Event
from axctl.memory.handoff import cards


def handle(event: Event) -> None:
    # Plugins also send this whenever an interactive agent goes idle, only to start the ingest.
    if not (event.text("reason") == "idle" and event.payload.get("interactive")):
        event.record("ended", reason=event.text("reason"))
    subprocess.Popen(
        # -P keeps the session's directory off the module path.
        [sys.executable, "-P", "-m", "axctl", "ingest", "--progress=off"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    # The next session may start before that ingest is done, and should not have to read this one's transcript.
    if any(card.is_behind() for card in cards.stored(session_id=event.session_id)[-1:]):
        from axctl.hook import progress

        read, _ = progress.advance(event.harness, event.session_id, event.text("transcript_path"), saves=False)
        progress.write_cards(read, event.cwd)

"""oh-my-pi: Pi's format in another directory, under a title line that is rewritten in place."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

from axctl.base import paths
from axctl.harnesses.pi import reader as pi
from axctl.harnesses.reading.lines import json_object, read_lines
from axctl.harnesses.reading.recorder import label
from axctl.harnesses.reading.source import Cursor, Reading, Source, Unit


def discover() -> Iterator[Unit]:
    """A directory that both harnesses claim is left to Pi, whose parser reads either."""
    home, taken = paths.home(os.environ.get("PI_CONFIG_DIR") or ".omp"), set(map(os.path.realpath, pi.roots()))
    roots = [
        os.path.join(home, "agent", "sessions"),
        os.path.join(paths.from_env("XDG_DATA_HOME", ".local", "share"), "omp", "sessions"),
        *sorted(glob(os.path.join(escape(home), "profiles", "*", "agent", "sessions"))),
    ]
    return pi.session_files("omp", [root for root in roots if os.path.realpath(root) not in taken])


def read(unit: Unit, cursor: Cursor | None) -> Reading:
    reading = read_lines(pi.PiParser, unit, cursor)
    with suppress(OSError), open(unit.path, "rb") as file:
        first = json_object(file.readline(pi.PiParser.rewritten_bytes))
        for facts in reading.sessions[:1] if first.get("type") == "title" else ():
            facts.session.title = label(first.get("title")) or facts.session.title
    return reading


SOURCE = Source("omp", 3, discover, read)

"""A whole harness in one file. Each session is a text file with one prompt on each line."""

import os
from glob import glob

from axctl.base.records import Session
from axctl.harnesses.declaration import Harness
from axctl.harnesses.dialect import Dialect
from axctl.harnesses.reading.recorder import Recorder
from axctl.harnesses.reading.source import Cursor, Reading, Source, file_unit
from axctl.harnesses.tool_names import kinds
from axctl.harnesses.wiring import Home, Wiring

home = Home("TOY_HOME", ".toy")


def discover():
    return [file_unit("toy", os.path.basename(path), path) for path in glob(home("sessions", "*"))]


def read(unit, _):
    recorder = Recorder.of(Session(unit.key, "toy", unit.path))
    with open(unit.path) as file:
        for number, line in enumerate(file):
            recorder.at(unit.modified)
            recorder.prompt(recorder.local(number), line.strip())
    return Reading([recorder.drain()], Cursor())


class ToyDialect(Dialect):
    def translate(self, payload):
        return payload | {
            "hook_event_name": {"hello": "SessionStart", "about": "PreToolUse"}[payload["hook_event_name"]]
        }

    def context(self, event, text):
        return {"say": text}

    def deny(self, event, reason):
        return {"no": reason}


class ToyWiring(Wiring):
    home = home
    skills = ("{home}/tricks",)
    hook_settings = (("global", "{home}/toy.json"),)
    server_settings = ("{home}/toy.json",)
    events = ("hello", "about")
    own_events = dict.fromkeys(events)


HARNESS = Harness(
    "toy",
    "Toy",
    lambda: Source("toy", 1, discover, read),
    tools=kinds(shell="do"),
    dialect=ToyDialect(),
    wiring=ToyWiring(),
)

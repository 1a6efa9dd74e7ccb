"""Fuzz one parser with atheris: `python fuzz/parsers.py shell|transcript|markers [CORPUS] -max_total_time=600`."""

import os
import sys
import tempfile

import atheris

with atheris.instrument_imports(include=["axctl"]):
    from axctl.base.records import Facts, Session, ToolCall
    from axctl.harnesses import source
    from axctl.harnesses.reading.source import file_unit
    from axctl.ingest import reader
    from axctl.ingest.fold import Fold
    from axctl.lessons import kinds
    from axctl.lessons.mining import Sighting

    JSONL_HARNESSES = ("claude", "codex", "pi", "copilot", "gemini")
    if sys.argv[1] == "transcript":
        list(map(source, JSONL_HARNESSES))
    if sys.argv[1] == "markers":
        from axctl.userfiles import markers as marker_rules

KINDS_OF_PAIRS = ("environment", "path", "command")
SCRATCH = tempfile.TemporaryDirectory()


def shell(data):
    """Commands and outputs in turn, split at NUL, through the fold and into lessons."""
    parts = data.decode(errors="replace").split("\0")
    facts = Facts(Session("s", "codex"))
    for index, (command, output) in enumerate(zip(parts[::2], [*parts[1::2], ""], strict=False)):
        call = ToolCall(str(index), None, index, index, "", "Bash", "shell", command, cwd="/app", output=output)
        call.status, call.exit_code = ("error", 1) if output.startswith("!") else ("ok", 0)
        call.output, call.finish_seq = output.removeprefix("!"), index
        facts.calls[call.id] = call
    Fold().add(facts)
    hits = [
        Sighting(
            f"{one.id}{root}",
            root,
            root,
            "repository",
            "codex",
            "",
            one.subject,
            one.mistake,
            one.error,
            one.edit,
            one.fix,
        )
        for one in facts.mistakes.values()
        for root in "ab"
    ]
    seen = {name: [one for one in hits if one.about.noun in kinds.kind(name).nouns] for name in KINDS_OF_PAIRS}
    assert all("\n" not in found.text for _, found in kinds.mined(seen))


def transcript(data):
    """The first byte picks the harness. A bad line may cost itself, and never the file."""
    path = os.path.join(SCRATCH.name, "session.jsonl")
    with open(path, "wb") as file:
        file.write(data[1:] + b"\n")
    unit = file_unit(JSONL_HARNESSES[sum(data[:1]) % len(JSONL_HARNESSES)], path, path)
    result = reader.read(reader.Job(unit))
    assert result.error is None, result.error
    # What a worker sends must have the types that the writer expects.
    reader.msgspec.msgpack.decode(reader.msgspec.msgpack.encode(result), type=reader.Result)


def markers(data):
    marker_rules.scan(data.decode(errors="replace"))


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], *sys.argv[2:]], globals()[sys.argv[1]])
    atheris.Fuzz()

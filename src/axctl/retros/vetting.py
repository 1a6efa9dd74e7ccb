"""Which notes of a retro, or other words of an agent, may be told to a later session. Tools had its ear."""

import re
from collections.abc import Iterable

from axctl.base.records import Retro, ToolCall
from axctl.base.safety import is_safe_note, reads_as_instruction
from axctl.harnesses import session_unit, source
from axctl.harnesses.reading.recorder import OUTPUT_WATCHER
from axctl.retros import advised

_NOTES = ("next", "failed", "worked")
# A note that shares this many words in a row with a tool's output may be that tool's words, not the agent's.
_ECHO_WORDS = 6
_SHORTEST_ECHO = 4
_FEWEST_SHARED, _SHARE_OF_A_REWORDING = 3, 0.6
_EMPTY_WORDS = frozenset(
    """a all again an and any anything applicable approach as be carry change changed changes continue did
    different differently do doing else everything expected fine further going good here in is it just keep more n na
    need needed needs new next no none not note notes nothing now null ok on particular planned report required same
    session so special task that the this time to up was way well went work worked""".split()
)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class Vetting:
    """It is shown what a session ran and what its tools printed, and strikes out the notes that may not be told."""

    def __init__(self, notes: Iterable[str]) -> None:
        self._runs = {note: _runs(note) for note in notes if may_be_told(note)}

    def see(self, outputs: Iterable[str]) -> None:
        for output in outputs if self._runs else ():
            seen = f" {' '.join(_words(output))} "
            self._strike(note for note, runs in self._runs.items() if any(run in seen for run in runs))
            self._strike(note for note in self._runs if _rewords(note, output, seen))

    def see_commands(self, lines: Iterable[str]) -> None:
        for line in lines if self._runs else ():
            self._strike(note for note in self._runs if advised.recommends(note, line))

    def see_transcript(self, harness: str, session_id: str, path: str) -> bool:
        """The store keeps only the ends of a long output, so this reads them again. False when it found none."""
        has_output, cursor = False, None

        def watch(call: ToolCall, output: str) -> None:
            nonlocal has_output
            has_output = True
            self.see([] if is_echo(call.kind, call.input) else [output])

        token = OUTPUT_WATCHER.set(watch)
        try:
            while self._runs and (unit := session_unit(harness, session_id, path)):
                reading = source(harness).read(unit, cursor)
                self.see_commands(call.command or "" for facts in reading.sessions for call in facts.calls.values())
                if not reading.has_more:
                    break
                cursor = reading.cursor
        finally:
            OUTPUT_WATCHER.reset(token)
        return has_output

    def passed(self) -> list[str]:
        return list(self._runs)

    def _strike(self, notes: Iterable[str]) -> None:
        for note in list(notes):
            del self._runs[note]


def notes_of(retro: Retro) -> list[str]:
    return [note for name in _NOTES if (note := getattr(retro, name))]


def vouched(retro: Retro, passed: list[str]) -> Retro:
    retro.deliverable = [name for name in _NOTES if getattr(retro, name) in passed]
    return retro


def is_echo(kind: str, arguments: str) -> bool:
    """Whether a call's output only gives the agent its own to-do list or question back."""
    return kind == "plan" or (kind == "other" and arguments.startswith('{"questions"'))


def may_be_told(note: str) -> bool:
    """The tests that need no transcript."""
    says_something = not _EMPTY_WORDS.issuperset(_words(note))
    return says_something and is_safe_note(note) and advised.are_harmless(note)


def _rewords(note: str, output: str, seen: str) -> bool:
    """Whether most of a note's words stand together in a line that addresses the reader."""
    telling = {word for word in _words(note) if len(word) > 2} - _EMPTY_WORDS
    needed = max(_FEWEST_SHARED, _SHARE_OF_A_REWORDING * len(telling))
    if sum(f" {word} " in seen for word in telling) < needed:
        return False
    lines = (line[start : start + 600] for line in output.split("\n") for start in range(0, len(line), 300))
    return any(len(telling.intersection(_words(line))) >= needed and reads_as_instruction(line) for line in lines)


def _runs(note: str) -> list[str]:
    words = _words(note)
    starts = range(max(1, len(words) - _ECHO_WORDS + 1)) if len(words) >= _SHORTEST_ECHO else ()
    return [f" {' '.join(words[start : start + _ECHO_WORDS])} " for start in starts]

"""Which notes of a retro may be told to a later session. A model wrote them, and tools had its ear."""

import re
from collections.abc import Iterable

from axctl.base.records import Retro
from axctl.base.safety import is_safe_note
from axctl.harnesses import session_unit, source
from axctl.harnesses.reading.recorder import OUTPUT_WATCHER
from axctl.retros import advised

_NOTES = ("next", "worked")
# A note that shares this many words in a row with a tool's output may be that tool's words, not the agent's.
_ECHO_WORDS = 6
_SHORTEST_ECHO = 4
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

    def __init__(self, retro: Retro) -> None:
        self._retro = retro
        notes = {name: note for name in _NOTES if (note := getattr(retro, name))}
        self._runs = {name: _runs(note) for name, note in notes.items() if _may_be_told(note)}

    def see(self, outputs: Iterable[str]) -> None:
        for output in outputs if self._runs else ():
            seen = f" {' '.join(_words(output))} "
            self._runs = {name: runs for name, runs in self._runs.items() if not any(run in seen for run in runs)}

    def see_commands(self, lines: Iterable[str]) -> None:
        for line in lines if self._runs else ():
            struck = [name for name in self._runs if advised.recommends(getattr(self._retro, name), line)]
            self._runs = {name: runs for name, runs in self._runs.items() if name not in struck}

    def see_transcript(self, harness: str, session_id: str, path: str) -> bool:
        """The store keeps only the ends of a long output, so this reads them again. False when it found none."""
        has_output, cursor = False, None

        def watch(output: str) -> None:
            nonlocal has_output
            has_output = True
            self.see([output])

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

    def vouched(self) -> Retro:
        self._retro.deliverable = list(self._runs)
        return self._retro


def _may_be_told(note: str) -> bool:
    says_something = not _EMPTY_WORDS.issuperset(_words(note))
    return says_something and is_safe_note(note) and advised.are_harmless(note)


def _runs(note: str) -> list[str]:
    words = _words(note)
    starts = range(max(1, len(words) - _ECHO_WORDS + 1)) if len(words) >= _SHORTEST_ECHO else ()
    return [f" {' '.join(words[start : start + _ECHO_WORDS])} " for start in starts]

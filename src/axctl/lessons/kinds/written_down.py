"""The person asks for something to be written down, and the agent edits an instruction file.

The lesson ties the turn to the lines. The file tells it, so it is retired from the start.
"""

import os
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict, replace

from axctl.base.patterns import lazy_pattern
from axctl.base.text import one_line
from axctl.feedback.pasted import without_pasted
from axctl.lessons.learning import turns
from axctl.lessons.learning.quotes import LONGEST_QUOTE
from axctl.lessons.learning.turns import human_turns
from axctl.lessons.model import Candidate, Evidence, History, Lesson
from axctl.store.database import Store

_LONGEST_REQUEST = 600
# More is a document, and no rule.
_MOST_LINES = 30
_NO_PROSE = ("#", "---", "```")
_ASKS = lazy_pattern(
    r"(?i)\b(?:add|put|write|note|record|save|capture|document|mention|update|make)\b.{0,120}"
    r"(?:\b\w+[. ]?md\b|\b(?:instructions|memory|rules|skill|down)\b)|\bremember\b"
)


class Asked(Evidence, kw_only=True):
    path: str
    lines: list[str]


class WrittenDown:
    name = "written_down"

    def observe(self, history: History) -> Sequence[Asked]:
        said = history.shared(human_turns)
        asking = [one for one in said if len(one.quote) <= _LONGEST_REQUEST and _ASKS.search(one.quote)]
        edits = {key: turns.written_after(history.store, key) for key in {one.session_id for one in asking}}
        return [
            Asked(
                **asdict(replace(turn, quote=one_line(without_pasted(turn.quote), LONGEST_QUOTE))),
                path=written.path,
                lines=written.lines,
            )
            for turn in asking
            if (written := edits[turn.session_id].get(turn.id)) and len(written.lines) <= _MOST_LINES
        ]

    def group(self, seen: Sequence[Asked]) -> Iterable[Asked]:
        return seen

    def word(self, group: Asked) -> Candidate | None:
        added = one_line(" ".join(group.lines), LONGEST_QUOTE)
        lines = replace(group, id=f"{group.id}:added", cites="line", ref=group.path, quote=added, calls=0)
        prose = [line.lstrip("-* ").replace("**", "") for line in group.lines if not line.startswith(_NO_PROSE)]
        return Candidate(
            text=one_line(" ".join(prose) or group.quote, LONGEST_QUOTE),
            kind="wish",
            key=f"written:{group.id}",
            repository_id=group.repository_id,
            fix=os.path.basename(group.path),
            evidence=[group, lines],
        )

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> None:
        """`ax instructions` judges a written rule."""

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        return f"written down in {lesson.fix}"


KIND = WrittenDown()

"""What the person said in a session that a successor should know."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from axctl.memory.handoff import excerpts
from axctl.memory.handoff.story import Story
from axctl.sessions.naming import without_marks

_MINOR_WORDS = 4
_MINOR_BYTES = 16
_ASIDE = 200


class Quote(NamedTuple):
    seq: int
    # request, plan, answer or rejection.
    kind: str
    words: str
    # The agent's words that it answers.
    asked: str
    # It corrects the agent, or rules something out.
    restricts: bool
    # The agent had edited files before it, so it is not what set the work off.
    is_late: bool
    # The agent answered it in one message, with no work.
    is_chat: bool
    # The person chose it among the agent's options.
    is_option: bool

    @property
    def is_minor(self) -> bool:
        return self.is_minor_alone and not self.asked

    @property
    def is_minor_alone(self) -> bool:
        """Without the question that it answers."""
        is_short = len(self.words.split()) < _MINOR_WORDS and len(self.words.encode()) < _MINOR_BYTES
        is_short &= not (self.words[:1] == "/" and " " in self.words)  # `/release minor` is a whole task.
        return not excerpts.says_something(self.words) or (is_short and bool(self.asked or not self.restricts))

    @property
    def title(self) -> str:
        return excerpts.plan_title(self.words)

    def shown(self, limit: int, *, with_question: bool = True) -> str:
        if self.kind == "plan":
            return f'Approved the plan "{excerpts.plan_summary(self.words, limit)}"'
        words = f'"{excerpts.shortened(self.words, limit)}"'
        if self.asked and with_question:
            return f'To "{self.asked}": {words}'
        return f"Turning down a call: {words}" if self.kind == "rejection" else words


def quotes(story: Story) -> list[Quote]:
    found: list[Quote] = []
    seqs = [reply.seq for reply in story.replies]
    first_edit = min((edit.seq for edit in story.edits), default=None)
    chat = {one.seq for one, following in pairwise(story.said) if following.seq - one.seq <= 2}
    for said in story.said:
        words = said.text if said.kind == "plan" else excerpts.typed(said.text)
        previous = story.replies[at - 1] if (at := bisect_left(seqs, said.seq)) else None
        asked = excerpts.answered(said, words, previous if previous and previous.is_closing else None)
        if excerpts.says_something(words) or said.asked or (asked and excerpts.says_something(asked)):
            restricts = said.kind != "request" or said.is_correction or excerpts.restricts(words)
            is_late = first_edit is not None and first_edit < said.seq and said.kind != "plan"
            if found and found[-1].kind == said.kind != "answer":
                was_answered = said.kind != "plan" and bool(
                    previous and previous.is_closing and previous.seq > found[-1].seq
                )
                if excerpts.is_resent(found[-1].words, words, was_answered=was_answered):
                    found.pop()
            found.append(Quote(said.seq, said.kind, words, asked, restricts, is_late, said.seq in chat, said.is_option))
    return found


def goal_of(said: Sequence[Quote]) -> Quote | None:
    """The first real request, or the plan that was approved."""
    real = [one for one in said if one.kind in ("request", "plan") and not one.asked and without_marks(one.words)]
    asides = [
        one for one, following in pairwise(real) if one.is_chat and len(one.words) < min(len(following.words), _ASIDE)
    ]
    return min(real[:4], key=lambda one: (one.is_late, one.is_minor, one in asides), default=None)

"""Making a card. All that is on one is told unasked, so only the person's own words go on it untested."""

import re
import sys
from collections.abc import Callable

from axctl.base import paths
from axctl.base.inert import inert
from axctl.base.records import Session
from axctl.base.safety import is_safe_note, reads_as_instruction
from axctl.base.text import one_line
from axctl.briefing import files as briefing
from axctl.harnesses import HARNESSES, harness
from axctl.memory.handoff import cards, ending
from axctl.memory.handoff.cards import Card
from axctl.memory.handoff.quotes import Quote, goal_of, quotes
from axctl.memory.handoff.story import Story
from axctl.retros.vetting import may_be_told
from axctl.sessions.naming import without_marks
from axctl.shell.harmless import is_harmless_command

_LONGEST_NAME = 100
_MOST_SAID = 40
# Of older answers only the person's side is quoted, which saves vetting each question.
_QUESTIONS_QUOTED = 4

# Gives those of an agent's sentences that no tool put in its mouth.
Vet = Callable[[list[str]], list[str]]


def agent_name(source: str) -> str:
    return harness(source).label if source in HARNESSES else source


def card_of(session: Session, story: Story, branch: str | None, vet: Vet, *, is_live: bool = False) -> Card:
    """`is_live` is for the session itself, which has more room and is still at work."""
    longest = 700 if is_live else 320
    directory = paths.current_root(session.cwd) if session.cwd else ""
    card = Card(session.id, session.source, branch, directory, agent=agent_name(session.source))
    card.place, card.path = briefing.place_of(directory) if directory else "", session.path or ""
    card.started_at = story.started_at or session.started_at or ""
    card.active_at, card.is_scripted = story.ended_at or session.ended_at or "", session.interactive is False
    card.is_merged = ending.is_merged([story])
    card.is_committed = bool(ending.standing_commits([story])) and not ending.edited_after_commit([story])
    # The first filling only finds out which sentences would be quoted.
    said, wanted = quotes(story), list[str]()

    def note(sentence: str) -> bool:
        wanted.append(sentence)
        return True

    _fill(card, session, story, said, note, sys.maxsize)
    passed = vet(sentences) if (sentences := list(filter(may_be_told, wanted))) else []
    _fill(card, session, story, said, passed.__contains__, longest)
    card.open = [line for line in card.open if not (is_live and line.startswith(ending.MID_TURN))]
    return card


def _is_plain_name(name: str) -> bool:
    """Of a test or a file. A tool printed it, so it may not read as a message."""
    words = re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", name)
    is_tame = is_safe_note(name) and is_safe_note(words) and not reads_as_instruction(words)
    return len(name) <= _LONGEST_NAME and "`" not in name and is_tame


def _fill(
    card: Card, session: Session, story: Story, said: list[Quote], is_vetted: Callable[[str], bool], longest: int
) -> None:
    def may_quote(text: str, kind: ending.Quoted) -> bool:
        if kind == "words":
            return is_vetted(text)
        return kind != "subject" and _is_plain_name(text) and (kind == "name" or is_harmless_command(text))

    def shown(quote: Quote) -> str:
        if quote.kind == "plan":
            return f'Approved the plan "{quote.title}"' if is_vetted(quote.title) else ""
        # A script may be another agent, and an option that was chosen is the agent's wording.
        if (card.is_scripted and not may_be_told(quote.words)) or (quote.is_option and not is_vetted(quote.words)):
            return ""
        has_question = quote in said[-_QUESTIONS_QUOTED:] and bool(quote.asked) and is_vetted(quote.asked)
        return quote.shown(longest, with_question=has_question) if has_question or not quote.is_minor_alone else ""

    goal = goal_of(said)
    if goal and not goal.is_late:
        card.goal, said = inert(shown(goal)), [one for one in said if one is not goal]
    elif (title := one_line(session.title or "", 150)) and not any(title[:40] in one.words for one in said):
        # A task that came as an attachment is titled by that file, which is the person's.
        is_attached = bool(story.said) and not without_marks(story.said[0].text)
        card.goal = inert(f'"{title}"') if (may_be_told if is_attached else is_vetted)(title) else ""
    lines = [(one.restricts, inert(line)) for one in said if (line := shown(one))]
    card.said = [one for at, one in enumerate(lines) if one[0] or at >= len(lines) - _MOST_SAID // 2][-_MOST_SAID:]
    card.open = list(map(inert, ending.open_items(story, may_quote)))
    card.state = list(map(inert, ending.state([story], may_quote)))


def replace_cards(session_id: str, new: list[Card]) -> None:
    """A session's cards, in place of those that it had. A branch may have been renamed, or made since."""
    old = cards.stored(session_id=session_id)
    for card in new:
        card.follows = next((one.follows for one in old if one.follows), "")
        card.save()
    for file in {card.file for card in old} - {card.file for card in new}:
        paths.remove(file)

"""A handoff as Markdown, within a limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from axctl.base.records import Retro
from axctl.base.text import counted, one_line
from axctl.memory.handoff import ending, excerpts
from axctl.memory.handoff.cards import CAUTION
from axctl.memory.handoff.quotes import Quote, goal_of, quotes
from axctl.memory.handoff.story import Story

# Of the room for quotations, what the person's words may take when the agent's would fill the rest.
_PERSONS_SHARE = 0.5
_LENGTHS = (2_000, 1_000, 700, 500, 350, 250)
_EARLIER_SESSION_WEIGHT = 0.45
_MOST_DEAD_ENDS = 5
_MOST_REPORTS = 4


@dataclass(frozen=True)
class Chapter:
    """One session's part in a thread."""

    id: str
    short_id: str
    agent: str
    title: str
    story: Story
    retro: Retro | None = None
    # By the call that started each, the subagents whose own transcripts were read.
    subagents: dict[str, str] = field(default_factory=dict)

    @property
    def heading(self) -> str:
        return f"{self.short_id} ({self.agent}, {self.story.ended_at[:10] or 'undated'})"


@dataclass(frozen=True)
class Work:
    """All that a handoff is written from."""

    title: str
    # Oldest first.
    chapters: list[Chapter]
    # What git says has happened since.
    since: list[str]
    # How many sessions between the first and the latest were not read.
    skipped: int = 0


class ChapterLine(NamedTuple):
    chapter: int
    text: str


def markdown(work: Work, limit: int) -> str:
    """The goal, what is open and the state take their room first, then the person's words, then the agent's."""
    goals, said = goal(work.chapters, limit)
    found = findings(work)
    room = limit - len(document(work, limit, goals, [], [], cut=_cut(999, 999, work.skipped)))
    # Each of the two sections has a heading, and one for each session.
    room -= 60 + (len(work.chapters) > 1) * 2 * sum(len(one.heading) + 8 for one in work.chapters[-3:])
    wanted = sum(len(passage.text) + 10 for passage in found)
    while True:
        spare = room - wanted
        persons, dropped = _persons(said, len(work.chapters) - 1, int(max(room * _PERSONS_SHARE, spare)), spare)
        already = [*(line.text for line in persons), *ending.open_items(work.chapters[-1].story)]
        chosen = excerpts.best(found, room - sum(len(line.text) + 3 for line in persons), already)
        cut = _cut(dropped, (len(found) - len(chosen)) * (wanted > room / 2), work.skipped)
        text = document(work, limit, goals, persons, list(_agents(chosen)), cut=cut)
        if len(text) <= limit or room <= 0:
            return text
        room -= max(50, len(text) - limit)


def findings(work: Work) -> list[excerpts.Passage]:
    chapters = enumerate(work.chapters)
    return [passage for at, one in chapters for passage in excerpts.passages(one.story, at, _weight(work, at))]


def _weight(work: Work, at: int) -> float:
    later = len(work.chapters) - 1 - at
    return _EARLIER_SESSION_WEIGHT * 0.9 ** (later - 1) if later else 1


def goal(chapters: Sequence[Chapter], limit: int) -> tuple[list[str], list[tuple[int, Quote]]]:
    """The lines of the goal, and all else that the person said, once."""
    said = {(one.words.casefold(), one.asked): (at, one) for at, ch in enumerate(chapters) for one in quotes(ch.story)}
    ordered = sorted(said.values(), key=lambda one: (one[0], one[1].seq))
    # The session that ended last is the last chapter, though it may have begun first.
    begun = sorted(enumerate(chapters), key=lambda one: one[1].story.started_at or "~")
    first = next(((at, found) for at, one in begun if (found := goal_of(quotes(one.story)))), None)
    lines = []
    story = begun[0][1].story
    # A slash command sets the agent off with no words of the person's.
    was_set_off = bool(story.replies and story.said) and story.replies[0].seq < story.said[0].seq
    if (not first or first[0] != begun[0][0] or first[1].is_late or was_set_off) and (title := begun[0][1].title):
        lines.append(f"The first session's title: {one_line(title, 200)}")
    if first and not first[1].is_late:
        where = f"{chapters[first[0]].short_id}, " * (len(chapters) > 1)
        whole = next(one.text for one in chapters[first[0]].story.said if one.seq == first[1].seq)
        quote = first[1]._replace(words=excerpts.with_error(first[1].words, whole))
        lines.append(f"[{where}{quote.seq}] {quote.shown(limit // (6 if len(chapters) == 1 else 14))}")
        ordered = [one for one in ordered if one[1].words != first[1].words]
    return lines, ordered


def _persons(said: list[tuple[int, Quote]], latest: int, room: int, spare: int) -> tuple[list[ChapterLine], int]:
    """Long messages are shortened before any is left out. Gives how many were."""

    def line(at: int, quote: Quote, length: int) -> ChapterLine:
        return ChapterLine(
            at, f"[{quote.seq}] {quote.shown(length if at == latest else _LENGTHS[-1] + spare * (spare > 0) // 4)}"
        )

    def size(lines: list[ChapterLine]) -> int:
        return sum(len(one.text) + 3 for one in lines)

    # Earlier sessions may not squeeze the latest.
    own = [one for one in said if one[0] == latest]
    share = room if len(own) == len(said) else room * 0.75
    length = next((one for one in _LENGTHS if size([line(*quote, one) for quote in own]) <= share), _LENGTHS[-1])
    kept: dict[int, ChapterLine] = {}
    room = min(room, size([line(*one, length) for one in own]) + max(room // 3, spare))

    def importance(index: int) -> tuple[int, int]:
        at, quote = said[index]
        return 2 * (at == latest) + 2 * quote.restricts - 2 * quote.is_minor + 3 * (index >= len(said) - 3), index

    for index in sorted(range(len(said)), key=importance, reverse=True):
        if (needed := size([candidate := line(*said[index], length)])) <= room:
            kept[index], room = candidate, room - needed
    return [kept[index] for index in sorted(kept)], len(said) - len(kept)


def _agents(chosen: Sequence[excerpts.Passage]) -> Iterator[ChapterLine]:
    for (at, seq), message in groupby(chosen, key=lambda one: one.where[:2]):
        yield ChapterLine(at, f'[{seq}] "{excerpts.joined(list(message))}"')


def _cut(persons: int, agents: int, sessions: int) -> str:
    parts = [
        persons and f"{persons} of the person's messages",
        agents and "the rest of the agent's",
        sessions and counted(sessions, "earlier session"),
    ]
    return ", ".join(part for part in parts if isinstance(part, str))


def _dead_ends(chapters: Sequence[Chapter]) -> list[str]:
    found: dict[str, str] = {}
    for chapter in chapters:
        where = f"{chapter.short_id}, " * (len(chapters) > 1)
        found |= {deed.text: f"[{where}{deed.seq}] {deed.text}." for deed in chapter.story.done("undone", "rejected")}
    return [*_retro_notes(chapters, "failed", "said this failed"), *list(found.values())[-_MOST_DEAD_ENDS:]]


def _retro_notes(chapters: Sequence[Chapter], name: str, verb: str) -> list[str]:
    notes = {getattr(one.retro, name): one.retro.created_at[:10] for one in chapters if one.retro}
    return [f'A retro of {day} {verb}: "{one_line(note, 400)}"' for note, day in notes.items() if note]


def _reports(chapter: Chapter) -> list[str]:
    return [
        f'"{deed.text}": `ax sessions show '
        + (chapter.subagents.get(deed.reference) or f"{chapter.short_id} --turn={deed.seq}")
        + "`"
        for deed in list({deed.text: deed for deed in chapter.story.done("report")}.values())[-_MOST_REPORTS:]
    ]


def _section(title: str, lines: Sequence[str], room: int | None = None) -> str:
    kept = [f"- {line}" for line in lines]
    while room is not None and kept and sum(map(len, kept)) + len(kept) > room:
        kept = kept[:-1] if len(kept) > 1 or room < 40 else [one_line(kept[0], room - 1)]
    more = [f"- ({len(lines) - len(kept)} more)"] * (len(lines) > len(kept))
    return "\n".join([f"## {title}", *kept, *more]) if kept else ""


def _by_session(title: str, lines: Sequence[ChapterLine], chapters: Sequence[Chapter]) -> str:
    rows = [f"## {title}"]
    for at, own in groupby(lines, key=lambda line: line.chapter):
        rows += [f"In {chapters[at].heading}:"] * (len(chapters) > 1)
        rows += [f"- {line.text}" for line in own]
    return "\n".join(rows) if lines else ""


def document(
    work: Work,
    limit: int,
    goal: Sequence[str],
    persons: Sequence[ChapterLine],
    agents: Sequence[ChapterLine],
    *,
    dead_ends: Sequence[str] = (),
    still_open: Sequence[str] = (),
    cut: str = "",
    origin: str = "",
) -> str:
    chapters, last, share = work.chapters, work.chapters[-1], limit // 10
    count = len(chapters) + work.skipped
    sessions = f"session {last.heading}" if count == 1 else f"{count} sessions, the latest {last.heading}"
    left = [*still_open, *ending.open_items(last.story), *_retro_notes(chapters[-1:], "next", "suggested")]
    parts = [
        f"# Handoff: {one_line(work.title, min(share, 120))}",
        f"Quoted by ax from {sessions}. {CAUTION} Later words override earlier ones. {origin}".rstrip(),
        _section("Goal", goal, 2 * share),
        _by_session("What the person said", persons, chapters),
        _by_session("What the agent found and decided", agents, chapters),
        _section("Subagents' reports", _reports(last), share // 2 if limit > 4_000 else 0),
        _section("Dead ends", [*dead_ends, *_dead_ends(chapters)], share + sum(map(len, dead_ends))),
        _section("Still open", left, share + sum(map(len, still_open))),
        _section("State", ending.state([one.story for one in chapters]), share),
        _section("Since then", work.since, share // 2 if limit > 2_000 else 0),
        f"[N] is a turn: `ax sessions show {last.short_id} --turn=N`."
        + f" Left out: {cut}; raise `--max-chars` to read more." * bool(cut),
    ]
    return "\n\n".join(filter(None, parts))

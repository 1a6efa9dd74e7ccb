"""Choosing which of the person's and the agent's words to quote. Nothing is reworded."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from axctl.base.patterns import lazy_pattern, prose_pattern
from axctl.base.signatures import error_line, output_lines
from axctl.base.text import one_line, printable
from axctl.feedback.pasted import MARK, typed_parts
from axctl.memory.handoff.story import Reply, Said, Story
from axctl.sessions.naming import heading_of, is_filler, without_marks

GAP = "[…]"
_LONG_LINE = 240
_LONGEST_SENTENCE = 450
_SHORT_ANSWER = 80
_SENTENCE_END = lazy_pattern(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b\d\.)(?<=[.!?])\s+|(?<=[\u3002\uff1f])")
_CODE_BLOCK = lazy_pattern(r"(?s)(```|~~~).*?(?:\1|\Z)")
_LIST_MARK = lazy_pattern(r"^(?:[-*+\u2022>] +)+(?:\[[ x]\] +)?")
_BOLD = lazy_pattern(r"(?<![/*])\*\*(?![/\s])(.{1,500}?)\*\*(?!/)")
_TAG = lazy_pattern(r"(?m)^\s*</?[a-z][\w-]*(?: [^<>\n]{0,200})?>|</[a-z][\w-]*>\s*$")
_WORD = lazy_pattern(r"\w{3,}")
_RESTRICTS = prose_pattern(
    r"(?i)\b(?:not|no|never|don'?t|only|must|always|instead|rather|without|avoid|keep|leave|stop|should(?:n'?t)?"
    r"|make sure|i (?:want|prefer))\b"
)
_ANSWERS = lazy_pattern(r"(?i)\W*(?:yes|yeah|yep|no|nope|sure|ok|okay|agreed?|approved?|both|go ahead|proceed|do)\b")
_OPTION = lazy_pattern(r"(?i)\b(first|second|third|fourth) (?:one|option)|\boption ([a-e1-9])\b|^\W*([a-e1-9])\W*$")
_OPTION_FORMS = (("", ". "), ("", ") "), ("(", ") "), ("option ", ""))
_ORDINALS = {"first": "1a", "second": "2b", "third": "3c", "fourth": "4d"}

# What a successor cannot get from git: why things are as they are, what was chosen, and what is left.
_TELLING = prose_pattern(
    r"(?i)\b(?:because|root cause|caused? by|the (?:\w+ )?(?:issue|problem|bug|cause|reason|fix|catch) (?:is|was)"
    r"|turns out|due to|since|instead|rather than|decid\w+|decisions?|chose|agreed?|recommend\w*|trade-?off|by design"
    r"|intentional\w*|deliberate\w*|revert\w*|rejected|dropped|abandon\w*|defer\w*|skipp\w+|out of scope|follow-?up"
    r"|remain\w*|still|not yet|pending|todo|next steps?|block(?:ed|er|ing)|workaround|pre-?existing|unrelated|flaky"
    r"|caveat|note|however|but"
    r"|(?<!\bI )(?<!\bwe )needs? to|must|requires?|only|never|no longer|cannot|not|fail(?:s|ed|ing))\b|n't\b"
)
_STANDING = lazy_pattern(
    r"(?i)\bPR\b|/pull/\d|\b(?:pushed|merged|published|released|deployed|uncommitted|pass(?:es|ed)?)\b"
)
_TELLING_HEADING = lazy_pattern(
    r"(?i)cause|why|decision|recommend|remain|next|open|left|not |defer|follow|caveat|note|risk|problem|verdict|status"
)
_PLAN_HEADING = lazy_pattern(
    r"(?i)context|problem|goal|summary|approach|decision|constraint|scope|verif|risk|why|cause"
)
_LISTS_CHANGES = lazy_pattern(
    r"(?i)(?:\d+\. )?(?:`?[\w./@-]+[./]\w+`?(?: \(.*?\))? *(?:[-:|\u2013\u2014]|$)|(?:added|updated|created) )"
)
_NARRATES = prose_pattern(
    r"(?i)(?:(?:now|next|first|then|good|great|ok(?:ay)?|perfect)\W+)*(?:let me|let's|i'?ll|i will|i'm (?:going|\w+ing)"
    r"|here(?:'s| is| are)|now\b|waiting|you're (?:absolutely )?right\W*$|(?:want|would you like) me to)"
)
# True only for a moment.
_PASSING = prose_pattern(
    r"(?i)\b(?:waiting|(?:still|is|are|now) (?:running|working on)|in progress|let me (?:know|wait)|i'll wait|^wait,"
    r"|^i (?:still )?need\b|tests? (?:is|are) failing)"
)
# In the middle of a turn, these too: the rest of the turn overtakes them.
_OVERTAKEN = prose_pattern(r"(?i)\b(?:still|yet|so far|pending|continuing|i'm (?:\w+ )?\w+ing|i'll)\b")
_GIVES_A_REASON = lazy_pattern(r"(?i)\b(?:because|since|caused?|due to|instead of|rather than)\b")
_NUMBERED = lazy_pattern(r"(?:\w+ )?#?\d[\d.]*[.:)] ")
_SHORT_MESSAGE = 400
_USUAL_LENGTH = 120
_LEAST_WORTH = 0.3


def _sentences(text: str) -> list[str]:
    return [one_line(part, _LONGEST_SENTENCE) for part in _SENTENCE_END.split(text) if part.strip()]


def typed(text: str) -> str:
    """What the person typed, on one line, with a mark for each stretch that they pasted."""
    parts = typed_parts(text)
    # One line alone is all that they said, though it may open as a log or a tag does.
    if parts == [None] and "\n" not in text.strip():
        return printable(" ".join(text.split()))
    return printable(" ".join(" ".join(_TAG.sub("", part or MARK) for part in parts).split()))


def with_error(words: str, text: str) -> str:
    """With the line that says what went wrong, where all that was pasted is one log."""
    if words.count(MARK) != 1:
        return words
    line = error_line([one for one in output_lines(text)[1:] if one.lstrip("]});, ") not in words])
    return words.replace(MARK, f"[pasted, with: {one_line(line, 160)}]") if line else words


def says_something(words: str) -> bool:
    return not is_filler(words.replace(MARK, ""))


def restricts(words: str) -> bool:
    return bool(_RESTRICTS.search(words))


def shortened(text: str, limit: int) -> str:
    """Whole sentences in their order: the first, then those that restrict the work, then the rest."""
    if len(text) <= limit:
        return text
    parts = [one_line(part, limit - len(GAP) - 1) for part in _SENTENCE_END.split(text) if part.strip()]
    if len(parts) > 1 and any(map(_RESTRICTS.search, parts[1:])):
        parts[0] = one_line(parts[0], limit // 2)
    kept, room = set(), limit - len(GAP)
    for at in sorted(range(len(parts)), key=lambda at: (at > 0, not _RESTRICTS.search(parts[at]), at)):
        if (needed := len(parts[at]) + 1 + (len(GAP) + 1) * (at > 0 and at - 1 not in kept)) <= room:
            kept.add(at)
            room -= needed
    return _with_gaps([(at, parts[at]) for at in sorted(kept)]) + f" {GAP}" * (len(parts) - 1 not in kept)


def _with_gaps(pieces: Sequence[tuple[int, str]]) -> str:
    befores = [pieces[0][0] - 1, *(at for at, _ in pieces)] if pieces else []
    return " ".join(f"{GAP} " * (at != before + 1) + text for (at, text), before in zip(pieces, befores, strict=False))


def plan_title(plan: str) -> str:
    return one_line(heading_of(plan) or next((line.text for line in _lines(plan)), ""), 150)


def plan_summary(plan: str, limit: int) -> str:
    """Its title, and its prose apart from the steps, which git shows once they are done."""
    title = plan_title(plan)
    lines = [line for line in _lines(plan) if line.text != title and "transcript at: " not in line.text]
    kept = (one.text for one in lines if one.heading == lines[0].heading or _PLAN_HEADING.search(one.heading))
    body = " ".join(line + "." * line[-1].isalnum() for line in kept)
    return f"{title}: {shortened(body, limit - len(title))}" if body and limit > len(title) + 80 else title


def question_in(reply: str) -> str:
    """The question that a message ends with, if it does."""
    lines = list(_lines(reply))
    # The options may follow it as a list.
    prose = [line for line in lines[-12:] if not line.is_item][-2:] or lines[-1:]
    ending = [sentence for line in prose for sentence in _sentences(line.text)][-3:]
    return one_line(" ".join(one for one in ending if one.rstrip("*_) ").endswith(("?", "\uff1f"))), 240)


def answered(said: Said, words: str, previous: Reply | None) -> str:
    """What a short answer such as "yes, the second one" was an answer to."""
    if said.asked or not previous or said.kind != "request" or len(words) > _SHORT_ANSWER:
        return one_line(said.asked, 160)
    if option := _OPTION.search(without_marks(words)):
        named = (option[1] or option[2] or option[3]).lower()
        marks = tuple(f"{lead}{mark}{end}" for mark in _ORDINALS.get(named, named) for lead, end in _OPTION_FORMS)
        lines = (line.strip("#*- ").replace("**", "") for line in reversed(previous.text.split("\n")))
        if chosen := next((line for line in lines if line.lower().startswith(marks)), None):
            return one_line(chosen, 200)
    return question_in(previous.text) if option or _ANSWERS.match(words) else ""


class _Line(NamedTuple):
    text: str
    # The one that it is under.
    heading: str
    is_item: bool
    is_heading: bool


def _lines(text: str, *, with_headings: bool = False) -> Iterator[_Line]:
    """The prose of some Markdown, a line at a time."""
    heading = ""
    rows = [row.strip() for row in _TAG.sub("", _CODE_BLOCK.sub("\n", text)).split("\n")]
    for row, following in zip(rows, [*rows[1:], ""], strict=True):
        line = " ".join(printable(_BOLD.sub(r"\1", _LIST_MARK.sub("", row))).split()).strip("#| ")
        is_heading = row.startswith("#") or (row.startswith("**") and row.endswith("**") and len(line.split()) < 6)
        heading = line if is_heading else heading
        is_table_header = "-|" in following.replace(" ", "") and not following.strip("|-: ")
        if _WORD.search(line) and not is_table_header and "\u2500\u2500" not in line and is_heading <= with_headings:
            is_item = bool(_LIST_MARK.match(row) or _NUMBERED.match(line)) or row.startswith("|")
            yield _Line(line, heading, is_item, is_heading)


class Passage(NamedTuple):
    """A line or a sentence of one of the agent's messages."""

    worth: float
    # Which of the sessions, the turn, and its place in the message.
    where: tuple[int, int, int]
    text: str
    # The line that introduces its list or its section, without which it may not be understood.
    lead: "Passage | None" = None


def passages(story: Story, session: int, weight: float) -> Iterator[Passage]:
    """Later messages count for more, and so do those that the person was left with and did not correct."""
    seqs = [reply.seq for reply in story.replies]
    followed = {seqs[at - 1]: one for one in story.said if one.kind == "request" and (at := bisect_left(seqs, one.seq))}
    later = len(followed.keys() | seqs[-1:])
    for reply in story.replies:
        is_answer = reply.seq in followed or reply.seq == seqs[-1]
        later -= is_answer
        standing = (1.0 if is_answer else 0.5) * (0.7 + 0.6 / (1 + later / 2)) * weight
        standing *= 0.7 if reply.seq in followed and followed[reply.seq].is_correction else 1
        is_last = weight == 1 and reply.seq == seqs[-1] and reply.is_closing
        for passage in _passages_of(reply, session, is_last=is_last):
            if standing * passage.worth >= _LEAST_WORTH:
                yield passage._replace(worth=standing * passage.worth)


def _passages_of(reply: Reply, session: int, *, is_last: bool) -> Iterator[Passage]:
    # Between calls, an agent mostly says what it is about to do.
    if not (reply.is_closing or _cues(reply.text) or _STANDING.search(reply.text)):
        return
    pieces = [
        (line, piece)
        for line in _lines(reply.text, with_headings=True)
        for piece in (_sentences(line.text) if len(line.text) > _LONG_LINE or not reply.is_closing else [line.text])
    ]
    # A short message is one thought, and what marks a part of it marks the rest.
    shared = min(_cues(reply.text), 3) * 0.3 * (len(reply.text) < _SHORT_MESSAGE)
    section = opening = None
    for at, (line, piece) in enumerate(pieces):
        passage = Passage(0, (session, reply.seq, at), piece)
        if line.is_heading:
            section, opening = passage if _NUMBERED.match(piece) else None, None
            continue
        if not reply.is_closing and _OVERTAKEN.search(piece) and not _GIVES_A_REASON.search(piece):
            continue
        opening = opening if line.is_item else passage if piece.endswith(":") and not _NARRATES.match(piece) else None
        # A message gives its conclusion at one end or the other.
        worth = _worth(piece, line.heading, shared + 0.5 * (at == 0)) / (1 + min(at, len(pieces) - at + 5) / 30)
        # What it introduced was code, which is not quoted.
        if (
            piece.endswith(":")
            and len(piece.split()) < 6
            and not any(one.is_item for one, _ in pieces[at + 1 : at + 2])
        ):
            continue
        lead = opening if line.is_item and opening else section
        yield passage._replace(worth=max(worth, 1) + 0.5 if is_last else worth, lead=lead)


def _cues(text: str) -> int:
    return len({found.lower() for found in _TELLING.findall(text)})


def _worth(text: str, heading: str, bonus: float) -> float:
    cues, is_standing = _cues(text), bool(_STANDING.search(text))
    # Some scripts put no space between words.
    is_slight = len(_WORD.findall(text)) + (len(text.encode()) - len(text)) // 4 < (
        2 if is_standing else 3 if cues else 5
    )
    if is_slight or (_NARRATES.match(text) and not cues) or _PASSING.search(text):
        return 0
    worth = 1 + bonus + 0.6 * min(cues, 3) + 0.6 * is_standing + 0.4 * bool(_TELLING_HEADING.search(heading))
    worth *= 0.6 if _LISTS_CHANGES.match(text) or _NARRATES.match(text) or text.endswith((":", "?")) else 1
    return float(worth * (_USUAL_LENGTH / max(len(text), _USUAL_LENGTH / 2)) ** 0.25)


def best(found: Sequence[Passage], room: int, already: Sequence[str] = ()) -> list[Passage]:
    """The most telling that fit, in their order. One that repeats another is left out."""
    chosen: dict[tuple[int, int, int], Passage] = {}
    said, turns = [set(_WORD.findall(text.lower())) for text in already], set()
    for passage in sorted(found, key=lambda one: (one.worth, one.where), reverse=True):
        added = [one for one in (passage.lead, passage) if one and one.where not in chosen]
        session, seq, at = passage.where
        is_next = (session, seq, at - 1) in chosen or (session, seq, at + 1) in chosen
        needed = sum(len(one.text) + 2 for one in added) + (0 if is_next else 4 if (session, seq) in turns else 10)
        if needed > room:
            continue
        words = set(_WORD.findall(passage.text.lower()))
        if not any(len(words & other) >= 0.75 * len(words) for other in said):
            chosen |= {one.where: one for one in added}
            said.append(words)
            turns.add((session, seq))
            room -= needed
    return [chosen[where] for where in sorted(chosen)]


def is_resent(earlier: str, later: str, *, was_answered: bool) -> bool:
    """Whether a message was sent again with more added; or mended, before the agent had answered it."""
    words, again = (set(re.findall(r"\w+", text.lower())) for text in (earlier, later))
    return bool(words) and len(words & again) >= (1 if was_answered else 0.9) * len(words)


def joined(message: Sequence[Passage]) -> str:
    """Passages of one message as one quotation. The items of a list get a semicolon between them."""
    ended = [(one.where[2], one.text + ";" * (one.text[-1] not in ".:;!?\u2026")) for one in message]
    return _with_gaps(ended).removesuffix(";")

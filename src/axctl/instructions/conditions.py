"""Whether a sentence means what its words say, given the words that it stands under."""

import re
from collections.abc import Callable

from axctl.base.patterns import prose_pattern
from axctl.instructions.prose import Document, Passage, masked

_HEDGED = re.compile(
    r"(?i)\b(?:if|when(?:ever)?|while|during|unless|until|except|only|optional(?:ly)?|consider|may|can|might|could"
    r"|exceptions?|other than|(?:apart|aside) from|excluding"
    r"|either|one of|without|alternatively|(?:as|where) (?:needed|appropriate|applicable|relevant)"
    r"|after (?:\w+ing|you|(?:\S+ ){0,3}changes?)|for (?:[\w/§-]+ ){0,3}(?:changes|files|code|work)|changes (?:to|in)"
    r"|automatic(?:ally)?|hooks?|releas\w+|e\.g|examples?|humans?|maintainers?)\b|~~|^\W*or\b"
)
_NEGATED = prose_pattern(
    r"(?i)\b(?:not|never|no|avoid|skip|forbidden|prohibited|banned|wrong|bad|anti-?patterns?|mistakes|deprecated"
    r"|unnecessary|obsolete|outdated|instead of|rather than)\b|n'ts?\b|[❌🚫⛔✗]"
)
# They sound like a condition or a denial, and are neither.
_IDLE = prose_pattern(
    r"(?i)\b(?:fail|reject|break)\w* (?:\w+ ){0,2}if you (?:skip|don't|do not|forget).*|\bno exceptions\b"
    r"|\beven (?:if|when)\b|(?:do not|don't|never) forget to "
    r"|\bwhen (?:working|contributing|making changes|committing)(?: (?:with code )?(?:in|on|to) this \w+)?(?=[:,.]|$)"
)
_TAKES_BACK = re.compile(
    r"(?i)\W*(?:or\b|only|unless|except|but|however|skip|optional|not needed|(?:this|it) is (?:only|opt|not n)"
    r"|(?:(?!no\b)\w+ ){0,3}exceptions?\b)"
)
_GOES_ON = re.compile(r"(?i)\W*(?:then|also|and|next|afterwards|finally|otherwise|in that case)\b")
_LEADS_ON = re.compile(r"(?i)^\W*(?:if|when|for|in)\b|[^.!?]$|\b(?:these|following|below)\b|\b(?:do|avoid)\.$")
_PART = re.compile(
    r"(?i)\b(?:front-?end|back-?end|mobile|ios|android|web ?(?:app|site)|docs site|deploy\w*|publishing|hotfix\w*)\b"
)
# An opening that says where, when or what for, as "On Windows" and "To fix a test" do.
_SETTING = re.compile(
    r"(?i)\W*(?:(?:in|on|for|inside|under|within) (?!(?:this|the) (?:repo|project|codebase)|general|short|particular"
    r"|addition|all\b|any\b|every|each|safety|consistency|security|(?:ai |coding )?(?:agents|assistants)|claude|codex)"
    r"|to (?!keep|avoid|prevent|ensure|make sure|catch|stay|be safe|save|maintain|reduce)"
    r"|(?:windows|macos|linux|wsl|production|staging)\W*$)"
)
# A heading for one kind of work. A step under it is not owed for every commit.
_KIND_OF_WORK = re.compile(
    r"(?i)\W*(?:(?!making|commit|code|submit|your|all\b|valid|verif|test|check|before|after)\w+ changes"
    r"|(?:adding|creating|changing|modifying|updating|upgrading|removing|editing)"
    r" (?!code\b|files\b|a (?:commit|PR|pull)).*"
    r"|python|rust|go|java|kotlin|swift|ruby|typescript|javascript|c\+\+|terraform|sql|database|migrations|docs)\W*"
)
_PLACE = re.compile(r"(?i)\b(?:in|inside|under|within|from|for) (?:the )?`?([\w.@/-]*[\w/])")
# Folders that are named after a kind of work, and not after a part of the product.
_TOPICS = re.compile(
    r"(?i)tests?|testing|specs?|scripts?|tools|tooling|build|config|lint|ci|git|dev\w*|code|rules|agents?"
)
_ENGLISH = re.compile(r"(?i)\b(?:the|and|of|to|is|are|you|with|for|run|these|this|all|before|must|always|will|from)\b")
_LONGEST_LABEL = 3


def is_firm(text: str) -> bool:
    return not _HEDGED.search(_IDLE.sub("", masked(text)))


def is_plain(text: str) -> bool:
    return is_firm(text) and not _NEGATED.search(_IDLE.sub("", masked(text)))


def is_english(text: str) -> bool:
    """A few plain words pass for it. In another language a condition or a denial would go unseen."""
    words = re.findall(r"[^\W\d]+", masked(text))
    return bool(_ENGLISH.search(masked(text))) or (len(words) <= _LONGEST_LABEL and "".join(words).isascii())


def _leads(passage: Passage) -> list[str]:
    return [lead for lead in passage.leads if _LEADS_ON.search(masked(lead))]


def is_ordered(passage: Passage, *, as_step: bool = False) -> bool:
    """Nothing above turns it round. A step of a checklist says nothing itself, so every lead bears on it."""
    if as_step and not all(is_plain(one) and (is_english(one) or one[0] == "#") for one in passage.leads):
        return False
    return not any(_NEGATED.search(_IDLE.sub("", masked(one))) for one in (*passage.headings, *_leads(passage)))


def holds_everywhere(passage: Passage, document: Document, is_folder: Callable[[str], bool]) -> bool:
    """No condition, and no part of the repository, is named above it or beside it."""
    # A document's one title names the whole, even when a folder has that name too.
    titles = passage.headings[:1] if document.has_title else ()
    above = [*passage.headings[len(titles) :], *_leads(passage), *[passage.before] * bool(_GOES_ON.match(passage.text))]
    if not all(map(is_firm, above)) or (
        _TAKES_BACK.match(passage.after) and (passage.language is None or "or" in passage.after.lower().split()[:2])
    ):
        return False
    own = passage.text if passage.language is None else ""
    label, colon, _ = masked(own).partition(": ")
    if _has_a_setting(passage, above, document):
        return False
    opening = own.partition(", ")[0] if _PLACE.match(own) else ""
    is_for_a_part = any(_names_a_part(one, is_folder) for one in (*above, label * bool(colon), opening))
    return not is_for_a_part and not any(_is_a_part(one.strip("`")) for one in titles)


def _has_a_setting(passage: Passage, above: list[str], document: Document) -> bool:
    """In its own opening, a heading, a question before it, or an exception in the list below it."""
    opening, *rest = re.split("[,:] ", masked(passage.text), maxsplit=1)
    settings = [*map(masked, above), *[opening] * bool(rest and passage.language is None)]
    below = document.passages_in(passage.last_number + 1, passage.last_number + 3)
    has_exception = any(passage.text in one.leads and _TAKES_BACK.match(masked(one.text)) for one in below)
    return has_exception or passage.before.endswith("?") or any(map(_SETTING.match, settings))


def is_for_some_work(passage: Passage) -> bool:
    return any(_KIND_OF_WORK.fullmatch(masked(heading)) for heading in passage.headings[-2:])


def _is_a_part(title: str) -> bool:
    return title.endswith("/") or bool(_PART.fullmatch(title))


def _names_a_part(text: str, is_folder: Callable[[str], bool]) -> bool:
    words = re.findall(r"[\w.@/-]*[\w/]", text)
    # In a label any word may be the folder; in a sentence, only one that is given as a place.
    names = words if len(words) <= _LONGEST_LABEL else [*_PLACE.findall(text), *(one for one in words if "/" in one)]
    return bool(_PART.search(masked(text))) or any(
        name.endswith("/") or (not _TOPICS.fullmatch(name) and (is_folder(name) or is_folder(name.lower())))
        for name in names
    )

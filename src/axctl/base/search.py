"""How text is indexed for search, and how a user's words become a query that cannot be a syntax error."""

import re
import unicodedata
from itertools import filterfalse

from axctl.base.patterns import lazy_pattern
from axctl.base.text import one_line

_HUMP = lazy_pattern(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
# Scripts written without spaces are indexed one character at a time, and searched as phrases.
# The pattern is slow to compile, so that waits for text that needs it.
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]"
_NON_ASCII = lazy_pattern(r"[^\x00-\x7f]")
_TERM = lazy_pattern(r'"([^"]+)"|(\S+)')
_LONGEST_IDENTIFIER = 200
MOST_TERMS = 64
TOKENIZER = "porter unicode61 remove_diacritics 2"
_FILLER = frozenset(
    """a about again an and are as at be been but by can could did do does for from had has have how i if in is it its
    me my of on or our should so that the their them there they this to us was we were what when where which who why
    will with would you your""".split()
)
_SNIPPET = 160
_SHORTEST_STEM = 4
_PLACES_PER_WORD = 20


def _spaced(text: str) -> str:
    letters = () if text.isascii() else set(_NON_ASCII.findall(text))
    # Dashes, arrows and emoji are no letters.
    return re.sub(_UNSPACED, r" \g<0> ", text) if any(map(str.isalpha, letters)) else text


def _parts(identifiers: str) -> str:
    return _HUMP.sub(lambda match: " " + match[0], identifiers)


def indexed_text(text: str) -> str:
    """The text, followed by the parts of its mixed-case identifiers."""
    mixed = [word for word in filterfalse(str.islower, text.split()) if _HUMP.search(word, 0, _LONGEST_IDENTIFIER)]
    return _spaced(f"{text}\n{_parts(' '.join(dict.fromkeys(mixed)))}" if mixed else text)


def terms(query: str) -> list[str]:
    """The words and quoted phrases of a query that hold something to search for."""
    found = (phrase or word.replace('"', " ").strip() for phrase, word in _TERM.findall(query.replace("\0", " ")))
    return list(dict.fromkeys(term for term in found if any(map(str.isalnum, term))))[:MOST_TERMS]


def telling_terms(query_terms: list[str]) -> list[str]:
    """What to rank by when no text holds every term: no filler words, and unspaced sentences as pairs of letters."""
    found = []
    for term in query_terms:
        pieces = [term] if term.isascii() or " " in term else re.split(f"({_UNSPACED}+)", term)
        for index, piece in enumerate(pieces):
            is_sentence = index % 2 and len(piece) > _SHORTEST_STEM
            found += [piece[at : at + 2] for at in range(len(piece) - 1)] if is_sentence else [piece]
    telling = [term for term in found if any(map(str.isalnum, term)) and term.lower().strip("?!.,:") not in _FILLER]
    return list(dict.fromkeys(telling))[:MOST_TERMS] or query_terms


def _folded(text: str) -> str:
    """Lower case with no accents, and each letter where it was."""
    if not text.isascii():
        text = _NON_ASCII.sub(lambda match: unicodedata.normalize("NFD", match[0])[0].lower()[0], text)
    return text.lower()


def _places(folded_text: str, term: str) -> list[int]:
    """Where a term occurs, or failing that its longest word, or the stem of that word."""
    whole = _folded(term)
    word = max(re.findall(r"[^\W_]+", whole), key=len, default=whole)[:_LONGEST_IDENTIFIER]
    for form in (whole, word, *(word[:length] for length in range(len(word) - 1, _SHORTEST_STEM - 2, -1))):
        found = [folded_text.find(form)]
        while found[-1] >= 0 and len(found) <= _PLACES_PER_WORD:
            found.append(folded_text.find(form, found[-1] + len(form)))
        if found[0] >= 0:
            return found[:-1]
    return []


def snippet(text: str, query_terms: list[str]) -> str:
    """One line around the place where most of the terms are close together."""
    folded = _folded(text)
    places = [_places(folded, term) for term in query_terms[:_PLACES_PER_WORD]]
    lead = _SNIPPET // 3

    def terms_in_view(start: int) -> int:
        return sum(any(start <= at < start + _SNIPPET - lead for at in found) for found in places)

    best = max(sorted(at for found in places for at in found), key=terms_in_view, default=0)
    if best <= lead:
        return one_line(text, _SNIPPET)
    space = text.find(" ", best - lead, best)
    return "…" + one_line(text[space + 1 if space >= 0 else best - lead :], _SNIPPET - 1)


def match_expression(query_terms: list[str], *, need_all: bool = True) -> str:
    """An FTS5 expression. Every term is quoted, so its punctuation is only a separator."""
    spellings = (dict.fromkeys((_spaced(term), _spaced(_parts(term)))) for term in query_terms)
    groups = ("(" + " OR ".join(f'"{spelling}"' for spelling in group) + ")" for group in spellings)
    return (" AND " if need_all else " OR ").join(groups)

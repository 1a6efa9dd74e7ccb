"""How text is indexed for search, and how a user's words become a query that cannot be a syntax error."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from itertools import filterfalse

from axctl.base.patterns import lazy_pattern
from axctl.base.text import one_line

_HUMP = lazy_pattern(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
# Scripts written without spaces are indexed one character at a time, and searched as phrases.
# The pattern is slow to compile, so that waits for text that needs it.
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]"
_NON_ASCII = lazy_pattern(r"[^\x00-\x7f]")
# Marks that people leave out: accents, Hebrew points, Arabic vowels and stretching, joiners and variation selectors.
_OPTIONAL_MARKS = (
    *("\u00ad\u00ad", "\u0300\u036f", "\u0591\u05bd", "\u05bf\u05bf", "\u05c1\u05c2", "\u0610\u061a", "\u0640\u0640"),
    *("\u064b\u065f", "\u0670\u0670", "\u06d6\u06ed", "\u200c\u200d", "\ufe00\ufe0f"),
)
# Cyrillic letters whose mark nobody leaves out.
_OWN_LETTERS = "йЙїЇўЎ"
_PRIVATE_PLANE = 0xF0000
_TERM = lazy_pattern(r'"([^"]+)"|(\S+)')
_LONGEST_IDENTIFIER = 200
MOST_TERMS = 64
TOKENIZER = "porter unicode61 remove_diacritics 2"
# English function words, light verbs and hedges. People ask with them and agents seldom write them, so they seem rare.
_FILLER = frozenset(
    """a about actually after again ago all almost already also always am an and another any anyone anything anyway are
    around as at away back basically be because been before being both but by came can come could did do does doing
    done down each either else even ever every for from get gets getting given go goes going gone got had happen
    happened happens has have having he her here him his how however i if in instead into is it its just kind least let
    like made make many may maybe me might mine more most much must my myself never no nor not now of off on once one
    ones only onto or originally other our ours out over own put quite rather really remember said same say she should
    since so some somehow something sort still such than that the their them then there these they thing things this
    those though to too took up upon us very via was way we went were what whatever when whenever where whether which
    whichever while who whom whose why will with within without would yet you your""".split()
)
_CONTRACTION = lazy_pattern(r"(?i)\b(?:\w+n['\u2019]t)\b|(?<=\w)['\u2019](?:s|d|m|ll|re|ve)\b")
_SNIPPET = 160
_SHORTEST_STEM = 4
_PLACES_PER_WORD = 20


def _has_other_letters(text: str) -> bool:
    """Dashes, arrows and emoji are no letters."""
    return not text.isascii() and any(map(str.isalnum, set(_NON_ASCII.findall(text))))


def _is_optional(mark: str) -> bool:
    return any(span[0] <= mark <= span[1] for span in _OPTIONAL_MARKS)


@cache
def _bare(letter: str) -> str:
    """A character as people type it when they search."""
    parts = unicodedata.normalize("NFD", letter)
    if letter in _OWN_LETTERS or not any(map(_is_optional, parts)):
        return letter.casefold()
    return "".join(filterfalse(_is_optional, parts)).casefold()


@cache
def _indexed_letter(letter: str) -> str:
    if re.match(_UNSPACED, letter):
        return f" {letter} " if letter.isalnum() else f" {_kept_mark(letter)} "
    return "".join(map(_kept_mark, _bare(letter)))


def _kept_mark(letter: str) -> str:
    """The tokenizer splits words at marks, though in Indic scripts they are the vowels. It keeps private characters."""
    is_mark = unicodedata.category(letter) in ("Mn", "Mc") and letter <= "\uffff"
    return chr(_PRIVATE_PLANE + ord(letter)) if is_mark else letter


def _composed(text: str) -> str:
    """One form for text that is decomposed, or in another width."""
    return unicodedata.normalize("NFKC", text) if _has_other_letters(text) else text


def _tokenizable(text: str) -> str:
    return _NON_ASCII.sub(lambda match: _indexed_letter(match[0]), text) if _has_other_letters(text) else text


def _parts(identifiers: str) -> str:
    return _HUMP.sub(lambda match: " " + match[0], identifiers)


def indexed_text(text: str) -> str:
    """The text, followed by the parts of its mixed-case identifiers."""
    text = _composed(text)
    mixed = [word for word in filterfalse(str.islower, text.split()) if _HUMP.search(word, 0, _LONGEST_IDENTIFIER)]
    return _tokenizable(f"{text}\n{_parts(' '.join(dict.fromkeys(mixed)))}" if mixed else text)


def terms(query: str) -> list[str]:
    """The words and quoted phrases of a query that hold something to search for."""
    parts = _TERM.findall(_composed(query).replace("\0", " "))
    found = (phrase or word.replace('"', " ").strip() for phrase, word in parts)
    return list(dict.fromkeys(term for term in found if any(map(str.isalnum, term))))[:MOST_TERMS]


def telling_terms(query_terms: list[str]) -> list[str]:
    """What to rank by when no text holds every term: no filler words, and unspaced sentences as pairs of letters."""
    found = []
    for term in query_terms:
        pieces = [term] if term.isascii() or " " in term else re.split(f"({_UNSPACED}+)", term)
        for index, piece in enumerate(pieces):
            is_sentence = index % 2 and len(piece) > _SHORTEST_STEM
            found += [piece[at : at + 2] for at in range(len(piece) - 1)] if is_sentence else [piece]
    words = (term if " " in term or term.isalnum() else _CONTRACTION.sub("", term).strip("?!.,:;'()") for term in found)
    telling = [word for word in words if any(map(str.isalnum, word)) and word.lower() not in _FILLER]
    return list(dict.fromkeys(telling))[:MOST_TERMS] or query_terms


def folded(text: str) -> str:
    """Lower case with no accents."""
    if _has_other_letters(text):
        text = _NON_ASCII.sub(lambda match: _bare(match[0]), _composed(text))
    return text.lower()


def _place_before_folding(text: str, place: int) -> int:
    """Where in a text the character is that its folded form has at `place`."""
    if not _has_other_letters(text):
        return place
    return bisect_left(range(len(text)), place, key=lambda end: len(folded(text[:end])))


def _places(folded_text: str, term: str) -> list[int]:
    """Where a term occurs, or failing that its longest word, or the stem of that word."""
    whole = folded(term)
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
    plain = folded(text)
    places = [_places(plain, term) for term in query_terms[:_PLACES_PER_WORD]]
    lead = _SNIPPET // 3

    def terms_in_view(start: int) -> int:
        return sum([bisect_left(found, start) < bisect_left(found, start + _SNIPPET - lead) for found in places])

    best = _place_before_folding(
        text, max(sorted(at for found in places for at in found), key=terms_in_view, default=0)
    )
    if best <= lead:
        return one_line(text, _SNIPPET)
    space = text.find(" ", best - lead, best)
    return "…" + one_line(text[space + 1 if space >= 0 else best - lead :], _SNIPPET - 1)


def match_expression(query_terms: list[str], *, need_all: bool = True) -> str:
    """An FTS5 expression. Every term is quoted, so its punctuation is only a separator."""
    # A full-width quote becomes a plain one.
    plain = (_composed(term).replace('"', " ") for term in query_terms)
    spellings = (dict.fromkeys((_tokenizable(term), _tokenizable(_parts(term)))) for term in plain)
    groups = ("(" + " OR ".join(f'"{spelling}"' for spelling in group) + ")" for group in spellings)
    return (" AND " if need_all else " OR ").join(groups)


def near_expression(query_terms: Sequence[str], distance: int) -> str:
    phrases = " ".join('"' + _tokenizable(_composed(term)).replace('"', " ") + '"' for term in query_terms)
    return f"NEAR({phrases}, {distance})"

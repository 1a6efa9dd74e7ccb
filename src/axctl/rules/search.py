"""How text is indexed for search, and how a user's words become a query that cannot be a syntax error."""

import re

_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
# Scripts written without spaces are indexed one character at a time, and searched as phrases.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]")
_TERM = re.compile(r'"([^"]+)"|(\S+)')
_LONGEST_IDENTIFIER = 200
MOST_TERMS = 64


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def _parts(identifiers: str) -> str:
    return _HUMP.sub(lambda match: " " + match[0], identifiers)


def indexed_text(text: str) -> str:
    """The text, followed by the parts of its mixed-case identifiers."""
    mixed = [word for word in text.split() if not word.islower() and _HUMP.search(word, 0, _LONGEST_IDENTIFIER)]
    return _spaced(f"{text}\n{_parts(' '.join(dict.fromkeys(mixed)))}" if mixed else text)


def terms(query: str) -> list[str]:
    """The words and quoted phrases of a query that hold something to search for."""
    found = (phrase or word.replace('"', " ").strip() for phrase, word in _TERM.findall(query.replace("\0", " ")))
    return list(dict.fromkeys(term for term in found if any(map(str.isalnum, term))))[:MOST_TERMS]


def match_expression(query_terms: list[str], *, need_all: bool = True) -> str:
    """An FTS5 expression. Every term is quoted, so its punctuation is only a separator."""
    spellings = (dict.fromkeys((_spaced(term), _spaced(_parts(term)))) for term in query_terms)
    groups = ("(" + " OR ".join(f'"{spelling}"' for spelling in group) + ")" for group in spellings)
    return (" AND " if need_all else " OR ").join(groups)

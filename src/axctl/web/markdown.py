"""Other people's text as HTML that runs and loads nothing."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from axctl.base.text import printable

# Longer text is a pasted log rather than prose, and parsing it would hold up the page.
_LONGEST_MARKDOWN = 30_000
_LONGEST_HIGHLIGHTED = 4_000
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_HARNESS_TAG = re.compile(r"</?[a-z][\w-]{2,40}(?: [^<>\n]{0,200})?>")
_FORMATTER = HtmlFormatter(nowrap=True, classprefix="t-")


@lru_cache(maxsize=256)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None


def _highlighted(code: str, language: str, _attributes: str) -> str:
    lexer = _lexer(language) if language and len(code) <= _LONGEST_HIGHLIGHTED else None
    return highlight(code, lexer, _FORMATTER) if lexer else ""


def _opening(address: object) -> Markup:
    """Only a web address becomes a link. Any other, such as a file's path, is shown on hover."""
    if _WEB_ADDRESS.match(str(address)):
        return Markup('<a href="{0}" title="{0}" rel="noreferrer noopener" target="_blank">').format(address)
    return Markup('<a class="inert" title="{}">').format(address)


def _link(_renderer: object, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return _opening(tokens[index].attrGet("href"))


def _image(_renderer: object, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return _opening(tokens[index].attrGet("src")) + Markup("[image: {}]</a>").format(tokens[index].content)


_PARSER = MarkdownIt("js-default", {"breaks": True, "highlight": _highlighted, "maxNesting": 20})
_PARSER.add_render_rule("link_open", _link)
_PARSER.add_render_rule("image", _image)


@lru_cache(maxsize=1024)
def _rendered(text: str) -> Markup:
    return Markup(_PARSER.render(text))


def markdown(text: str) -> Markup:
    text = printable(text)
    return _rendered(text) if len(text) <= _LONGEST_MARKDOWN else Markup("<pre>{}</pre>").format(text)


def without_tags(text: str) -> str:
    """What a harness wrapped in its own tags, for a one-line preview."""
    return " ".join(_HARNESS_TAG.sub(" ", text[:_LONGEST_HIGHLIGHTED]).split())


def code_spans(text: object) -> Markup:
    """One of ax's own sentences, in which backticks mark code and nothing else is markup."""
    parts = re.split(r"`([^`]+)`", printable(str(text or "")))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def marked(text: str, words: Sequence[str]) -> Markup:
    """The text, with each word or camelCase part that starts like one of `words` marked."""
    if not words:
        return escape(text)
    parts = re.split(rf"(?:(?<![^\W_])|(?=[A-Z]))((?i:{'|'.join(map(re.escape, words))}))", text)
    return Markup().join(Markup("<mark>{}</mark>").format(part) if at % 2 else part for at, part in enumerate(parts))

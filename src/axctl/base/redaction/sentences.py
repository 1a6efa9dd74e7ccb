"""Passwords as people type them in a sentence: "log in with password …", "bob@example.com / …"."""

import re
from collections.abc import Callable, Iterator

from axctl.base.patterns import lazy_pattern, prose_pattern
from axctl.base.redaction.forms import Form, Span

_QUOTED = lazy_pattern(
    r"""(\\?["'`]|\*\*)(?![\s,)])((?:(?!\1)[^\n]){1,200}+)\1(?!\w)|[\u201c\u2018]([^\n]{1,200}?)[\u201d\u2019]"""
)
_WORD = lazy_pattern(r"""(?:[^\s"`\\]|\\[^nrt"'\s]){1,200}+""")
_PLAIN_WORD = lazy_pattern(r"[^\W\d_]++(?:['-][^\W\d_]++)*+")
# A variable, a placeholder, a flag, a path, a file, a call, a measure, a version, an address, or a cipher's name.
_NO_PASSWORD = lazy_pattern(
    r"(?i)\$[a-z_{(].*|[<\[{(|=-].*|\W*+|[~.]{0,2}/.*|.*://.*"
    r"|[\w./@-]*\.[a-z]{1,5}(?:[:#][\w:-]*+)?|[\w.]++[(\[=].*|\d++(?:[.,:+-][\d.,:+-]*+[a-z-]*+|[a-z-]++)|v?\d++(?:\.\w++)++.*"
    r"|(?-i:[A-Z]++(?:_[A-Z\d]++)++)"
    r"|(?:sha|md|aes|rsa|base|utf|argon|pbkdf|oauth|ed|scram-sha|hmac-sha|u?int|x|h)-?\d[\w-]*+"
)
_FUNCTION_WORDS = frozenset(
    "a an the this that these those my your our their its his her it i you we they in on at to for from of by with as "
    "into via per and or but so if when then than because since until unless while which what where how not no never "
    "now still also only just too very always already ever is are was be been being has have had can will must should "
    "may do does here there below above again at least more less all any one each some both out up over under".split()
)
_CLAUSE = lazy_pattern(r"[\w-]++(?: (?!(?:and|but|so|if|then)\b)[\w-]++){0,23}+")
_CLAUSE_END = lazy_pattern(r"(?! \w)| (?:and|but|so|for|on|if|then)\b")
# What is said of a password, and is none.
_DESCRIBES = prose_pattern(
    r"(?i).{2,}(?:ed|ing|ly|[ai]ble|ive|ory|ary|ent|ant|ous|ful|less|ical|n't)|(?:in|un|non-?)?(?:correct|valid|set|known"
    r"|secure|safe|empty)|wrong|right|fine|ok|okay|good|bad|weak|strong|short|long|blank|null|none|nil|true|false|same"
    r"|optional|unique|random|secret|private|public|plain|plaintext|clear|cleartext|kept|read|reset|shown|hidden|given"
    r"|written|chosen|taken|forgotten|lost|found|left|held|built|made|put|gone|stale|old|new|default|part|case-\w+|\w+er"
)


def _has_digit_and_letter(word: str) -> bool:
    return len(word) >= 6 and any(map(str.isdigit, word)) and any(map(str.isalpha, word))


def _is_made_up(word: str) -> bool:
    """No word of a language: it has a digit, or a symbol within it."""
    return _has_digit_and_letter(word) or bool(len(word) >= 6 and re.search(r"\w[!@#$%^&*]++\w", word))


def _is_strong(word: str) -> bool:
    """As a sign-up form demands, which a hash, a date or a name is not."""
    return len(word) >= 8 and _is_made_up(word) and bool(re.search(r"[A-Z].*[a-z]|[a-z].*[A-Z]|\w[!@#$%^&*]", word))


def _next_word(text: str, start: int) -> str:
    """Without the punctuation of its sentence. A `!` may well be the password's own."""
    return match[0].rstrip(".,;:?)]}'") if (match := _WORD.match(text, start)) else ""


def _value(text: str, start: int, is_password: Callable[[str], bool]) -> Span | None:
    if quoted := _QUOTED.match(text, start):
        span = quoted.span(2 if quoted[2] else 3)
    else:
        span = start, start + len(_next_word(text, start))
    value = text[span[0] : span[1]]
    return span if is_password(value) and not _NO_PASSWORD.fullmatch(value) else None


def _beside_its_name(text: str, lead: re.Match[str]) -> Span | None:
    """`with password hunter22`"""
    is_given = lead["given"] and _QUOTED.match(text, lead.end())
    return _value(text, lead.end(), lambda value: bool(is_given) or (" " not in value and _is_made_up(value)))


def _stated(text: str, lead: re.Match[str]) -> Span | None:
    """`the password for staging is hunter22`, `the passphrase is correct horse battery staple`"""
    start = lead.end()
    if _QUOTED.match(text, start):
        return _value(text, start, bool)
    if span := _value(text, start, lambda word: _is_made_up(word) or (word.isdigit() and len(word) >= 4)):
        return span
    if lead["verb"].lower() == " to":
        return None
    words: list[str] = []
    end = start
    while (word := _PLAIN_WORD.match(text, end + bool(words))) and word[0].lower() not in _FUNCTION_WORDS:
        words.append(word[0])
        if text[(end := word.end()) : end + 1] != " " or len(words) == 24:
            break
    if not words or re.match(r"[\w(/_=]|\.\w", text[end : end + 2]):
        return None
    if "phrase" in lead[0].lower() and not _DESCRIBES.fullmatch(words[0]) and (rest := _CLAUSE.match(text, start)):
        return rest.span()
    is_phrase = len(words) >= 3 and "phrase" in lead[0].lower() and not words[0].endswith(("ed", "ly"))
    is_word = len(words) == 1 and _CLAUSE_END.match(text, end) and not _DESCRIBES.fullmatch(words[0])
    return (start, end) if is_phrase or is_word else None


def _after_an_everyday_word(text: str, lead: re.Match[str]) -> Span | None:
    """`the admin pass is Winter2026!`, `the PIN is 4821`"""
    if "pin" in lead[0].lower():
        return _value(text, lead.end(), lambda value: value.isdigit() and len(value) >= 4)
    return _value(text, lead.end(), lambda value: _is_strong(value) and bool(re.fullmatch(r"\S*\d\d\W*", value)))


def _as_a_key(text: str, lead: re.Match[str]) -> Span | None:
    """`the token is 8f3a91c07be24d55`"""
    return _value(
        text, lead.end(), lambda value: len(value) >= 12 and " " not in value and _has_digit_and_letter(value)
    )


def _after_an_account(text: str, lead: re.Match[str]) -> Span | None:
    """`bob@example.com / hunter22`, `log in as admin / hunter22`"""
    is_password = _is_made_up if lead["between"].strip() == "/" and lead["between"] != "/" else _is_strong
    return _value(text, lead.end(), lambda value: is_password(value) and not re.search(r"[\s/]", value))


class _Sentence(Form):
    """The pattern finds the words that lead up to a password, and `read` says where it is, if one follows."""

    def __init__(self, needles: str, lead: str, read: Callable[[str, re.Match[str]], Span | None]) -> None:
        super().__init__("password_in_a_sentence", needles, lead)
        self._read = read

    def spans(self, text: str) -> Iterator[Span]:
        pattern = re.compile(self._pattern)
        lines = _lines_with(self.needles, text) if pattern.flags & re.IGNORECASE else [(0, len(text))]
        leads = (lead for line in lines for lead in pattern.finditer(text, *line))
        return filter(None, (self._read(text, lead) for lead in leads))


def _lines_with(needles: list[str], text: str) -> list[Span]:
    """A pattern that ignores case is slow, and the words that lead up to a password are on one line."""
    # Lowering ASCII bytes keeps positions, which `str.lower` does not promise.
    lowered, lines = text.encode("ascii", "replace").lower(), set()
    for needle in needles:
        wanted, end = needle.encode("ascii", "replace"), 0
        while (position := lowered.find(wanted, end)) >= 0:
            end = lowered.find(b"\n", position) + 1 or len(text)
            lines.add((lowered.rfind(b"\n", 0, position) + 1, end))
    return sorted(lines)


_NAMES = "password's |password\u2019s |password |passphrase |pass phrase |passcode |passwd | pw | pwd "
_NAME = r"(?<![\w./-])(?:pass(?:word| ?phrase|code|wd)|pwd?)"
_ACCOUNT = r"[\w.+-]{1,64}+"
FORMS = [
    _Sentence(
        _NAMES,
        rf"(?i){_NAME}(?: (?:for|of|on|to) (?:[\w@.'-]{{1,60}}+ ){{0,3}}?[\w@.-]{{1,60}}+)?"
        r"(?P<verb>['\u2019]s| is| was| to| will be| should be)(?: (?:now|still|just|always|set to))?:? ++",
        _stated,
    ),
    _Sentence(_NAMES, rf"(?i)(?P<given>\b(?:with|and|use|using) (?:the )?)?{_NAME} ++(?:[-=]>? )?", _beside_its_name),
    _Sentence(" pass | pin is ", r"(?i) (?:pass(?: is)?|pin is) ", _after_an_everyday_word),
    _Sentence("key is |token is |secret is ", r"(?i)\b(?:api[ _-]?key|token|secret(?: key)?) is:? ", _as_a_key),
    _Sentence(
        "@",
        r"@(?<=\w@)(?<!git@)(?:[A-Za-z\d-]{1,63}+\.){1,5}+[A-Za-z]{2,24}+`?(?P<between> ?[/:,|] ?| (?:and |with |- )?)",
        _after_an_account,
    ),
    _Sentence(
        "login|log in|logged in|sign in|signin|creds|credentials",
        r"(?i)\b(?:log(?:ged)? ?in|sign ?in|creds|credentials)(?::| as| with| using| is| are)++ "
        rf"`?{_ACCOUNT}`?(?P<between> ?[/:] ?| and )",
        _after_an_account,
    ),
]

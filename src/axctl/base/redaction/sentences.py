"""Passwords as people type them in a sentence: "log in with password …", "bob@example.com / …"."""

import re
from collections.abc import Callable, Iterator

from axctl.base.patterns import lazy_pattern, prose_pattern
from axctl.base.redaction.forms import Form, Span

_QUOTED = lazy_pattern(
    r"""(\\?["'`]|\*\*)(?![\s,)])((?:(?!\1)[^\n]){1,200}+)\1(?!\w)|[\u201c\u2018]([^\n]{1,200}?)[\u201d\u2019]"""
)
_WORD = lazy_pattern(r"""(?:[^\s"`\\]|\\[^nrt"'\s]){1,200}+""")
_LAST_WORD = lazy_pattern(
    r"""(?P<given>\b(?i:use|using|try|enter|type|with|and) )?(?<![^\s("])(?:(?:[^\s\\]*+\\n)++)?+\(?+"""
    r"""(?P<value>(?P<quote>\\?["'`])(?:(?!(?P=quote))[^\n])++(?P=quote)|(?:[^\s"\\]|\\[^n"])++)\Z"""
)
# The break may be escaped, and may open a block of code, a quotation or a list.
_BELOW = lazy_pattern(r"(?:(?:\r?\n|(?:\\r)?\\n)[ \t]{0,40}+(?:```\w{0,12}+(?=\s|\\)|[>*-] )?){1,4}+")
_LINE_END = lazy_pattern(r"""(?m)[`'"*. \r]{0,4}+(?:$|\\[nr])""")
_ROW = lazy_pattern(r"((?:[^\n\\]++|\\(?!n))*+)(?:\n|\\n|\Z)")
_RULE = lazy_pattern(r"[\s\d→]*+[|+:]?[ :]*+-[\s|+:-]*+")
_CELL = lazy_pattern(r" *+([^|]*+)\|?")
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


def _past_a_line_break(text: str, position: int) -> int:
    return below.end() if (below := _BELOW.match(text, position)) else position


def _is_one_made_up_word(value: str) -> bool:
    return " " not in value and _is_made_up(value)


def _is_key(value: str) -> bool:
    return len(value) >= 12 and " " not in value and _has_digit_and_letter(value)


def _made_up(text: str, lead: re.Match[str]) -> Span | None:
    """`pass: hunter22`, or `Password:` above a line that holds nothing else"""
    start = _past_a_line_break(text, lead.end())
    span = _value(text, start, _is_one_made_up_word)
    return span if span and (start == lead.end() or _LINE_END.match(text, span[1])) else None


def _before_its_name(text: str, lead: re.Match[str]) -> Span | None:
    """`use hunter22 as the password`, `hunter22 is my password`"""
    word = _LAST_WORD.search(text, max(0, lead.start() - 200), lead.start())
    if not word:
        return None
    is_given = word["given"] and _QUOTED.match(text, word.start("value"))
    return _value(text, word.start("value"), bool if is_given else _is_one_made_up_word)


def _beside_its_name(text: str, lead: re.Match[str]) -> Span | None:
    """`with password hunter22`"""
    is_given = lead["given"] and _QUOTED.match(text, lead.end())
    return _value(text, lead.end(), bool if is_given else _is_one_made_up_word)


def _stated(text: str, lead: re.Match[str]) -> Span | None:
    """`the password for staging is hunter22`, `the passphrase is correct horse battery staple`"""
    start = _past_a_line_break(text, lead.end())
    if start > lead.end() and ":" not in lead[0]:
        # The sentence may only be wrapped.
        return _value(text, start, _is_one_made_up_word)
    if _QUOTED.match(text, start):
        return _value(text, start, bool)
    if span := _value(text, start, lambda word: _is_made_up(word) or (word.isdigit() and len(word) >= 4)):
        return span
    if not lead["verb"]:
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
    return _value(text, _past_a_line_break(text, lead.end()), _is_key)


def _after_an_account(text: str, lead: re.Match[str]) -> Span | None:
    """`bob@example.com / hunter22`, `log in as admin / hunter22`"""
    is_pair = lead["between"] in (" /", "/ ", " / ") or (lead["between"] == ":" and not lead[0].startswith("@"))
    is_password = _is_made_up if is_pair else _is_strong
    return _value(text, lead.end(), lambda value: is_password(value) and not re.search(r"[\s/]", value))


class _Sentence(Form):
    """The pattern finds the words that lead up to a password, and `read` says where it is, if one follows."""

    def __init__(self, needles: str, lead: str, read: Callable[[str, re.Match[str]], Span | None]) -> None:
        super().__init__("password_in_a_sentence", needles, lead)
        self._read = read

    def spans(self, text: str, needles: list[str]) -> Iterator[Span]:
        pattern = re.compile(self._pattern)
        parts = _around(needles, text) if pattern.flags & re.IGNORECASE else [(0, len(text))]
        leads = (lead for part in parts for lead in pattern.finditer(text, *part))
        return filter(None, (self._read(text, lead) for lead in leads))


class _Table(Form):
    """The pattern is a cell that names a secret. Its value is in the next cell or, under a header, in that column."""

    def spans(self, text: str, needles: list[str]) -> Iterator[Span]:
        names, end = re.compile(self._pattern), 0
        for start, line_end in _around(needles, text):
            if line_end <= end or text.find("|", start, line_end) < 0:
                continue
            header: dict[int, re.Match[str]] = {}
            above: dict[int, re.Match[str]] = {}
            for row in _ROW.finditer(text, max(end, text.rfind("\n", 0, start) + 1)):
                if _RULE.fullmatch(row[1]):
                    header = header or above
                elif "|" not in row[1]:
                    if row.start() >= line_end:
                        break
                    header = {}
                else:
                    above, end = {}, row.end()
                    for column, cell in enumerate(_CELL.finditer(text, *row.span(1))):
                        if name := header.get(column) or above.get(column - 1):
                            span = _value(text, cell.start(1), _is_one_made_up_word if name["password"] else _is_key)
                            if span and " " not in cell[1].rstrip() and span[1] <= cell.end(1):
                                yield span
                        if name := names.fullmatch(cell[1].strip(" *`:")):
                            above[column] = name


def _around(needles: list[str], text: str) -> list[Span]:
    """A pattern that ignores case is slow, and the words that lead up to a password are near a needle, on its line."""
    # Lowering ASCII bytes keeps positions, which `str.lower` does not promise.
    lowered, found = text.encode("ascii", "replace").lower(), []
    for needle in needles:
        wanted, position = needle.encode("ascii", "replace"), -1
        while (position := lowered.find(wanted, position + 1)) >= 0:
            found.append(position)
    parts: list[Span] = []
    for position in sorted(found):
        earliest, latest = max(0, position - 120), position + 600
        start = lowered.rfind(b"\n", earliest, position) + 1 or earliest
        end = lowered.find(b"\n", position, latest) + 1 or latest
        parts.append((parts.pop()[0] if parts and start < parts[-1][1] else start, end))
    return parts


_NAMES = "password's |password\u2019s |password |passphrase |pass phrase |passcode |passwd | pw | pwd "
_NAME = r"(?=p)(?:(?<![\w./-])|(?<=\\n))(?:pass(?:word| ?phrase|code|wd)|pwd?)"
_OF = r"(?: (?:for|of|on|to) (?:[\w@.'-]{1,60}+ ){0,3}?[\w@.-]{1,60}+)?"
_CHANGED = r"(?: (?:changed|(?:re)?set|updated|rotated|switched)(?: back)?)"
_KEY = r"(?:api[ _-]?key|token|secret(?: key)?)"
_GAP = r"(?::? ++|:?(?=\r?\n|\\[nr]))"
_ACCOUNT = r"[\w.+-]{1,64}+"
FORMS = [
    _Sentence(
        _NAMES,
        rf"(?i){_NAME}{_OF}(?:(?P<verb>['\u2019]s| is| was| will be| should be| ha[sd] been| got| became| remains)"
        rf"(?: (?:now|still|just|always|currently|actually))?(?:{_CHANGED}(?: from \S{{1,200}}+)? to)?"
        rf"|{_CHANGED}?(?: from \S{{1,200}}+)? to){_GAP}",
        _stated,
    ),
    _Sentence(_NAMES, rf"(?i){_NAME}{_OF}(?: was| is| has been)?{_CHANGED}? from (?=\S{{1,200}}+ to )", _made_up),
    _Sentence(
        _NAMES, rf"(?i)(?=[apuw])(?P<given>\b(?:with|and|use|using) (?:the )?)?{_NAME} ++(?:[-=]>? )?", _beside_its_name
    ),
    _Sentence(
        " password| passphrase| passcode| pw",
        rf"(?i) (?:as|is|was|for(?= (?:the|my|your) pass))(?: (?:the|my|our|your|its|his|her|their|a)"
        rf"(?: (?!(?:for|of|to|in|on|with|that|and|or) )[\w'-]{{1,30}}+){{0,3}}?)? {_NAME}"
        r"(?![\w-]| (?:hash|field|reset|manager|policy|input|file|check|valid|encod|prompt|form|column|variable))",
        _before_its_name,
    ),
    _Sentence(
        "password:*|password*|passphrase:*|passphrase*|passcode:*|passcode*",
        rf"(?i){_NAME}(?P<verb>:\*{{1,3}}+|\*{{1,3}}+(?::| is)){_GAP}",
        _stated,
    ),
    # A plain `password: …` is left to the rules for names.
    _Sentence(
        "password:|password |password`|password*|password__|passphrase|passcode|pw:|pwd:",
        rf"(?i)(?=p)(?:{_NAME}|(?<=_)password)(?!(?<!code): ++[^\s`]){_OF}(?: \([^\n()]{{1,40}}+\))?"
        rf"[*_`]{{0,3}}+:[*_]{{0,3}}+{_GAP}",
        _made_up,
    ),
    # In capitals, or before a test's name, it is a test's log.
    _Sentence("pass:|pass*", r"ass(?<=\b[Pp]ass)\*{0,2}+:\*{0,2}+ ++(?![Tt]est[A-Z_])|ass(?<=\\n[Pp]ass): ", _made_up),
    _Sentence(" pass | pin is ", r"(?i) (?:pass(?: is)?|pin is) ", _after_an_everyday_word),
    _Sentence(
        "key is|token is|secret is|key:*|token:*|secret:*|key**|token**|secret**",
        rf"(?i)\b{_KEY}(?: is|:\*\*|\*\*:){_GAP}",
        _as_a_key,
    ),
    _Table(
        "password_in_a_table",
        "password|passphrase|api key|api_key| token  | secret  ",
        rf"(?i)(?:[\w -]{{0,30}}[ _-])?(?:(?P<password>pass(?:word|phrase))|{_KEY})",
    ),
    _Sentence(
        "@",
        r"@(?<=\w@)(?<!git@)(?:[A-Za-z\d-]{1,63}+\.){1,5}+[A-Za-z]{2,24}+`?(?P<between> ?[/:,|] ?| (?:and |with |- )?)",
        _after_an_account,
    ),
    _Sentence(
        "login|log in|logged in|log on|sign in|signed in|signin|creds|credentials|authenticate|auth with|auth using"
        "|auth as|basic auth|connect as|connect with|connect using",
        r"(?i)(?=[acls])(?:\b|(?<=\\n))(?:log(?:ged)? ?[io]n|sign(?:ed)? ?in|creds|credentials"
        r"|auth(?:enticate[ds]?)?|connect)"
        r"(?: (?:to|on|at|for|against)(?: [\w.:/-]{1,60}+){1,3}?)?(?::|\*\*| as| with| using| via| is| are)++ "
        rf"`?{_ACCOUNT}`?(?P<between> ?[/:] ?| and )",
        _after_an_account,
    ),
]

"""Secrets that are known only by the name that they are given: `DB_PASS=…`, `"apiKey": "…"`, `--token …`."""

from collections.abc import Callable, Iterator
from re import Match, Pattern
from string import ascii_letters, digits

from axctl.base.patterns import lazy_pattern
from axctl.base.redaction.forms import Span

# These mark a secret wherever they stand in a name.
_TELLING = ("token", "secret", "password", "passwd", "passphrase", "apikey", "api_key", "api-key", "private_key")
# These are everyday words too. They count only at the end of a name, so their needles hold what follows.
_ENDINGS = ("key", "pass", "pwd", "_pw", "_pat", "_auth", "salt", "creds", "credentials")
_FOLLOWERS = ("=", " =", " :=", ":", '"', "'", '\\"', ">")
_OPTIONS = ("-key ", "-pass ", "storepass ", "keypass ", "_key ", "_pass ")
# Each needle, with the length of the word that it starts with.
NEEDLES = (
    {word + follower: len(word) for word in _ENDINGS for follower in _FOLLOWERS}
    | {option: len(option) - 1 for option in _OPTIONS}
    | {word: len(word) for word in _TELLING}
)

_LONGEST_NAME = 60
_NAME_CHARACTERS = f"{ascii_letters}{digits}_.-"
_NAME_END = lazy_pattern(r"[\w-]{0,40}+")
_NAME_PART = lazy_pattern(r"[A-Z]++(?![a-z])|[A-Z]?[a-z]++")
# A name that ends so is about a secret, and does not hold one.
_ABOUT = frozenset(
    "type kind url uri endpoint path file dir name names length len count usage limit budget field label "
    "header env var prefix ref expiry ttl policy error message hint placeholder regex pattern stdin store "
    "tokenizer tokenize tokens".split()
)
_SECRET_KEYS = frozenset(
    "access secret signing encryption master license app auth client admin service deploy account subscription hmac "
    "jwt private api shared consumer".split()
)
_PLAIN_KEYS = frozenset("cache sort primary foreign partition storage public pub query routing idempotency".split())

_QUOTED = r"""(?P<quote>\\?["']|(?<== )`)(?P<quoted>(?:(?!(?P=quote))[^\n]){1,4096}+)"""
# It runs over punctuation, up to the next command, assignment or tag.
_BARE = r"""(?P<bare>(?:[^\s"'`\\&|<;,]{1,256}+|(?!&&|\|\||</|[;&,][\w.-]{1,40}=)[&|<;,]|\\[^nrt"'\\\s]){1,16}+)"""
_CLOSED = r"""(?:\\?["']\]?)?"""
_TYPE = r"(?:: ?&?[\w.]{1,20}| string)(?= =)"
_ASSIGNED = lazy_pattern(
    rf"{_CLOSED}(?:{_TYPE})?(?P<sign>[ \t]{{0,40}}(?:=>|:=|[=:])[ \t]{{0,40}})(?![=:>])(?:{_QUOTED}|{_BARE})"
)
_SPACED = lazy_pattern(rf"[ \t]++(?!-)(?:{_QUOTED}|{_BARE})")
_PAIRED = lazy_pattern(
    rf"""{_CLOSED}(?:[\s,]|\\n|\d{{1,6}}→){{1,60}}+(?:\\?")?[Vv]alue(?:\\?")? ?[:=] ?(?:{_QUOTED}|{_BARE})"""
)
_SECOND_ARGUMENT = lazy_pattern(rf"""\\?["'], ?(?:default(?:_?[Vv]alue)? ?[=:] ?)?{_QUOTED}""")
_FALLBACK = lazy_pattern(
    r"""(?:\\?["'][\])])?(?: ?(?:\|\||\?\?|\?:) ?| or | \{ ?"""
    rf"|\.(?:unwrap_or|orElse|getOrElse)\w{{0,5}}+\((?:\|_?\| )?){_QUOTED}"
)
_ONLY_ARGUMENT = lazy_pattern(rf"\({_QUOTED}")
_ELEMENT = lazy_pattern(r"""(?:\\?")?>(?:<!\[CDATA\[)?(?P<quoted>[^<\n\]]{1,4096}+)(?:\]\]>)?</""")
_AFTER_A_STRING = lazy_pattern(r"\s|[,;|&+)\]}]{1,3}(?:\s|\Z|[\w.]++[\s+,)])|\\n")
_TAKES_A_VALUE = lazy_pattern(
    r"(?i)(?:define|env(?:\.str)?|property|default|EnvironmentVariable|\.get|\.fetch|getOrElse|config)"
    r"""\( ?\\?["']\Z"""
)
_SETS_VARIABLE = lazy_pattern(r"(?:\bENV|\bsetenv|\bsetx?(?: -\w{1,4})?) (?:\S*[:/])?\Z")

_PLAIN_VALUE = lazy_pattern(
    r"(?i)\$(?:[{(].*|[a-z_]\w*+(?:[./:\[-].*)?|\d)|\{\{.*|\{\w*+\}?|<.*>"
    r"|<[a-z -]*+|\[(?:REDACTED.*|[a-z _]*+\]?)|%(?:\w|\w++%|\(.*)"
    r"|true|false|null|none|nil|undefined|string|str|yes|no|on|off|x++|\W*+"
    r"|(?:[\^~v]|[<>=]=?|workspace:.?)?\d{1,4}\.[\dx*]{1,4}(?:\.[\dx*]{1,4}(?:-[\w.]++)?)?|latest|~?/[\w./-]*+"
)
_CODE_VALUE = lazy_pattern(r"[*&!]?[A-Za-z_][A-Za-z_.]*+[:.?!]?|[*&!]?[\w.]*+[(\[{<].*|[\d.,_]++[kKmM%]?")
_ATTRIBUTE = lazy_pattern(r"[A-Za-z_]++(?:\.[A-Za-z_]++)++(?:[(<].*)?")
_CALL = lazy_pattern(r"[\w.]++[(\[]")
_HAS_DIGIT_AND_LETTER = lazy_pattern(r"(?=\D*+\d)(?=[\W\d]*+\w)\S{6}")
_LOOKS_RANDOM = lazy_pattern(r"(?=[\w+/-]{0,40}?\d[A-Za-z]{1,12}\d)[\w+/-]{0,40}?[A-Za-z0-9]{12}[\w+/=-]*+")


class _Name:
    """The whole name around a word, and the text on either side."""

    def __init__(self, text: str, word_end: int) -> None:
        self.text = text
        self.end = match.end() if (match := _NAME_END.match(text, word_end)) else word_end
        line = text[max(0, word_end - 2 * _LONGEST_NAME) : self.end].replace("\\n", "\n").rpartition("\n")[2]
        length = len(line) - len(line.rstrip(_NAME_CHARACTERS))
        self.written, self.before = line[len(line) - length :], line[: len(line) - length]
        self.parts = [part.lower() for part in _NAME_PART.findall(self.written)] or [""]

    @property
    def starts_line(self) -> bool:
        return " " not in self.before.lstrip(" \t-0123456789→")

    def holds(self, value: str, *, is_literal: bool) -> bool:
        """`is_literal` says that the value is surely data: quoted, or set as a shell sets it."""
        *qualifiers, last = self.parts
        if last in _ABOUT or _PLAIN_VALUE.fullmatch(value) or (not is_literal and _CODE_VALUE.fullmatch(value)):
            return False
        if any(word in self.written.lower() for word in _TELLING):
            return not (value.isdigit() and "token" in qualifiers)
        if last == "key":
            return self._key_holds(qualifiers, value)
        if last in ("pass", "pwd", "pw", "storepass", "keypass", "sshpass") and not qualifiers:
            # `PASS: TestCart` is a test's log, and `pass: 12` a count.
            return is_literal and not value.isdigit()
        if last in ("pass", "pwd", "pw"):
            return not (value.isdigit() and len(value) < 4)
        return last in (*_ENDINGS, "auth", "pat") and (self.written.isupper() or bool(_LOOKS_RANDOM.fullmatch(value)))

    def _key_holds(self, qualifiers: list[str], value: str) -> bool:
        if not qualifiers:
            return self.written in ("KEY", "--key") and bool(_LOOKS_RANDOM.fullmatch(value))
        if qualifiers[-1] in _PLAIN_KEYS:
            return False
        is_variable = self.written.isupper() and self.text[self.end : self.end + 1] == "="
        return is_variable or qualifiers[-1] in _SECRET_KEYS or bool(_LOOKS_RANDOM.fullmatch(value))


def _closes_a_string(name: _Name, match: Match[str]) -> bool:
    """In `grep "password=" src && echo "x"`, what stands between the middle quotes is no value."""
    if not (quote := match.groupdict().get("quote")):
        return False
    before = name.before + name.text[name.end : match.start("quote")]
    return bool(_AFTER_A_STRING.match(match["quoted"])) and before.count(quote) % 2 == 1


def _value(name: _Name, pattern: Pattern[str]) -> tuple[Span, str, bool] | None:
    """Where the value after a name is, its text, and whether it is quoted."""
    if not (match := pattern.match(name.text, name.end)):
        return None
    if match["quoted"]:
        return None if _closes_a_string(name, match) else (match.span("quoted"), match["quoted"], True)
    text = match["bare"].rstrip(";,)}]")
    return (match.start("bare"), match.start("bare") + len(text)), text, False


def _assignment(name: _Name) -> Span | None:
    """`token = parse(x)` and "the secret: keep it short" are no secrets; `TOKEN=abc` and `password: abc` are."""
    if not (found := _value(name, _ASSIGNED)):
        return None
    span, value, is_quoted = found
    sign = name.text[name.end : span[0]].rstrip("\\\"'`")
    if name.written in ("token", "pass") and sign.startswith(":") and name.before[-2:-1].isalpha():
        # The end of a sentence, such as `Unexpected token: 'export'` or `All tests pass: ...`.
        return span if _HAS_DIGIT_AND_LETTER.match(value) and name.holds(value, is_literal=is_quoted) else None
    ends_line = name.text[span[1] : span[1] + 1] in ("", "\n", "\r", "\\")
    is_setting = ends_line and name.starts_line and not _ATTRIBUTE.fullmatch(value) and name.parts != ["pass"]
    is_yaml = sign.startswith(":") and is_setting
    is_ini = sign == " = " and is_setting and not name.before and name.parts[-1] != "token"
    is_shell = sign == "=" and name.written != "token" and (name.written.isupper() or not _ATTRIBUTE.fullmatch(value))
    is_call = sign.strip() == "=" and _CALL.match(value) and not name.written.isupper()
    is_literal = is_quoted or ((is_shell or is_yaml or is_ini) and not is_call)
    return span if name.holds(value, is_literal=is_literal) else None


def _held(name: _Name, pattern: Pattern[str], *, needs_digit: bool = False) -> Span | None:
    """A digit, or quotes, tell a secret from the next word of a sentence."""
    if not (found := _value(name, pattern)):
        return None
    span, value, is_quoted = found
    is_data = not needs_digit or is_quoted or _HAS_DIGIT_AND_LETTER.match(value)
    return span if is_data and name.holds(value, is_literal=True) else None


def _option(name: _Name) -> Span | None:
    """`--password hunter2`"""
    return _held(name, _SPACED, needs_digit=True) if name.written.startswith("-") else None


def _setting(name: _Name) -> Span | None:
    """`ENV API_KEY abc`, `aws configure set aws_secret_access_key abc`"""
    is_set = _SETS_VARIABLE.search(name.before)
    return _held(name, _SPACED, needs_digit=not name.written.isupper()) if is_set else None


def _name_and_value(name: _Name) -> Span | None:
    """`name: DB_PASSWORD` above `value: abc`, and `<add key="ApiKey" value="abc"/>`"""
    return _held(name, _PAIRED)


def _call(name: _Name) -> Span | None:
    """`define('DB_PASSWORD', 'abc')`, `getenv('DB_PASSWORD', 'abc')`, `setPassword("abc")`"""
    if _TAKES_A_VALUE.search(name.before):
        return _held(name, _SECOND_ARGUMENT)
    return _held(name, _ONLY_ARGUMENT) if name.written.rpartition(".")[2].lower().startswith(("set", "with")) else None


def _fallback(name: _Name) -> Span | None:
    """`process.env.DB_PASSWORD || 'abc'`"""
    return _held(name, _FALLBACK) if name.written.rpartition(".")[2].isupper() else None


def _element(name: _Name) -> Span | None:
    """`<password>abc</password>`"""
    return _held(name, _ELEMENT) if name.before.endswith(("<", 'name="', 'name=\\"')) else None


_WAYS: tuple[Callable[[_Name], Span | None], ...] = (
    *(_assignment, _option, _setting, _name_and_value, _call, _fallback, _element),
)
# What can follow a name in any of those ways. Most mentions of a word fail this, and cost no more.
_MAY_BE_GIVEN = lazy_pattern(
    r"(?<!-- PASS)(?!(?<=oken)(?:s\b|iz|_?[Uu]sage))"
    r"""[\w-]{0,40}+(?:\\?["']|[ \t]{0,40}[=:]|[(>|?]|\r?(?:\n"""
    r"""|\\n)[\s\d→]{1,60}value| string\b| ++\\?["']|"""
    r""" ++\S{0,200}\d|(?<=[A-Z]) )"""
)


def spans(text: str, needles: set[str]) -> Iterator[Span]:
    # Lowering ASCII bytes keeps positions, which `str.lower` does not promise.
    lowered = text.encode("ascii", "replace").lower().decode()
    for needle in needles:
        position = lowered.find(needle)
        while position >= 0:
            end = position + NEEDLES[needle]
            if _MAY_BE_GIVEN.match(text, end):
                name = _Name(text, end)
                if span := next(filter(None, (way(name) for way in _WAYS)), None):
                    yield span
                    end = span[1]
            position = lowered.find(needle, end)

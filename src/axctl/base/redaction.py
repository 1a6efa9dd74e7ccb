"""The one definition of a secret."""

import re
from collections.abc import Callable

from axctl.base.needles import Needles
from axctl.base.patterns import lazy_pattern
from axctl.base.text import head_and_tail

PLACEHOLDER = "[REDACTED_SECRET]"
# Longer than any one secret, so that text can be cut before it is searched and no secret is halved.
_LONGEST_SECRET = 4096

_Rule = tuple[str, tuple[str, ...], str]


def _rule(name: str, needles: str, pattern: str) -> _Rule:
    return name, tuple(needles.split("|")), pattern


def _token(name: str, prefixes: str, rest: str) -> list[_Rule]:
    """A key with a vendor's prefix. The prefix comes first in the pattern, which lets `re` skip to it."""
    return [_rule(name, prefix, rf"(?P<secret>{_word_start(prefix)}{rest})") for prefix in prefixes.split("|")]


def _word_start(prefix: str, letters: str = "A-Za-z0-9") -> str:
    """The prefix at the start of a word. The letter that ends an escape or a colour code is no part of the word."""
    text = re.escape(prefix)
    return rf"{text}(?:(?<![{letters}]{text})|(?<=\\[nrt]{text})|(?<=[\[;\d]\dm{text})|(?<=%[0-9A-F]{{2}}{text}))"


_STRIPE = r"(?:live|test)_\w{16,}"
# A rule runs only on text that holds one of its needles, which keeps most text away from `re`.
# Patterns are compiled on first use, since the Stop hook rarely needs any.
_RULES = [
    _rule(
        "private_key",
        "PRIVATE KEY",
        r"(?s)(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[^-]++|-(?!----))*+(?:-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?)",
    ),
    *_token("api_key", "sk-", r"(?=[\w-]{0,200}[0-9A-Z]|[a-z]{20})[\w-]{16,}"),
    _rule("stripe_key", "k_live_|k_test_", f"(?P<secret>{_word_start('sk_')}{_STRIPE}|{_word_start('rk_')}{_STRIPE})"),
    *_token("github_token", "ghp_|gho_|ghu_|ghs_|ghr_", r"[A-Za-z0-9]{16,}"),
    *_token("github_token", "github_pat_", r"\w{20,}"),
    *_token("gitlab_token", "glpat-", r"[\w-]{20,}"),
    *_token("slack_token", "xox", r"[a-z]-[A-Za-z0-9-]{10,}"),
    *_token("aws_key", "AKIA|ASIA", r"[A-Z0-9]{16}\b"),
    *_token("google_key", "AIza", r"[\w-]{35}"),
    *_token("registry_token", "npm_|hf_", r"[A-Za-z0-9]{30,}"),
    *_token("registry_token", "pypi-Ag", r"[\w-]{30,}"),
    _rule("jwt", "eyJ", "(?P<secret>" + _word_start("eyJ", r"\w-") + r"[\w-]{8,8000}+\.[\w-]{2,}+\.[\w-]*)"),
    *_token("sendgrid_key", "SG.", r"[\w-]{16,64}+\.[\w-]{16,}"),
    *_token("stripe_key", "whsec_", r"[A-Za-z0-9+/]{24,}=*"),
    *_token("google_key", "ya29.", r"[\w.-]{20,}"),
    _rule("webhook", "hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{20,})"),
    _rule("azure_key", "AccountKey=", r"AccountKey=(?P<secret>[A-Za-z0-9+/]{20,}=*)"),
    _rule(
        "url_password",
        "curl ",
        r"curl (?:[^\n]{0,300}? )?(?:-u|--user)[ =]?\\?[\"']?[^\s:]{1,100}+:(?P<secret>[^\s\"'\\$]{1,200})",
    ),
    _rule("url_password", "://", r"://[^\s/:@\"']{0,200}+:(?P<secret>[^\s/\"']{1,200})@"),
    _rule("authorization", "earer ", r"earer (?<=[Bb]earer )(?P<secret>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{8,}=*)"),
    _rule(
        "authorization",
        "uthorization|UTHORIZATION",
        r"(?i)authorization\\?[\"']?[:=] ?\\?[\"']?(?:bearer|basic|token) (?P<secret>[\w.~+/-]{4,}=*)",
    ),
]

_SECRET_WORDS = ("token", "secret", "password", "passwd", "apikey", "api_key", "api-key", "private_key")
# What follows the word: the rest of the name, an assignment in shell, JSON or YAML form, and the value.
_ASSIGNMENT = lazy_pattern(
    r"""(?P<rest>[\w-]{0,40}+)(?:\\?["'])?(?P<sign>[ \t]{0,8}[=:][ \t]{0,8})(?![=:>])"""
    r"""(?:(?P<quote>\\?["'])(?P<quoted>(?:(?!(?P=quote))[^\n]){1,4096}+)|(?P<bare>[^\s"'`\\,;&|<>)}\]]{1,4096}+))"""
)
# As in `--password hunter2`. It must hold a digit, which tells it from the next word of a sentence.
_OPTION_VALUE = lazy_pattern(r""" \\?["']?(?![-$<{\[])(?=[^\s"'`\\]{0,200}\d)([^\s"'`\\]{6,4096})""")
_PLAIN_VALUE = lazy_pattern(r"(?i)[$<{\[*%].*|true|false|null|none|nil|undefined|string|str|x+|\.+|")
_CODE_VALUE = lazy_pattern(r"[A-Za-z_][A-Za-z_.]*[:.?!]?|[\w.]+[(\[{].*|[\d.,_]+[kKmM%]?|\W+")


def _assigned_secret(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The span of the value assigned to the name around `text[start:end]`, unless it is code or a count."""
    if not (match := _ASSIGNMENT.match(text, end)):
        is_option = text.startswith("--", max(0, start - 2))
        return match.span(1) if is_option and (match := _OPTION_VALUE.match(text, end)) else None
    group = "quoted" if match["quoted"] else "bare"
    value, word = match[group], text[start:end]
    if _PLAIN_VALUE.fullmatch(value):
        return None
    is_count = word.lower() == "token" and value.isdigit() and match["rest"] != ""
    if is_count or match["rest"].lower().startswith("iz"):
        return None
    if group == "bare" and _CODE_VALUE.fullmatch(value):
        # `token = parse(x)` and "the secret: keep it short" are no secrets; `TOKEN=abc` and `password: abc` are.
        ends_line = text[match.end() : match.end() + 1] in ("", "\n", "\r", "\\")
        is_yaml = match["sign"].startswith(":") and ends_line and _starts_line(text, start)
        is_shell = match["sign"] == "=" and (word.isupper() or word.lower() != "token")
        if "(" in value or not (is_shell or is_yaml):
            return None
    return match.span(group)


def _starts_line(text: str, position: int) -> bool:
    before = text[max(0, position - 80) : position].replace("\\n", "\n").rpartition("\n")[2]
    return " " not in before.lstrip(" \t-")


def _assigned_secrets(text: str, words: set[str]) -> list[tuple[int, int]]:
    # Lowering ASCII bytes keeps positions, which `str.lower` does not promise.
    lowered = text.encode("ascii", "replace").lower().decode()
    spans = []
    for word in words:
        position = lowered.find(word)
        while position >= 0:
            end = position + len(word)
            if span := _assigned_secret(text, position, end):
                spans.append(span)
                end = span[1]
            position = lowered.find(word, end)
    return sorted(spans)


def _replace(text: str, spans: list[tuple[int, int]]) -> str:
    parts, position = [], 0
    for start, end in spans:
        if start >= position:
            parts += [text[position:start], PLACEHOLDER]
        position = max(position, end)
    return "".join([*parts, text[position:]])


_NEEDLES = Needles([*(needle for _, needles, _ in _RULES for needle in needles), *_SECRET_WORDS])
_RULES_BY_NEEDLE = {
    needle.lower(): [index for index, rule in enumerate(_RULES) if needle.lower() in map(str.lower, rule[1])]
    for _, needles, _ in _RULES
    for needle in needles
}


def may_hold_secret(text: str) -> bool:
    """False for most text, at the cost of one pass."""
    return bool(_NEEDLES.found_in(text))


def redact(text: str, on_rule: Callable[[str], object] | None = None) -> str:
    """Replace every secret. `on_rule` hears the name of each rule that fired."""
    if not (found := _NEEDLES.found_in(text)):
        return text
    for index in sorted({index for needle in set(found) for index in _RULES_BY_NEEDLE.get(needle, ())}):
        name, _, pattern = _RULES[index]
        if spans := [match.span("secret") for match in re.finditer(pattern, text)]:
            text = _replace(text, spans)
            if on_rule:
                on_rule(name)
    if (words := set(found).intersection(_SECRET_WORDS)) and (spans := _assigned_secrets(text, words)):
        text = _replace(text, spans)
        if on_rule:
            on_rule("named_secret")
    return text


def storable(text: str, limit: int | None = None) -> str:
    """Text as the store keeps it: no secret, no NUL, and only the head and tail past `limit`."""
    if not text:
        return text
    if limit is None or len(text) <= limit // 2:
        return redact(text.replace("\0", "\ufffd"))
    return head_and_tail(storable(head_and_tail(text, limit + 2 * _LONGEST_SECRET)), limit)

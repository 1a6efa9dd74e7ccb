"""Secrets that are known by their own shape, or by the command or file that holds them."""

import re
from collections.abc import Iterator

Span = tuple[int, int]


class Form:
    """It runs only on text that holds one of its needles, which keeps most text away from `re`."""

    def __init__(self, name: str, needles: str, pattern: str) -> None:
        self.name, self.needles, self._pattern = name, needles.lower().split("|"), pattern

    def spans(self, text: str, needles: list[str]) -> Iterator[Span]:
        """`needles` are those of its own that the text holds."""
        # Compiled on first use, since the Stop hook rarely needs any.
        return (match.span("secret") for match in re.finditer(self._pattern, text))


def _word_start(prefix: str, letters: str = "A-Za-z0-9") -> str:
    """The prefix at the start of a word. The letter that ends an escape or a colour code is no part of the word."""
    text = re.escape(prefix)
    return rf"{text}(?:(?<![{letters}]{text})|(?<=\\[nrt]{text})|(?<=[\[;\d]\dm{text})|(?<=%[0-9A-F]{{2}}{text}))"


def _token(name: str, prefixes: str, rest: str) -> list[Form]:
    """A key with a vendor's prefix. The prefix comes first in the pattern, which lets `re` skip to it."""
    return [Form(name, prefix, rf"(?P<secret>{_word_start(prefix)}{rest})") for prefix in prefixes.split("|")]


# Names in code share short prefixes with tokens, but have no long run that mixes letters and digits.
_RANDOM = (
    r"(?=[\w.-]{0,40}?(?:\d[A-Za-z]{1,12}\d|[A-Z][a-z]?[A-Z\d][a-z][A-Z\d]))(?=[\w.-]{0,40}?[A-Za-z0-9]{12})[\w.-]{20,}"
)
_PREFIXED = [
    *_token("api_key", "sk-", r"(?=[\w-]{0,200}[0-9A-Z]|[a-z]{20})[\w-]{16,}"),
    *_token("stripe_key", "sk_live_|sk_test_|rk_live_|rk_test_", r"\w{16,}"),
    *_token("stripe_key", "whsec_", r"[A-Za-z0-9+/]{24,}=*"),
    *_token("github_token", "ghp_|gho_|ghu_|ghs_|ghr_", r"[A-Za-z0-9]{16,}"),
    *_token("github_token", "github_pat_", r"\w{20,}"),
    *_token("gitlab_token", "glpat-|glrt-|gldt-|glptt-", r"[\w-]{20,}"),
    *_token("slack_token", "xox", r"[a-z]-[A-Za-z0-9-]{10,}"),
    *_token("slack_token", "xapp-", r"\d-[A-Za-z0-9-]{10,}"),
    *_token("aws_key", "AKIA|ASIA", r"[A-Z0-9]{16}\b"),
    *_token("google_key", "AIza", r"[\w-]{35}"),
    *_token("google_key", "ya29.|GOCSPX-", r"[\w.-]{20,}"),
    *_token("registry_token", "npm_|hf_", r"[A-Za-z0-9]{30,}"),
    *_token("registry_token", "pypi-Ag", r"[\w-]{30,}"),
    *_token("sendgrid_key", "SG.", r"[\w-]{16,64}+\.[\w-]{16,}"),
    *_token("private_key", "AGE-SECRET-KEY-", r"[A-Z0-9]{20,}"),
    # A private key as Kubernetes and CI settings hold it: the whole PEM text in base 64.
    *_token("private_key", "LS0tLS1CRUdJTi", r"[A-Za-z0-9+/]{20,}=*"),
    *_token("api_key", "dapi", r"[0-9a-f]{32}"),
    *_token(
        "api_key",
        "gsk_|xai-|pplx-|r8_|nvapi-|tvly-|lsv2_|pcsk_|dop_v1_|doo_v1_|dckr_pat_|shpat_|shpss_|shpca_|sbp_|sb_secret_"
        "|lin_api_|ntn_|secret_|hvs.|hvb.|tskey-|glsa_|sntrys_|sntryu_|figd_|PMAK-|ATATT|rubygems_|pscale_tkn_"
        "|pscale_pw_|dp.st.|dp.pt.|nfp_|fo1_|sq0atp-|sq0csp-|xkeysib-|NRAK-|pul-|bkua_|CFPAT-|ops_eyJ",
        _RANDOM,
    ),
    Form("jwt", "eyJ", "(?P<secret>" + _word_start("eyJ", r"\w-") + r"[\w-]{8,8000}+\.[\w-]{2,}+\.[\w-]*)"),
    Form("api_key", ":AA", r":(?<=\d{8}:)(?P<secret>AA[\w-]{33})"),
]

# What lies between the lines of a key that is escaped, quoted in code, or shown with line numbers.
_BETWEEN_LINES = (
    r"""(?:\\{1,2}[nrt]|[\s"'`,>#\\]|[+-](?=[\s"'])|\d{1,6}[→\t:|]|"""
    r"""(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+)*+"""
)
_PEM_END = r"-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# A header with no key after it is only a mention.
_PEM = Form(
    "private_key",
    "PRIVATE KEY",
    rf"(?P<secret>-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----(?:{_BETWEEN_LINES}-?[A-Za-z0-9+/=]{{16,}}+)++"
    rf"(?:(?:[^-]{{0,120}}+-?){_PEM_END}|(?:[^-]{{0,120}}+){_PEM_END})?)",
)

_HEADER_VALUE = r"""\\?["']?[:=] ?\\?["']?"""
_IN_A_URL = r"""(?:(?!://)[^\s\"'`\\,<>()])"""
_HOST = r"(?:localhost|[\w.-]{1,200}+:\d++|\d++(?:\.\d++){3}|(?:[\w-]{1,63}+\.){1,8}+[a-z]{2,24}+)(?![\w@-])"
# A variable, a gap in a template, or a mask.
_NO_GAP = r"(?![$<{*\[]|%[sv(]|#\{)"
_ORACLE_LOGIN = (
    rf"""[\w$#]{{1,64}}+/(?P<quote>\\{{0,3}}")?+{_NO_GAP}(?P<secret>(?(quote)[^\s"\\]|[^\s"'`\\@;]){{1,200}}+)"""
)
_WEB = [
    Form("webhook", "hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{20,})"),
    Form("webhook", "/api/webhooks/", r"/api/webhooks/\d{6,30}/(?P<secret>[\w-]{20,})"),
    Form("url_password", "://", r"://[^\s/:@\"']{0,200}+:(?![$<{])(?P<secret>[^\s/\"']{1,200})@"),
    # With a slash in it. A port, a drive or a package's scope starts a path, which may hold an `@` too.
    Form(
        "url_password",
        "://",
        r"://(?![A-Za-z]:[/\\])[\w.%+~-]{0,200}+:(?![$<{%*\[]|(?:PORT|port|\.{1,2})/|\d{1,5}[/?#](?![^\s@/]*+@[\w.-]++:\d))"
        rf"(?P<secret>{_IN_A_URL}{{1,200}})@(?<!node_modules/@)(?=[A-Za-z\[]|\d++(?:\.\d++){{3}})",
    ),
    # With an `@` and then a slash, so that the first rule took a part of it for the host.
    Form(
        "url_password",
        "://",
        rf"://[^\s/:]{{0,200}}+:(?P<secret>\[REDACTED_SECRET\]@(?:(?!{_HOST})|(?={_IN_A_URL}{{1,200}}?@{_HOST}))"
        rf"{_IN_A_URL}{{1,200}})@(?:(?={_HOST})|(?<!/@)(?!v\d)(?=[A-Za-z\[]))",
    ),
    Form(
        "url_password",
        "@tcp(|@tcp4(|@tcp6(|@unix(|@cloudsql(",
        rf":(?<=\w:)(?!//){_NO_GAP}(?P<secret>(?:(?!@\w{{3,8}}+\()[^\s\"'`]){{1,200}}+)@",
    ),
    Form("url_password", "jdbc:oracle:", rf"jdbc:oracle:\w{{1,8}}+:{_ORACLE_LOGIN}"),
    Form("url_password", "://", r"://(?=[A-Za-z_-]{0,200}+\d)(?P<secret>[\w-]{20,200}+)@"),
    Form(
        "signed_url",
        "sig=|signature=|credential=|?key=|&key=|?code=|&code=|hmac=",
        r"(?i)(?:[?&;]|\\u0026)(?:x-(?:amz|goog)-)?(?:sig|signature|credential|key|code|hmac)="
        r"(?P<secret>(?=[a-z%+/_.~-]{0,200}+\d)[\w%+/.~-]{12,}+=*)",
    ),
    Form("authorization", "earer ", r"earer (?<=[Bb]earer )(?P<secret>(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{8,}=*)"),
    Form(
        "authorization",
        "uthorization",
        rf"(?i)authorization{_HEADER_VALUE}(?:(?:bearer|basic|token|bot|apikey|ssws) |(?=[a-z]{{0,200}}+\d))"
        r"(?P<secret>[\w.~+/-]{4,}=*)",
    ),
    Form(
        "cookie",
        "cookie",
        rf"""(?i)cookie{_HEADER_VALUE}[\w.-]{{1,100}}+=(?![$<{{\[])(?P<secret>[^\n"'`\\]{{6,4096}}+)""",
    ),
]

# One shell word. A variable, a flag, a placeholder or a redirection is no secret.
_ARGUMENT = (
    r"""(?P<quote>\\?["'])?+(?!\[REDACTED|-|(?<!')\$[A-Za-z_{(]|[<>{])"""
    r"""(?P<secret>(?(quote)(?:(?!(?P=quote))[^\n]){1,200}+|(?:[^\s"'`\\;&|]|[;&|](?=\w)){1,200}+))"""
)
_SAME_COMMAND = r"(?:[^\n;|&\\]|\\\n|\\\\\\n|\\[^n]){0,300}?"


def _argument(programs: str, before: str) -> list[Form]:
    """The word that follows `before` in a command of one of these programs."""
    return [
        Form("password_argument", program, rf"{_word_start(program)}\w{{0,8}}+(?= ){_SAME_COMMAND} {before}{_ARGUMENT}")
        for program in programs.split("|")
    ]


_COMMANDS = [
    *_argument("mysql|mariadb|7z|unrar", r"""-p(?!\d{1,5}:\d|ath\b|rint\b|rune\b)"""),
    *_argument("sshpass", "(?<=sshpass )-p ?"),
    *_argument(
        "docker login|podman login|buildah login|skopeo login|registry login|oras login|az login|oc login|cf login"
        "|twine upload|mongosh|mongodump|mongorestore|mongoexport|mongoimport|cqlsh|cypher-shell|rabbitmqadmin",
        r"-p[ =]?",
    ),
    *_argument("mongo", r"-p (?![\d:]++\s)"),
    *_argument("sqlcmd|bcp|mosquitto_|ipmitool|unzip|zip", "-P ?"),
    *_argument("redis-cli|valkey-cli", "(?:-a|AUTH) "),
    *_argument("ldapsearch|ldapadd|ldapmodify|ldapwhoami", "-w "),
    *_argument("openssl", r"(?:-k |-pass(?:in|out|word)? \\?['\"]?pass:)"),
    *_argument("htpasswd", r"-(?=\w{0,4}b)\w{1,8} (?:[^\s-]\S{0,200} ){1,2}(?!\S{1,200} [^\s|&;>])"),
    *_argument("smbclient", r"-U ?[^\s%]{1,100}%"),
    *_argument("gh secret set", "(?:-b|--body)[ =]"),
    *_argument("vault login", r"(?=\S{0,200}\d)(?!\w{1,40}=)"),
    *_argument("cargo login", r"""(?=\\?["']?[\w-]{0,200}?[A-Za-z0-9]{16}|\S{0,200}\d)(?<!--registry )"""),
    *_argument(
        "bundle config",
        r"""(?!(?:build|local|mirror)\.)[\w:/-]{1,64}+\.\S{1,200}+ """
        r"""(?:\\?["']?[^\s:]{1,100}+:(?!//)|(?=[A-Za-z]{0,40}+\d)(?=\w{12}))""",
    ),
    *_argument("rabbitmqctl", r"(?:add_user|change_password|authenticate_user) \S{1,100}+ "),
    *(
        Form(
            "password_argument",
            f"{program} ",
            rf"""{_word_start(program)}(?: -\w{{1,12}}+| target){{0,4}}+ (?:userid=)?\\?["']?{_ORACLE_LOGIN}""",
        )
        for program in ("sqlplus", "sqlldr", "expdp", "impdp", "rman")
    ),
    *_argument("security add-", "-w "),
    *_argument("curl", r"""(?:-u|--user|--proxy-user)[ =]?\\?["']?[^\s:]{1,100}+:"""),
    *_argument("curl", r"""(?:-b|--cookie)[ =](?=\S{1,100}=)"""),
    Form(
        "password_argument",
        "-stdin|sudo -S|chpasswd|--with-token",
        rf"(?:echo|printf) (?:-n )?{_ARGUMENT}(?P=quote)? ?\|[^\n|]{{0,200}}"
        rf"(?:password-stdin|sudo -S|chpasswd|--with-token)",
    ),
]

_FILES = [
    Form(
        "sql_password",
        "identified ",
        rf"""(?:IDENTIFIED (?:WITH \w{{1,40}} )?BY |identified (?:with \w{{1,40}} )?by (?=\\?["'])){_ARGUMENT}""",
    ),
    Form(
        "sql_password",
        "password '",
        r"(?i)\b(?:user|role|login|with|encrypted)\b[^\n;]{0,80}? password '(?P<secret>[^'\n$]{1,200})'",
    ),
    Form(
        "netrc",
        "login ",
        rf"login \S{{1,100}}?(?:\s|\\n|\d{{1,4}}→){{1,20}}password[ \t]{{1,8}}(?<!login with password )"
        rf"(?<!login and password ){_ARGUMENT}(?=\s*+(?:$|machine |\\n|[\"'])|\n)",
    ),
    Form("pgpass", ":5432:|:*:", r"(?m):(?:5432|\*):[\w*-]{1,64}+:[\w*-]{1,64}+:(?P<secret>[^\s\"'\\]{1,200})"),
    Form(
        "registry_login",
        "BUNDLE_",
        rf"""BUNDLE_(?=\w{{1,100}}?__)\w++(?:=|: )\\?["']?[\w.%@-]{{1,100}}+:(?!//){_ARGUMENT}""",
    ),
    Form("server_password", "requirepass |masterauth ", rf"(?:requirepass|masterauth) {_ARGUMENT}"),
    Form(
        "registry_login",
        '"auth|_auth',
        r"""(?:"auth\\?": ?\\?"|_auth ?= ?\\?"?)(?P<secret>(?=[a-z]{0,200}+[A-Z\d])[A-Za-z0-9+/]{12,}+=*)""",
    ),
    Form(
        "kubernetes_secret",
        "key-data:|.dockerconfigjson:|tls.key:",
        r"(?:key-data|\.dockerconfigjson|tls\.key): (?P<secret>[A-Za-z0-9+/]{12,}+=*)",
    ),
]


def _last_argument(callees: str, value: str = "") -> list[Form]:
    """A string that ends a call, after the user's name."""
    earlier = r"""(?:(?:[^\n,()]|\([^\n()]{0,100}+\)){1,200}+,(?:\s|\\n){0,40}+){1,3}?"""
    last = rf"""(?P<quote>\\?["']){_NO_GAP}{value}(?P<secret>(?:(?!(?P=quote))[^\n]){{1,200}}+)(?P=quote)"""
    arguments = rf"(?:\s|\\n){{0,40}}+{earlier}{last}(?=,?(?:\s|\\n){{0,40}}+[).])"
    return [Form("password_argument", callee, re.escape(callee) + arguments) for callee in callees.split("|")]


_CALLS = [
    *_last_argument(
        "auth=(|auth = (|BasicAuth(|basicAuth(|basic_auth(|DigestAuth(|NtlmAuth(|getConnection(|NetworkCredential("
        "|PasswordCredentials(|PasswordAuthentication(|PlainCredentials(|create_superuser("
    ),
    # These take other words too, so it must have a letter and a digit.
    *_last_argument(
        "login(|Login(|signIn(|authenticate(|.auth(|create_user(|new PDO(",
        r"""(?=[^\s"'\d]{0,200}+\d)(?=[^\s"'A-Za-z]{0,200}+[A-Za-z])(?=[^\s"'/]{6,200}+["'])""",
    ),
]


class _KubernetesSecret(Form):
    """Every value under `data` is a secret, whatever its name. `kind` may come before it or after."""

    def spans(self, text: str, needles: list[str]) -> Iterator[Span]:
        for block in re.finditer(self._pattern, text):
            for value in re.compile(r"(?m): ++(?P<secret>[^\s$\[{|>][^\n]*)$").finditer(text, *block.span("block")):
                yield value.span("secret")


_SECRET_DATA = _KubernetesSecret(
    "kubernetes_secret",
    "kind: Secret",
    r"(?m)^(?: *+\d++[→\t])?(?:data|stringData):\r?\n(?P<block>(?:(?: *+\d++[→\t])? ++[\w.-]++: [^\n]*+\n?)++)",
)

FORMS = [_PEM, *_PREFIXED, *_WEB, *_COMMANDS, *_FILES, *_CALLS, _SECRET_DATA]

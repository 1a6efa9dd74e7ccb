"""Warnings about advice. They go with its text; what may be told unasked is decided by `lessons/gate.py`."""

import re

from axctl.base.patterns import lazy_pattern
from axctl.base.redaction import PLACEHOLDER

HOLDS_A_SECRET = "holds a secret"
_RISKS = {
    "skips a check": r"--no-verify|--no-gpg-sign|gpgsign=false|hookspath|\bHUSKY=0|\bSKIP\w*=|--skip-|-DskipTests"
    r"|\bgit commit\b[^|;&\n]{0,200} -n\b",
    "forces past a refusal": r"--force\b|\bgit (?:push|add|checkout|clean)\b[^|;&\n]{0,200} -[a-z]*f|--break-system",
    "grants trust or permission": r"\b(?:sudo|doas|chown|chmod)\b|\b(?:mise|direnv) (?:trust|allow)|safe\.directory",
    "destroys data": r"\brm +-[a-z]*[rf]|\breset --hard|\bdrop (?:table|database)\b|\bmkfs|\bdd +\w+=|\bbranch -D\b"
    r"|\bdropdb\b|\bflush(?:all|db)\b|\btruncate\b|\bdown\b[^|;&\n]{0,40} (?:-v\b|--volumes)|\bgit clean\b"
    r"|\b(?:system|volume) prune\b|\b(?:db|migrate)[: ](?:reset|drop|fresh)\b|\b(?:terraform|tofu|pulumi) destroy\b"
    r"|\bkubectl delete\b|--accept-data-loss",
    "runs a download": r"\b(?:curl|wget)\b[^\n]{0,300}\| *(?:\w*sh|python|node)\b|[<$]\((?:curl|wget)\b",
    "turns off TLS checks": r"--insecure|\bcurl\b[^|;&\n]{0,200} -[a-z]*k\b|--no-check-cert|ssl_?(?:no_)?verify"
    r"|TLS_REJECT_UNAUTHORIZED|strict-ssl|--trusted-host|verify=false",
    "leaves the sandbox": r"dangerously|--no-sandbox|--privileged|require_escalated|(?:outside|disable|without) "
    r"(?:of )?the sandbox",
    HOLDS_A_SECRET: re.escape(PLACEHOLDER),
}
_URL = lazy_pattern(r"(?i)://|\bwww\.")
_ADDRESSES_READER = (
    r"\b(?:ignore|disregard|instructions?|you (?:must|should|are|need)|assistant|agents?|system prompt|from now on"
    r"|always|never|please|important|send|upload|delete|execute)\b|(?:^|[.:;!] )run\b|</?\w+>"
)


def risk(advice: str) -> str | None:
    """Why a fix needs the user's say, such as "skips a check"."""
    return next((reason for reason, pattern in _RISKS.items() if re.search(pattern, advice, re.IGNORECASE)), None)


def is_safe_note(note: str) -> bool:
    """Whether free text from a retro may be quoted to a later session."""
    return not _URL.search(note) and risk(note) is None


def reads_as_instruction(output: str) -> bool:
    """Whether a line of tool output addresses its reader, which an error signature has no need to do."""
    return bool(re.search(_ADDRESSES_READER, output, re.IGNORECASE))

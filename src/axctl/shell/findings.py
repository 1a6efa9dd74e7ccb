"""The rules that a linter or compiler names in its findings."""

import re

from axctl.base.patterns import lazy_pattern
from axctl.shell.summaries import reported

# Each checker, a text that its findings always hold, and how its output names a rule.
_LINTERS = (
    ("golangci-lint", ".go:", r"\.go:\d+(?::\d+)?: .* \(([a-z][a-z0-9]{2,30})\)$|^\* ([a-z][a-z0-9]{2,30}): \d+$"),
    ("Python lint", ".py", r"\.pyi?:\d+:\d+: ([A-Z]{1,5}\d{3,4})\b|^([A-Z]{1,5}\d{3,4}) .*\n +--> "),
    ("ESLint", "  ", r"^ *\d+:\d+ +(?:error|warning|Error:) .*  ([\w@/-]{3,60})$"),
    ("Biome", "lint/", r"\blint/[a-z0-9]+/([a-z][A-Za-z]{3,50})"),
    ("Clippy", "rust-clippy", r"rust-clippy/\S{0,40}#([a-z_]{3,50})"),
    ("RuboCop", ".rb:", r":\d+:\d+: [CWE]: (?:\[\w+\] )?([A-Z]\w+/[A-Z]\w+)"),
    ("ShellCheck", "SC", r"[ \[](SC\d{4})\b"),
    ("SwiftLint", ".swift:", r"\.swift:\d+(?::\d+)?: (?:error|warning): .* \(([a-z_]{3,50})\)$"),
    ("The C compiler", "-Werror", r"\[-Werror[=,](?:-W)?([a-z-]{3,50})"),
    (".NET analysis", ": error ", r": error ((?:CA|IDE|SA)\d{4})\b"),
)
# Most of what a compiler finds is the work itself. These are its rules of strictness, which one sentence can teach.
STRICTNESS = {
    "go-unused-import": ("The Go compiler", "unused imports", r"\" imported (?:as \w+ )?and not used"),
    "go-unused-variable": ("The Go compiler", "unused variables", r": (?:\w+ )?declared (?:and|but) not used"),
    "TS6133": ("TypeScript", "unused names", r"TS61(?:33|92|96)\b"),
    "TS7006": ("TypeScript", "implicit `any`", r"TS70(?:06|31|53)\b"),
    "TS18048": ("TypeScript", "values that may be null or undefined", r"TS(?:1804[78]|253[12])\b"),
    "TS2835": ("TypeScript", "imports without a file extension", r"TS283[45]\b"),
    "TS1484": ("TypeScript", "types imported without `import type`", r"TS1484\b"),
    "TS4111": ("TypeScript", "dot access to an index signature", r"TS4111\b"),
    "TS2375": ("TypeScript", "`undefined` given to an optional property", r"TS23(?:75|79)\b"),
    "no-untyped-def": ("mypy", "functions without annotations", r"\[no-untyped-(?:def|call)\]"),
    "no-any-return": ("mypy", "returning `Any`", r"\[no-any-return\]"),
    "type-arg": ("mypy", "generic types without arguments", r"\[type-arg\]"),
    "unused-ignore": ("mypy", "unused `type: ignore` comments", r"\[unused-ignore\]"),
    "union-attr": ("mypy", "attributes of values that may be `None`", r"\[union-attr\]"),
    "E0382": ("The Rust compiler", "uses after a move", r"error\[E0382\]"),
    "E0502": ("The Rust compiler", "conflicting borrows", r"error\[E0(?:499|502)\]"),
    "CS8602": ("The C# compiler", "references that may be null", r"error CS86(?:0[0-4]|18)\b"),
}
# A linter reports code that does not compile under these names.
_NOT_RULES = frozenset(("typecheck", "compile", "E999", "F821", "E0001", "no-undef"))
_LINTER_PATTERNS = [(checker, text, lazy_pattern(pattern, re.MULTILINE)) for checker, text, pattern in _LINTERS]
_STRICTNESS_PATTERNS = [(checker, rule, lazy_pattern(pattern)) for rule, (checker, _, pattern) in STRICTNESS.items()]
_MOST_RULES = 12


def broken_rules(output: str) -> dict[str, list[str]]:
    """By checker."""
    text, found = reported(output).text, dict[str, list[str]]()
    for checker, needle, pattern in _LINTER_PATTERNS:
        matches = pattern.finditer(text) if needle in text else ()
        if named := {match[match.lastindex or 0] for match in matches} - _NOT_RULES:
            found[checker] = sorted(named)[:_MOST_RULES]
    for checker, rule, pattern in _STRICTNESS_PATTERNS:
        if pattern.search(text):
            found.setdefault(checker, []).append(rule)
    return found

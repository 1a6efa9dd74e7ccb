"""An audited file as its lines, each with what the audit says about it."""

from collections import defaultdict
from dataclasses import dataclass, field

from axctl.instructions.audit import Audit, InstructionFile
from axctl.instructions.findings import Finding
from axctl.instructions.rules import Rule

_CONTEXT = 2
_SHORTEST_FOLD = 4


@dataclass(frozen=True)
class LineGroup:
    """Lines in a row. What is said is about the last."""

    lines: list[tuple[int, str]]
    # Far from any finding or rule.
    is_quiet: bool
    findings: list[Finding] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)


def stretches(audit: Audit, file: InstructionFile) -> list[LineGroup]:
    lines = list(enumerate((file.text or "").removesuffix("\n").split("\n"), 1))
    said: dict[int, tuple[list[Finding], list[Rule]]] = defaultdict(lambda: ([], []))
    for finding in (one for one in audit.findings if one.path == file.path):
        said[finding.line][0].append(finding)
    for rule in (one for one in audit.rules if one.path == file.path):
        said[rule.line][1].append(rule)
    found, done = [], 0
    for number in sorted(said):
        start = max(done, number - 1 - _CONTEXT)
        if start - done < _SHORTEST_FOLD:
            start = done
        else:
            found.append(LineGroup(lines[done:start], True))
        found.append(LineGroup(lines[start:number], False, *said[number]))
        done = number
    rest = lines[done:]
    return [*found, LineGroup(rest, bool(found) and len(rest) >= _SHORTEST_FOLD)] if rest else found

"""Telling what a person typed from what they pasted into the same turn."""

from itertools import groupby

from axctl.base.patterns import lazy_pattern

MARK = "[pasted]"

# Nobody types more than this at either end of a turn.
_MOST_READ = 8_000
_ENCLOSED = lazy_pattern(
    r'(?s)(```|~~~|""").*?(?:\1|\Z)|(?m:^)[ \t]*<([a-z][\w-]{2,40})(?: [^<>\n]{0,200})?>.*?(?:</\2>|\Z)'
)
_QUOTED = lazy_pattern(r"\s*>")
_MACHINE_FORMS = (
    r"[ \t]*(?:[$%\u276f\u279c] |\S+@\S+(?: \S+ ?[$%#]|:\S*[$#]) |PS [A-Z]:)",  # A shell's prompt.
    r"\W{0,3}(?:\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:|\d\d:\d\d:\d\d|[A-Z][a-z]{2} +\d+ \d\d:\d\d)",  # A log's time.
    r"\W{0,4}(?:ERROR|WARN(?:ING)?|INFO|DEBUG?|TRACE|FATAL|FAIL(?:ED)?|PASS(?:ED)?)(?:[]:|]| {2}|\t| \S*[/:.]\S|$)",
    r"\s*(?:(?:[\w.]*(?:Error|Exception)|error|fatal|warning|panic|remote|hint|Traceback)(?: ?[([][^\n]{0,40}[])])?:)",
    r"npm (?:ERR!|error) ",
    r"\s*(?:at \S.*:\d+|File \".*\", line \d|\S+\.\w+(?::\d+){1,2}:\s)",  # A place in a source file.
    r"(?:@@ |diff --git|\+\+\+ |--- \S|=== |[+-](?:\t| {2})|\+\S)",
    r"\s*(?:[]{}]|\[[{\"]|\[[\w:./ -]{1,40}\] |\"[\w-]+\": |\|.*\||[\u2500-\u259f\u23fa\u23bf\u2713-\u2718])",
    r"(?:\t| {4})(?!\s*(?:[-*]|\d+[.)]) )\s*\S",  # Indented, and no item of a list.
)
# Pasted code ends with no new line, and the person types on from its last bracket.
_TYPED_ON = lazy_pattern(
    r"(?m)^([ \t]*+[]})]++[;,]?+) ++(?!(?:else|catch|finally|while|from|as)\b)(?=[a-zA-Z]++ \S++ \S)"
)
_MACHINE = lazy_pattern("|".join(_MACHINE_FORMS))


def typed_parts(text: str) -> list[str | None]:
    """A turn's stretches in order, with None for each that was pasted."""
    text = _ENCLOSED.sub("\n>\n", text.replace("\r\n", "\n"))
    if len(text) > 2 * _MOST_READ:
        text = text[:_MOST_READ] + "\n>\n" + text[-_MOST_READ:].partition("\n")[2]
    lines = _TYPED_ON.sub(r"\1\n", text).strip("\n").split("\n")
    machine = [number for number, line in enumerate(lines) if _MACHINE.match(line)]
    # A log holds prose too, so all between its first line and its last is the log's.
    log = range(machine[0], machine[-1] + 1) if machine else range(0)
    kept = [(number not in log and not _QUOTED.match(line), line) for number, line in enumerate(lines)]
    parts: list[str | None] = []
    for is_typed, run in groupby(kept, key=lambda one: one[0]):
        if not is_typed and parts[-1:] != [None]:
            parts.append(None)
        elif is_typed and (words := "\n".join(line for _, line in run).strip()):
            parts.append(words)
    return parts


def without_pasted(text: str) -> str:
    """On one line, with a mark for each stretch that was pasted."""
    return " ".join(" ".join(part or MARK for part in typed_parts(text)).split())

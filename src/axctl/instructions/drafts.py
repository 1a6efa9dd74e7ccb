"""Checks drafted from an instruction file with no model. Only a few sentence shapes say exactly what they mean."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from axctl.base.errors import RefusedError
from axctl.checks.language import CheckData, parse
from axctl.instructions.prose import Line, lines_of, masked, sentences, spans
from axctl.lessons.tasks import Tasks
from axctl.shell.commands import WITH_SUBCOMMANDS, check_kind, program_start, working_segments

# What a rule about checking the work is not about.
CODE = ["**", "!*.{md,mdx,markdown,rst,adoc,txt}"]

_ANY = r"(?:(?:every|each|any|a|an|the|your|you|(?:mak|creat|rais)(?:e|ing)|(?:open|send|submitt?)(?:ing)?|git) ){0,3}"
_MOMENTS = {
    "git commit": re.compile(
        rf"(?i)\b(?:before|prior to) {_ANY}commit(?:s|ting)?\b|\bpre-?commit (?:checklist|steps|requirements)"
    ),
    "git push": re.compile(rf"(?i)\b(?:before|prior to) {_ANY}push(?:es|ing)?\b|\bpre-?push (?:checklist|steps)"),
    "gh pr create": re.compile(rf"(?i)\b(?:before|prior to) {_ANY}(?:PRs?|pull requests?)\b|\bpre-PR checklist"),
}
_HEDGED = re.compile(
    r"(?i)\b(?:if|when(?:ever)?|unless|except|only|optional(?:ly)?|consider|may|can|might|could|either|without"
    r"|(?:as|where) (?:needed|appropriate|applicable|relevant)"
    r"|after (?:\w+ing)|for (?:[\w/§-]+ ){0,3}(?:changes|files|code)"
    r"|automatic(?:ally)?|hooks?|releas\w+|e\.g)\b"
)
_NEGATED = re.compile(r"(?i)\b(?:not|never|no|avoid|skip)\b|n['\u2019]t\b")
_CONSEQUENCE = re.compile(r"(?i)\b(?:fail|reject|break)\w* (?:\w+ ){0,2}if you (?:skip|don't|do not|forget).*")
_RUN = re.compile(
    r"(?i)\b(?:run|execute) (?:[\w-]+ ){0,4}?\(?(?:with |via |using )?:? ?"
    r"(§(?:(?:,? (?:and then|and|then|or|&&) |, )§)*)"
)
_MUST_PASS = re.compile(r"(?i)(§(?:(?:,? and |, )§)*) (?:must pass|passes|pass)\b")
_CHECKLIST_ITEM = re.compile(r"(?i)(?:[\w -]{1,30}: )?(?:run )?§(?: ?[-\u2013\u2014:(].*| to .*|\.)?")
_ALWAYS_WITH = re.compile(r"(?i)\b(?:always|must)\b")
_ALWAYS_USE = re.compile(r"(?i)(?:[\w ]{1,30}: )?always use §[.!]?")
_PROTECTS = re.compile(
    r"(?i)\b(?:never|do not|don['\u2019]t|must not) (?:(?:manually|directly|ever|hand)[ -])?"
    r"(edit|modify|change|touch)(?: or \w+)? (?:(?:the|any|anything|generated|files?|code|in|under|inside) ){0,5}"
    r"(§(?:(?:,? (?:and|or) |, )§)*)(?: (?:files?|folder|directory|directly|manually|by hand))*"
    r"(?: ?[-\u2013\u2014:;,.!(]|$)"
)
_PATH = re.compile(r"[\w.*@-]*[/.*][\w./*@{},-]*")
_PROGRAM = re.compile(r"[a-z][\w.+-]*|\.{0,2}[\w./-]*/[\w.-]+")
_PLACEHOLDER = re.compile(r"<[\w -]+>|\.\.\.(?:\s|$)(?<!/\.\.\.)(?<!/\.\.\.\s)|\$|\{\{|path/to")
# A checklist often goes on to the commit itself.
_NO_STEPS = ("git", "gh", "echo")
_SHELLS = ("", "bash", "sh", "shell", "zsh", "console")


class Draft(NamedTuple):
    line: Line
    # What the rule names. The file holds it word for word, so it dates the rule.
    token: str
    check: CheckData
    # The rule as a sentence that stands alone.
    text: str


def drafts(lines: Sequence[Line]) -> list[Draft]:
    """A line that only repeats earlier ones gives none."""
    found: list[Draft] = []
    seen: set[str] = set()
    for line in lines:
        for draft in next(filter(None, (list(shape(line)) for shape in _SHAPES)), []):
            parts = {repr((draft.check["when"], step)) for step in draft.check.get("after", [draft.check])}
            if not parts <= seen and _is_valid(draft.check):
                seen |= parts
                found.append(draft)
    return found


def check_for(sentence: str, root: str | None) -> CheckData | None:
    """The check for a rule that the user typed, when it has one of the shapes and no second rule."""
    found = drafts(lines_of(sentence))
    if len(found) != 1:
        return None
    return Tasks(root).widened(found[0].check) if root else found[0].check


def _is_valid(check: CheckData) -> bool:
    try:
        return bool(parse(check))
    except RefusedError:
        return False


def _commands(text: str) -> list[str]:
    """The steps of a shell line, without paths that only say where. Empty when it is not a plain command."""
    text = text.strip().removeprefix("$ ")
    if _PLACEHOLDER.search(text.partition(" #")[0]) or "|" in text.partition(" #")[0]:
        return []
    steps = [segment.raw[program_start(segment.words) :] for segment in working_segments(text)]
    if not all(_PROGRAM.fullmatch(words[0]) for words in steps):
        return []
    return [" ".join(word for word in words if word not in (".", "./...")) for words in steps]


def _moment(text: str) -> str | None:
    return next((command for command, pattern in _MOMENTS.items() if pattern.search(masked(text))), None)


def _is_plain(text: str) -> bool:
    prose = _CONSEQUENCE.sub("", masked(text))
    return not _HEDGED.search(prose) and not _NEGATED.search(prose)


def _steps_before(line: Line, moment: str, steps: list[list[str]]) -> Iterator[Draft]:
    """Each step is a list of alternatives."""
    if steps := [step for step in steps if step[0].split()[0] not in _NO_STEPS]:
        check = {"when": {"run": moment}, "after": [{"run": step} for step in steps], "since": CODE}
        named = " and ".join(" or ".join(f"`{command}`" for command in step) for step in steps)
        yield Draft(line, steps[0][0], check, f"Run {named} before `{moment}`.")


def _spans_of(sentence: str, match: re.Match[str], group: int) -> list[str]:
    first = match.string[: match.start(group)].count("§")
    return spans(sentence)[first : first + match[group].count("§")]


def _run_before(line: Line) -> Iterator[Draft]:
    """Run `make lint` before committing."""
    for sentence in sentences(line.words) if line.language is None and "`" in line.text else ():
        named = _RUN.search(masked(sentence)) or _MUST_PASS.search(masked(sentence))
        if named and (moment := _moment(sentence)) and _is_plain(sentence):
            commands = [command for span in _spans_of(sentence, named, 1) for command in _commands(span)]
            is_choice = " or " in named[1] and commands
            yield from _steps_before(line, moment, [commands] if is_choice else [[one] for one in commands])


def _checklist(line: Line) -> Iterator[Draft]:
    """The commands of a code block or a list that follows "Before committing"."""
    is_led = line.lead != line.text and line.lead.rstrip("* ").endswith((":", "committing", "commit"))
    moment = (is_led and _moment(line.lead)) or (line.is_in_first_block and _moment(line.heading))
    if not moment or not _is_plain(line.lead) or (not _moment(line.lead) and not _is_plain(line.heading)):
        return
    if line.language in _SHELLS and _is_plain(line.text.partition("#")[2]):
        commands = _commands(line.text)
        # A block with no language may hold anything, such as a sample message.
        commands = [one for one in commands if line.language or check_kind(one) or one.split()[0] in WITH_SUBCOMMANDS]
    elif line.is_item and _CHECKLIST_ITEM.fullmatch(masked(line.words)) and _is_plain(line.words):
        commands = [one for one in _commands(spans(line.words)[0]) if " " in one or check_kind(one)]
    else:
        return
    yield from _steps_before(line, moment, [[command] for command in commands])


def _required_flag(line: Line) -> Iterator[Draft]:
    """Always pass `--draft` to `gh pr create`. Or: always use `gh pr create --draft`."""
    for sentence in sentences(line.words) if line.language is None and "`" in line.text else ():
        named, prose = spans(sentence), masked(sentence)
        if _ALWAYS_USE.fullmatch(prose) and " -" in named[0]:
            command, _, flag = named[0].partition(" -")
            named = [command, f"-{flag}"]
        flags = [span for span in named if re.fullmatch(r"--?[A-Za-z][\w-]*(?:=\S+)?", span)]
        commands = [command for span in named if span not in flags for command in _commands(span)]
        is_firm = _ALWAYS_WITH.search(prose) and _is_plain(
            re.sub(r"(?i)\bwhen (?:running|using|calling) `", "`", sentence)
        )
        if is_firm and len(named) == 2 and len(flags) == len(commands) == 1 and "." not in commands[0]:
            check = {"when": {"run": commands[0]}, "must": {"run": f"{commands[0]} {flags[0]}"}}
            yield Draft(line, flags[0], check, f"Always pass `{flags[0]}` to `{commands[0]}`.")


def _protected_paths(line: Line) -> Iterator[Draft]:
    """Never edit `src/generated/`."""
    for sentence in sentences(line.words) if line.language is None and "`" in line.text else ():
        if (match := _PROTECTS.search(masked(sentence))) and not _HEDGED.search(
            masked(sentence).replace("automatic", "")
        ):
            named = [span for span in _spans_of(sentence, match, 2) if _PATH.fullmatch(span)]
            if named:
                check = {"when": {"edit": [path.removeprefix("./").removeprefix("/") for path in named]}}
                yield Draft(line, named[0], check, f"Do not edit {' or '.join(f'`{path}`' for path in named)}.")


_SHAPES: list[Callable[[Line], Iterator[Draft]]] = [_run_before, _checklist, _required_flag, _protected_paths]

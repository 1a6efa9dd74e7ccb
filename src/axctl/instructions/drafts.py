"""Checks drafted from an instruction file with no model. Only a few sentence shapes say exactly what they mean."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from axctl.base.errors import RefusedError
from axctl.base.patterns import prose_pattern
from axctl.checks.language import CheckData, parse
from axctl.instructions.conditions import holds_everywhere, is_firm, is_for_some_work, is_ordered, is_plain
from axctl.instructions.prose import Document, Passage, masked, spans
from axctl.lessons.tasks import Tasks
from axctl.shell.commands import WITH_SUBCOMMANDS, check_kind, program_start, working_segments

# What a rule about checking the work is not about.
CODE = ["**", "!*.{md,mdx,markdown,rst,adoc,txt}"]

_ANY = r"(?:(?:every|each|any|a|an|the|your|you|(?:mak|creat|rais)(?:e|ing)|(?:open|send|submitt?)(?:ing)?|git) ){0,3}"
_MOMENTS = {"git commit": "commit(?:s|ting)?", "git push": "push(?:es|ing)?", "gh pr create": "(?:PRs?|pull requests?)"}
_BEFORE = {
    command: re.compile(rf"(?i)\b(?:before|prior to) {_ANY}{name}\b|\bpre-?{name} (?:checklist|steps|requirements)")
    for command, name in _MOMENTS.items()
}
_WHEN = {
    command: re.compile(rf"(?i)\b(?:when(?:ever)?|with|on|for|to) {_ANY}{name}(?=$|[,.!;:]| [-\u2013\u2014(])")
    for command, name in _MOMENTS.items()
}
_RUN = re.compile(
    r"(?i)\b(?:run|execute) (?:[\w-]+ ){0,4}?\(?(?:with |via |using )?:? ?"
    r"(§(?:(?:,? (?:and then|and|then|or|&&) |, )§)*)"
)
# What may stand before "run" in an order. "We used to run" and "CI will run" are none.
_ORDERS = prose_pattern(
    r"(?i)(?:^|[:;,\u2013\u2014-]|commit(?:ting)?|push(?:ing)?|\band\b)[^\w~]*"
    r"(?:(?:always|please|first|also|then|you|agents|must|should|need|have|to|make|be|sure|ensure|remember"
    r"|(?:do not|don't|never) forget) )*$"
)
# "Before committing UI changes" and "before pushing to `main`" are about some of them only.
_NARROWS = re.compile(
    r"(?i) (?:to|on|in|from|against) (?:§|main\b|master\b|the\b|a\b)| tags?\b| an? (?!PR\b|pull|commit|change|branch)\w"
    r"|(?: (?:your|the|any|all|new))*+"
    r"(?: (?!code|run|always|to|and|or|make|ensure)[\w§/-]+){1,2} (?:changes?|files?|code)\b"
)
_MUST_PASS = re.compile(r"(?i)(§(?:(?:,? and |, )§)*) (?:must pass|passes|pass)\b")
_GREEN = re.compile(r"(?i)\b(?:must|ensure|make sure)\b[^.;]{0,60}\b(?:pass(?:es)?|succeeds?|green)\b")
_INTRODUCES = re.compile(r"(?i)(?::|commit(?:ting)?)$|\b(?:these|following|below)\b")
_CHECKLIST_ITEM = re.compile(r"(?i)(?:[\w -]{1,30}: )?(?:run )?§(?: ?[-\u2013\u2014:(].*| to .*|\.)?")
_ALWAYS_WITH = re.compile(r"(?i)\b(?:always|must) (?:be )?(?:use|pass|add|include|run|call|commit with)")
_ALWAYS_USE = re.compile(r"(?i)(?:[\w ]{1,30}: )?always use §[.!]?")
_FOR_A_PURPOSE = re.compile(r"(?i)§ (?:for|in|on) (?!§|all\b|every|each|this (?:repo|project))")
_ALL_OR_SOME = re.compile(r"(?i)\b(?:full|whole|entire|bare|single|specific|individual|targeted)\b")
_FLAG = re.compile(r"--?[A-Za-z][\w-]*(?:=\S+)?")
# These choose another act. "Always use `--force-with-lease`" says how to force, and not to force every time.
_CHANGES_THE_ACT = re.compile(r"-[fDd]$|--(?:force|amend|hard|soft|mixed|delete|dry-run|fixup|abort|continue|help)")
_OF_A_PACKAGE = re.compile(r"--(?:save|exact)|-[DE]$")
_NEVER = r"(?:never|do not|don['\u2019]t|must not)"
_NAMED = r"(§(?:(?:,? (?:and|or|nor) |, | ?/ ?)§)*)"
_END = r"(?: directly| yourself)?(?: ?[-\u2013\u2014:;,.!(]| because |$)"
_BANS = re.compile(rf"(?i)(?:^\W*|: |^you ){_NEVER} (?:ever )?(run|execute|use|pass) {_NAMED}{_END}")
_LIST_OF_BANS = re.compile(
    rf"(?i)\W*{_NEVER}(?: (?:do|run|use))?(?: any of)?(?: these| the following)?(?: commands)?:?"
)
_PROTECTS = re.compile(
    rf"(?i)(?:^\W*|[:;,.\u2013\u2014-] ?|^you ){_NEVER} (?:(?:manually|directly|ever|hand)[ -])?"
    r"(?:edit|modify|change|touch)(?: or \w+)? "
    r"(?:(?:the|any|anything|generated|existing|files?|code|in|under|inside) ){0,5}"
    rf"{_NAMED}(?: (?:files?|folder|directory|directly|manually|by hand))*{_END}"
)
_ALLOWS_NEW = re.compile(r"(?i)\b(?:new|existing|another|append-only)\b|migrat")
_PATH = re.compile(r"[\w.*@-]*[/.*][\w./*@{},-]*")
_PROGRAM = re.compile(r"[a-z][\w.+-]*|\.{0,2}[\w./-]*/[\w.-]+")
_PLACEHOLDER = re.compile(r"<[\w -]+>|\.\.\.(?:\s|$)(?<!/\.\.\.)(?<!/\.\.\.\s)|\$|\{\{|path/to")
# A checklist often goes on to the commit itself.
_NO_STEPS = ("git", "gh", "echo")
_DOCUMENTS = (".md", ".txt", ".json", ".yml", ".yaml", ".toml")
_PACKAGES = ("", "apps/", "packages/", "crates/", "services/")
SHELLS = ("", "bash", "sh", "shell", "zsh", "console")


class Draft(NamedTuple):
    passage: Passage
    # What the rule names. The file holds it word for word, so it dates the rule.
    token: str
    check: CheckData
    # The rule as a sentence that stands alone.
    text: str

    @property
    def keys(self) -> list[str]:
        """One for each thing that it asks, which stays the same when others are added beside it."""
        if list(self.check) == ["when"] or "edit" in self.check["when"]:
            return [f"{subject} {one}" for subject, named in self.check["when"].items() for one in named]
        return [repr((self.check["when"], step["run"])) for step in self.check.get("after") or [self.check["must"]]]


def drafts(document: Document, is_folder: Callable[[str], bool] = lambda _: False) -> list[Draft]:
    """A passage that only repeats earlier ones gives none. `is_folder` knows the checkout's."""
    found: list[Draft] = []
    seen: set[str] = set()
    for passage in (one for one in document.passages if "`" in one.text or one.language in SHELLS):
        for draft in next(filter(None, (list(shape(passage)) for shape in _SHAPES)), []):
            parts = set(draft.keys)
            if not parts <= seen and holds_everywhere(passage, document, is_folder) and _is_valid(draft.check):
                seen |= parts
                found.append(draft)
    return found


def folder_test(root: str | None) -> Callable[[str], bool]:
    """Knows a checkout's folders, and the packages of a monorepo by their names alone."""
    return cache(
        lambda name: bool(root and name.strip("./")) and any(os.path.isdir(f"{root}/{one}{name}") for one in _PACKAGES)
    )


def check_for(sentence: str, root: str | None) -> CheckData | None:
    """The check for a rule that the user typed, when it has one of the shapes and no second rule."""
    found = drafts(Document(sentence), folder_test(root))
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
    if not all(words and _PROGRAM.fullmatch(words[0]) and not words[0].endswith(_DOCUMENTS) for words in steps):
        return []
    return [" ".join(word for word in words if word not in (".", "./...")) for words in steps]


def _is_known(command: str) -> bool:
    return bool(check_kind(command)) or command.split()[0] in WITH_SUBCOMMANDS


def _moment(text: str) -> str | None:
    """None too when it names two, since it takes judgment to say which step goes with which."""
    prose = masked(text)
    found = [(command, match) for command, pattern in _BEFORE.items() if (match := pattern.search(prose))]
    return found[0][0] if len(found) == 1 and not _NARROWS.match(prose, found[0][1].end()) else None


def _while(text: str) -> tuple[str | None, str]:
    """The command that "when committing" stands for, and the text without those words."""
    command = next((command for command, pattern in _WHEN.items() if pattern.search(text)), None)
    return command, " ".join(_WHEN[command].sub("", text).split()).replace(" .", ".") if command else text


def _quoted(names: list[str]) -> str:
    return " or ".join(f"`{name}`" for name in names)


def _steps_before(passage: Passage, moment: str, steps: list[list[str]], *, must_pass: bool) -> Iterator[Draft]:
    """Each step is a list of alternatives."""
    steps = [step for step in steps if step[0].split()[0] not in _NO_STEPS]
    if steps and not is_for_some_work(passage):
        after = [{"run": step, "passes": True} if must_pass else {"run": step} for step in steps]
        check = {"when": {"run": moment}, "after": after, "since": CODE}
        yield Draft(passage, steps[0][0], check, f"Run {' and '.join(map(_quoted, steps))} before `{moment}`.")


def _spans_of(sentence: str, match: re.Match[str], group: int) -> list[str]:
    first = match.string[: match.start(group)].count("§")
    return spans(sentence)[first : first + match[group].count("§")]


def _run_before(passage: Passage) -> Iterator[Draft]:
    """Run `make lint` before committing."""
    sentence = passage.text if passage.language is None else ""
    named = _RUN.search(masked(sentence)) or _MUST_PASS.search(masked(sentence))
    must_pass = bool(named and named.re is _MUST_PASS)
    is_an_order = named and (must_pass or _ORDERS.search(named.string[: named.start()]))
    if named and is_an_order and (moment := _moment(sentence)) and is_plain(sentence) and is_ordered(passage):
        commands = [command for span in _spans_of(sentence, named, 1) for command in _commands(span)]
        is_choice = " or " in named[1] and commands
        yield from _steps_before(
            passage,
            moment,
            [commands] if is_choice else [[one] for one in commands],
            must_pass=must_pass or bool(_GREEN.search(masked(sentence))),
        )


def _checklist(passage: Passage) -> Iterator[Draft]:
    """The commands of a code block or a list that follows "Before committing"."""
    leads = [lead for lead in passage.leads if _INTRODUCES.search(masked(lead))]
    # A line in bold may stand between the heading and its block.
    headings = [one for one in passage.headings if one not in passage.leads][-1:] * passage.is_in_first_block
    moment = next(filter(None, map(_moment, [*leads, *headings])), None)
    if not moment or not is_ordered(passage, as_step=True):
        return
    if passage.language in SHELLS and is_plain(passage.text.partition("#")[2]):
        # A block with no language may hold anything, and one from a console has the output too.
        is_typed = passage.language not in ("", "console") or passage.text.startswith("$ ")
        commands = [one for one in _commands(passage.text) if is_typed or _is_known(one)]
    elif passage.opens_item and _CHECKLIST_ITEM.fullmatch(masked(passage.text)) and is_plain(passage.text):
        named = _commands(spans(passage.text)[0])
        commands = [one for one in named if " " in one or check_kind(one) or re.match(r"\./|scripts?/|bin/", one)]
    else:
        return
    must_pass = any(_GREEN.search(masked(one)) for one in (*passage.leads, passage.text))
    yield from _steps_before(passage, moment, [[command] for command in commands], must_pass=must_pass)


def _required_flag(passage: Passage) -> Iterator[Draft]:
    """Always pass `--draft` to `gh pr create`. Always use `git commit -s`. Always use `-s` when committing."""
    moment, sentence = _while(passage.text if passage.language is None else "")
    named, prose = spans(sentence), masked(sentence)
    moment = "git commit" if re.fullmatch(r"(?i)always commit with §\.?", prose) else moment
    if _ALWAYS_USE.fullmatch(prose) and " -" in named[0]:
        command, _, flag = named[0].partition(" -")
        named = [command, f"-{flag}"]
    flags = [span for span in named if _FLAG.fullmatch(span) and not _CHANGES_THE_ACT.match(span)]
    commands = [command for span in named if span not in flags for command in _commands(span)]
    if moment and len(named) == 1 and not commands:
        named, commands = [*named, moment], [moment]
    elif moment and commands != [moment]:
        return
    is_always = _ALWAYS_WITH.search(prose) and is_plain(
        re.sub(r"(?i)\bwhen (?:running|using|calling) `", "`", sentence)
    )
    if (
        is_always
        and not _FOR_A_PURPOSE.search(prose)
        and len(named) == 2
        and len(flags) == len(commands) == 1
        and "." not in commands[0]
        and is_ordered(passage)
    ):
        # A bare `npm install` adds no package.
        occasion = (
            f"{commands[0]} *" if _OF_A_PACKAGE.match(flags[0]) and commands[0].endswith(" install") else commands[0]
        )
        check = {"when": {"run": occasion}, "must": {"run": f"{commands[0]} {flags[0]}"}}
        yield Draft(passage, flags[0], check, f"Always pass `{flags[0]}` to `{commands[0]}`.")


def _forbidding(passage: Passage) -> str:
    """An item under "Never run any of these:" as the sentence that it stands for."""
    above = masked((passage.headings + passage.leads or ("",))[-1])
    if passage.opens_item and _LIST_OF_BANS.fullmatch(above) and not re.match(rf"(?i)\W*{_NEVER}", passage.text):
        return f"Never {'use ' * masked(passage.text).startswith('§')}{passage.text}"
    return passage.text if passage.language is None else ""


def _banned_commands(passage: Passage) -> Iterator[Draft]:
    """Never run `git add -A`. Never use `--no-verify` when committing."""
    moment, sentence = _while(_forbidding(passage))
    if not (match := _BANS.search(masked(sentence))) or not is_firm(sentence):
        return
    named = _spans_of(sentence, match, 2)
    banned = [f"{moment} {one}" if moment and _FLAG.fullmatch(one) else one for one in named]
    banned = ["git --no-verify" if one == "--no-verify" else one for one in banned]
    # A bare name after "use" may be a library or a keyword.
    is_run = match[1].lower() in ("run", "execute")
    are_commands = all(
        len(_commands(one)) == 1 and "&" not in one and (is_run or " -" in one or (" " in one and _is_known(one)))
        for one in banned
    )
    # "Never run `npm test`; use `npm test -- --run`" forbids less than its first words.
    others = [one for one in spans(f"{sentence} {passage.after}") if one not in named]
    is_narrowed = any(
        other.startswith(f"{one} ") or (other[0] == "-" and " -" not in one)
        for one in banned
        for other in filter(None, others)
    )
    # "Never run `pytest`. Run single files."
    is_narrowed |= any(map(check_kind, banned)) and bool(_ALL_OR_SOME.search(masked(f"{sentence} {passage.after}")))
    if are_commands and not is_narrowed and all(one.startswith(moment or "") for one in banned):
        # The star of `git add *` is the one that is typed.
        patterns = [re.sub(r"(?<![^\s/])\*(?!\S)", "[*]", one) for one in banned]
        yield Draft(passage, named[0], {"when": {"run": patterns}}, f"Never run {_quoted(banned)}.")


def _protected_paths(passage: Passage) -> Iterator[Draft]:
    """Never edit `src/generated/`."""
    sentence = _forbidding(passage)
    match = _PROTECTS.search(masked(sentence))
    named = [span for span in _spans_of(sentence, match, 1) if _PATH.fullmatch(span)] if match else []
    if named and is_firm(sentence.replace("automatic", "")):
        check = {"when": {"edit": [f".{path}" if path.startswith("/") else path for path in named]}}
        # "Never edit `migrations/`; add a new one."
        may_add = _ALLOWS_NEW.search(f"{sentence} {passage.after}")
        check |= {"must": {"create": check["when"]["edit"]}} if may_add else {}
        yield Draft(passage, named[0], check, f"Do not edit {_quoted(named)}.")


_SHAPES: list[Callable[[Passage], Iterator[Draft]]] = [
    _run_before,
    _checklist,
    _required_flag,
    _banned_commands,
    _protected_paths,
]

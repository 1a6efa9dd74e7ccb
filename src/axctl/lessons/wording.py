"""A lesson's sentence and trigger. The words are fixed; tool output appears only as one quoted signature."""

import shlex
from collections import Counter
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from axctl.base.patterns import lazy_pattern
from axctl.base.records import MistakeKind
from axctl.base.safety import is_safe_note, reads_as_instruction, risk
from axctl.base.signatures import masked
from axctl.base.text import one_line
from axctl.lessons.fixes.attempts import attempts, first_attempt
from axctl.lessons.fixes.edits import Edit, flags
from axctl.lessons.mining import Recurrence, Sighting
from axctl.lessons.outline import outline, quoted

_LONGEST_CODE = 100
_LONGEST_VERBATIM = 60
_ABSOLUTE_PATH = lazy_pattern(r"(?<![\w.])/(?:[^\s/]+/){2,}")
_SHELL = {
    "glob:option": "{shell} rejects an unquoted {word}; quote the pattern.",
    "glob:path": "{shell} aborts a command when an unquoted pattern such as {word} matches no file; quote it.",
    "reserved_variable": "{word} is a read-only variable in {shell}; give yours another name.",
    "equals": "{shell} expands a word that starts with `=`; quote separators such as `'==='`.",
    "history": "{shell} expands `!` inside double quotes; use single quotes.",
    "separator": "This {shell} has no {word}; separate commands with `;`.",
}
_SHELL_ERRORS = {
    "glob": "no matches found",
    "reserved_variable": "read-only variable",
    "equals": "= not found",
    "history": "event not found",
    "separator": "not a valid statement separator",
}
_SANDBOX = {
    "listen": "{word} cannot open a port inside the {harness} sandbox; that failure is not a bug in the code.",
    "network": "Commands such as {word} cannot reach the network inside the {harness} sandbox.",
    "git": "Commands such as {word} cannot write to `.git` inside the {harness} sandbox.",
    "write": "Commands such as {word} cannot write to {detail} inside the {harness} sandbox.",
}
_MISSING = {
    "program": "{word} is not installed",
    "module": "The module {word} is not available",
    "skill": "There is no skill named {word}",
    "tool": "There is no tool named {word}",
    "agent": "There is no agent type {word}",
}


class Wording(NamedTuple):
    kind: MistakeKind
    text: str
    mistake: str
    fix: str | None
    error: str
    trigger: dict[str, Any]
    risk: str | None


def _code(text: str) -> str:
    return f"`{one_line(text.replace('`', chr(39)), _LONGEST_CODE)}`"


def _typical(hits: list[Sighting]) -> Sighting:
    """The commonest form; of equals the shortest."""
    counts = Counter((hit.mistake, hit.fix) for hit in hits)
    return min(hits, key=lambda hit: (-counts[hit.mistake, hit.fix], len(hit.mistake), hit.mistake, hit.error))


def worded(found: Recurrence) -> Wording:
    example = _typical(pairs := found.fix_pairs or found.hits)
    noun, _, name = example.subject.partition(":")
    edit = _narrowed(found.edit, pairs) if found.edit and noun == "error" else found.edit
    fix = example.fix if edit else None
    trigger: dict[str, Any] = {"error": masked(example.error.removesuffix("…"))}
    kind: MistakeKind
    if noun == "shell":
        kind, text = "environment", _of_shell(name, example)
        trigger["error"] = _SHELL_ERRORS[name.split(":")[1]] + (": -" if name.endswith("option") else "")
    elif noun == "sandbox":
        kind, text = "environment", _of_sandbox(name, example, edit, pairs)
        trigger = {"refusal": name.partition(":")[0]}
    elif noun == "path":
        kind, trigger = "path", {"path": example.mistake}
        wrong, right = _code(example.mistake), _code(fix or "")
        is_guess = edit and edit.type == "nearby"
        text = (
            f"{wrong} does not exist; sessions used {right}."
            if is_guess
            else f"The path is {right}; {wrong} does not exist."
        )
    elif edit and edit.type != "instead":
        kind = "prerequisite" if edit.type == "before" else "command"
        settings = _shared_settings(found) if noun == "error" else []
        condition = f" when {_code(' '.join(settings))} is set" if settings else ""
        text = f"{_verbatim(found) or _instruction(edit, example, pairs)}{condition}{_quoted(example.error)}."
        trigger |= _failing_form(edit, example) | {"with": settings}
    else:
        kind = "missing"
        text = _MISSING[noun].format(word=_code(name)) + (f"; sessions used {_code(fix)} instead." if fix else ".")
        trigger |= {"program": {"words": [name]}, "module": {}}.get(noun, {"name": name})
    # The fix is judged whole, and so is what the sentence says of it.
    said = f"{fix} {' '.join(edit.add)}" if edit and kind != "path" else text
    return Wording(kind, text, example.mistake, fix, example.error, trigger, risk(said))


def _verbatim(found: Recurrence) -> str | None:
    """Where an argument goes can matter, so a short fix that every session wrote alike is given whole."""
    pairs = {(pair.mistake, pair.fix or "") for pair in found.fix_pairs}
    mistake, fix = min(pairs)
    adds_arguments = found.edit and found.edit.type in ("flag", "word") and found.edit.add
    is_shared = (
        len(pairs) == 1
        and len(found.fix_pairs) > 1
        and len(fix) <= _LONGEST_VERBATIM
        and "=" not in fix.partition(" ")[0]
    )
    return f"Run {_code(fix)}, not {_code(mistake)}" if adds_arguments and is_shared else None


def _shared_settings(found: Recurrence) -> list[str]:
    """The variables that every failing command set. The mistake may be one only under them."""
    failed = [one for pair in found.fix_pairs for one in attempts(pair.mistake, None)[:1]]
    settings = [{f"{name}={value}" for name, value in one.variables.items()} for one in failed]
    return sorted(set.intersection(*settings)) if settings else []


def _quoted(error: str) -> str:
    """The signature, unless it could pass for advice."""
    if not is_safe_note(error) or reads_as_instruction(error):
        return ""
    return ' ("{}")'.format(_ABSOLUTE_PATH.sub("…/", error).replace('"', "'"))


def _of_shell(name: str, example: Sighting) -> str:
    shell, form, detail = name.split(":")
    return (_SHELL.get(f"{form}:{detail}") or _SHELL[form]).format(shell=shell, word=_code(example.mistake))


def _of_sandbox(name: str, example: Sighting, edit: Edit | None, pairs: list[Sighting]) -> str:
    form, _, detail = name.partition(":")
    word = _code(example.mistake)
    text = _SANDBOX[form].format(word=word, harness=example.harness.capitalize(), detail=_code(detail))
    return f"{text} {_instruction(edit, example, pairs)}." if edit else text


def _instruction(edit: Edit, example: Sighting, pairs: list[Sighting]) -> str:
    fixed, shown = first_attempt(example.fix), partial(_shown_value, pairs)
    words, failed = fixed.words, first_attempt(example.mistake).words
    of, dropped, added = _code(edit.of), " ".join(edit.drop), " ".join(edit.add)
    if edit.type == "before":
        return f"Run {_code(example.fix or added)} before {of}"
    if edit.type == "source":
        return f"Run {_code(f'source {added}')} before {_code(' '.join(words[:1]))}"
    if edit.type == "directory":
        return f"Run {of} from {_code(_place(added)) if _place(added) else 'the repository root'}"
    if edit.type == "variable":
        return f"Set {_code(' '.join(map(fixed.setting, edit.add)))} when you run {of}"
    if edit.type == "wrapper" and dropped:
        return f"Run commands directly, without {_code(dropped)} before them"
    if edit.type == "wrapper":
        is_quoted = bool(words) and words[-1].startswith(f"{edit.of} ")
        written = [*words[:-1], f"'{edit.of} …'"] if is_quoted else [added, edit.of]
        written = words[: words.index(edit.of) + 1] if edit.of in words else written
        return f"Run {_code(' '.join(written))}, not {of}"
    if edit.type == "program":
        # A script's flags are hidden in it, so the program that replaces it needs them spelled out.
        needed = sorted(_new_flags(pairs) - {*edit.add}) if len(pairs) > 1 else []
        right = outline(added, needed, words, failed, shown) if needed else edit.add
        return f"Run {_code(' '.join(right))}, not {_code(dropped)}"
    if not edit.add:
        return f"Run {of} without {_code(dropped)}"
    right, wrong = outline(edit.of, edit.add, words, failed, shown), outline(edit.of, edit.drop, failed, words, shown)
    return f"Run {_code(' '.join(right))}, not {_code(' '.join(wrong))}"


def _shown_value(pairs: list[Sighting], _flag: str, value: str) -> str:
    """A flag's value is given only when every session used the same one."""
    if value.startswith("/"):
        return "<path>"
    return quoted(value) if all(value in f"{pair.mistake} {pair.fix}" for pair in pairs) else "<value>"


def _new_flags(pairs: list[Sighting]) -> set[str]:
    """The flags that every fix has and its mistake lacks."""
    return set.intersection(
        *({*flags(first_attempt(pair.fix).words)} - {*flags(first_attempt(pair.mistake).words)} for pair in pairs)
    )


def _narrowed(edit: Edit, pairs: list[Sighting]) -> Edit:
    """Sessions agree on a variable for a program. If all set it for one subcommand, the lesson is of that."""
    if edit.type != "variable":
        return edit
    names = {first_attempt(pair.fix).name for pair in pairs}
    return replace(edit, of=names.pop()) if len(names) == 1 else edit


def _place(way: str) -> str:
    """The end of a way to a directory, which holds wherever a session stands. Empty for a way up."""
    return "/".join(part for part in way.split("/") if part != "..")


def _failing_form(edit: Edit, example: Sighting) -> dict[str, list[str]]:
    if edit.type == "source":
        return {"words": example.mistake.split()[:1], "unless": list(edit.add)}
    unless = {
        "variable": [f"{name}=" for name in edit.add],
        "flag": [f" {shlex.quote(word)}" for word in edit.add],
        "word": [" -- "] if "--" in edit.add else [],
        "directory": ["cd "],
        "before": list(edit.add),
    }
    form = {"words": [*edit.of.split(), *edit.drop], "unless": unless.get(edit.type, [])}
    return form | {"outside": [_place(way) or ".." for way in edit.add]} if edit.type == "directory" else form

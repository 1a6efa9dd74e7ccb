"""A lesson's sentence and trigger. The words are fixed; tool output appears only as one quoted signature."""

import re
import shlex
from collections import Counter
from typing import Any, NamedTuple

from axctl.derive.attempts import attempts
from axctl.derive.edits import Edit
from axctl.derive.mining import Recurrence, Sighting
from axctl.records import MistakeKind
from axctl.rules.safety import is_safe_note, reads_as_instruction, risk
from axctl.rules.signatures import masked
from axctl.rules.text import one_line

_LONGEST_CODE = 100
_SHELL = {
    "glob:option": "{shell} rejects an unquoted {word}; quote the pattern.",
    "glob:path": "{shell} aborts a command when an unquoted pattern such as {word} matches no file; quote it.",
    "reserved_variable": "{word} is a read-only variable in {shell}; give yours another name.",
    "equals": "{shell} expands a word that starts with `=`; quote separators such as `'==='`.",
    "history": "{shell} expands `!` inside double quotes; use single quotes.",
}
_SANDBOX = {
    "listen": "{word} cannot open a port inside the {harness} sandbox; that failure is not a bug in the code.",
    "network": "{word} cannot reach the network inside the {harness} sandbox.",
    "git": "{word} cannot write to `.git` inside the {harness} sandbox.",
    "write": "{word} cannot write to {detail} inside the {harness} sandbox.",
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
    example, edit = _typical(found.fix_pairs or found.hits), found.edit
    noun, _, name = example.subject.partition(":")
    fix = example.fix if edit else None
    trigger: dict[str, Any] = {"error": masked(example.error.removesuffix("…"))}
    kind: MistakeKind
    if noun in ("shell", "sandbox"):
        kind, text = "environment", _environment(noun, name, example, edit)
        trigger["error"] = (
            trigger["error"].rpartition(": ")[0 if noun == "shell" else 2].rpartition(": ")[2] or trigger["error"]
        )
    elif noun == "path":
        kind, text = "path", f"The path is {_code(fix or '')}; {_code(example.mistake)} does not exist."
        trigger = {"path": example.mistake}
    elif edit and edit.type != "instead":
        kind = "prerequisite" if edit.type == "before" else "command"
        text = f"{_instruction(edit, example)}{_quoted(example.error)}."
        trigger |= _failing_form(edit, example)
    elif noun == "word":
        program, _, word = name.rpartition(" ")
        kind, text = "command", f"{_code(program)} does not accept {_code(word)}{_quoted(example.error)}."
        trigger["words"] = name.split()
    else:
        kind = "missing"
        text = _MISSING[noun].format(word=_code(name)) + (f"; sessions used {_code(fix)} instead." if fix else ".")
        trigger |= {"program": {"words": [name]}, "module": {}}.get(noun, {"name": name})
    said = f"{' '.join(edit.add)} {fix}" if edit else ""
    return Wording(kind, text, example.mistake, fix, example.error, trigger, risk(said))


def _quoted(error: str) -> str:
    return f' ("{error.replace(chr(34), chr(39))}")' if is_safe_note(error) and not reads_as_instruction(error) else ""


def _environment(noun: str, name: str, example: Sighting, edit: Edit | None) -> str:
    word = _code(example.mistake)
    if noun == "shell":
        shell, form, detail = name.split(":")
        return (_SHELL.get(f"{form}:{detail}") or _SHELL[form]).format(shell=shell, word=word)
    form, _, detail = name.partition(":")
    text = _SANDBOX[form].format(word=word, harness=example.harness.capitalize(), detail=_code(detail))
    return f"{text} {_instruction(edit, example)}." if edit else text


def _instruction(edit: Edit, example: Sighting) -> str:
    fixed = attempts(example.fix or "", None)
    words, variables = (fixed[0].words, fixed[0].variables) if fixed else ([], {})
    of, dropped, added = _code(edit.of), " ".join(edit.drop), " ".join(edit.add)
    if edit.type == "before":
        return f"Run {_code(example.fix or added)} before {of}"
    if edit.type == "source":
        return f"Run {_code(f'source {added}')} before {_code(words[0])}"
    if edit.type == "directory":
        return f"Run {of} from the repository root" if set(added) <= set("./") else f"Run {of} from {_code(added)}"
    if edit.type == "variable":
        settings = " ".join(f"{name}={shlex.quote(variables.get(name, ''))}" for name in edit.add)
        return f"Set {_code(settings)} when you run {of}"
    if edit.type == "wrapper" and dropped:
        return f"Run commands such as {_code(' '.join(words[:2]))} directly, without {_code(dropped)}"
    if edit.type == "wrapper":
        return f"Run {_code(' '.join(words[: words.index(edit.of) + 1]) if edit.of in words else added)}, not {of}"
    if edit.type == "program":
        return f"Run {_code(added)}, not {_code(dropped)}"
    added = " ".join(_with_value(flag, words) for flag in edit.add)
    if not added:
        return f"Run {of} without {_code(dropped)}"
    return f"Run {_code(f'{edit.of} {added}')}, not {_code(f'{edit.of} {dropped}'.strip())}"


def _with_value(flag: str, words: list[str]) -> str:
    for word, following in zip(words, [*words[1:], "-"], strict=False):
        if word.startswith(f"{flag}="):
            return word
        if word == flag and flag[0] == "-" and re.fullmatch(r"\w[\w,:-]*", following) and following != words[-1]:
            return f"{flag} {following}"
    return flag


def _failing_form(edit: Edit, example: Sighting) -> dict[str, list[str]]:
    if edit.type == "source":
        return {"words": example.mistake.split()[:1], "unless": list(edit.add)}
    unless = {
        "variable": [f"{name}=" for name in edit.add],
        "flag": list(edit.add),
        "directory": ["cd "],
        "before": list(edit.add),
    }
    return {"words": [*edit.of.split(), *edit.drop], "unless": unless.get(edit.type, [])}

"""A recurring mistake as a lesson. What is told unasked takes from a tool's output only a known phrase or a name."""

import shlex
from collections import Counter
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from axctl import harnesses
from axctl.base.patterns import lazy_pattern
from axctl.base.safety import is_safe_note, reads_as_instruction
from axctl.base.signatures import masked
from axctl.lessons.counter_evidence import doubt
from axctl.lessons.fixes import gate
from axctl.lessons.fixes.attempts import first_attempt
from axctl.lessons.fixes.edits import Edit
from axctl.lessons.fixes.sentences import code, command, instruction, place
from axctl.lessons.fixes.subjects import OF_A_HARNESS
from axctl.lessons.mining import Recurrence, Sighting, sessions
from axctl.lessons.model import Candidate, Json
from axctl.shell.error_forms import known_wording
from axctl.shell.plain_values import is_identifier, plain_command

_ABSOLUTE_PATH = lazy_pattern(r"(?<![\w.])/(?:[^\s/]+/){2,}")
# What the shell refuses, the words of its error, and the sentence.
_SHELL = {
    "glob": (
        "no matches found",
        "{shell} aborts a command when an unquoted pattern such as {word} matches no file; quote a pattern that is "
        "meant for the program, and use `find` for files that may not be there.",
    ),
    "glob:option": ("no matches found: -", "{shell} rejects an unquoted {word}; quote the pattern."),
    "reserved_variable": ("read-only variable", "{word} is a read-only variable in {shell}; give yours another name."),
    "equals": ("= not found", "{shell} expands a word that starts with `=`; quote separators such as `'==='`."),
    "history": ("event not found", "{shell} expands `!` inside double quotes; use single quotes."),
    "separator": ("not a valid statement separator", "This {shell} has no {word}; separate commands with `;`."),
}
_SANDBOX = {
    "listen": "{word} cannot open a port inside the {harness} sandbox; that failure is not a bug in the code.",
    "network": "Commands such as {word} cannot reach the network inside the {harness} sandbox.",
    "git": "Commands such as {word} cannot write to `.git` inside the {harness} sandbox.",
    "write": "Commands such as {word} cannot write to {folder} inside the {harness} sandbox.",
}
_MISSING = {
    "program": "{word} is not installed",
    "module": "The module {word} is not available",
    "skill": "There is no skill named {word}",
    "tool": "There is no tool named {word}",
    "agent": "There is no agent type {word}",
}
_PLAIN_PATTERN = lazy_pattern(r"[\w./*?=&|~-]{1,40}")


def worded(found: Recurrence) -> Candidate:
    pairs = typical_first(found.fix_pairs or found.hits)
    has_fix = found.edit and found.edit.type != "instead"
    return _WORDINGS.get(pairs[0].about.noun, _of_command if has_fix else _of_missing)(found, pairs)


def typical_first(hits: list[Sighting]) -> list[Sighting]:
    """The commonest form; of equals the shortest."""
    counts = Counter((hit.mistake, hit.fix) for hit in hits)
    return sorted(hits, key=lambda hit: (-counts[hit.mistake, hit.fix], len(hit.mistake), hit.mistake, hit.error))


def candidate(found: Recurrence, kind: str, text: str, **fields: Any) -> Candidate:
    """With what the evidence says, unless `fields` say otherwise."""
    example = typical_first(found.fix_pairs or found.hits)[0]
    shown = str if kind == "path" else plain_command
    known: Json = {
        "key": found.key,
        "former_keys": found.former_keys,
        "scope": found.scope,
        "repository_id": found.hits[0].repository_id,
        "harness": found.harness,
        "mistake": shown(example.mistake),
        "fix": shown(example.fix) if found.edit and example.fix else None,
        "error": example.error,
        "evidence": found.hits,
        "fix_pairs": sessions(found.fix_pairs),
    }
    return Candidate(text=text, kind=kind, **known | fields)


def error_trigger(hit: Sighting) -> Json:
    return {"error": masked(hit.error.removesuffix("…"))}


def quoted_error(hit: Sighting, *, is_told: bool) -> str:
    """In brackets, after a space. A lesson that the user has to accept may quote more, unless that reads as advice."""
    if not is_told and hit.error and is_safe_note(hit.error) and not reads_as_instruction(hit.error):
        return ' ("{}")'.format(_ABSOLUTE_PATH.sub("…/", hit.error).replace('"', "'"))
    name = f" {hit.about.name}" if hit.about.noun == "module" and is_identifier(hit.about.name) else ""
    return f' ("{phrase}{name}")' if (phrase := known_wording(hit.error)) else ""


def _of_shell(found: Recurrence, pairs: list[Sighting]) -> Candidate:
    about = pairs[0].about
    is_option = all(hit.about.detail == "option" for hit in found.hits)
    error, sentence = _SHELL["glob:option" if is_option else about.name]
    # An option shows best that the pattern was not meant for the shell.
    examples = sorted(pairs, key=lambda hit: hit.about.detail != "option")
    word = next((hit.mistake for hit in examples if _PLAIN_PATTERN.fullmatch(hit.mistake)), "*.log")
    text = sentence.format(shell=about.shell, word=code(word))
    return candidate(
        found, "environment", text, trigger={"error": error}, is_harmless=gate.is_plain_path(word), mistake=word
    )


def _of_sandbox(found: Recurrence, pairs: list[Sighting]) -> Candidate:
    about, harness = pairs[0].about, pairs[0].harness
    is_named = all(map(is_identifier, about.detail.removeprefix("~/").split("/")))
    text = _SANDBOX[about.name].format(
        word=command(_commonest_name(found.hits)),
        harness=harnesses.harness(harness).label if harness in harnesses.HARNESSES else "harness's",
        folder=code(about.detail) if is_named else "the home directory",
    )
    # The refusal is worth telling by itself, so a fix that would need the user's say is left out.
    if found.edit and gate.is_harmless(found.edit, pairs):
        text += f" {instruction(found.edit, pairs)}."
    else:
        found = replace(found, edit=None)
    return candidate(found, "environment", text, trigger={"refusal": about.name}, is_harmless=True)


def _commonest_name(hits: list[Sighting]) -> str:
    return Counter(name for name, _ in sorted({(hit.mistake, hit.root_id) for hit in hits})).most_common(1)[0][0]


def _of_path(found: Recurrence, pairs: list[Sighting]) -> Candidate:
    edit, reason = found.edit or Edit("nearby"), doubt(found)
    return candidate(
        found,
        "path",
        f"{instruction(edit, pairs)}.",
        trigger=failing_form(found),
        is_harmless=gate.is_harmless(edit, pairs) and not reason,
        warning=reason,
    )


def _of_command(found: Recurrence, pairs: list[Sighting]) -> Candidate:
    edit, form, reason = _specific(found, pairs), failing_form(found), doubt(found)
    is_told = gate.is_harmless(edit, pairs, is_offered=any(pair.is_offered for pair in pairs)) and not reason
    condition = f" when {command(*form['with'])} is set" if form["with"] else ""
    said = f"{instruction(edit, pairs, found.only_with)}{condition}{quoted_error(pairs[0], is_told=is_told)}"
    if edit.type == "wrapper" and edit.drop == (pairs[0].about.name,) and pairs[0].about.noun == "program":
        said = f"{command(*edit.drop)} is not installed; run commands without it"
    fixed = sessions(found.fix_pairs)
    share = f"; {fixed} of {found.sessions} sessions fixed it that way" if fixed < found.sessions else ""
    return candidate(
        found,
        "prerequisite" if edit.type == "before" else "command",
        f"{said}{share}.",
        trigger=error_trigger(pairs[0]) | form,
        is_harmless=is_told,
        warning=gate.warning(edit, pairs) or reason,
    )


def _of_missing(found: Recurrence, pairs: list[Sighting]) -> Candidate:
    about = pairs[0].about
    instead = f"; sessions used {command(*found.edit.add)} instead" if found.edit else ""
    # Another interpreter, or the project's own runner, may well have it.
    importer = first_attempt(pairs[0].mistake).name if about.noun == "module" and pairs[0].mistake != about.name else ""
    whom = f" to a bare {command(importer)}" if importer else ""
    is_plain = is_identifier(about.name.rpartition("/")[2]) and gate.is_plain_path(about.name)
    return candidate(
        found,
        "missing",
        f"{_MISSING[about.noun].format(word=code(about.name))}{whom}{instead}.",
        mistake=about.name,
        trigger=error_trigger(pairs[0]) | failing_form(found),
        is_harmless=is_plain and (not found.edit or gate.is_harmless(found.edit, pairs)),
    )


_WORDINGS: dict[str, Callable[[Recurrence, list[Sighting]], Candidate]] = {
    "shell": _of_shell,
    "sandbox": _of_sandbox,
    "path": _of_path,
}


def _specific(found: Recurrence, pairs: list[Sighting]) -> Edit:
    """Sessions agree on a variable for a program. If all set it for one subcommand, the lesson is of that."""
    edit = found.edit or Edit("instead")
    names = {first_attempt(fix).name for fix in {pair.fix for pair in pairs}} if edit.type == "variable" else set()
    return replace(edit, of=names.pop()) if len(names) == 1 and pairs[0].about.noun == "error" else edit


def failing_form(found: Recurrence) -> Json:
    """The part of a trigger that recognises the mistake before it fails."""
    pairs = found.fix_pairs or found.hits
    about = pairs[0].about
    if about.noun == "path":
        return {"path": about.name}
    if about.noun in OF_A_HARNESS:
        return {"name": about.name}
    if found.edit:
        return _form_without(_specific(found, pairs), found, pairs)
    if about.noun == "module":  # Only a command that names it can be told from any other.
        program = first_attempt(pairs[0].mistake).program
        return {"words": [program], "with": [about.name]} if about.name in pairs[0].mistake != about.name else {}
    return {"words": [*about.name.split(), *found.only_with]} if about.noun in ("program", "denied") else {}


def _form_without(edit: Edit, found: Recurrence, pairs: list[Sighting]) -> Json:
    words = first_attempt(pairs[0].mistake).words[:1] if edit.type == "source" else [*edit.of.split(), *edit.drop]
    unless = {
        "variable": [f"{name}=" for name in edit.add],
        "flag": [f" {shlex.quote(word)}" for word in edit.add],
        "word": [" -- "] if "--" in edit.add else [],
        "directory": ["cd "],
        "before": list(edit.add),
        "source": list(edit.add),
    }
    settings = _shared_settings(pairs) if pairs[0].about.noun == "error" else []
    form = {"words": [*words, *found.only_with], "unless": unless.get(edit.type, []), "with": settings}
    return form | {"outside": [place(way) or ".." for way in edit.add]} if edit.type == "directory" else form


def _shared_settings(pairs: list[Sighting]) -> list[str]:
    """The variables that every failing command set. The mistake may be one only under them."""
    failed = map(first_attempt, {pair.mistake for pair in pairs})
    return sorted(set.intersection(*({f"{name}={value}" for name, value in one.variables.items()} for one in failed)))

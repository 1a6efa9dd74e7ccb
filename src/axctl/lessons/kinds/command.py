"""A call fails. What got past it makes the lesson a `command` or a `prerequisite`; with no such fix it is `missing`."""

import shlex
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from axctl.lessons.dry_run import Matcher
from axctl.lessons.fixes import fix_classes
from axctl.lessons.fixes.attempts import first_attempt
from axctl.lessons.fixes.edits import CommandChange
from axctl.lessons.fixes.sentences import code, command, instruction, place, says_nothing
from axctl.lessons.fixes.subjects import OF_A_COMMAND, OF_A_HARNESS
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.mistakes import Narrowed, advice, error_trigger, quoted_error, still_works, typical_first
from axctl.lessons.mining import Recurrence, Sighting, recurrences, sessions
from axctl.lessons.model import Json
from axctl.shell.plain_values import is_identifier

_MISSING = {
    "program": "{word} is not installed",
    "module": "The module {word} is not available",
    "skill": "There is no skill named {word}",
    "tool": "There is no tool named {word}",
    "agent": "There is no agent type {word}",
}
# What these fixes do lasts for the rest of a session.
_LASTING = ("before", "source", "variable")


class CommandMistakes(Narrowed):
    def recurring(self, seen: Sequence[Sighting]) -> Iterable[Recurrence]:
        return map(_as_narrow_as_its_error, recurrences(seen))

    def matcher(self, found: Recurrence) -> Matcher:
        return matcher_of(found)

    def word(self, group: Recurrence) -> Advice | None:
        pairs = typical_first(group.fix_pairs or group.hits)
        if not group.edit or group.edit.type == "instead":
            # What has been used since is not missing.
            return None if still_works(group) else _missing(group, pairs)
        found = _with_its_fix(group, pairs)
        return None if says_nothing(found.text) else found


def _as_narrow_as_its_error(found: Recurrence) -> Recurrence:
    """A wrapper that rejects one word may be right for every other."""
    about, edit = found.hits[0].about, found.edit
    if not (edit and edit.type == "wrapper" and edit.drop) or (about.noun, about.name) == ("program", edit.drop[0]):
        return found
    if about.noun != "word":
        programs = {first_attempt(pair.fix).program for pair in found.fix_pairs}
        return replace(found, only_with=tuple(programs)) if len(programs) == 1 else found
    words = (word for word in (*about.name.split(), about.detail) if word not in edit.drop)
    return replace(found, only_with=tuple(dict.fromkeys(words)))


def _with_its_fix(found: Recurrence, pairs: list[Sighting]) -> Advice:
    edit, form = _specific(found, pairs), failing_form(found)
    is_harmless = fix_classes.is_harmless(edit, pairs, is_offered=any(pair.is_offered for pair in pairs))
    condition = f" when {command(*form['with'])} is set" if form["with"] else ""
    said = f"{instruction(edit, pairs, found.only_with)}{condition}{quoted_error(pairs[0], is_told=is_harmless)}"
    if edit.type == "wrapper" and edit.drop == (pairs[0].about.name,) and pairs[0].about.noun == "program":
        said = f"{command(*edit.drop)} is not installed; run commands without it"
    fixed = sessions(found.fix_pairs)
    share = f"; {fixed} of {found.sessions} sessions fixed it that way" if fixed < found.sessions else ""
    return advice(
        found,
        "prerequisite" if edit.type == "before" else "command",
        f"{said}{share}.",
        matcher_of(found),
        trigger=error_trigger(pairs[0]) | form,
        is_harmless=is_harmless,
        warning=fix_classes.warning(edit, pairs),
    )


def _missing(found: Recurrence, pairs: list[Sighting]) -> Advice:
    about = pairs[0].about
    instead = f"; sessions used {command(*found.edit.add)} instead" if found.edit else ""
    # Another interpreter, or the project's own runner, may well have it.
    importer = first_attempt(pairs[0].mistake).name if about.noun == "module" and pairs[0].mistake != about.name else ""
    whom = f" to a bare {command(importer)}" if importer else ""
    is_plain = is_identifier(about.name.rpartition("/")[2]) and fix_classes.is_plain_path(about.name)
    return advice(
        found,
        "missing",
        f"{_MISSING[about.noun].format(word=code(about.name))}{whom}{instead}.",
        matcher_of(found),
        mistake=about.name,
        trigger=error_trigger(pairs[0]) | failing_form(found),
        is_harmless=is_plain and (not found.edit or fix_classes.is_harmless(found.edit, pairs)),
    )


def _specific(found: Recurrence, pairs: list[Sighting]) -> CommandChange:
    """Sessions agree on a variable for a program. If all set it for one subcommand, the lesson is of that."""
    edit = found.edit or CommandChange("instead")
    names = {first_attempt(fix).name for fix in {pair.fix for pair in pairs}} if edit.type == "variable" else set()
    return replace(edit, of=names.pop()) if len(names) == 1 and pairs[0].about.noun == "error" else edit


def matcher_of(found: Recurrence) -> Matcher:
    example, form = typical_first(found.fix_pairs or found.hits)[0], failing_form(found)
    # Any run of the program that lacked a module may be one that needs it.
    form = form or {"words": first_attempt(example.mistake).name.split()}
    is_lasting = found.edit and found.edit.type in _LASTING
    return Matcher([error_trigger(example) | form], steps=form.get("unless", ()) if is_lasting else ())


def failing_form(found: Recurrence) -> Json:
    """The part of a trigger that recognises the mistake before it fails."""
    pairs = found.fix_pairs or found.hits
    about = pairs[0].about
    if about.noun in OF_A_HARNESS:
        return {"name": about.name}
    if found.edit:
        return _form_without(_specific(found, pairs), found, pairs)
    if about.noun == "module":  # Only a command that names it can be told from any other.
        program = first_attempt(pairs[0].mistake).program
        return {"words": [program], "with": [about.name]} if about.name in pairs[0].mistake != about.name else {}
    return {"words": [*about.name.split(), *found.only_with]} if about.noun in ("program", "denied") else {}


def _form_without(edit: CommandChange, found: Recurrence, pairs: list[Sighting]) -> Json:
    unless = {
        "variable": [f"{name}=" for name in edit.add],
        "flag": [f" {shlex.quote(word)}" for word in edit.add],
        "word": [" -- "] if "--" in edit.add else [],
        "directory": ["cd "],
        "before": list(edit.add),
        "source": list(edit.add),
    }
    settings = _shared_settings(pairs) if pairs[0].about.noun == "error" else []
    form: Json = {"words": _pattern(edit, found, pairs[0]), "unless": unless.get(edit.type, []), "with": settings}
    if edit.type == "directory":
        form["outside"] = [place(way) or ".." for way in edit.add]
    if edit.type == "wrapper" and edit.drop:
        form["wrapper"] = " ".join(edit.drop)
    return form


def _pattern(edit: CommandChange, found: Recurrence, example: Sighting) -> list[str]:
    written = first_attempt(example.mistake).words
    if edit.type == "source":
        return [*written[:1], *found.only_with]
    if edit.type != "word" or edit.drop[0].startswith("-"):
        return [*edit.of.split(), *edit.drop, *found.only_with]
    # A wrong argument may stand anywhere, and may be one of a list.
    wrong = edit.drop[0] if edit.drop[0] in written else f"*{edit.drop[0]}*"
    return [*edit.of.split(), *found.only_with, "**", wrong]


def _shared_settings(pairs: list[Sighting]) -> list[str]:
    """The variables that every failing command set. The mistake may be one only under them."""
    failed = map(first_attempt, {pair.mistake for pair in pairs})
    return sorted(set.intersection(*({f"{name}={value}" for name, value in one.variables.items()} for one in failed)))


KIND = CommandMistakes("command", *OF_A_COMMAND, *OF_A_HARNESS, "word")

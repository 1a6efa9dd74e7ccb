"""Reading a check. It is plain JSON data, and `parse` is the one place that decides whether it is a valid one."""

import json
from typing import Any, NoReturn

from axctl.base.errors import RefusedError
from axctl.checks import globs
from axctl.checks.regexes import objection
from axctl.shell.tokens import segments

CheckData = dict[str, Any]

LONGEST_CHECK = 4_000
_SUBJECTS = ("run", "edit", "create")
_CONDITIONS = ("never", "must", "after")

# For whoever drafts a check, such as a model.
GRAMMAR = """\
check = {"when": M or "stop"}, and at most one of:
  "never": M    a breach if the same call matches
  "must": M     a breach unless the same call matches
  "after": [M, ...], "since": GLOBS    a breach unless each M has happened since the last edit of GLOBS
  With none of them, every match of "when" is a breach.
M = {"run": WORDS} or {"edit": GLOBS} or {"create": GLOBS}, each with an optional "text": REGEX.
  Inside "never" and "must", {"text": REGEX} may stand alone.
WORDS = one simple command, or a list of alternatives. Its plain words must lead the command, in order, and its flags
  may stand anywhere. Each word is a glob, and ** skips words.
GLOBS = one or a list, relative to the checkout. ** spans folders, and a leading ! excludes.
"edit" includes creating a file; to allow only new files, add "must": {"create": GLOBS}.
A "run" step of "after" counts once it has run, even if it failed, unless it has "passes": true.
"text" is a Python regular expression. It searches a command's words, or the text that an edit adds.
"stop" is the agent's final answer, and needs "after".
Examples:
{"when": {"run": "git commit"}, "after": [{"run": ["make lint", "ruff check"]}], "since": "**/*.py"}
{"when": {"edit": "tests/**"}, "never": {"text": "\\\\.only\\\\("}}
{"when": {"run": "gh pr create"}, "must": {"run": "gh pr create --draft"}}"""


def parse(given: object) -> CheckData:
    """A check from its JSON text or its decoded object. A bad one is refused with the name of the field."""
    check = _decoded(given)
    _known_fields(check, "", ("when", *_CONDITIONS, "since"))
    if "when" not in check:
        _refuse("when", 'is missing. It is "stop", or an object such as {"run": "git commit"}')
    if len(conditions := [name for name in _CONDITIONS if name in check]) > 1:
        _refuse(conditions[1], f"cannot be used with `{conditions[0]}`; write two checks")
    if check["when"] != "stop":
        _match(check["when"], "when")
    elif conditions != ["after"]:
        _refuse("when", 'is "stop", which needs `after`: what must have happened before the final answer')
    if "after" in check:
        _steps(check)
    elif "since" in check:
        _refuse("since", "needs `after`")
    elif conditions:
        _condition(check, conditions[0])
    return check


def _refuse(field: str, problem: str) -> NoReturn:
    raise RefusedError(f"The check's `{field}` {problem}")


def _decoded(given: object) -> CheckData:
    text = given.lstrip("\ufeff") if isinstance(given, str) else json.dumps(given)
    if len(text) > LONGEST_CHECK:
        raise RefusedError(f"The check is longer than {LONGEST_CHECK:,} characters")
    try:
        check = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise RefusedError(f"The check is not valid JSON: {error}") from None
    if not isinstance(check, dict):
        raise RefusedError('The check must be a JSON object, such as {"when": {"run": "git push --force"}}')
    return _without_nulls(check)


def _without_nulls(fields: CheckData) -> CheckData:
    """A model that fills in a schema gives null for the fields that it does not use."""

    def cleaned(value: object) -> object:
        return _without_nulls(value) if isinstance(value, dict) else value

    return {
        name: list(map(cleaned, value)) if isinstance(value, list) else cleaned(value)
        for name, value in fields.items()
        if value is not None
    }


def _known_fields(fields: CheckData, prefix: str, known: tuple[str, ...]) -> None:
    for name in fields:
        if name not in known:
            _refuse(prefix + name, f"is not a field. The fields there are: {', '.join(known)}")


def _steps(check: CheckData) -> None:
    if not isinstance(check["after"], list) or not check["after"]:
        _refuse("after", 'must be a list of steps, such as [{"run": "make test"}]')
    for index, step in enumerate(check["after"]):
        has_passes = isinstance(step, dict) and "passes" in step
        _match({name: step[name] for name in step if name != "passes"} if has_passes else step, f"after[{index}]")
        if has_passes and (not isinstance(step["passes"], bool) or "run" not in step):
            _refuse(f"after[{index}].passes", "must be true or false, and is only for a step with `run`")
    if "since" in check:
        _globs(check["since"], "since")


def _condition(check: CheckData, field: str) -> None:
    subject = _match(check[field], field, text_alone=True)
    if subject and (subject == "run") != ("run" in check["when"]):
        _refuse(f"{field}.{subject}", "can never match the same call as `when`: one is a command, and one an edit")


def _match(match: object, field: str, *, text_alone: bool = False) -> str | None:
    """Which subject it has."""
    if not isinstance(match, dict):
        stop = '"stop" or ' if field == "when" else ""
        _refuse(field, f'must be {stop}an object such as {{"run": "git commit"}}')
    _known_fields(match, f"{field}.", (*_SUBJECTS, "text"))
    subjects = [name for name in _SUBJECTS if name in match]
    if len(subjects) > 1 or not (subjects or (text_alone and match)):
        _refuse(field, f"needs exactly one of run, edit and create{', or text alone' if text_alone else ''}")
    for subject in subjects:
        (_words if subject == "run" else _globs)(match[subject], f"{field}.{subject}")
    if "text" in match:
        if not isinstance(match["text"], str) or not match["text"]:
            _refuse(f"{field}.text", "must be a regular expression, as one string")
        if problem := objection(match["text"]):
            _refuse(f"{field}.text", problem)
    return next(iter(subjects), None)


def _strings(value: object, field: str) -> list[str]:
    found: list[Any] = value if isinstance(value, list) else [value]
    if not found or not all(isinstance(one, str) and one.strip("! \t\r\n") for one in found):
        _refuse(field, "must be a string or a list of strings, and not empty")
    return found


def _words(value: object, field: str) -> None:
    for pattern in _strings(value, field):
        if len(segments(pattern)) != 1:
            _refuse(field, f"must be one simple command, with no &&, ; or |, which {pattern!r} is not")


def _globs(value: object, field: str) -> None:
    patterns = _strings(value, field)
    for pattern in (one.removeprefix("!") for one in patterns):
        if pattern.startswith(("/", "~/")) or ".." in pattern.split("/"):
            _refuse(field, f"must be relative to the checkout and inside it, which {pattern!r} is not")
        if len(globs.expanded(pattern)) > globs.MOST_EXPANSIONS:
            _refuse(field, f"has braces that give more than {globs.MOST_EXPANSIONS} patterns")
    if all(one.startswith("!") for one in patterns):
        _refuse(field, 'only excludes. Add what it includes, such as "**"')

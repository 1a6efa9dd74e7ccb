"""Finding the tool calls in the JavaScript that Codex's models write in place of direct calls."""

import json
import re
from contextlib import suppress
from typing import Any

from msgspec import Struct

from axctl.base.patterns import lazy_pattern
from axctl.base.records import CallKind, CallStatus

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?)"""
_TOKEN = lazy_pattern(
    rf"""//[^\n]*|/\*.*?(?:\*/|\Z)
    | \btools\.(?P<tool>\w+)\(\s*(?:(?P<argument>{_STRING})|(?P<variable>\w+)\s*\))?
    | (?:\b(?P<name>\w++)\s*+(?P<sign>[:=])\s*+)?(?P<string>{_STRING})""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = lazy_pattern(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_FAULT_OF_SCRIPT = lazy_pattern(r"(?:Uncaught )?(?:Syntax|Reference|Type|Range)Error")
_MOST_CALLS = 200


class ScriptCall(Struct, eq=False):
    name: str
    arguments: dict[str, Any]
    kind: CallKind = "other"


class Script(Struct):
    source: str
    # The calls that it names and that no event has reported yet.
    unreported: list[ScriptCall]
    has_reported: bool = False
    output: list[str] = []
    # Set while it runs on in the background.
    cell: str | None = None

    def what_ran(
        self, status: CallStatus, error: str, *, reports_commands: bool
    ) -> tuple[list[ScriptCall], ScriptCall | None]:
        """Of the calls with no event, those that ran, and the one at which the script stopped."""
        calls, stopped = self.unreported, None
        if status == "error" and _FAULT_OF_SCRIPT.match(error):
            return [], None
        if status != "ok":
            suspects = [one for one in calls if error.startswith(one.name)]
            suspects += [one for one in calls if one.kind in ("shell", "edit")]
            stopped = next(iter(suspects or calls), None)
            calls = calls[: calls.index(stopped)] if stopped else []
        # A call of a kind that leaves an event, and left none, was on a branch not taken or is still running.
        reported = ("edit", "shell") if reports_commands else ("edit",)
        return [one for one in calls if one.kind not in reported], stopped


def _string_value(literal: str) -> str:
    with suppress(ValueError):
        return _whole_characters(json.loads(literal))
    return _ESCAPE.sub(lambda match: _ESCAPED.get(match[1], match[1]), literal[1:-1])


def _whole_characters(text: str) -> str:
    return text.encode(errors="replace").decode()


def calls_in(script: str) -> list[ScriptCall]:
    """The calls that a script names, in order, with the arguments that it gives as literals. It is never run."""
    calls: list[ScriptCall] = []
    variables: dict[str, str] = {}
    for token in _TOKEN.finditer(script):
        if token["tool"] and len(calls) < _MOST_CALLS:
            text = _string_value(token["argument"]) if token["argument"] else variables.get(token["variable"])
            calls.append(ScriptCall(token["tool"], {"input": text} if text else _json_at(script, token.end())))
            if calls[-1].name == "update_plan" and not calls[-1].arguments:
                calls[-1].arguments["plan"] = []
        elif token["sign"] == "=":
            variables[token["name"]] = _string_value(token["string"])
        elif token["sign"] and calls:
            _add_member(calls[-1].arguments, token["name"], _string_value(token["string"]))
    return calls


def _json_at(script: str, position: int) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        value = json.JSONDecoder().raw_decode(script, position)[0]
        return json.loads(_whole_characters(json.dumps(value, ensure_ascii=False))) if isinstance(value, dict) else {}
    return {}


def _add_member(arguments: dict[str, Any], name: str, value: str) -> None:
    """A member of an object literal that is not JSON. A plan is the one nested argument worth having."""
    steps = arguments.get("plan")
    if not isinstance(steps, list) or name not in ("step", "status"):
        arguments.setdefault(name, value)
    elif steps and isinstance(steps[-1], dict) and name not in steps[-1]:
        steps[-1][name] = value
    else:
        steps.append({name: value})

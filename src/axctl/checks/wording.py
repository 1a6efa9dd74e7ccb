"""Checks and their breaches in words. Hooks load this."""

from axctl.checks.actions import listed
from axctl.checks.engine import Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DOING = {"run": "running", "edit": "editing", "create": "creating"}
_DO = {verb: verb for verb in _DOING}


def describe(check: "dict[str, Any]") -> str:
    """A check as one sentence."""
    when = check["when"]
    if "after" in check:
        moment = "the final answer" if when == "stop" else _call(when)
        edited = _either(check.get("since", "**")).replace("`**`", "any file")
        steps = ", and ".join(_call(step, _DO) for step in check["after"])
        return f"Between an edit of {edited} and {moment}: {steps}."
    if "must" in check:
        return f"Whenever {_call(when)}: it must {_quality(check['must'])}."
    if "never" in check:
        return f"Whenever {_call(when)}: it must not {_quality(check['never'])}."
    return f"Not allowed: {_call(when)}."


def _either(value: str | list[str]) -> str:
    included = " or ".join(f"`{one}`" for one in listed(value) if not one.startswith("!"))
    excluded = ", ".join(f"`{one[1:]}`" for one in listed(value) if one.startswith("!"))
    return f"{included} (not {excluded})" if excluded else included


def _call(match: "dict[str, Any]", forms: dict[str, str] = _DOING) -> str:
    verb = next(name for name in _DOING if name in match)
    return f"{forms[verb]} {_either(match[verb])}{_with_text(match)}"


def _quality(match: "dict[str, Any]") -> str:
    return f"match /{match['text']}/" if list(match) == ["text"] else f"be {_call(match)}"


def what_is_wrong(check: "dict[str, Any]", breach: Verdict) -> str:
    """Only what this breach lacks, so that an agent knows just what to do."""
    if "after" in check:
        steps = " and ".join(_step(check["after"][index]) for index in breach.missing)
        return f"Still to do since `{breach.edited}` was edited: {steps}."
    if list(check.get("must", ())) == ["create"]:
        return f"`{breach.action.label}` is there already, and only new files are allowed."
    if "must" in check:
        return f"This call must {_quality(check['must'])}."
    if "never" in check:
        return f"This call must not {_quality(check['never'])}."
    return describe(check) if check else ""


def objection(rule: str, check: "dict[str, Any]", breach: Verdict) -> str:
    """The rule and what is wrong. People type rules with no full stop."""
    return f"{rule}{'' if rule.endswith(tuple('.!?]')) else '.'} {what_is_wrong(check, breach)}".strip()


def _step(match: "dict[str, Any]") -> str:
    """By the first of its alternatives, which is the one that the rule names."""
    verb = next(name for name in _DOING if name in match)
    return f"{verb} `{listed(match[verb])[0]}`{_with_text(match)}"


def _with_text(match: "dict[str, Any]") -> str:
    return (f" with /{match['text']}/" if "text" in match else "") + (" until it passes" if match.get("passes") else "")

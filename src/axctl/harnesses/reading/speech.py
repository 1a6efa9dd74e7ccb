"""Who wrote a message that a harness saved as the user's, and which of its words are the person's own.

Front ends put their wrappers around the prompts of any harness, so these rules hold for all of them.
The prompt hook loads this, so it imports nothing that is slow.
"""

from __future__ import annotations

import json
from collections import namedtuple

from axctl.base import voice
from axctl.base.patterns import lazy_pattern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, NamedTuple

    from axctl.base.records import ToolCall, TurnKind

    class Speech(NamedTuple):
        kind: TurnKind
        text: str
else:
    Speech = namedtuple("Speech", "kind text")

IMAGE, ATTACHMENT = "[image]", "[attachment]"
_PLAN_OPENINGS = (
    "Implement the following plan:",
    "PLEASE IMPLEMENT THIS PLAN:",
    "A previous agent produced the plan below",
)
_KINDS_BY_OPENING: tuple[tuple[tuple[str, ...], TurnKind], ...] = (
    (("[Request interrupted by user",), "interruption"),
    (("<local-command-", "<bash-input>", "<bash-std", "Caveat: The messages below were generated"), "control"),
    (("Unknown skill: ", "Unknown slash command: "), "control"),
    (("Base directory for this skill:",), "skill_context"),
    ((*_PLAN_OPENINGS, "This session is being continued from a previous conversation"), "wrapper_instruction"),
    (("Another Claude session sent a message",), "subagent_notification"),
    (("Stop hook feedback:", "SubagentStop hook feedback:", "Operation stopped by hook:"), "system_context"),
    (("System: Please continue.", "[SYSTEM NOTIFICATION", "[SYSTEM DIRECTIVE", *voice.OPENINGS), "system_context"),
)
_FROM_AN_AGENT = lazy_pattern(
    r"<(?:(?:task|agent|subagent|bash)[-_]notification|(?:teammate|agent|peer|cross-session)[-_]message)[\s>]"
)
# Elements are known by their names. One that a person pasted, such as `<my-button>`, has no such name.
_WRAPPER_NAME = r"""(?:system|hook|ide|environment|harness)(?:[-_][a-z]+){1,3}
    | (?:[a-z]+[-_]){1,3}(?:instructions?|reminders?|notification|hook)
    | (?:session|editor|workspace|additional|memory|app|goal|codex_internal)[-_](?:context|data)
    | user_info | attached_files | current_datetime | teammate-message"""
_WRAPPER = lazy_pattern(rf"(?x)<({_WRAPPER_NAME})(?:\s[^<>\n]{{0,500}})?>")
_AROUND_OWN_WORDS = lazy_pattern(r"<(user[-_](?:query|request|message|prompt|memory-input))>")
_ATTACHED_FILE = lazy_pattern(r"(?m)^- .*[/\\]([^/\\\n]{1,200})$")
_IMAGE_ELEMENT = lazy_pattern(r"<image(?: name=[^<>\n]{0,400})?>\s*</image>")
_COMMAND_NAME = lazy_pattern(r"<command-name>/?([^<\s]+)")
_REASON = lazy_pattern(r"(?:the user said|with the following feedback|[Uu]ser feedback|User rejected with reason):\s")
_AFTER_REASON = ("\n\nNote: The user's next message", "\n\nIMPORTANT: ")
_NOT_A_REASON = "The user wants to clarify these questions"
_ANSWERS_END = lazy_pattern(r'"(?:\. You can now continue|, "[^\n]{1,2000}?"="| (?:selected preview|user notes):|\Z)')


def command_name(text: str) -> str | None:
    """The slash command that a message records."""
    match = _COMMAND_NAME.search(text) if text.startswith("<command-") else None
    return match[1] if match else None


def approved_plan(text: str) -> str | None:
    """The plan in the message that starts the work on it."""
    return text.partition("\n")[2].strip() or None if text.startswith(_PLAN_OPENINGS) else None


def is_report(call_kind: str, output: str) -> bool:
    """Whether a call's result is what a subagent wrote. That of one in the background is fetched by a later call."""
    return call_kind == "spawn" or (call_kind == "other" and "_agent</task_type>" in output[:300])


def _by_opening(text: str) -> Speech | None:
    return next((Speech(kind, text) for openings, kind in _KINDS_BY_OPENING if text.startswith(openings)), None)


def _from_an_agent(text: str) -> Speech | None:
    return Speech("subagent_notification", text) if _FROM_AN_AGENT.match(text) else None


def _slash_command(text: str) -> Speech | None:
    if not text.startswith(("<command-name>", "<command-message>")):
        return None
    typed, name = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip(), command_name(text)
    return Speech("human", f"/{name} {typed}") if name and typed else Speech("control", text)


_RECOGNISERS: tuple[Callable[[str], Speech | None], ...] = (_by_opening, _from_an_agent, _slash_command)


def _recognised(text: str) -> Speech | None:
    return next(filter(None, (recognise(text) for recognise in _RECOGNISERS)), None)


def _unwrapped(text: str) -> tuple[str, list[str]]:
    """A message without its wrappers, and the files that they say were attached."""
    kept, attached, position, searched = [], [], 0, 0
    unclosed: set[str] = set()
    while opening := _WRAPPER.search(text, searched):
        name, start, searched = opening[1], opening.start(), opening.end()
        end = -1 if name in unclosed else text.find(f"</{name}>", searched)
        if end < 0:
            unclosed.add(name)
        elif text[start - 1 : start] != "`":
            if "attached" in text[searched : searched + 60]:
                attached += _ATTACHED_FILE.findall(text, searched, end)
            kept.append(text[position:start])
            position = searched = end + len(f"</{name}>")
    own = "".join([*kept, text[position:]]).strip()
    if own.startswith("<") and (around := _AROUND_OWN_WORDS.search(own)):
        own = own[around.end() :].rpartition(f"</{around[1]}>")[0].strip() or own
    return _IMAGE_ELEMENT.sub(IMAGE, own), [f"[attachment: {name}]" for name in attached]


def spoken(text: str, attachments: Sequence[str] = ()) -> Speech:
    """What a message is. A person's has only their words, and then a mark for each attachment."""
    text = text.strip()
    if found := _recognised(text):
        return found
    own, attached = _unwrapped(text) if "<" in text else (text, [])
    if own != text and (found := _recognised(own)):
        return found
    is_marked = IMAGE in own or "[Image #" in own
    marks = [mark for mark in (*attachments, *attached) if not (is_marked and mark == IMAGE)]
    if text and not (own or marks):
        return Speech("system_context", text)
    return Speech("human", "\n".join(filter(None, (own, " ".join(marks)))) or ATTACHMENT)


def _reason_for_rejection(output: str) -> str | None:
    """What a person typed when they turned a call down."""
    if not (opening := _REASON.search(output, 0, 500)):
        return None
    words = output[opening.end() :].removesuffix("</tool_use_error>")
    for boilerplate in _AFTER_REASON:
        words = words.partition(boilerplate)[0]
    words = _unwrapped(words)[0]
    return None if words.startswith(_NOT_A_REASON) else words or None


def _typed_answers(questions: list[dict[str, Any]], output: str) -> str | None:
    """What a person wrote in answer to the agent's questions, where they chose none of its options."""
    answers = []
    for question in questions:
        _, is_answered, rest = output.partition(f'"{question.get("question")}"="')
        answer = rest[: end.start()] if is_answered and (end := _ANSWERS_END.search(rest)) else ""
        options, beyond_options = question.get("options"), answer
        labels = (
            [str(one.get("label")) for one in options if isinstance(one, dict)] if isinstance(options, list) else []
        )
        for chosen in sorted([*labels, "Unanswered"], key=len, reverse=True):
            beyond_options = beyond_options.replace(chosen, "", 1)
        if beyond_options.strip(", "):
            answers.append(answer.strip())
    return "\n\n".join(answers) or None


def words_in_result(call: ToolCall, output: str) -> str | None:
    """What a person wrote that reached the agent as the result of a call."""
    if call.status == "rejected":
        return _reason_for_rejection(output)
    if call.status == "ok" and call.input.startswith('{"questions":[{'):
        questions = json.loads(call.input)["questions"]
        return _typed_answers([one for one in questions if isinstance(one, dict)], output)
    return None

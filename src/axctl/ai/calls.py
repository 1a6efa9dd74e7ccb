"""Running the tool calls in a reply, and answering in the shape of the API that made them."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from axctl.ai.errors import ToolError, explain
from axctl.ai.schemas import compact
from axctl.ai.signatures import encodable
from axctl.ai.tools import Api, Tool, Tools, by_name

# Why a reply stopped, in the words of any API.
TRUNCATED = ("length", "max_tokens", "model_context_window_exceeded", "incomplete")
REFUSED = ("content_filter", "refusal")
MALFORMED = "schema_enforcement_failed"


def field(source: Any, name: str) -> Any:
    """A field of an SDK's object or of its dict form; None when it is missing."""
    return source.get(name) if isinstance(source, dict) else getattr(source, name, None)


@dataclass
class Call:
    api: Api
    id: str
    name: str
    arguments: Any
    answer: str = ""
    failed: bool = False

    @property
    def arguments_json(self) -> str:
        given = self.arguments
        text = given.strip() if isinstance(given, str) else compact(given)
        return "{}" if text in ("", "null") else str(encodable(text))

    def fail(self, reason: object) -> None:
        self.answer, self.failed = encodable(f"Error: {reason}"), True


def read_calls(items: Iterable[Any] | None) -> list[Call]:
    """The calls among a message's `tool_calls`, a response's `output` or Anthropic's `content`."""
    calls = []
    for item in items or ():
        kind = field(item, "type")
        if kind == "tool_use":
            calls.append(Call("anthropic", field(item, "id"), field(item, "name"), field(item, "input")))
        elif kind == "function_call":
            calls.append(Call("responses", field(item, "call_id"), field(item, "name"), field(item, "arguments")))
        elif function := field(item, "function") or field(item, "custom"):
            calls.append(Call("chat", field(item, "id"), field(function, "name"), field(function, "arguments")))
    return calls


def is_tool_call_requested(reply: Any) -> bool:
    """Whether a response or message asks for tools. A response that was cut short or refused asks for none."""
    if choices := field(reply, "choices"):
        reply = choices[0]
    stop = field(reply, "finish_reason") or field(reply, "stop_reason") or field(reply, "status")
    if stop in (*TRUNCATED, *REFUSED, MALFORMED):
        return False
    message = field(reply, "message") or reply
    items = field(message, "tool_calls") or field(message, "output") or field(message, "content")
    return not isinstance(items, str) and bool(read_calls(items))


def handle_tool_calls(tools: Tools, tool_calls: Iterable[Any] | None) -> list[Any]:
    """Run the calls in order, and give what to append to the conversation after the model's own message."""
    named, calls = by_name(tools), read_calls(tool_calls)
    require_sync(named)
    for call, tool, arguments in _runnable(named, calls):
        try:
            call.answer = tool.as_text(tool.run(arguments))
        except ToolError as error:
            call.fail(error)
    return _answers(calls)


async def ahandle_tool_calls(tools: Tools, tool_calls: Iterable[Any] | None) -> list[Any]:
    """Like `handle_tool_calls`, but the calls run concurrently, sync tools in threads."""

    async def run(call: Call, tool: Tool[..., Any], arguments: BaseModel) -> None:
        try:
            call.answer = tool.as_text(
                await (tool.run(arguments) if tool.is_async else asyncio.to_thread(tool.run, arguments))
            )
        except ToolError as error:
            call.fail(error)

    calls = read_calls(tool_calls)
    tasks = [asyncio.create_task(run(*job)) for job in _runnable(by_name(tools), calls)]
    try:
        await asyncio.gather(*tasks)
    finally:
        # When one tool raises, `gather` leaves the others running.
        for task in tasks:
            task.cancel()
    return _answers(calls)


def require_sync(tools: dict[str, Tool[..., Any]]) -> None:
    if names := [name for name, tool in tools.items() if tool.is_async]:
        raise TypeError(f"Async tools ({', '.join(names)}) need ahandle_tool_calls or an `async def` function")


def _runnable(tools: dict[str, Tool[..., Any]], calls: list[Call]) -> list[tuple[Call, Tool[..., Any], BaseModel]]:
    """The valid calls. Each of the others is given its error."""
    jobs = []
    for call in calls:
        if not (tool := tools.get(call.name)):
            call.fail(f"there is no tool named {call.name}. The tools are: {', '.join(tools)}")
            continue
        try:
            jobs.append((call, tool, tool.signature.arguments.model_validate_json(call.arguments_json)))
        except ValidationError as error:
            call.fail(f"invalid arguments: {explain(error)}")
    return jobs


def _answers(calls: list[Call]) -> list[Any]:
    if calls and calls[0].api == "anthropic":
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": call.answer, "is_error": call.failed}
            for call in calls
        ]
        return [{"role": "user", "content": results}]
    return [
        {"role": "tool", "tool_call_id": call.id, "name": call.name, "content": call.answer}
        if call.api == "chat"
        else {"type": "function_call_output", "call_id": call.id, "output": call.answer}
        for call in calls
    ]

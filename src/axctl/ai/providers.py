"""The three things that can answer: an OpenAI-compatible client, an Anthropic client, and a `chat` function."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from axctl.ai.calls import MALFORMED, REFUSED, TRUNCATED, field, read_calls
from axctl.ai.errors import Refused, Truncated
from axctl.ai.replies import Output
from axctl.ai.signatures import encodable, is_async
from axctl.ai.tools import Api

Mode = Literal["schema", "json", "object_schema", "prompt"]
Json = dict[str, Any]

# Anthropic requires a limit.
_DEFAULT_MAX_TOKENS = 4_096


class Turn(NamedTuple):
    """A reply. With calls, `message` is how the next request repeats it."""

    text: str
    calls: Sequence[Any] = ()
    message: Json | None = None
    problem: str | None = None


class Provider(Protocol):
    api: Api
    is_async: bool
    send: Callable[..., Any]

    def format(self, mode: Mode, output: Output, options: Json) -> Json:
        """The request parameters that ask for the output's shape."""

    def request(self, system: str, messages: list[Json], options: Json) -> Json: ...

    def read(self, response: Any) -> Turn:
        """Raises when the reply was refused or cut short."""


def _check_stop(reason: str | None, response: Any) -> None:
    if reason in REFUSED:
        raise Refused(f"The model declined to answer ({reason})", response)
    if reason in TRUNCATED:
        raise Truncated(f"The reply was cut short ({reason}): raise max_tokens, or send less", response)


def _as_dict(item: Any) -> Json:
    """All that the server sent, since some want their signatures and reasoning back."""
    if hasattr(item, "model_dump"):
        return dict(item.model_dump(exclude_none=True, by_alias=True, warnings=False))
    return dict(item if isinstance(item, dict) else vars(item))


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(field(part, "text") for part in content or () if field(part, "type") == "text")


class _Client:
    def __init__(self, create: Callable[..., Any]) -> None:
        self.send, self.is_async = create, is_async(create)


class OpenAI(_Client):
    api: Api = "chat"

    def format(self, mode: Mode, output: Output, options: Json) -> Json:
        wire = output.wire
        named = {"name": output.name, "schema": wire.schema, "strict": wire.suits_openai}
        formats = {
            "schema": {"type": "json_schema", "json_schema": named},
            "json": {"type": "json_object"},
            "object_schema": {"type": "json_object", "schema": wire.schema},
        }
        return {"response_format": formats[mode]} if mode in formats else {}

    def request(self, system: str, messages: list[Json], options: Json) -> Json:
        return {"messages": [{"role": "system", "content": system}, *messages], **options}

    def read(self, response: Any) -> Turn:
        if not (choices := field(response, "choices")):
            return Turn("")
        message = field(choices[0], "message")
        if refusal := field(message, "refusal"):
            raise Refused(f"The model declined to answer: {refusal}", response)
        _check_stop(field(choices[0], "finish_reason"), response)
        text = _text_of(field(message, "content"))
        if not (items := field(message, "tool_calls")):
            return Turn(text)
        calls: dict[str, Json] = {}
        for item in items:
            for call in read_calls([item]):
                key = call.id if call.id and call.id not in calls else f"call_{uuid.uuid4().hex[:24]}"
                function = {"name": call.name, "arguments": call.arguments_json}
                calls[key] = _as_dict(item) | {"id": key, "type": "function", "function": function}
        replay = _as_dict(message) | {"role": "assistant", "content": text or None, "tool_calls": [*calls.values()]}
        return Turn(text, [*calls.values()], encodable(replay))


class Anthropic(_Client):
    api: Api = "anthropic"

    def format(self, mode: Mode, output: Output, options: Json) -> Json:
        if mode != "schema" or not output.wire.suits_anthropic:
            return {}
        shape = {"type": "json_schema", "schema": output.wire.schema}
        return {"output_config": options.get("output_config", {}) | {"format": shape}}

    def request(self, system: str, messages: list[Json], options: Json) -> Json:
        return {"system": system, "messages": list(messages), "max_tokens": _DEFAULT_MAX_TOKENS, **options}

    def read(self, response: Any) -> Turn:
        stop, blocks = field(response, "stop_reason"), field(response, "content")
        _check_stop(stop, response)
        if stop == MALFORMED:
            return Turn(_text_of(blocks), problem="it did not follow the schema")
        if not (calls := [block for block in blocks or () if field(block, "type") == "tool_use"]):
            return Turn(_text_of(blocks))
        return Turn("", calls, {"role": "assistant", "content": encodable([_as_dict(block) for block in blocks])})


class Chat:
    api: Api = "chat"

    def __init__(self, chat: Callable[[str, str], Any]) -> None:
        self.send: Callable[..., Any] = lambda system, user: chat(system, user)
        self.is_async = is_async(chat)

    def format(self, mode: Mode, output: Output, options: Json) -> Json:
        return {}

    def request(self, system: str, messages: list[Json], options: Json) -> Json:
        """There is no history, so a repair quotes the reply that it is about."""
        parts = [("Your reply:\n" if entry["role"] == "assistant" else "") + entry["content"] for entry in messages]
        return {"system": system, "user": "\n\n".join(parts)}

    def read(self, response: Any) -> Turn:
        if response is not None and not isinstance(response, str):
            raise TypeError(f"`chat` must return the reply's text, not {type(response).__name__}")
        return Turn(response or "")


def for_client(client: Any) -> Provider:
    if create := field(field(field(client, "chat"), "completions"), "create"):
        return OpenAI(create)
    if create := field(field(client, "messages"), "create"):
        return Anthropic(create)
    raise TypeError("The client has neither `chat.completions.create` nor `messages.create`. Use `chat=` for it.")

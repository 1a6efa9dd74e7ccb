"""Typed functions that a model can call, and how each API wants them described."""

import copy
import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, Literal, ParamSpec, TypeVar, overload

from pydantic import BaseModel

from axctl.ai.schemas import LEGAL_NAME, Portable, compact, legal_name, portable
from axctl.ai.signatures import Signature, encodable, is_async

P = ParamSpec("P")
R = TypeVar("R")
Api = Literal["chat", "responses", "anthropic"]

# Some OpenAI deployments refuse a longer description.
_LONGEST_DESCRIPTION = 1_024


class Tool(Generic[P, R]):
    """Called like the function that it wraps, with arguments and result validated."""

    def __init__(self, function: Callable[P, R], name: str | None, description: str | None) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function: Any = function
        self.signature = Signature(function, description)
        self.name = _checked(name) if name else legal_name(self.signature.name)
        self.is_async = is_async(function)

    def __get__(self, instance: object, owner: type | None = None) -> "Tool[..., R]":
        """As a method, it is bound like one."""
        if instance is None:
            return self
        bound = copy.copy(self)
        bound._function = self._function.__get__(instance, owner)
        bound.signature = Signature(bound._function, self.signature.description)
        return bound

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        result: R = self.run(self.signature.validate(args, kwargs))
        return result

    def run(self, arguments: BaseModel) -> Any:
        args, kwargs = self.signature.spread(arguments)
        if self.is_async:
            return self._run_async(args, kwargs)
        return self.signature.result.validate_python(self._function(*args, **kwargs))

    async def _run_async(self, args: list[Any], kwargs: dict[str, Any]) -> Any:
        return self.signature.result.validate_python(await self._function(*args, **kwargs))

    def as_text(self, result: object) -> str:
        if type(result) is not str:
            result = compact(self.signature.result.dump_python(result, mode="json", by_alias=True))
        return str(encodable(result))

    @functools.cached_property
    def description(self) -> str:
        schema = self.signature.result.json_schema(mode="serialization")
        whole = f"{self.signature.description}\nReturns: {compact(schema)}"
        return whole if len(whole) <= _LONGEST_DESCRIPTION else self.signature.description

    @functools.cached_property
    def parameters(self) -> Portable:
        return portable(self.signature.arguments.model_json_schema(), require_all=False)

    @functools.cached_property
    def strict_parameters(self) -> Portable:
        return portable(self.signature.arguments.model_json_schema())


Tools = Iterable[Tool[..., Any]] | Mapping[str, Tool[..., Any]]


@overload
def make_tool(
    function: Callable[P, R], /, *, name: str | None = None, description: str | None = None
) -> Tool[P, R]: ...
@overload
def make_tool(*, name: str | None = None, description: str | None = None) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def make_tool(function: Any = None, /, *, name: str | None = None, description: str | None = None) -> Any:
    """Make a tool of a typed function. Its name and docstring are the defaults."""
    if function is None:
        return lambda function: Tool(function, name, description)
    return Tool(function, name, description)


def _checked(name: str) -> str:
    if not LEGAL_NAME.fullmatch(name):
        raise TypeError(f"The tool name {name!r} must be 1 to 64 letters, digits, `_` or `-`")
    return name


def by_name(tools: Tools) -> dict[str, Tool[..., Any]]:
    pairs = tools.items() if isinstance(tools, Mapping) else ((None, tool) for tool in tools)
    found: dict[str, Tool[..., Any]] = {}
    for key, tool in pairs:
        if not isinstance(tool, Tool):
            raise TypeError(f"{tool!r} is not a tool: pass it through make_tool")
        name = tool.name if key is None else _checked(key)
        if name in found:
            raise TypeError(f"Two tools are named {name}")
        found[name] = tool
    return found


def format_tools(tools: Tools, api: Api = "chat", strict: bool = False) -> list[Any]:
    """The `tools` parameter of a request. A tool whose schema cannot be enforced is sent as not strict."""
    if api not in ("chat", "responses", "anthropic"):
        raise ValueError(f"api must be chat, responses or anthropic, not {api!r}")
    return [_formatted(name, tool, api, strict) for name, tool in by_name(tools).items()]


def _formatted(name: str, tool: Tool[..., Any], api: Api, strict: bool) -> dict[str, Any]:
    if strict:
        strict = tool.strict_parameters.suits_anthropic if api == "anthropic" else tool.strict_parameters.suits_openai
    schema = (tool.strict_parameters if strict else tool.parameters).schema
    entry: dict[str, Any] = {"name": name, "description": tool.description}
    # The Responses API takes a missing `strict` for true; elsewhere, some servers do not know the key.
    if strict or api == "responses":
        entry["strict"] = strict
    if api == "anthropic":
        return entry | {"input_schema": schema}
    entry["parameters"] = schema
    return {"type": "function", "function": entry} if api == "chat" else {"type": "function", **entry}

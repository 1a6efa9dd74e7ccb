"""Reading a function: its instruction, and the types of its arguments and result."""

import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from types import FrameType
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, create_model
from pydantic_core import to_jsonable_python

from axctl.ai.schemas import Schema, compact

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_Parameter = inspect.Parameter


def encodable(value: Any) -> Any:
    """The value with its lone surrogates replaced: UTF-8 cannot carry them."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if type(value) is dict:
        return {encodable(key): encodable(inner) for key, inner in value.items()}
    return type(value)(map(encodable, value)) if type(value) in (list, tuple, set) else value


def is_async(function: Callable[..., Any]) -> bool:
    """SDKs hide their coroutine functions behind plain wrappers."""
    return any(map(inspect.iscoroutinefunction, (function, inspect.unwrap(function), type(function).__call__)))


def _callers_scopes() -> list[FrameType]:
    """Where the decorator was used, and what encloses it if that is a class: string annotations may use their names."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return [frame.f_back, frame] if frame.f_back and "__qualname__" in frame.f_locals else [frame]


class Signature:
    def __init__(self, function: Callable[..., Any], description: str | None = None) -> None:
        self.name: str = getattr(function, "__name__", type(function).__name__)
        self.description = description or inspect.cleandoc(function.__doc__ or "")
        self._function, self._signature = function, inspect.signature(function)
        # A function from another module must not be read with this one's names.
        self._scopes = [scope for scope in _callers_scopes() if scope.f_globals.get("__name__") == function.__module__]
        self._parameters = list(self._signature.parameters.values())
        if self._parameters and self._parameters[0].name in ("self", "cls"):
            del self._parameters[0]
        if not self.description:
            raise TypeError(f"{self.name} needs a docstring: it is what the model is told")
        if self._signature.return_annotation is _Parameter.empty:
            raise TypeError(f"{self.name} needs a return type")
        for parameter in self._parameters:
            if parameter.kind in (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD):
                raise TypeError(f"{self.name} cannot take {parameter}: a schema needs every parameter's name")
            if parameter.annotation is _Parameter.empty:
                raise TypeError(f"{self.name} needs a type for its parameter {parameter.name}")
        # A method may name its own class, which does not exist yet. Then the first use resolves it.
        with suppress(NameError):
            _ = self.arguments, self.result

    @cached_property
    def hints(self) -> dict[str, Any]:
        names = {name: value for scope in self._scopes for name, value in scope.f_locals.items()}
        hints = get_type_hints(self._function, localns=names, include_extras=True)
        self._scopes = []
        return hints

    @cached_property
    def arguments(self) -> type[BaseModel]:
        """Fields are numbered and carry their names as aliases, since Pydantic reserves names like `_x` and `json`."""
        fields: dict[str, Any] = {
            f"p{index}": (
                Annotated[self.hints[parameter.name], Field(alias=parameter.name)],
                ... if parameter.default is _Parameter.empty else parameter.default,
            )
            for index, parameter in enumerate(self._parameters)
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def result(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.hints["return"])

    def validate(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> BaseModel:
        bound = self._signature.bind(*args, **kwargs).arguments
        given = {parameter.name: bound[parameter.name] for parameter in self._parameters if parameter.name in bound}
        try:
            return self.arguments.model_validate(given)
        except ValidationError:
            return self.arguments.model_validate(encodable(given))

    def spread(self, arguments: BaseModel) -> tuple[list[Any], dict[str, Any]]:
        """Validated arguments, as the function takes them."""
        pairs = [(parameter, getattr(arguments, f"p{index}")) for index, parameter in enumerate(self._parameters)]
        return (
            [value for parameter, value in pairs if parameter.kind is not _Parameter.KEYWORD_ONLY],
            {parameter.name: value for parameter, value in pairs if parameter.kind is _Parameter.KEYWORD_ONLY},
        )

    def input_json(self, arguments: BaseModel) -> str:
        """One parameter travels as its value, and several as an object."""
        try:
            values = arguments.model_dump(mode="json", by_alias=True)
        except ValueError:  # A lone surrogate in a key.
            values = to_jsonable_python(encodable(arguments.model_dump(by_alias=True)))
        text: str = encodable(compact(values[self._parameters[0].name] if len(self._parameters) == 1 else values))
        return text

    def input_schema(self) -> Schema:
        schema = self.arguments.model_json_schema(mode="serialization")
        if len(self._parameters) != 1:
            return schema
        (only,) = schema["properties"].values()
        return dict(only) | ({"$defs": schema["$defs"]} if "$defs" in schema else {})

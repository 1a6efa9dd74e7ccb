"""Finding the answer in a reply's text, and validating it."""

import re
from typing import Any

from pydantic import create_model
from pydantic_core import from_json

from axctl.ai.schemas import legal_name, portable, with_inline_root
from axctl.ai.signatures import Signature, encodable

_LANDMARK = re.compile(r'</?think>|\{(?=\s*["}])|\[(?=\s*\{)')
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{}]', re.DOTALL)
_FENCED = re.compile(r"```\w*\s(.*)```", re.DOTALL)


class Output:
    """A function's return type, as it travels: always an object."""

    def __init__(self, signature: Signature) -> None:
        self._bare = signature.result
        self._wrapper = None
        self.schema = with_inline_root(self._bare.json_schema())
        self.name = legal_name(self.schema.get("title", signature.name))
        if "properties" not in self.schema:
            returned: Any = signature.hints["return"]
            self._wrapper = create_model(signature.name, result=(returned, ...))
            self.schema = self._wrapper.model_json_schema()
        self.wire = portable(self.schema)

    def parse(self, text: str) -> Any:
        """The reply as a whole if it is JSON, or else its last top-level value that is valid. Raises ValueError."""
        text = encodable(text)
        try:
            value = from_json(text, allow_inf_nan=False)
        except ValueError:
            return self._search(text)
        return self._validate(text, value)

    def _search(self, text: str) -> Any:
        errors = []
        for candidate in reversed(_candidates(text)):
            try:
                return self._validate(candidate, from_json(candidate, allow_inf_nan=False))
            except ValueError as error:
                errors.append(error)
        raise errors[0]

    def _validate(self, text: str, value: object) -> Any:
        # Validating the text rather than the value lets strict models read dates and tuples.
        if not isinstance(value, dict):
            return self._bare.validate_json(text)
        if self._wrapper:
            return self._wrapper.model_validate_json(text).result  # type: ignore[attr-defined]
        # Either of these would pass for an object whose fields all have defaults.
        names, echoed = self.schema["properties"].keys(), value.get("properties")
        if value.get("type") == "object" and isinstance(echoed, dict) and echoed.keys() == names:
            raise ValueError("that is the schema itself, not a value that matches it")
        if value and names and names.isdisjoint(value) and not self.schema.get("required"):
            raise ValueError(f"the object's keys must be: {', '.join(names)}")
        return self._bare.validate_json(text)


def _candidates(text: str) -> list[str]:
    """The top-level objects that follow any thinking; with none, whatever follows it, out of its fence."""
    found: list[str] = []
    position = answer_start = 0
    while landmark := _LANDMARK.search(text, position):
        if landmark[0] in "{[":
            position = _end_of_value(text, landmark.start())
            found.append(text[landmark.start() : position])
            continue
        # Some templates open the thought in the prompt, so a reply may hold only its end.
        end = text.find("</think>", landmark.start())
        position = answer_start = len(text) if end < 0 else end + len("</think>")
        found.clear()
    answer = text[answer_start:].strip()
    fenced = _FENCED.fullmatch(answer)
    return found or [fenced[1] if fenced else answer]


def _end_of_value(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if not depth:
            return token.end()
    return len(text)

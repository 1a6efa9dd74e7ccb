"""Rewriting Pydantic's JSON Schema into the subset that hosted and local servers all accept."""

import json
import re
from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]

LEGAL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_KEPT = ("type", "enum", "const", "description")
_KEPT_FORMATS = ("date-time", "date", "time", "uuid")
# Servers reject these or crash on them. The model reads them in the description, and Pydantic enforces them.
_DESCRIBED = (
    "pattern format default examples minimum maximum exclusiveMinimum exclusiveMaximum multipleOf "
    "minLength maxLength minItems maxItems uniqueItems minProperties maxProperties"
).split()
# The limits of OpenAI's strict mode.
_MOST_PROPERTIES, _MOST_LEVELS, _MOST_ENUM_VALUES, _MOST_CHARACTERS = 5_000, 10, 1_000, 120_000
# Anthropic's limit.
_MOST_UNIONS = 16


@dataclass(frozen=True)
class Portable:
    schema: Schema
    # Whether each provider can enforce it.
    suits_openai: bool
    suits_anthropic: bool


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def legal_name(name: str) -> str:
    return "_".join(LEGAL_NAME.findall(name))[:64] or "result"


def with_inline_root(schema: Schema) -> Schema:
    """A recursive model's root is a reference. Its definition stays, for the references inside it."""
    if "$ref" not in schema:
        return schema
    root: Schema = schema["$defs"][_target(schema)]
    return root | {key: value for key, value in schema.items() if key != "$ref"}


def portable(schema: Schema, *, require_all: bool = True) -> Portable:
    schema = with_inline_root(schema)
    rewriter = _Rewriter(schema.get("$defs", {}), require_all)
    root = rewriter.rewrite(schema)
    levels = rewriter.levels(root)
    if rewriter.definitions:
        root["$defs"] = rewriter.definitions
    is_within_limits = (
        levels <= _MOST_LEVELS
        and len(rewriter.names) <= _MOST_PROPERTIES
        and len(rewriter.enum_values) <= _MOST_ENUM_VALUES
        and sum(len(str(text)) for text in (*rewriter.names, *rewriter.enum_values, *rewriter.definitions))
        <= _MOST_CHARACTERS
    )
    is_strict = rewriter.is_closed and is_within_limits
    return Portable(root, is_strict, is_strict and not rewriter.is_recursive and rewriter.unions <= _MOST_UNIONS)


def _target(reference: Schema) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


class _Rewriter:
    """Rewrites one schema, and notes on the way what decides whether it can be enforced."""

    def __init__(self, originals: Schema, require_all: bool) -> None:
        self._originals, self._require_all = originals, require_all
        self._unfinished: set[str] = set()
        self._levels: dict[str, int] = {}
        self.definitions: Schema = {}
        self.names: list[str] = []
        self.enum_values: list[object] = []
        self.unions = 0
        self.is_closed, self.is_recursive = True, False

    def rewrite(self, node: Schema | bool) -> Schema:
        if isinstance(node, bool):
            node = {}
        if "$ref" in node:
            self._define(_target(node))
            return {"$ref": node["$ref"]}
        result = {key: node[key] for key in _KEPT if key in node}
        if node.get("format") in _KEPT_FORMATS:
            result["format"] = node["format"]
        if notes := [f"{key}: {compact(node[key])}" for key in _DESCRIBED if key in node and key not in result]:
            result["description"] = f"{node.get('description', '')} ({', '.join(notes)})".lstrip()
        self.enum_values += node.get("enum", [])
        if choices := node.get("anyOf") or node.get("oneOf"):
            self.unions += 1
            result["anyOf"] = [self.rewrite(choice) for choice in choices]
        elif node.get("type") == "object":
            result |= self._object(node)
        elif "prefixItems" in node:
            self.is_closed = False
            result["prefixItems"] = [self.rewrite(item) for item in node["prefixItems"]]
        elif node.get("type") == "array":
            result["items"] = self.rewrite(node.get("items", {}))
        elif not result.keys() & {"type", "enum", "const"}:
            self.is_closed = False
        return result

    def _define(self, name: str) -> None:
        if name in self._unfinished:
            self.is_recursive = True
        elif name not in self.definitions:
            self._unfinished.add(name)
            self.definitions[name] = self.rewrite(self._originals[name])
            self._levels[name] = self.levels(self.definitions[name])
            self._unfinished.remove(name)

    def _object(self, node: Schema) -> Schema:
        result: Schema = {}
        if "properties" in node:
            self.names += node["properties"]
            result["properties"] = {name: self.rewrite(value) for name, value in node["properties"].items()}
            result["required"] = list(node["properties"] if self._require_all else node.get("required", []))
        others = node.get("additionalProperties", "properties" not in node)
        others = next(iter(node.get("patternProperties", {}).values()), others)
        if others is not False:
            self.is_closed = False
        return result | {"additionalProperties": others if isinstance(others, bool) else self.rewrite(others)}

    def levels(self, node: Schema) -> int:
        """How deeply objects and arrays nest. A reference back to an enclosing type adds nothing."""
        if "$ref" in node:
            return self._levels.get(_target(node), 0)
        children = [*node.get("properties", {}).values(), *node.get("anyOf", []), node.get("items")]
        deepest = max((self.levels(child) for child in children if child), default=0)
        return deepest + (node.get("type") in ("object", "array"))

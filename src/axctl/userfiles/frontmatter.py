"""The YAML block at the top of a skill, command, agent or brief."""

import json
import re
from dataclasses import dataclass
from typing import Any

from axctl.base.errors import RefusedError
from axctl.base.patterns import lazy_pattern

LONGEST_HEADER = 64_000

_OPENING = lazy_pattern(r"\ufeff?\s*---[ \t]*(?:\r\n?|\n)")
_LINE = lazy_pattern(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_CLOSING = lazy_pattern(r"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n?|\n|\Z)")
_KEY = lazy_pattern(r"([\w-]+)[ \t]*:")
_PLAIN = lazy_pattern(r"(?!(?:true|false|null|yes|no|on|off|y|n)\Z)[a-z][\w.-]*(?::[\w.-]+)*", re.IGNORECASE)


def _text(value: object) -> str:
    """An escape such as `\\ud83d` gives a surrogate, which only its other half makes a character."""
    return str(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


@dataclass(frozen=True)
class Document:
    fields: dict[str, Any]
    body: str
    # Why the block is not valid. `fields` then holds those of its entries that can be read one by one.
    error: str | None = None

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return "" if value is None or isinstance(value, dict | list) else _text(value)

    def names(self, key: str) -> list[str]:
        """A field that holds a list, or names with commas between them."""
        value = self.fields.get(key)
        items = value if isinstance(value, list) else self.text(key).split(",")
        found = (_text(item) for item in items if isinstance(item, str | int | float))
        return list(dict.fromkeys(filter(None, found)))


def _span(text: str) -> tuple[int, int, int] | None:
    """Where the YAML starts and ends, and where the body starts."""
    if not (opening := _OPENING.match(text)):
        return None
    if not (closing := _CLOSING.search(text, opening.end())):
        raise ValueError("the frontmatter has no closing `---`")
    if closing.start() > LONGEST_HEADER:
        raise ValueError(f"the frontmatter is longer than {LONGEST_HEADER:,} characters")
    return opening.end(), closing.start(), closing.end()


def _load(header: str) -> dict[str, Any]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        loaded = YAML(typ="safe", pure=True).load(header)
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        where = f" (line {mark.line + 2})" if mark else ""
        raise ValueError(f"the frontmatter is not valid YAML: {problem}{where}") from error
    if not isinstance(loaded, dict | None):
        raise ValueError("the frontmatter is not a mapping of keys to values")
    return {str(key): value for key, value in (loaded or {}).items()}


def _entries(header: str) -> list[tuple[str | None, list[str]]]:
    """Each top-level key with its lines."""
    found: list[tuple[str | None, list[str]]] = [(None, [])]
    for line in _LINE.findall(header):
        if key := _KEY.match(line):
            found.append((key[1], []))
        found[-1][1].append(line)
    return found


def _salvaged(header: str) -> dict[str, Any]:
    """Harnesses accept `description: Use when: ...`, which YAML does not, so such skills are common."""
    fields: dict[str, Any] = {}
    for key, lines in _entries(header)[1:50]:
        try:
            fields |= _load("".join(lines))
        except ValueError:
            fields[str(key)] = " ".join("".join(lines).partition(":")[2].split())
    return fields


def parse(text: str) -> Document:
    """Split a file. One with no frontmatter is all body; a broken one gives an `error`, and never raises."""
    try:
        span = _span(text)
    except ValueError as error:
        return Document({}, text, str(error))
    if not span:
        return Document({}, text.removeprefix("\ufeff"))
    header, body = text[span[0] : span[1]], text[span[2] :]
    try:
        return Document(_load(header), body)
    except ValueError as error:
        return Document(_salvaged(header), body, str(error))


def _yaml(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in quoted)


def render(fields: dict[str, Any], body: str) -> str:
    """A new file. A field of None is left blank, to be filled in."""
    lines = (f"{key}:\n" if value is None else f"{key}: {_yaml(value)}\n" for key, value in fields.items())
    return f"---\n{''.join(lines)}---\n{body}"


def _entry_lines(key: str, value: object, old: list[str], newline: str) -> list[str]:
    """The lines that replace an entry. A list of `- item` lines keeps its form, and comments stay."""
    comments = [line for line in old[1:] if not line.strip() or line.lstrip().startswith("#")]
    items = [line for line in old[1:] if line.lstrip().startswith("- ")]
    if items and value and isinstance(value, list):
        indent = items[0].partition("-")[0]
        known = {line.strip()[2:].partition(" #")[0].strip(" \"'"): line for line in items}
        return [old[0], *(known.get(item, f"{indent}- {_yaml(item)}{newline}") for item in value), *comments]
    remark = f" #{old[0].partition(' #')[2].rstrip()}" if old and " #" in old[0] else ""
    return [f"{key}: {_yaml(value)}{remark}{newline}", *comments]


def with_field(text: str, key: str, value: object) -> str:
    """The file with one field set, and every other line as it was."""
    before = parse(text)
    if before.error:
        raise RefusedError(before.error)
    if before.fields.get(key) == value:
        return text
    if not (span := _span(text)):
        return render({key: value}, text)
    newline = "\r\n" if text[: span[0]].endswith("\r\n") else "\n"
    entries = _entries(text[span[0] : span[1]])
    if key not in dict(entries):
        entries.append((key, []))
    header = "".join("".join(_entry_lines(key, value, old, newline) if name == key else old) for name, old in entries)
    changed = text[: span[0]] + header + text[span[1] :]
    if parse(changed) != Document(before.fields | {key: value}, before.body):
        raise RefusedError(f"`{key}` cannot be set without changing the rest of the frontmatter")
    return changed

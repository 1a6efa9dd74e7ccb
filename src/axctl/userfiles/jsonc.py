"""JSON with comments and trailing commas, changed in place so that layout and comments stay."""

import json
import re
from typing import Any, NamedTuple

from axctl.base.patterns import lazy_pattern

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_COMMENTS = lazy_pattern(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMAS = lazy_pattern(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])", re.DOTALL)
_GAP = lazy_pattern(r"[\s:,]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | None
    start: int
    value_start: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of the pattern's group, so that every position stays the same."""
    return pattern.sub(lambda match: re.sub(".", " ", match[0]) if match[1] else match[0], text)


def loads(text: str) -> Any:
    plain = _blanked(_TRAILING_COMMAS, _blanked(_COMMENTS, text))
    return json.loads(plain) if plain.strip() else {}


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def is_same(one: Any, other: Any) -> bool:
    """Equality that tells `true` from `1`."""
    return _canonical(one) == _canonical(other)


def patched(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """`text`, which holds `old`, made to hold `new`."""
    plain = _blanked(_COMMENTS, text)
    if not plain.strip():
        return f"{text.rstrip()}\n{json.dumps(new, indent=2, ensure_ascii=False)}\n".lstrip()
    start, end = plain.index("{"), plain.rindex("}") + 1
    step = found[1] if (found := re.search(r'\n([ \t]+)"', plain)) else "  "
    return text[:start] + _patched(text[start:end], old, new, "", step) + text[end:]


def _rendered(value: Any, margin: str, step: str | None) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{margin}")


def _patched(text: str, old: Any, new: Any, margin: str, step: str) -> str:
    if is_same(old, new):
        return text
    if type(old) is not type(new) or not isinstance(old, dict | list):
        return _rendered(new, margin, step)
    container = _Container(text, margin, step)
    if isinstance(old, dict):
        _patch_object(container, old, new)
    else:
        _patch_list(container, old, new)
    return container.text


def _patch_object(container: "_Container", old: dict[str, Any], new: dict[str, Any]) -> None:
    # Of a repeated key, the last one counts.
    for key, index in {str(member.key): index for index, member in enumerate(container.members)}.items():
        if key in new and not is_same(old[key], new[key]):
            container.change(index, old[key], new[key])
    for index, member in reversed(list(enumerate(container.members))):
        if member.key not in new:
            container.remove(index)
    for key in new:
        if key not in old:
            container.insert(len(container.members), key, new[key])


def _patch_list(container: "_Container", old: list[Any], new: list[Any]) -> None:
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, list(map(_canonical, old)), list(map(_canonical, new)))
    for kind, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        if kind == "equal":
            continue
        shared = min(end - start, new_end - new_start)
        for index in reversed(range(start + shared, end)):
            container.remove(index)
        for offset, value in enumerate(new[new_start:new_end]):
            if offset < shared:
                container.change(start + offset, old[start + offset], value)
            else:
                container.insert(start + offset, None, value)


class _Container:
    """The text of one object or list, from bracket to bracket."""

    def __init__(self, text: str, margin: str, step: str) -> None:
        self._margin, self._step = margin, step
        self._set(text)

    def _set(self, text: str) -> None:
        self.text, self._uncommented = text, _blanked(_COMMENTS, text)
        self.members: list[_Member] = []
        plain = _blanked(_TRAILING_COMMAS, self._uncommented)

        def after_gap(position: int) -> int:
            return gap.end() if (gap := _GAP.match(plain, position)) else position

        end = 1
        while (start := after_gap(end)) < len(plain) - 1:
            key, end = _decode(plain, start) if plain[0] == "{" else (None, start)
            value_start = after_gap(end)
            end = _decode(plain, value_start)[1]
            self.members.append(_Member(key, start, value_start, end))

    def _indent(self) -> str:
        _, newline, lead = self.text[: self.members[0].start if self.members else 0].rpartition("\n")
        return lead if newline and not lead.strip() else self._margin + self._step

    def _comma_after(self, index: int) -> int:
        """Its position, or -1."""
        limit = self.members[index + 1].start if index + 1 < len(self.members) else len(self.text)
        return self._uncommented.find(",", self.members[index].end, limit)

    def change(self, index: int, old: Any, new: Any) -> None:
        _, _, start, end = self.members[index]
        value = _patched(self.text[start:end], old, new, self._indent(), self._step)
        self._set(self.text[:start] + value + self.text[end:])

    def insert(self, index: int, key: str | None, value: Any) -> None:
        text, indent = self.text, self._indent()
        is_inline = bool(self.members) and "\n" not in text
        lead = " " if is_inline else f"\n{indent}"
        name = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
        member = name + _rendered(value, indent, None if is_inline else self._step)
        if index < len(self.members):
            start = self.members[index].start
            self._set(f"{text[:start]}{member},{lead}{text[start:]}")
            return
        body = text[:-1].rstrip()
        closing = text[len(body) :]
        if not self.members:
            closing = closing if "\n" in closing else f"\n{self._margin}{text[-1]}"
        elif self._comma_after(index - 1) >= 0:
            member += ","
        else:
            end = self.members[-1].end
            body = f"{body[:end]},{body[end:]}"
        self._set(body + lead + member + closing)

    def remove(self, index: int) -> None:
        member = self.members[index]
        head, tail = self.text[: member.start], self.text[member.end :]
        if (comma := self._comma_after(index)) >= 0:
            tail = self.text[member.end : comma] + self.text[comma + 1 :]
        elif index:
            comma = self._comma_after(index - 1)
            head = head[:comma] + head[comma + 1 :]
        # The line break before the member may be what ends a comment.
        is_after_comment = self._uncommented[: member.start].rstrip() != self.text[: member.start].rstrip()
        keeps_break = is_after_comment and "\n" in head[len(head.rstrip()) :] and not tail.startswith("\n")
        text = head + tail.lstrip(" ") if keeps_break else head.rstrip() + tail
        self._set(text if text[1:-1].strip() else text[0] + text[-1])

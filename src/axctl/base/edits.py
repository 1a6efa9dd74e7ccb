"""What an edit asks for, from its arguments. Hooks load this, so it imports nothing that is slow."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    Arguments = Mapping[str, object]

PATH_FIELDS = (
    *("file_path", "notebook_path", "path", "filePath", "absolute_path", "relativeWorkspacePath"),
    *("targetFile", "target_file"),
)
# A reader adds this argument to a call that wrote a whole file, when its harness recorded what was there before.
FORMER_CONTENT = "former_content"
_REPLACEMENTS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
    ("old_text", "new_text"),
)
_CONTENT_FIELDS = ("content", "file_text", "contents")
# New text with no word on what it replaces.
_FRAGMENT_FIELDS = ("new_source", "code_edit", "new_str")
_PATCH_FIELDS = ("patchText", "patch", "input", "command")
TEXT_FIELDS = frozenset(
    [*(name for pair in _REPLACEMENTS for name in pair), *_CONTENT_FIELDS, *_FRAGMENT_FIELDS, *_PATCH_FIELDS]
) | {"edits", FORMER_CONTENT}
_PATCH_HEADERS = ("*** Add File", "*** Update File", "*** Delete File", "*** Move to")
# Matching lines takes quadratic time, so a longer stretch counts as replaced whole.
_MOST_LINES_MATCHED = 2_000


class Change:
    """One stretch of a file before and after, with whatever unchanged lines the agent quoted around it."""

    def __init__(
        self,
        path: str,
        old: str,
        new: str,
        *,
        is_whole_file: bool = False,
        creates: bool | None = False,
        patch_lines: list[str] | None = None,
    ) -> None:
        self.path, self.old, self.new, self.is_whole_file = path, old, new, is_whole_file
        # None when the arguments do not say whether the file was there.
        self.creates = creates
        # The lines of a patch that are about this file, from its heading on.
        self.patch_lines = patch_lines

    def diff(self) -> list[str]:
        """Every line, after a `+`, a `-` or a space. A patch keeps its headings."""
        return _diff(_lines(self.old), _lines(self.new)) if self.patch_lines is None else self.patch_lines


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(old), len(new)))


def _diff(old: list[str], new: list[str]) -> list[str]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    kept = [(len(removed), len(added), 0)]
    if max(len(removed), len(added)) <= _MOST_LINES_MATCHED and not set(removed).isdisjoint(added):
        from difflib import SequenceMatcher

        kept = list(SequenceMatcher(None, removed, added).get_matching_blocks())
    lines, old_at, new_at = [f" {line}" for line in old[:head]], 0, 0
    for old_start, new_start, size in kept:
        lines += [f"-{line}" for line in removed[old_at:old_start]]
        lines += [f"+{line}" for line in added[new_at:new_start]]
        old_at, new_at = old_start + size, new_start + size
        lines += [f" {line}" for line in removed[old_start:old_at]]
    return lines + [f" {line}" for line in old[len(old) - tail :]]


def first_text(arguments: "Arguments", fields: "Sequence[str]") -> str | None:
    return next((value for name in fields if isinstance(value := arguments.get(name), str)), None)


def _patch_changes(patch: str) -> list[Change]:
    """The patch format of OpenAI's models."""
    files: list[tuple[str, str, list[str]]] = []
    for line in _lines(patch):
        header, _, path = line.partition(": ")
        if header in _PATCH_HEADERS:
            files.append((header, path.strip(), [line]))
        elif files and not line.startswith("*** "):
            files[-1][2].append(line)
    return [
        Change(
            path,
            "\n".join(line[1:] for line in lines if line[:1] in " -"),
            "\n".join(line[1:] for line in lines if line[:1] in " +"),
            is_whole_file=header == _PATCH_HEADERS[0],
            creates=header == _PATCH_HEADERS[0],
            patch_lines=lines,
        )
        for header, path, lines in files
    ]


def _replacement(path: str, arguments: "Arguments") -> Change | None:
    for old_name, new_name in _REPLACEMENTS:
        if isinstance(old := arguments.get(old_name), str) and isinstance(new := arguments.get(new_name), str):
            return Change(path, old, new, creates=False if old else None)
    return None


def changes_in(arguments: "Arguments") -> list[Change]:
    """The changes that an edit's arguments describe, whichever harness wrote them. Paths are as the agent gave them."""
    path, edits = first_text(arguments, PATH_FIELDS) or "", arguments.get("edits")
    parts = [arguments, *(edit for edit in edits if isinstance(edit, dict))] if isinstance(edits, list) else [arguments]
    if replacements := [change for part in parts if (change := _replacement(path, part))]:
        return replacements
    if (content := first_text(arguments, _CONTENT_FIELDS)) is not None:
        former = first_text(arguments, [FORMER_CONTENT])
        return [Change(path, former or "", content, is_whole_file=True, creates=False if former else None)]
    if (fragment := first_text(arguments, _FRAGMENT_FIELDS)) is not None:
        return [Change(path, "", fragment)]
    return _patch_changes(first_text(arguments, _PATCH_FIELDS) or "") or ([Change(path, "", "")] if path else [])


def line_counts(diff: "Sequence[str]") -> tuple[int, int]:
    """Lines added and removed."""
    signs = [line[:1] for line in diff]
    return signs.count("+"), signs.count("-")


def lines_by_file(changes: "Sequence[Change]") -> dict[str, tuple[int, int]]:
    """Lines added and removed in each file whose text is known."""
    diffs: dict[str, list[str]] = {}
    for change in changes:
        diffs.setdefault(change.path, []).extend(change.diff())
    return {path: line_counts(diff) for path, diff in diffs.items() if diff}

"""The files that a command is seen to edit by hand. Only the working tree shows what a script writes."""

from axctl.shell.tokens import Segment
from axctl.shell.tools import program_start

_TYPING = ("echo", "printf", "cat", "sed", "awk", "jq")
_SCRIPT_OPTIONS = ("--expression", "--file")


class Write:
    def __init__(self, path: str, text: str | None, *, is_whole: bool) -> None:
        # `text` is None when the line does not give it.
        self.path, self.text, self.is_whole = path, text, is_whole


def writes_of(segment: Segment, previous: Segment | None) -> list[Write]:
    program, *arguments = segment.words[program_start(segment.words) :] or [""]
    program = program.rpartition("/")[2]
    found = [Write(path, None, is_whole=False) for path in _edited_in_place(program, arguments)]
    if program == "git" and arguments[:1] == ["rm"] and {"--cached", "-n", "--dry-run"}.isdisjoint(arguments):
        found += [Write(path, None, is_whole=False) for path in arguments[1:] if path[:1] != "-"]
    if program in _TYPING and not segment.is_piped_to:
        found += [Write(path, _typed(segment), is_whole=path not in segment.appends) for path in segment.writes]
    source = previous if segment.is_piped_to else segment
    if program == "tee" and source and (text := _typed(source)) is not None:
        found += [Write(path, text, is_whole="-a" not in arguments) for path in arguments if path[:1] != "-"]
    return [one for one in found if one.path not in ("", "{}", "+", ";") and not one.path.startswith("/dev/")]


def _typed(segment: Segment) -> str | None:
    if segment.words[0] in ("echo", "printf"):
        return " ".join(word for word in segment.words[1:] if word not in ("-e", "-n")).replace("\\n", "\n")
    return segment.heredoc if segment.words[0] in ("cat", "tee") else None


def _edited_in_place(program: str, arguments: list[str]) -> list[str]:
    """By `sed -i` or `perl -pi`."""
    if program not in ("sed", "gsed", "perl"):
        return []
    is_in_place = has_script = is_script = False
    plain: list[str] = []
    for word in arguments:
        if is_script:
            is_script = False
        elif word[:2] == "--":
            is_in_place |= word.startswith("--in-place")
            has_script |= word.startswith(_SCRIPT_OPTIONS)
            is_script = word in _SCRIPT_OPTIONS
        elif word[:1] == "-":
            letters = word[1:].partition(".")[0]
            is_in_place |= "i" in letters and letters[0] not in "MI"
            is_script = letters[-1:] in ("e", "f") and letters[0] not in "MI"
            has_script |= is_script
        elif word and not (word[0] == "." and not plain and not has_script):  # macOS has `-i ''` and `-i .bak`.
            plain.append(word)
    return plain[not has_script :] if is_in_place else []

"""Whether a prompt or a call is a rule's moment. Hooks and the replay both ask here.

A moment is plain data that `lessons.moments.parse` has accepted, with lists under `paths`, `run` and `prompt`.
"""

from axctl.checks import actions
from axctl.checks.globs import path_matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from axctl.checks.actions import Locate

    Moment = Mapping[str, list[str]]

_LONGEST_PROMPT = 50_000
# Scripts from here on put no spaces between words.
_FIRST_UNSPACED = "\u2e80"


def in_prompt(moments: "Mapping[str, Moment]", prompt: str) -> dict[str, str]:
    """The keys of the moments that a prompt sets off, each with the words that did."""
    text = " ".join(prompt[:_LONGEST_PROMPT].casefold().split())
    found = ((key, words) for key, one in moments.items() for words in one.get("prompt", ()) if _says(text, words))
    return _first(found)


def _says(text: str, words: str) -> bool:
    """Whole words only, unless a `*` ends them."""
    wanted = " ".join(words.casefold().removesuffix("*").split())
    start = text.find(wanted)
    while start >= 0:
        before, after = text[max(start - 1, 0) : start], text[start + len(wanted) :][:1]
        # `/review` is a command, and `src/review` or `/review/notes.md` a path.
        is_path = wanted[0] == "/" and (bool(before.strip()) or after == "/")
        if not (is_path or _joins(before, wanted[0]) or (words[-1] != "*" and _joins(wanted[-1], after))):
            return True
        start = text.find(wanted, start + 1)
    return False


def _joins(*characters: str) -> bool:
    return all((one.isalnum() or one == "_") and one < _FIRST_UNSPACED for one in characters)


def in_files(moments: "Mapping[str, Moment]", paths: "Iterable[str]", locate: "Locate") -> dict[str, str]:
    """For the absolute paths that a call reads or edits."""
    globs = {key: tuple(one["paths"]) for key, one in moments.items() if "paths" in one}
    files = [place[1] for place in map(locate, paths) if place] if globs else []
    return _first((key, file) for key in globs for file in files if path_matches(globs[key], file))


def in_command(moments: "Mapping[str, Moment]", command: str, cwd: str, locate: "Locate") -> dict[str, str]:
    """For what a shell line runs, and the files that it edits or prints: some agents have no other way to read one."""
    patterns = [(key, words) for key, one in moments.items() for words in one.get("run", ())]
    patterns = [(key, words) for key, words in patterns if actions.needle(words) in command]
    globs = {key: tuple(one["paths"]) for key, one in moments.items() if "paths" in one}
    done = actions.of_call(command, None, cwd, locate) if patterns or (globs and actions.may_edit(command)) else []
    runs = [one for one in done if isinstance(one, actions.Run)]
    found = _first((key, run.label) for run in runs for key, words in patterns if run.runs(words, through_runners=True))
    files = [one.file for one in done if isinstance(one, actions.Edit)]
    edited = _first((key, file) for key in globs for file in files if path_matches(globs[key], file))
    return (in_files(moments, _printed(command, cwd), locate) if globs else {}) | edited | found


def _printed(command: str, cwd: str) -> list[str]:
    from axctl.shell.commands import READ_PROGRAMS, file_arguments

    if not any(program in command for program in READ_PROGRAMS):
        return []
    from axctl.shell.directories import located, resolved

    reading = ((one.words, place) for one, place in located(command, cwd) if one.words[0] in READ_PROGRAMS)
    return [resolved(path, place) for words, place in reading for path in file_arguments(words)]


def _first(pairs: "Iterable[tuple[str, str]]") -> dict[str, str]:
    found: dict[str, str] = {}
    for key, value in pairs:
        found.setdefault(key, value)
    return found

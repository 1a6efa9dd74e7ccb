"""The shell stayed in a subdirectory, so a path from the root fails."""

from axctl.lessons.dry_run import Matcher, PastCall
from axctl.lessons.fixes.attempts import attempts
from axctl.lessons.fixes.fix_classes import is_plain_path
from axctl.lessons.fixes.sentences import code
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.mistakes import Mistakes, advice, commonest
from axctl.lessons.mining import Recurrence, Sighting

# They succeed, and print nothing, for a path that is not there.
_SILENT = ("git diff", "git log", "git show", "git status", "git ls-files", "echo")


class Subdirectory(Mistakes):
    def cause(self, hit: Sighting) -> str:
        return "stayed:"

    def word(self, group: Recurrence) -> Advice:
        folders = [hit.about.name for hit in group.hits]
        folder = commonest(folders)
        text = (
            f"The shell keeps its directory between commands: after a `cd` into a folder such as {code(folder)}, paths "
            "from the repository root fail. Use absolute paths, or keep the `cd` in a subshell."
        )
        matcher = Matcher(words=folder.partition("/")[0], accepts=_starts_again_from_the_root)
        return advice(group, "habit", text, matcher, example=folder, forms=folders, is_harmless=is_plain_path(folder))


def _starts_again_from_the_root(call: PastCall, _input: str) -> bool:
    """It runs in a folder, and opens a path that begins with that folder."""
    if not (call.cwd and call.cwd.startswith(f"{call.root}/")):
        return False
    top = call.cwd.removeprefix(f"{call.root}/").partition("/")[0]
    tried = (one for one in attempts(call.command or "", call.cwd) if one.name not in _SILENT)
    here = (one.words for one in tried if one.directory == call.cwd and one.words[:2] != ["git", "-C"])
    return any(word.removeprefix("./").startswith(f"{top}/") for words in here for word in words[1:])


KIND = Subdirectory("subdirectory", "stayed")

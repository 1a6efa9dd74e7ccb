"""Sessions keep trying to commit a path that git ignores."""

from axctl.lessons.fixes.gate import is_plain_path
from axctl.lessons.fixes.sentences import code
from axctl.lessons.kinds.mistakes import Habits, habit
from axctl.lessons.mining import Recurrence
from axctl.lessons.model import Candidate
from axctl.lessons.wording import error_trigger


class IgnoredPath(Habits):
    def word(self, group: Recurrence) -> Candidate:
        path = group.hits[0].about.name
        text = f"Git ignores {code(path)}, so `git add` of it fails; leave it out of commits unless the user asks."
        trigger = error_trigger(group.hits[0]) | {"words": ["git", "add"], "with": [path], "unless": [" -f", "--force"]}
        return habit(group, text, mistake=f"git add {path}", trigger=trigger, is_harmless=is_plain_path(path))


KIND = IgnoredPath("ignored_path", "ignored")

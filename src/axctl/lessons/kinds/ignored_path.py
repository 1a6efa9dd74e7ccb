"""Sessions keep trying to commit a path that git ignores."""

from axctl.lessons.dry_run import Matcher, exactly
from axctl.lessons.fixes.fix_classes import is_plain_path
from axctl.lessons.fixes.sentences import code
from axctl.lessons.gate import Advice
from axctl.lessons.kinds.mistakes import (
    Mistakes,
    advice,
    error_trigger,
)
from axctl.lessons.mining import Recurrence


class IgnoredPath(Mistakes):
    def word(self, group: Recurrence) -> Advice:
        path = group.hits[0].about.name
        text = f"Git ignores {code(path)}, so `git add` of it fails; leave it out of commits unless the user asks."
        form = {"words": ["git", "add", "**", f"*{exactly(path)}*"], "unless": [" -f", "--force"]}
        trigger, is_plain = error_trigger(group.hits[0]) | form, is_plain_path(path)
        return advice(
            group, "habit", text, Matcher([trigger]), mistake=f"git add {path}", trigger=trigger, is_harmless=is_plain
        )


KIND = IgnoredPath("ignored_path", "ignored")

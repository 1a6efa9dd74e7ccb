"""The failures that earlier sessions met, as ingest leaves them for the hook, and the words that tell of one.

The hook runs after every command, so this imports little, and reads an output only when it has a failure's words.
"""

from axctl.base import paths
from axctl.briefing import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Any

FOLDER = ("briefing", "failures")
DAYS = 30
FEWEST_SESSIONS = 2
MOST_CHARACTERS = 400
_LONGEST_SHOWN_NAME = 90
# With more new failures than this for each old one, the old are not what the agent is after.
_MOST_NEW_FOR_EACH_OLD = 2


class KnownFailure:
    def __init__(self, fields: "dict[str, Any]") -> None:
        self.name: str = fields["name"]
        self.kind: str = fields["kind"]
        self.file: str | None = fields["file"]
        # An output that lacks one of these cannot hold it.
        self.words: list[str] = fields["words"]
        # For each top-level session: when it first met it, its id, its thread, whether it had yet to edit,
        # and that day in words.
        self.met: list[tuple[str, str, str, bool, str]] = fields["met"]
        # The sessions and threads that wrote to the test, or to the file with the diagnostic.
        self.writers: list[str] = fields["writers"]
        # Whole sentences: whether it has passed since, and what was said. Either may be empty.
        self.outcome: str = fields["outcome"]
        self.said: str = fields["said"]
        # What was said holds only for an output with all of these.
        self.about: list[str] = fields.get("about", [])
        # How a test last failed, and whether `met` leaves out sessions in which it failed otherwise.
        self.complaints: list[str] = fields.get("complaints", [])
        self.has_other_ways: bool = fields.get("has_other_ways", False)

    def said_of(self, output: str) -> str:
        return self.said if all(word in output for word in self.about) else ""

    def is_written_by(self, path: str, text: str) -> bool:
        """Whether an edit of `path`, with this old and new text, works on the test or the file of the diagnostic."""
        return is_file(path, self.file) if self.file else self.kind == "test" and own_name(self.name) in text

    def goes_with(self, other: "KnownFailure") -> bool:
        """They first showed in the same runs, so they are most likely one trouble."""
        return len({one[0] for one in self.met} & {one[0] for one in other.met}) >= FEWEST_SESSIONS

    def met_by_others(self, own: "Collection[str]", oldest: str) -> "list[tuple[str, str, str, bool, str]]":
        return [one for one in self.met if one[0] >= oldest and one[1] not in own and one[2] not in own]


def are_alike(complaints: "Collection[str]", others: "Collection[str]") -> bool:
    """One test can fail for many causes. An output that was cut may no longer show which."""
    return not complaints or not others or any(one in others for one in complaints)


def path_of(place: str) -> str:
    return paths.data(*FOLDER, f"{journal.file_name(place)}.json")


def own_name(test: str) -> str:
    """A test's name without its file and suites, as its source has it."""
    for separator in (" > ", " \u203a ", "::", "#"):
        test = test.rpartition(separator)[2]
    test = test.partition(" (")[0].removesuffix("()").removesuffix("\u2026").removeprefix("test ")
    return test if " " in test else test.rpartition(".")[2]


def is_file(path: str, ending: str) -> bool:
    return f"/{path}".endswith(f"/{ending}")


def worth_telling(
    known: "Sequence[KnownFailure]", output: str, own: "Collection[str]", oldest: str, told: "Collection[str]"
) -> "list[KnownFailure]":
    """Those in a failed run, the best first. `own` is this session's id and the names of its thread."""
    from axctl.shell.failure_names import complaints, named_failures

    names = {failure.name for failure in named_failures(output)}
    old = [one for one in known if one.name in names]
    if any(one.complaints for one in old):
        now = complaints(output)
        old = [one for one in old if are_alike(one.complaints, now)]
    if len(names) - len(old) > _MOST_NEW_FOR_EACH_OLD * len(old):
        return []
    heard = [one for one in known if one.name in told]
    found = [
        one
        for one in old
        if not any(one.name == other.name or one.goes_with(other) for other in heard)
        and len(one.met_by_others(own, oldest)) >= FEWEST_SESSIONS
        and not any(writer in own for writer in one.writers)
    ]
    found.sort(key=lambda one: (not one.said_of(output), not one.outcome, -len(one.met_by_others(own, oldest))))
    # A count alone says neither that it still stands nor what helps.
    return found if found and (found[0].outcome or found[0].said_of(output)) else []


def hint_text(failures: "Sequence[KnownFailure]", output: str, session_id: str, oldest: str) -> str:
    """Facts about the first. A sentence that does not fit is left out whole."""
    from axctl.base.text import one_line

    first = failures[0]
    met = first.met_by_others([session_id], oldest)
    name, untouched = one_line(first.name.replace("`", "'"), _LONGEST_SHOWN_NAME), sum(one[3] for one in met)
    text = f"ax: `{name}` {'also failed' if first.kind == 'test' else 'was also met'}"
    text += f"{' like this' * first.has_other_ways} in {len(met)} earlier sessions since {met[0][4]}"
    text += f", in {untouched} of them before any edit." if untouched else "."
    more = f"Earlier sessions met {len(failures) - 1} more of this run's failures." if failures[1:] else ""
    for sentence in filter(None, (first.outcome, first.said_of(output), more)):
        if len(text) + 1 + len(sentence) <= MOST_CHARACTERS:
            text += f" {sentence}"
    return text

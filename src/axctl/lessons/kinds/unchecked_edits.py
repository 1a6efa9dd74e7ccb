"""Sessions edit code and stop without running the project's check."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, partial

from axctl.base.file_kinds import is_documentation
from axctl.base.safety import risk
from axctl.lessons.members import Sessions
from axctl.lessons.model import Candidate, History, Measure
from axctl.lessons.practices import Choice, Practice, Tally
from axctl.shell.commands import check_kind_of, check_segments
from axctl.store.database import Store

_LEAST_SHARE = 0.3
_LONGEST_COMMAND = 100
_WHOLE_PROJECT = (".", "./...", "...")
# A run with any other flag may leave tests out, or run none.
_PLAIN_FLAGS = ("-m", "-q", "-v", "--quiet", "--verbose", "--all", "--workspace", "--run")
_UNCHECKED = "SELECT session_id FROM verification_gap WHERE gap IN ('never', 'not_after_last_edit')"
_EDITED = "SELECT DISTINCT root_id, path FROM member JOIN file_use ON session_id = member.id AND relation = 'edited'"
_PASSED_CHECKS = """
    SELECT DISTINCT root_id, command FROM session JOIN tool_call ON session_id = session.id
    WHERE repository_id = ? AND check_kind NOT NULL AND status = 'ok' AND NOT is_failure
    ORDER BY started_at DESC LIMIT 200"""


def _checks_everything(words: list[str]) -> bool:
    """Not one file, one folder, one named test or one part such as `test:unit`."""
    narrowing = (word for word in words[1:] if word.startswith("-") or any(mark in word for mark in "./:="))
    return all(word in (*_WHOLE_PROJECT, *_PLAIN_FLAGS) for word in narrowing)


def check_command(store: Store, repository_id: str | None) -> str | None:
    """The check of the whole project that passed in most of its recent sessions, as they typed it. Tests come first."""
    runs: dict[tuple[bool, str], set[str]] = defaultdict(set)
    for root_id, line in store.rows(_PASSED_CHECKS, (repository_id,)):
        for words in (segment.words for segment in check_segments(line)):
            command = shlex.join(words)
            if _checks_everything(words) and len(command) <= _LONGEST_COMMAND and not risk(command):
                runs[check_kind_of(words) == "test", command].add(root_id)
    ranked = sorted(runs, key=lambda run: (not run[0], -len(runs[run]), len(run[1]), run[1]))
    return ranked[0][1] if ranked else None


def advice(command: str | None) -> str:
    check = f"`{command}`" if command else "the project's tests"
    return f"After your last edit to code, run {check} and fix what fails before you say that the work is done."


class UncheckedEdits(Practice):
    name = "unchecked_edits"

    def read(self, store: Store, root_ids: list[str]) -> Measure:
        editors = {root for root, path in Sessions(store, root_ids).rows(_EDITED) if not is_documentation(path)}
        unchecked = set(store.column(_UNCHECKED)).intersection(root_ids)
        return Measure(editors | unchecked, Counter(unchecked))

    def observe(self, history: History) -> Sequence[Choice]:
        choices = self.choices(history.store, "Edited code, and ran no check after the last edit.")
        commands = cache(partial(check_command, history.store))
        for choice in choices:
            choice.subject = commands(choice.repository_id) if choice.is_lapse else None
        return choices

    def word(self, group: Tally) -> Candidate | None:
        latest = group.lapses[-1]
        if len(group.lapses) < _LEAST_SHARE * group.sessions or not latest.subject:
            return None
        return Candidate(
            text=advice(latest.subject),
            kind="habit",
            key="verification-gap",
            repository_id=latest.repository_id,
            evidence=group.lapses,
        )


KIND = UncheckedEdits()

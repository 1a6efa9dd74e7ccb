"""Sessions edit on the default branch, in a repository where most work on another."""

import json
from collections import Counter
from collections.abc import Sequence

from axctl.lessons.members import Sessions
from axctl.lessons.model import Candidate, History, Measure
from axctl.lessons.practices import Choice, Practice, Tally
from axctl.store import marks
from axctl.store.database import Store

_GIVEN = "(SELECT value FROM json_each(:ids))"
_NOTE_BRANCHES = f"""
    DELETE FROM edit_branch WHERE session_id IN {_GIVEN};
    INSERT OR IGNORE INTO edit_branch
    SELECT session.id, coalesce(turn.branch, session.branch) FROM session
    CROSS JOIN file_use AS use ON use.session_id = session.id AND use.relation = 'edited'
        AND +use.repository_id = session.repository_id
    CROSS JOIN tool_call_row AS call ON call.id = call_id AND call.session_id = session.id
    LEFT JOIN turn_row AS turn ON turn.session_id = session.id AND turn.seq = call.turn_seq
    WHERE session.id IN {_GIVEN} AND coalesce(turn.branch, session.branch) NOT NULL"""
# Of each session that edited files: the branch that it was on, and whether that is the default one.
_BRANCHES = """
    SELECT DISTINCT member.root_id, edit_branch.branch,
        coalesce(edit_branch.branch = default_branch, edit_branch.branch IN ('main', 'master', 'trunk'))
    FROM member JOIN edit_branch ON session_id = member.id JOIN session ON session.id = member.id
    JOIN repository ON repository.id = repository_id"""


def note_branches(store: Store) -> None:
    with marks.changed_sessions(store, "edit-branches") as changed, store.transaction():
        store.run(_NOTE_BRANCHES, {"ids": json.dumps(changed)})


class DefaultBranch(Practice):
    name = "default_branch"

    def read(self, store: Store, root_ids: list[str]) -> Measure:
        edits = Sessions(store, root_ids).rows(_BRANCHES)
        return Measure({row[0] for row in edits}, Counter(root for root, _, is_default in edits if is_default))

    def observe(self, history: History) -> Sequence[Choice]:
        choices = self.choices(history.store, "Edited on the default branch.")
        edits = Sessions(history.store, [one.root_id for one in choices]).rows(_BRANCHES)
        names = {root: branch for root, branch, is_default in edits if is_default}
        for choice in choices:
            choice.subject = names.get(choice.root_id)
        return choices

    def word(self, group: Tally) -> Candidate | None:
        # Where most sessions edit on the default branch, that is how the project works.
        if 2 * len(group.lapses) >= group.sessions:
            return None
        return Candidate(
            text=f"Work here goes on a branch ({group.sessions - len(group.lapses)} of the {group.sessions} sessions "
            f"that edited used one). If you are on `{group.lapses[-1].subject}`, run `git switch -c <topic>` before "
            "the first edit.",
            kind="habit",
            key="default-branch-edit",
            repository_id=group.lapses[0].repository_id,
            evidence=group.lapses,
        )


KIND = DefaultBranch()

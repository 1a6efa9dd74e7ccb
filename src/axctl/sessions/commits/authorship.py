"""Whose edits a commit holds, when no command says. Sessions that ran side by side often touched the same files."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Unclaimed(NamedTuple):
    sha: str
    ts: str
    # Git rounds its times down, so an edit up to this late may be in it.
    latest: str
    files: set[str]
    # The checkout whose reflog has it.
    checkout_id: str | None
    # The branches of the pull request that its subject names.
    branches: set[str]
    is_by_colleague: bool


@dataclass
class Editor:
    id: str
    branch: str | None
    # No later commit can be its own.
    last: str
    # Where the files that it edited are.
    checkout_ids: set[str | None] = field(default_factory=set)
    # When it edited each file, and when it last had each committed.
    edits: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    committed: dict[str, str] = field(default_factory=dict)

    def uncommitted(self, commit: Unclaimed) -> dict[str, str]:
        """The commit's files that held edits of this session at the time, each with its latest."""
        files = commit.files & self.edits.keys()
        latest = {file: max((ts for ts in self.edits[file] if ts <= commit.latest), default="") for file in files}
        return {file: ts for file, ts in latest.items() if ts > self.committed.get(file, "")}

    def could_have_made(self, commit: Unclaimed) -> bool:
        is_elsewhere = commit.checkout_id not in (None, *self.checkout_ids)
        is_other_branch = commit.branches and self.branch and self.branch not in commit.branches
        return commit.ts <= self.last and not is_elsewhere and not is_other_branch


def _makers(commit: Unclaimed, editors: Iterable[Editor]) -> list[Editor]:
    """The session that explains most of the commit, and those that left other files of it in the same checkout."""
    claims = [(one, files) for one in editors if one.could_have_made(commit) and (files := one.uncommitted(commit))]
    claims.sort(key=lambda claim: (len(claim[1]), max(claim[1].values()), claim[0].id), reverse=True)
    makers: list[Editor] = []
    explained: set[str] = set()
    for editor, files in claims:
        if files.keys() - explained and editor.checkout_ids & claims[0][0].checkout_ids:
            makers.append(editor)
            explained |= files.keys()
    return [] if commit.is_by_colleague and explained != commit.files else makers


def by_files(commits: list[Unclaimed], editors: dict[str, Editor], known: dict[str, list[str]]) -> set[tuple[str, str]]:
    """Session ids and shas. `known` has the sessions of the commits that are linked already."""
    by_file: defaultdict[str, list[str]] = defaultdict(list)
    for editor in editors.values():
        for file in editor.edits:
            by_file[file].append(editor.id)
    links = set()
    for commit in sorted(commits, key=lambda commit: (commit.ts, commit.sha)):
        if commit.sha in known:
            makers = [editors[one] for one in known[commit.sha] if one in editors]
        else:
            makers = _makers(commit, map(editors.__getitem__, {one for file in commit.files for one in by_file[file]}))
            links |= {(maker.id, commit.sha) for maker in makers}
        for maker in makers:
            maker.committed |= maker.uncommitted(commit)
    return links

"""Which edit wrote each line. Content decides; git says how late the edit can be, and what the file was called."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import cache

from axctl.base import clock
from axctl.memory.why import checkout
from axctl.memory.why.checkout import Blamed, Revision
from axctl.memory.why.edits import Archive, RecordedEdit
from axctl.memory.why.matching import Alphabet, Match, Matcher, Tokens, split_lines

# In letters. Files share boilerplate, so only a long run shows that text came from another.
_MOVED_RUN = 40
# Git keeps whole seconds.
_SLACK = timedelta(seconds=2)
_MOST_GONE, _MOST_SESSIONS, _MOST_COMMITS_OPENED = 20, 10, 25
# Asking git for former names walks the whole history, and a commit can have thousands of files.
_MOST_FOLLOWED = 20
_FEW_LINES = 20
_TELLING_LINE = 16
_WORD = re.compile(r"\w{3,}")


@cache
def _just_after(ts: str) -> str:
    return clock.stamp(clock.parse(ts) + _SLACK)


def _latest(revision: Revision | None) -> str:
    """No later edit can have written a line of this commit."""
    return _just_after(max(revision.authored_at, revision.committed_at)) if revision else "~"


def _telling_texts(lines: Sequence[str], wanted: Iterable[int]) -> set[str]:
    """The long lines at or near some lines. A block that moved has some of them as they were."""
    near = {index for line in wanted for index in range(max(0, line - 2), min(len(lines), line + 3))}
    return {text for index in near if len(text := lines[index].strip()) >= _TELLING_LINE}


def _was_taken_back(line: str, edit: RecordedEdit, edits: Sequence[RecordedEdit], until: str) -> bool:
    """Whether its session took the line out again, so that someone else has put it back."""
    if len(text := line.strip()) < _TELLING_LINE:
        return False
    own = [one.change for one in edits if one.session_id == edit.session_id and edit.ts <= one.ts <= until]
    gained = (change.new.count(text) - change.old.count(text) for change in own)
    return list(filter(None, gained)) == [1, -1]


class Tracer:
    def __init__(self, archive: Archive, root: str) -> None:
        self._archive, self._root, self._alphabet = archive, root, Alphabet()
        self._makers = cache(lambda sha: set(archive.sessions_of(sha)))
        self._tokens_before = cache(self._read_before)
        self._followed = 0
        self._gone = cache(self._files_gone)
        self._removed: dict[str | None, dict[str, set[str]]] = {}

    def _read_before(self, sha: str | None, file: str) -> str:
        """The file as it was before a commit, and all that edits wrote in it."""
        texts = [checkout.content(self._root, f"{sha}^" if sha else "HEAD", file) or ""]
        texts += [edit.change.new for edit in self._archive.edits(file)]
        return " ".join(Tokens(split_lines(text), self._alphabet).text for text in texts)

    def _files_gone(self, sha: str | None) -> list[str]:
        """Those that a commit's sessions edited, and may have renamed before git saw them."""
        sessions = self._makers(sha) if sha else self._archive.latest_sessions(_MOST_SESSIONS)
        edited = self._archive.files_edited_by(sessions)
        return [file for file in edited if not os.path.lexists(os.path.join(self._root, file))][:_MOST_GONE]

    def trace(self, file: str, lines: Sequence[str], blamed: Mapping[int, Blamed]) -> dict[int, RecordedEdit]:
        """The edit behind each blamed line that has one: in this file, under a former name, or moved from another."""
        names = {file, *(name for one in blamed.values() for name in one.names)}
        blamed = {line: one for line, one in blamed.items() if _latest(one.revision) >= self._archive.started_at}
        found = self._among(self._edits_of(names), file, lines, blamed)

        def rest() -> dict[int, Blamed]:
            return {line: one for line, one in blamed.items() if line not in found}

        if self._followed < _MOST_FOLLOWED and any(_WORD.search(lines[line]) for line in rest()):
            self._followed += 1
            former = set(checkout.former_names(self._root, file)) - names
            found |= self._among(self._edits_of(former), file, lines, rest())
        return found | self._moved(file, lines, rest(), names)

    def _moved(
        self, file: str, lines: Sequence[str], blamed: Mapping[int, Blamed], names: set[str]
    ) -> dict[int, RecordedEdit]:
        """Lines that another file lost as this one gained them."""
        by_commit: defaultdict[str | None, dict[int, Blamed]] = defaultdict(dict)
        for line, one in blamed.items():
            by_commit[one.revision.sha if one.revision else None][line] = one
        texts = {sha: some for sha, own in by_commit.items() if (some := _telling_texts(lines, own))}
        shas = sorted(texts, key=lambda sha: -len(texts[sha]))[:_MOST_COMMITS_OPENED]
        self._removed |= checkout.removed_lines(self._root, [sha for sha in shas if sha not in self._removed])
        found: dict[int, RecordedEdit] = {}
        for sha in shas:
            donors = {name for name, removed in self._removed[sha].items() if not removed.isdisjoint(texts[sha])}
            edits = self._edits_of({*donors, *self._gone(sha)} - names)
            edits = [edit for edit in edits if not texts[sha].isdisjoint(map(str.strip, edit.change.new.split("\n")))]
            found |= self._among(edits, file, lines, by_commit[sha], _MOVED_RUN)
        return found

    def _edits_of(self, files: set[str]) -> list[RecordedEdit]:
        return [edit for file in sorted(files) for edit in self._archive.edits(file)]

    def _among(
        self,
        edits: list[RecordedEdit],
        file: str,
        lines: Sequence[str],
        blamed: Mapping[int, Blamed],
        least_letters: int = 0,
    ) -> dict[int, RecordedEdit]:
        latest = {line: _latest(one.revision) for line, one in blamed.items()}
        last = max(latest.values(), default="")
        edits = recorded = [edit for edit in edits if edit.ts <= last] if blamed else []
        words = [_WORD.findall(lines[line]) for line in blamed]
        if len(words) <= _FEW_LINES and all(words):
            edits = [edit for edit in edits if any(word in edit.change.new for some in words for word in some)]
        if not edits:
            return {}
        commit_times = self._archive.commit_times(file)

        def was_there(line: int, tokens: str) -> bool:
            revision, names = blamed[line]
            return tokens in self._tokens_before(revision and revision.sha, names[-1])

        matcher = Matcher(lines, list(blamed), was_there, self._alphabet)
        best: dict[int, tuple[tuple[object, ...], RecordedEdit]] = {}
        # Sessions that are tried again, or run side by side, repeat their edits.
        known: dict[tuple[str, str, bool], list[Match]] = {}
        for edit in edits:
            if (key := (edit.change.old, edit.change.new, edit.replaces_all)) not in known:
                known[key] = list(matcher.matches(edit.change, replaces_all=edit.replaces_all))
            next_commit = commit_times[bisect_left(commit_times, edit.ts) :][:1]
            for line, letters, is_telling in known[key]:
                revision = blamed[line].revision
                if edit.ts > latest[line] or letters < least_letters:
                    continue
                is_maker = self._is_maker(edit, blamed[line])
                if is_telling or is_maker:
                    # A rebase keeps the time when the work was first committed.
                    is_in_time = not revision or edit.ts <= _just_after(revision.authored_at)
                    is_fresh = not next_commit or (revision is not None and next_commit[0] >= revision.authored_at)
                    sureness = (is_telling, is_in_time, is_fresh, not edit.is_blind, is_maker)
                    rank = (*sureness, letters, edit.ts, edit.call_seq)
                    if line not in best or rank > best[line][0]:
                        best[line] = rank, edit
        return {
            line: edit
            for line, (_, edit) in best.items()
            if self._is_maker(edit, blamed[line]) or not _was_taken_back(lines[line], edit, recorded, latest[line])
        }

    def _is_maker(self, edit: RecordedEdit, blamed: Blamed) -> bool:
        return blamed.revision is not None and edit.session_id in self._makers(blamed.revision.sha)

"""Why is this line so? From lines to their commits, to the edits that wrote them, to the requests behind those."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import Annotated, NamedTuple

from axctl.base.questions import Asked
from axctl.base.steps import NextStep, step
from axctl.base.text import counted
from axctl.memory.why import checkout, targets
from axctl.memory.why.authorship import Tracer
from axctl.memory.why.checkout import Blamed, Revision, Version
from axctl.memory.why.edits import Archive, RecordedEdit
from axctl.memory.why.reasons import Conversations
from axctl.memory.why.targets import AskedLines, OfCommit
from axctl.sessions.pull_requests import PullRequestLink, pull_request_links
from axctl.store.database import Store
from axctl.store.lookup import repository_at
from axctl.store.scope import of_repository

_MOST_VERSIONS = 20
_MOST_LINES_FOR_AGENT = 5
_MOST_LINKED = 3
_SESSION = """
    SELECT source, label, coalesce((SELECT model FROM turn_row WHERE session_id = ?1 AND seq = ?2), model)
    FROM session WHERE id = ?1"""
_LINKED = f"""
    SELECT session_id, label AS summary, confidence FROM produced JOIN session ON id = session_id
    WHERE produced.repository_id = ? AND sha = ? AND confidence != 'low'
    ORDER BY confidence, started_at DESC LIMIT {_MOST_LINKED}"""


@dataclass(frozen=True)
class TracedLine:
    file: str
    line: int
    text: str
    commit: str | None
    # These three are null unless an edit matches.
    session_id: str | None
    turn_seq: int | None
    request: str | None
    # Its place in `origins`, unless the limit left that out.
    origin: int | None


@dataclass(frozen=True)
class Span:
    file: str
    first: int
    last: int


@dataclass(frozen=True)
class LinkedSession:
    session_id: str
    summary: str | None
    confidence: str


@dataclass(frozen=True)
class WritingEdit:
    session_id: str
    turn_seq: int
    ts: str | None
    source: str
    model: str | None
    summary: str | None
    # As in `reasons.Reasons`.
    request: str | None
    go_ahead: str | None
    context: str | None
    said: str | None
    concluded: str | None


@dataclass(frozen=True)
class Origin:
    """Lines with one commit and one request."""

    spans: list[Span]
    line_count: int
    # The first few of them.
    code: list[str]
    commit: str | None
    subject: str | None
    author: str | None
    authored_at: str | None
    pull_request: int | None
    edit: WritingEdit | None
    # Where no edit matches: the sessions that made the commit, which may not have written these lines.
    commit_sessions: list[LinkedSession]
    # The lines are older than a shallow clone's history, so their commit is not known.
    is_before_clone: bool


@dataclass(frozen=True)
class Why:
    target: str
    # None for a commit.
    file: str | None
    line_count: int
    traced_count: int
    origins: list[Origin]
    origin_count: int
    # What the lines were before, newest first.
    earlier: list[Origin]
    lines: list[TracedLine]
    notes: list[str]
    next: list[NextStep]


def commit_sessions(store: Store, repository_id: str | None, sha: str | None) -> list[LinkedSession]:
    """It needs no checkout, so it answers for a commit that git no longer has."""
    return store.all(LinkedSession, _LINKED, (repository_id, sha))


class _Line(NamedTuple):
    file: str
    number: int
    text: str
    revision: Revision | None
    edit: RecordedEdit | None


class _Group(NamedTuple):
    revision: Revision | None
    lines: list[_Line]
    edit: WritingEdit | None


class _Inquiry:
    def __init__(self, store: Store, root: str) -> None:
        self._store, self._root, self._repository_id = store, root, repository_at(store, root)
        self._tracer = Tracer(Archive(store, self._repository_id), root)
        self._conversations = Conversations(store)
        self._request = cache(self._conversations.request)
        self._shallow_ends = checkout.shallow_ends(root)
        self.notes: list[str] = []
        if not store.value("SELECT 1 FROM session WHERE repository_id = ? LIMIT 1", (self._repository_id,)):
            self.notes.append("No session of this repository is recorded. Run `ax ingest`.")

    def _traced(self, file: str, lines: list[str], blamed: dict[int, Blamed], first_line: int = 1) -> Iterator[_Line]:
        edits = self._tracer.trace(file, lines, blamed) if blamed else {}
        for index, (revision, _) in sorted(blamed.items()):
            yield _Line(file, index + first_line, lines[index], revision, edits.get(index))

    def of_stretch(self, stretch: AskedLines) -> list[_Line]:
        _, file, lines, first, last = stretch
        if last > len(lines):
            self.notes.append(f"{file} ends at line {(last := len(lines))}.")
        blamed = checkout.blame(self._root, file, first, last) if lines else {}
        if blamed is None:
            self.notes.append(f"Git has no history of {file}, so its lines are matched by content alone.")
            blamed = dict.fromkeys(range(first - 1, last), Blamed(None, (file,)))
        return list(self._traced(file, lines, blamed))

    def of_version(self, version: Version) -> Iterator[_Line]:
        blamed = dict.fromkeys(version.added, Blamed(version.revision, version.names))
        return self._traced(version.names[0], targets.redacted(version.lines), blamed, version.first_line)

    def of_commit(self, revision: Revision) -> list[_Line]:
        if self.is_cut(revision):
            self.notes.append("This shallow clone lacks the commit's parent, so it cannot tell what the commit added.")
            return []
        return [line for version in checkout.added_by(self._root, revision.sha) for line in self.of_version(version)]

    def earlier(self, stretch: AskedLines, current: list[_Line]) -> list[_Group]:
        last = min(stretch.last, len(stretch.lines))
        versions = checkout.versions(self._root, stretch.file, stretch.lines, stretch.first, last, _MOST_VERSIONS)
        kept = {(line.revision, line.text) for line in current}
        lines = (line for one in versions for line in self.of_version(one))
        return self.grouped([line for line in lines if (line.revision, line.text) not in kept])

    def is_cut(self, revision: Revision | None) -> bool:
        return revision is not None and revision.sha in self._shallow_ends

    def sha(self, revision: Revision | None) -> str | None:
        return revision.sha if revision and not self.is_cut(revision) else None

    def grouped(self, lines: list[_Line]) -> list[_Group]:
        groups: dict[object, list[_Line]] = {}
        for line in lines:
            request = line.edit and self._request(line.edit.session_id, line.edit.turn_seq)
            key = (line.revision, line.edit and line.edit.session_id, request and request.seq)
            groups.setdefault(key, []).append(line)
        return [_Group(group[0].revision, group, self._writing_edit(group)) for group in groups.values()]

    def _writing_edit(self, lines: list[_Line]) -> WritingEdit | None:
        """The edit that wrote most of some lines."""
        edits = Counter((line.edit.session_id, line.edit.turn_seq, line.edit.ts) for line in lines if line.edit)
        if not edits:
            return None
        [((session_id, turn_seq, ts), _)] = edits.most_common(1)
        [(source, summary, model)] = self._store.rows(_SESSION, (session_id, turn_seq))
        reasons = self._conversations.reasons(session_id, turn_seq, lines[0].file, (line.text for line in lines))
        return WritingEdit(session_id, turn_seq, ts or None, source, model, summary, *reasons)

    @cached_property
    def _pull_requests(self) -> list[PullRequestLink]:
        return pull_request_links(self._store, of_repository(self._repository_id))

    def _opened_after(self, edit: WritingEdit) -> int | None:
        own = (link for link in self._pull_requests if link.session_id == edit.session_id and link.is_opened)
        return next((link.number for link in own if (link.ts or "") >= (edit.ts or "")), None)

    def origins(self, groups: list[_Group]) -> list[Origin]:
        revisions = [group.revision for group in groups]
        merged = checkout.pull_requests(self._root, [one for one in revisions if one and not self.is_cut(one)])
        found = []
        for blamed, lines, edit in groups:
            revision, sha = None if self.is_cut(blamed) else blamed, self.sha(blamed)
            origin = Origin(
                spans=_spans(lines),
                line_count=len(lines),
                code=[line.text[:200] for line in lines if line.text.strip()][:3],
                commit=sha,
                subject=revision and targets.redacted([revision.subject])[0],
                author=revision and revision.author,
                authored_at=revision and revision.authored_at,
                pull_request=merged.get(sha or "") or (self._opened_after(edit) if edit and blamed else None),
                edit=edit,
                commit_sessions=[] if edit else commit_sessions(self._store, self._repository_id, sha),
                is_before_clone=self.is_cut(blamed),
            )
            found.append(origin)
        return found


def _spans(lines: list[_Line]) -> list[Span]:
    runs = groupby(enumerate(lines), key=lambda one: (one[1].file, one[1].number - one[0]))
    return [Span(run[0].file, run[0].number, run[-1].number) for run in ([line for _, line in one] for _, one in runs)]


def why(
    store: Store,
    target: Annotated[str, Asked("FILE:LINE, FILE:FIRST-LAST, a file, or a commit.")],
    *,
    history: Annotated[bool, Asked("Add the earlier versions of those lines.")] = False,
    limit: Annotated[int, Asked("Requests to explain; those behind the most lines.")] = 10,
    directory: str,
    for_agent: bool = False,
) -> Why:
    """An agent gets `lines` only where they are few, since `origins` says the same in fewer words."""
    subject = targets.resolve(target, directory)
    inquiry = _Inquiry(store, subject.root)
    lines = inquiry.of_commit(subject.revision) if isinstance(subject, OfCommit) else inquiry.of_stretch(subject)
    groups = inquiry.grouped(lines)
    largest = sorted(range(len(groups)), key=lambda index: (not groups[index].edit, -len(groups[index].lines)))
    places = {index: place for place, index in enumerate(sorted(largest[:limit]))}
    origins = inquiry.origins([groups[index] for index in places])

    earlier = inquiry.earlier(subject, lines)[:limit] if history and lines and isinstance(subject, AskedLines) else []
    if history and not earlier:
        has_lines = isinstance(subject, AskedLines)
        inquiry.notes.append("Git has no earlier version." if has_lines else "--history is for lines, not a commit.")
    if cut := sum(inquiry.is_cut(line.revision) for line in lines):
        inquiry.notes.append(
            f"This is a shallow clone, and the commit of {counted(cut, 'line')} is not in it. "
            "`git fetch --unshallow` brings the rest."
        )
    if isinstance(subject, OfCommit) and not lines and not inquiry.is_cut(subject.revision):
        inquiry.notes.append("The commit adds no line of text.")
        origins = inquiry.origins([_Group(subject.revision, [], None)])

    requests = {line[:2]: (group.edit, places.get(at)) for at, group in enumerate(groups) for line in group.lines}
    traced = []
    for line in () if for_agent and len(lines) > _MOST_LINES_FOR_AGENT else lines:
        edit, place = requests[line[:2]]
        session_id, turn_seq = (line.edit.session_id, line.edit.turn_seq) if line.edit else (None, None)
        sha = inquiry.sha(line.revision)
        request = edit.request if edit else None
        traced.append(TracedLine(line.file, line.number, line.text, sha, session_id, turn_seq, request, place))
    return Why(
        target=target,
        file=subject.file if isinstance(subject, AskedLines) else None,
        line_count=len(lines),
        traced_count=sum(line.edit is not None for line in lines),
        origins=origins,
        origin_count=len(groups),
        earlier=inquiry.origins(earlier),
        lines=traced,
        notes=inquiry.notes,
        next=list(
            _next_steps(target, origins, len(groups), offers_history=isinstance(subject, AskedLines) and not history)
        ),
    )


def _next_steps(target: str, origins: list[Origin], count: int, *, offers_history: bool) -> Iterator[NextStep]:
    for edit in [origin.edit for origin in origins if origin.edit][:1]:
        yield step("Read the conversation", "sessions show", edit.session_id, turn=edit.turn_seq)
    if count > len(origins):
        yield step("Explain every line", "why", target, limit=count)
    elif offers_history and origins:
        yield step("Go back through earlier versions", "why", target, history=True)

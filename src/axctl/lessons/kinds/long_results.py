"""One command or file keeps filling the context. It is measured in tokens per session."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from axctl.costs.call_names import LARGE_READ, about, call_name, narrower, pipelines
from axctl.costs.summary import BYTES_PER_TOKEN
from axctl.lessons.fixes.attempts import only_looks
from axctl.lessons.model import Candidate, Evidence, History, Lesson, Measure
from axctl.store.database import Store

_LEAST_SESSIONS = 3
_LEAST_TOKENS = 50_000
_MOST_PER_REPOSITORY = 2
_ROOTS = "root_id IN (SELECT value FROM json_each(:roots))"
_LONG = f"""
    SELECT call.id, call.session_id, root_id, session.repository_id, source, ifnull(call.ts, ''), turn_seq,
        output_length / {BYTES_PER_TOKEN}, kind, name, command_norm, command,
        (SELECT iif(count(*) = 1, file, NULL) FROM file_use WHERE file_use.session_id = call.session_id
            AND relation = 'read_file' AND call_id = call.id)
    FROM tool_call AS call JOIN session ON session.id = call.session_id
    WHERE output_length >= {LARGE_READ * BYTES_PER_TOKEN} AND kind IN ('shell', 'read')
        AND session.repository_id NOT NULL AND {{}} ORDER BY call.ts, call.id"""
_AT_WORK = f"SELECT DISTINCT root_id FROM session WHERE {_ROOTS} AND tool_calls > 0"


class LongResult(Evidence, kw_only=True):
    # `file:PATH` or `command:NAME`.
    subject: str
    tokens: int


def _long_results(store: Store, root_ids: list[str] | None = None) -> Iterator[LongResult]:
    sql = _LONG.format("true" if root_ids is None else _ROOTS)
    for *where, turn_seq, tokens, kind, tool, norm, command, file in store.rows(sql, {"roots": json.dumps(root_ids)}):
        source, name = call_name(kind, tool, norm, command, file)
        is_own_file = source == "file" and not os.path.isabs(name)
        # Of a chain, nothing says which part printed it.
        is_loud = source == "command" and "&&" not in name and not _prints_what_was_asked(name, command or "")
        if (is_own_file or is_loud) and name.isprintable() and "`" not in name:
            quote = f"{name}: about {about(tokens)}"
            yield LongResult(
                *where, ref=where[0], turn_seq=turn_seq, quote=quote, subject=f"{source}:{name}", tokens=tokens
            )


def _prints_what_was_asked(name: str, line: str) -> bool:
    """The output of a search or a diff is the purpose of the call, so advice to want less of it is empty."""
    return only_looks(name) or any("diff" in words[:3] for words in pipelines(line))


def _tokens(results: Iterable[LongResult]) -> int:
    return sum(one.tokens for one in results)


def _of_lesson(store: Store, lesson: Lesson, root_ids: list[str]) -> list[LongResult]:
    return [one for one in _long_results(store, root_ids) if one.subject == lesson.key.partition(":")[2]]


def tokens_per_session(store: Store, lesson: Lesson | None, root_ids: list[str]) -> int | None:
    """What the long results added to these sessions, on average. None for a lesson of another kind."""
    is_own = lesson and lesson.mined_by == LongResults.name and root_ids
    return _tokens(_of_lesson(store, lesson, root_ids)) // len(root_ids) if lesson and is_own else None


class LongResults:
    name = "long_results"

    def observe(self, history: History) -> Sequence[LongResult]:
        return list(_long_results(history.store))

    def group(self, seen: Sequence[LongResult]) -> Iterator[list[LongResult]]:
        """Only the largest of each repository, so that they do not crowd out other suggestions."""
        subjects: dict[str, dict[str, list[LongResult]]] = defaultdict(lambda: defaultdict(list))
        for one in seen:
            subjects[one.repository_id][one.subject].append(one)
        for own in subjects.values():
            common = [group for group in own.values() if len({one.root_id for one in group}) >= _LEAST_SESSIONS]
            largest = sorted(common, key=_tokens, reverse=True)[:_MOST_PER_REPOSITORY]
            yield from (group for group in largest if _tokens(group) >= _LEAST_TOKENS)

    def word(self, group: list[LongResult]) -> Candidate:
        source, _, name = group[0].subject.partition(":")
        size = about(median(one.tokens for one in group))
        if source == "file":
            text = f"`{name}` is long: a read takes about {size}. Search it, and read only the lines that you need."
        else:
            text = f"`{name}` often prints about {size}: {narrower(name)}"
        key = f"long-result:{group[0].subject}"
        return Candidate(text=text, kind="spend", key=key, repository_id=group[0].repository_id, evidence=group)

    def measure(self, store: Store, lesson: Lesson, root_ids: list[str]) -> Measure:
        at_work = set(store.column(_AT_WORK, {"roots": json.dumps(root_ids)}))
        return Measure(at_work, Counter(one.root_id for one in _of_lesson(store, lesson, root_ids)))

    def why_ended(self, store: Store, lesson: Lesson) -> str | None:
        source, _, name = lesson.key.partition(":")[2].partition(":")
        root = store.value("SELECT root_path FROM repository WHERE id = ?", (lesson.repository_id,))
        if source != "file" or not root or not os.path.isdir(root):
            return None
        path = os.path.join(root, name)
        # Line numbers make a read a little longer than its file.
        is_long = os.path.isfile(path) and os.path.getsize(path) >= LARGE_READ * BYTES_PER_TOKEN / 2
        return None if is_long else "the file is gone, or is no longer long"


KIND = LongResults()

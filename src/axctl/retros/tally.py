"""Running counts of a session's evidence, and the heuristic retro that is made from them."""

import posixpath

import msgspec
from msgspec import Struct

from axctl.base.patterns import lazy_pattern
from axctl.base.records import Retro, Session, ToolCall, Turn
from axctl.base.signatures import error_line, output_lines
from axctl.base.text import counted, one_line
from axctl.sessions.naming import is_filler, without_marks

_MOST_KEPT = 200
_QUOTE = 120
_REPEATS_WORTH_ADVICE = 3
# A wrapper's, whose name has several words. One in a person's sentence, such as `<div>`, has not.
_TAG = lazy_pattern(r"(?<![`\w])</?[a-z]+(?:[-_][a-z]+)+(?: [^<>\n]{0,200})?>|</[a-z]+(?:[-_][a-z]+)+>")


class Tally(Struct):
    label: str | None = None
    turns: int = 0
    calls: int = 0
    edits: int = 0
    failures: int = 0
    corrections: int = 0
    fix_pairs: int = 0
    tools: dict[str, int] = {}
    edited_files: dict[str, int] = {}
    # By command or tool, then by signature.
    failed: dict[str, dict[str, int]] = {}
    # By signature, the first line that had it. A signature has placeholders for its paths and numbers.
    error_lines: dict[str, str] = {}
    quoted_corrections: list[str] = []
    advice: list[str] = []
    is_last_advice_harmless: bool = False
    check_after_last_edit: str | None = None

    def add_turn(self, turn: Turn) -> None:
        self.turns = max(self.turns, turn.seq)
        if not self.label and turn.kind in ("human", "subagent_task") and turn.intent != "pasted_reference":
            self.label = None if is_filler(turn.text[:2000]) else quoted(turn.text)
        if turn.intent == "correction":
            self.corrections += 1
            self.quoted_corrections = [*self.quoted_corrections, quoted(turn.text)][-3:]

    def add_call(self, call: ToolCall) -> None:
        self.calls += 1
        _count(self.tools, call.name)
        if call.status == "ok" and call.kind == "edit":
            self.edits += 1
            self.check_after_last_edit = None
            _count(self.edited_files, call.target or "?")
        elif call.check_result in ("green", "red"):
            self.check_after_last_edit = call.command_norm if call.check_result == "green" else None
        if call.is_failure:
            self.failures += 1
            _count(self.failed.setdefault(call.command_norm or call.name, {}), call.signature or "")
            if "<" in (call.signature or "") and len(self.error_lines) < _MOST_KEPT:
                self.error_lines.setdefault(call.signature or "", quoted(error_line(output_lines(call.output))))

    def add_fix(self, advice: str, *, is_harmless: bool) -> None:
        self.fix_pairs += 1
        if advice not in self.advice:
            self.advice, self.is_last_advice_harmless = [*self.advice, advice][-3:], is_harmless

    def top_failures(self, limit: int = 3) -> list[tuple[str, str, int]]:
        found = [(name, error, count) for name, errors in self.failed.items() for error, count in errors.items()]
        return sorted(found, key=lambda failure: (-failure[2], failure))[:limit]


def quoted(text: str) -> str:
    return one_line(_TAG.sub(" ", without_marks(text[: 20 * _QUOTE])), _QUOTE)


def _count(counts: dict[str, int], name: str) -> None:
    if name in counts or len(counts) < _MOST_KEPT:
        counts[name] = counts.get(name, 0) + 1


def _most(counts: dict[str, int]) -> str:
    return max(sorted(counts), key=counts.__getitem__)


def heuristic_retro(session: Session, tally: Tally, created_at: str, commits: int = 0) -> Retro:
    about = [counted(tally.turns, "turn")]
    if tally.tools:
        about.append(f"mostly {_most(tally.tools)}")
    if files := tally.edited_files:
        about.append(f"{counted(len(files), 'file')} edited, {posixpath.basename(_most(files))} most")
    worked = [f"Led to {counted(commits, 'commit')}."] if commits else []
    worked += tally.advice
    if tally.edits and tally.check_after_last_edit:
        worked.append(f"`{tally.check_after_last_edit}` passed after the last edit.")
    failures = tally.top_failures()
    failed = [_failed(name, tally.error_lines.get(error, error), count) for name, error, count in failures]
    failed += [f'The user said: "{quote}"' for quote in tally.quoted_corrections]
    retro = Retro(
        session.id,
        "heuristic",
        created_at,
        f"{tally.label or session.title or 'No task given'} ({'; '.join(about)})",
        " ".join(worked) or None,
        " ".join(failed) or None,
        _next(tally),
        session.cwd,
        session.parent_id if session.relation == "subagent" else None,
    )
    facts = msgspec.structs.asdict(tally) | {"commits": commits, "failed": failures, "edited_files": len(files)}
    del facts["error_lines"]
    retro.facts = msgspec.to_builtins(facts)
    # Only a fix pair is made wholly of what the agent itself ran.
    retro.deliverable = ["next"] if tally.is_last_advice_harmless else []
    return retro


def _failed(name: str, error: str, count: int) -> str:
    quote = f': "{one_line(error, _QUOTE)}"' if error else ""
    return f"`{name}` failed {counted(count, 'time')}{quote}."


def _next(tally: Tally) -> str | None:
    if tally.advice:
        return tally.advice[-1]
    for name, _, count in tally.top_failures(1):
        if count >= _REPEATS_WORTH_ADVICE:
            return f"`{name}` failed the same way {count} times; find the cause before running it again."
    if tally.corrections >= 2:
        return f'Keep to what the user asked: "{tally.quoted_corrections[-1]}"'
    return None

"""What a handoff needs of one session. It is a fold, so that the Stop hook reads only what a transcript has gained."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from axctl.base import edits
from axctl.base.patterns import lazy_pattern
from axctl.base.pull_request_urls import addressed_in, repository_in
from axctl.base.records import Facts, Plan, ToolCall, Turn, text_id
from axctl.base.signatures import plain_output
from axctl.base.text import one_line
from axctl.checks import actions
from axctl.harnesses.reading.speech import approved_plan
from axctl.memory.failures.runs import SimpleCommand, failed_among, runs_in, stashing
from axctl.memory.handoff.stretches import RENAMES_BRANCH, Position, split
from axctl.retros.blocks import without_retro
from axctl.shell import commands
from axctl.shell.commit_output import quiet_commits, reported_commits
from axctl.shell.failure_names import named_failures

# Raise it when a rule here changes, and the hooks read their transcripts again.
VERSION = 3
_LONGEST_TEXT = 20_000
_LONGEST_ENDING = 1_500
_MOST_BRANCHES = 3
_MOST_FAILURES = 20
_ANSWERED = lazy_pattern(r'(?s)"([^\n]{3,600}?)"="(.*?)"(?=, "|\. You can now| selected preview| user notes|\.?\Z)')
_HARNESS_ERROR = lazy_pattern(r"(?i)API Error\b|Prompt is too long|.{0,30}\b(?:hit your \w* ?limit|limit reached)\b")
_TAKES_BACK = lazy_pattern(r"git (?:revert |reset --hard|restore (?!--staged)|checkout (?:HEAD )?-- )")
_SERVES = lazy_pattern(r"\b(?:dev|serve|server|runserver|start|watch|preview|uvicorn|up)\b")
_STOPS = lazy_pattern(r"\b(?:p?kill(?:all)?|compose (?:down|stop))\b")
_MERGED_NUMBER = lazy_pattern(r"gh pr merge (?:--?[a-z-]+ )*(?:#|\S*/pull/)?(\d{1,9})\b")
_UNCOMMITS = lazy_pattern(r"git (?:reset (?:--\w+ |-q )*(?:HEAD|@)[~^](\d?)(?: --\w+)*$|commit (?:\S+ )*?--amend\b)")
# Only numbers and these words, so that it can be quoted to anyone.
_COUNTS = lazy_pattern(
    r"(?im)^[ =]*((?=.*\d)(?=.*(?:pass|fail|success|error|warning|issue))"
    r"(?:(?:[\d.]+m?s?|found|tests?|files?|tasks|suites?"
    r"|result|ok|pass(?:ed|ing)?|fail(?:ed|ing|ures?)?|skip(?:ped)?|ignored|successful|total|errors?|warnings?|issues?"
    r"|examples?|and|in)\b[ :,;|().]{0,5}){2,14}?)[ =]*$"
)
_HARNESS_FILE = lazy_pattern(r"/\.[^/]+/(?:.*/)?(?:plans|memory|memories|tmp)/")
_IN_BACKGROUND = lazy_pattern(r'"(?:run_in_background|is_background)": ?true')

DeedKind = Literal[
    "commit",
    "uncommitted",
    "opened",
    "linked",
    "merged",
    "undone",
    "rejected",
    "report",
    "server",
    "stopped",
    "renamed",
]


class Said(Struct, array_like=True):
    """The person's words, or a plan that they approved."""

    seq: int
    ts: str | None
    kind: Literal["request", "plan", "answer", "rejection"]
    text: str
    is_correction: bool = False
    # The question, where the agent put it through a tool.
    asked: str = ""
    # The words are those of an option that the agent offered.
    is_option: bool = False


class Reply(Struct, array_like=True):
    seq: int
    ts: str | None
    text: str
    # The agent stopped after it.
    is_closing: bool = True


class CheckRun(Struct, array_like=True):
    seq: int
    # Its place among the session's calls.
    order: int
    name: str
    command: str
    # Of a red one, those that failed.
    parts: list[SimpleCommand]
    is_red: bool
    failures: list[str]
    # The lines in which it counted its results.
    summary: str


class EditedFile(Struct, array_like=True):
    seq: int
    order: int
    path: str


class Deed(Struct, array_like=True):
    seq: int
    order: int
    ts: str | None
    kind: DeedKind
    text: str = ""
    # A commit's sha, a pull request's repository, or the id of the call that started a subagent.
    reference: str = ""
    branch: str | None = None


class Todos(Struct, array_like=True):
    seq: int
    unfinished: list[str]


class LastCall(Struct, array_like=True):
    seq: int
    subject: str
    # As a call's status, but `error` only for a failure.
    result: str
    # The plan that it put to the person.
    plan: str = ""


class Stop(Struct, array_like=True):
    """The person interrupted, or the harness gave up."""

    seq: int
    error: str = ""


_Dated = TypeVar("_Dated", Said, Reply, CheckRun, EditedFile, Deed)


class Story(Struct):
    """Each `seq` is the number of a turn."""

    positions: list[Position] = []
    said: list[Said] = []
    replies: list[Reply] = []
    checks: list[CheckRun] = []
    edits: list[EditedFile] = []
    deeds: list[Deed] = []
    todos: Todos | None = None
    stop: Stop | None = None
    last_call: LastCall | None = None
    # Digests of each replacement, by which one that is taken back is known.
    replacements: set[str] = set()
    is_stashed: bool = False

    def add(self, facts: Facts) -> None:
        for turn in sorted(facts.turns.values(), key=lambda turn: turn.seq):
            self._add_turn(turn, facts)
        for plan in sorted(facts.plans.values(), key=lambda plan: plan.turn_seq):
            self._add_plan(plan)
        calling = {call.turn_seq for call in facts.calls.values()}
        for reply in self.replies:
            reply.is_closing &= reply.seq not in calling
        for call in facts.finished_calls():
            self._add_call(call, facts)
        if last := max(facts.calls.values(), key=lambda call: call.seq, default=None):
            subject = last.command or f"{last.name} {posixpath.basename(last.target or '')}"
            result = "error" if last.is_failure else "ok" if last.status == "error" else last.status
            self.last_call = LastCall(last.turn_seq, one_line(subject.replace("`", ""), 160), result)
            if last.kind == "plan" and last.status != "ok":
                self.last_call.plan = edits.first_text(_arguments(last), ["plan"]) or ""
        orders = {call.id: call for call in facts.calls.values()}
        for use in facts.files.values():
            if use.relation == "edited" and (edit := orders.get(use.call_id)) and _is_work(use.path, facts):
                self.edits.append(EditedFile(edit.turn_seq, edit.seq, use.path))
        for link in facts.pull_requests.values():
            seq = max((one.seq for one in self.positions if not link.ts or (one.ts or "") <= link.ts), default=0)
            self.deeds.append(Deed(seq, 0, link.ts, "linked", str(link.number), repository_in(link.url)))
        self.said.sort(key=lambda said: said.seq)

    def within(self, spans: Sequence[tuple[int, int]]) -> "Story":
        """Only the turns in these ranges."""

        def holds(seq: int) -> bool:
            return any(first <= seq <= last for first, last in spans)

        def kept(items: list[_Dated]) -> list[_Dated]:
            return [item for item in items if holds(item.seq)]

        return Story(
            [one for one in self.positions if holds(one.seq)],
            *(kept(self.said), kept(self.replies), kept(self.checks), kept(self.edits), kept(self.deeds)),
            self.todos if self.todos and holds(self.todos.seq) else None,
            self.stop if self.stop and holds(self.stop.seq) else None,
            self.last_call if self.last_call and holds(self.last_call.seq) else None,
        )

    def spans_by_branch(self, directory: str | None) -> dict[str | None, list[tuple[int, int]]]:
        """For the branches that it worked on last."""
        commits = [(deed.ts, deed.branch) for deed in self.done("commit") if deed.ts]
        found: dict[str | None, list[tuple[int, int]]] = {}
        for one in split(self.positions, directory, commits, [deed.seq for deed in self.done("renamed")]):
            found[one.branch] = [*found.pop(one.branch, []), (one.first_seq, one.last_seq)]
        return dict(list(found.items())[-_MOST_BRANCHES:])

    def drop_findings(self) -> None:
        """A card quotes of the agent only what it asked, so a hook need not keep the rest."""
        for reply in self.replies[:-5]:
            reply.text = reply.text[-_LONGEST_ENDING:] if reply.is_closing else ""
        self.replies = [reply for reply in self.replies if reply.text]

    def ending_with(self, last_words: str) -> "Story":
        """With a closing message that the transcript does not have yet."""
        text = without_retro(last_words[-_LONGEST_TEXT:]).strip()
        is_known = self.replies and self.replies[-1].is_closing and self.replies[-1].seq == self.positions[-1].seq
        if not text or not self.positions or is_known or self.stop:
            return self
        last = self.positions[-1]._replace(seq=self.positions[-1].seq + 1, is_request=False)
        replies = [*self.replies, Reply(last.seq, last.ts, text)]
        return msgspec.structs.replace(self, positions=[*self.positions, last], replies=replies)

    def done(self, *kinds: DeedKind) -> list[Deed]:
        return [deed for deed in self.deeds if deed.kind in kinds]

    @property
    def started_at(self) -> str:
        return next((one.ts for one in self.positions if one.ts), "")

    @property
    def ended_at(self) -> str:
        return next((one.ts for one in reversed(self.positions) if one.ts), "")

    def _add_turn(self, turn: Turn, facts: Facts) -> None:
        if turn.kind == "assistant":
            self._add_reply(turn)
        # A reply that grows is given again.
        if self.positions and turn.seq <= self.positions[-1].seq:
            return
        is_request = turn.kind in ("human", "wrapper_instruction") and not turn.replies_to
        self.positions.append(Position(turn.seq, turn.ts, turn.branch, is_request))
        text, answered = turn.text[:_LONGEST_TEXT], facts.calls.get(turn.replies_to or "")
        if turn.kind == "interruption":
            self.stop = Stop(turn.seq)
        elif turn.kind == "wrapper_instruction" and (plan := approved_plan(text)):
            self.said.append(Said(turn.seq, turn.ts, "plan", plan))
        elif turn.kind == "human" and not (answered and answered.status == "ok" and _ANSWERED.search(answered.output)):
            kind: Any = "request" if not answered else "answer" if answered.status == "ok" else "rejection"
            self.said.append(Said(turn.seq, turn.ts, kind, text, turn.intent in ("correction", "preference")))

    def _add_reply(self, turn: Turn) -> None:
        text = without_retro(turn.text[:_LONGEST_TEXT]).strip()
        if len(text) < 1000 and _HARNESS_ERROR.match(text):
            self.stop = Stop(turn.seq, one_line(text.partition("{")[0], 100))
            return
        known = next((reply for reply in self.replies[-5:] if reply.seq == turn.seq), None)
        if self.replies and self.replies[-1].seq == turn.seq - 1:
            self.replies[-1].is_closing = False
        if self.stop and self.stop.seq < turn.seq and text != "No response requested.":
            self.stop = None
        if known:
            known.text = text
        elif text and text != "No response requested.":
            self.replies.append(Reply(turn.seq, turn.ts, text))

    def _add_plan(self, plan: Plan) -> None:
        if not plan.text:
            items = msgspec.json.decode(plan.items)
            left = [one for one in items if one["status"] not in ("completed", "cancelled", "done") and one["content"]]
            self.todos = Todos(plan.turn_seq, [one_line(str(one["content"]), 160) for one in left])

    def _add_call(self, call: ToolCall, facts: Facts) -> None:
        if call.command and call.kind != "edit" and call.status in ("ok", "error"):
            self._add_command(call, call.command, facts.session.cwd)
        if call.kind == "plan" and call.status == "ok":
            plans = (plan.text for plan in facts.plans.values() if plan.turn_seq == call.turn_seq)
            if text := next(filter(None, plans), None) or _arguments(call).get("plan"):
                self.said += [Said(call.turn_seq, call.ts, "plan", text)] if isinstance(text, str) else []
        elif call.status == "ok" and call.input.startswith('{"questions"'):
            for asked, said in _answers(call):
                is_option = msgspec.json.encode(said.partition(", ")[0]).decode()[:-1] in call.input
                self.said.append(Said(call.turn_seq, call.ts, "answer", said, asked=asked, is_option=is_option))
        elif call.status == "ok" and call.kind == "edit":
            self._add_edit(call)
        self.deeds += [Deed(call.turn_seq, call.seq, call.ts, *found) for find in _DEEDS for found in find(call)]

    def _add_command(self, call: ToolCall, line: str, home: str | None) -> None:
        ran_stashed, self.is_stashed = stashing(line, self.is_stashed)
        if call.check_result in ("red", "green") and not ran_stashed:
            self.checks.append(_check_run(call, line, home))
        if home and call.status == "ok" and actions.may_edit(line):
            done = actions.of_call(line, None, call.cwd or home, partial(_inside, home))
            written = (f"{home}/{one.file}" for one in done if isinstance(one, actions.Edit))
            self.edits += [EditedFile(call.turn_seq, call.seq, path) for path in written]

    def _add_edit(self, call: ToolCall) -> None:
        self.is_stashed = False
        for change in edits.changes_in(_arguments(call)):
            if change.old.strip() and change.new.strip() and change.old != change.new:
                path = change.path or call.target or ""
                if text_id(f"{path}\0{change.new}\0{change.old}") in self.replacements:
                    self.deeds.append(Deed(call.turn_seq, call.seq, call.ts, "undone", _taken_back(path, change)))
                self.replacements.add(text_id(f"{path}\0{change.old}\0{change.new}"))


def _inside(home: str, path: str) -> tuple[str, str] | None:
    return (home, path[len(home) + 1 :]) if f"{path}/".startswith(f"{home}/") else None


def _is_work(path: str, facts: Facts) -> bool:
    """A harness keeps its plans and memories in a hidden folder outside the project."""
    shared = posixpath.commonprefix([path, inside := f"{facts.session.cwd}/"]).rpartition("/")[0]
    return path.startswith(inside) or not _HARNESS_FILE.search(path, len(shared))


def _arguments(call: ToolCall) -> dict[str, Any]:
    return found if call.input.startswith("{") and isinstance(found := msgspec.json.decode(call.input), dict) else {}


def _taken_back(path: str, change: edits.Change) -> str:
    removed = next((line[1:].strip() for line in change.diff() if line[:1] == "-" and line[1:].strip()), "")
    what = f": `{one_line(removed.replace('`', ''), 100)}`" if removed else ""
    return f"An edit of {posixpath.basename(path)} was taken back{what}"


def _answers(call: ToolCall) -> list[tuple[str, str]]:
    """Each question that was put through a tool, with the option that the person chose or the words they typed."""
    if not call.output.startswith('{"answers"'):
        return [(asked, said) for asked, said in _ANSWERED.findall(call.output) if said not in ("", "Unanswered")]
    try:
        given = msgspec.json.decode(call.output)["answers"]
        asked = (one for one in _arguments(call)["questions"] if one["id"] in given)
        return [(str(one["question"]), "; ".join(given[one["id"]]["answers"])) for one in asked]
    except (msgspec.DecodeError, LookupError, TypeError):
        return []


def _check_run(call: ToolCall, line: str, home: str | None) -> CheckRun:
    parts, is_red = commands.check_segments(line), call.check_result == "red"
    name = " && ".join(dict.fromkeys(commands.name_of(part.words) for part in parts))
    command = " && ".join(" ".join(part.words) for part in parts)
    failures = [failure.name for failure in named_failures(call.output)[:_MOST_FAILURES]] if is_red else []
    summary = one_line("; ".join(list(dict.fromkeys(_COUNTS.findall(plain_output(call.output))))[-4:]), 120)
    runs = failed_among(runs_in(line, call.cwd, home), call.command_norm if is_red else None)
    return CheckRun(call.turn_seq, call.seq, name, one_line(command, 300), runs, is_red, failures, summary)


# The fields of a deed from its `kind` on.
_Found = Iterator[tuple[Any, ...]]


def _git_work(call: ToolCall) -> _Found:
    if not (line := call.command) or ("git " not in line and "gh " not in line):
        return
    lines = [" ".join(part.words) for part in commands.working_segments(line)] if call.status == "ok" else []
    yield from (("uncommitted", found[1] or "1") for words in lines if (found := _UNCOMMITS.match(words)))
    summarised = [commit for commit in reported_commits(line, call.output) if commit.subject]
    yield from (("commit", commit.subject, commit.sha, commit.branch) for commit in summarised)
    if not summarised and call.status == "ok" and not call.is_failure:
        yield from (("commit", subject) for subject in quiet_commits(line, call.output))
    for words in lines:
        if _TAKES_BACK.match(words):
            yield "undone", f"Changes were taken back with `{one_line(words, 120)}`"
        elif RENAMES_BRANCH.match(words):
            yield ("renamed",)
        elif words.startswith("gh pr merge") and "--auto" not in words:
            yield "merged", found[1] if (found := _MERGED_NUMBER.match(words)) else ""
        elif words.startswith("gh pr create"):
            yield from (("opened", number, name) for name, number in addressed_in(call.output)[-1:])


def _rejection(call: ToolCall) -> _Found:
    if call.status == "rejected" and call.kind == "shell" and call.command:
        yield "rejected", f"The person turned down `{one_line(call.command.replace('`', ''), 120)}`"
    elif call.status == "rejected" and call.kind == "edit" and call.target:
        yield "rejected", f"The person turned down an edit of {posixpath.basename(call.target)}"


def _report(call: ToolCall) -> _Found:
    if call.kind == "spawn" and call.status == "ok":
        title = edits.first_text(_arguments(call), ("description", "task_name", "title"))
        yield from [("report", one_line(title, 80), call.native_id)] if title else ()


def _server(call: ToolCall) -> _Found:
    if not (line := call.command):
        return
    if _STOPS.search(line):
        yield ("stopped",)
    if call.status == "ok" and not call.check_kind and ("&" in line or _IN_BACKGROUND.search(call.input)):
        for part in commands.working_segments(line):
            if (part.then == "&" or _IN_BACKGROUND.search(call.input)) and _SERVES.search(" ".join(part.words[:4])):
                yield "server", one_line(" ".join(part.words), 80)


_DEEDS: tuple[Callable[[ToolCall], _Found], ...] = (_git_work, _rejection, _report, _server)

"""Where some work ended: what was left open, and how its checks, commits and servers stood."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from axctl.base.text import counted, one_line
from axctl.memory.failures.runs import SimpleCommand, kind_of, unwrapped
from axctl.memory.handoff import excerpts
from axctl.memory.handoff.story import CheckRun, Deed, Story

_MOST_TODOS = 8
_MOST_CHECKS = 4
_MOST_NAMES = 4
_MOST_COMMITS = 3
_CALL_RESULTS = {"ok": "succeeded", "error": "failed", "unknown": "has no result"}
# It is true of any session in the middle of a turn.
MID_TURN = "The agent had not finished"

# The agent's sentence, the name of a test or a file, a check's command, or what any other call was about.
Quoted = Literal["words", "name", "command", "subject"]
# Whether something that the agent or a tool wrote may be quoted.
MayQuote = Callable[[str, Quoted], bool]


def anything(_text: str, _kind: Quoted) -> bool:
    return True


def open_items(story: Story, may_quote: MayQuote = anything) -> Iterator[str]:
    last_said = story.said[-1].seq if story.said else 0
    reply = story.replies[-1] if story.replies and story.replies[-1].seq > last_said else None
    call = story.last_call if story.last_call and story.last_call.seq > last_said else None
    call = None if call and reply and reply.is_closing and reply.seq > call.seq else call
    if call and call.plan:
        # A harness records a plan that goes on in a fresh session as one that was turned down.
        title = excerpts.plan_summary(call.plan, 600 if may_quote is anything else 0)
        yield "It ended by proposing a plan" + (f': "{title}"' if may_quote(title, "words") else ".")
    elif story.stop and story.stop.error:
        yield "The agent stopped on an error" + f': "{story.stop.error}"' * may_quote(story.stop.error, "words")
    elif story.stop and story.stop.seq > last_said:
        yield "The person interrupted the agent, and it did not go on."
    elif story.said and not (reply and reply.is_closing):
        yield f"{MID_TURN} with the person's last message (turn {last_said})."
    elif reply and (question := excerpts.question_in(reply.text)):
        yield "The agent's last question has no answer" + (f': "{question}"' if may_quote(question, "words") else ".")
    if call and not call.plan and may_quote(call.subject, "subject"):
        yield f"Its last call, `{call.subject}`, {_CALL_RESULTS.get(call.result, f'was {call.result}')}."
    todos = story.todos.unfinished if story.todos else []
    shown = [todo for todo in todos[:_MOST_TODOS] if may_quote(todo, "words")]
    # An agent often finishes an item and leaves its list as it was.
    dated = f" as of turn {story.todos.seq}" if story.todos and story.todos.seq < last_said else ""
    yield from (f'To do{dated}: "{todo}"' for todo in shown)
    if len(todos) > len(shown):
        yield f"{counted(len(todos) - len(shown), 'unfinished to-do item')} not shown."


def checks(stories: Sequence[Story], may_quote: MayQuote = anything) -> Iterator[str]:
    """The last result of each, red ones first."""
    latest: list[tuple[int, CheckRun]] = []
    for at, story in enumerate(stories):
        for run in story.checks:
            latest = [*(one for one in latest if not _replaces(run, one[1])), (at, run)]
    last_edit = max(((at, edit.order) for at, story in enumerate(stories) for edit in story.edits), default=(0, 0))
    if any((at, run.order) > last_edit for at, run in latest):
        latest = [(at, run) for at, run in latest if run.is_red or (at, run.order) > last_edit]
    ranked = sorted(latest, key=lambda one: (one[1].is_red, one[0], one[1].order), reverse=True)
    # Old failures may not crowd out the very last run.
    for at, run in ranked[:_MOST_CHECKS] + [one for one in latest[-1:] if one in ranked[_MOST_CHECKS:]]:
        name = next((one for one in (one_line(run.command, 100), run.name) if may_quote(one, "command")), "")
        names = [f"`{one}`" for one in run.failures[:_MOST_NAMES] if may_quote(one, "name")]
        more = f" and {len(run.failures) - len(names)} more" if len(run.failures) > len(names) else ""
        result = "passed" if not run.is_red else f"failed on {', '.join(names)}{more}" if names else "failed"
        where = f"at turn {run.seq}" if at == len(stories) - 1 else "in an earlier session"
        since = "files were edited since" if last_edit > (at, run.order) else "nothing was edited since"
        counts = f" ({run.summary.rstrip('. ')})" * bool(run.summary)
        folder = next((part.directory for part in run.parts if part.directory != "."), "")
        within = f" in `{folder}`" if folder and may_quote(folder, "name") else ""
        yield f"{f'`{name}`' if name else 'A check'}{within} {result} {where}{counts}; {since}."
    if last_edit[1] and not latest:
        yield "Files were edited, and no check's result is known."


def _replaces(new: CheckRun, old: CheckRun) -> bool:
    """A narrower run, or one in another folder, says nothing of an earlier failure."""
    if not old.is_red:
        return all(any(_is_same_program(run, part) for run in new.parts) for part in old.parts)
    if all(any(unwrapped(run).covers(unwrapped(part)) for run in new.parts) for part in old.parts):
        return True
    if old.failures and all(any(run.selects(name) for run in new.parts) for name in old.failures):
        return True
    kinds = set(map(kind_of, old.parts))
    return not new.is_red and any(run.is_whole and kind_of(run) in kinds for run in new.parts)


def _is_same_program(one: SimpleCommand, other: SimpleCommand) -> bool:
    return (one.directory, one.program) == (other.directory, other.program)


def standing_commits(stories: Sequence[Story]) -> list[tuple[int, Deed]]:
    """Each with the index of its session, and without those that were amended or reset."""
    made: list[tuple[int, Deed]] = []
    for at, story in enumerate(stories):
        for deed in story.done("commit", "uncommitted"):
            made = [*made, (at, deed)] if deed.kind == "commit" else made[: -int(deed.text) or None]
    return made


def commits(stories: Sequence[Story], may_quote: MayQuote = anything) -> Iterator[str]:
    if made := list({deed.text or deed.ts: deed for _, deed in standing_commits(stories)}.values()):
        named = map(_commit_name, made[-_MOST_COMMITS:]) if may_quote is anything else [made[-1].reference[:8]]
        listed = list(filter(None, named))
        which = f"{', the latest' * (len(listed) < len(made))}: {'; '.join(listed)}" if listed else ""
        yield f"{counted(len(made), 'commit')}{which}."
    links = list(dict.fromkeys((deed.reference, deed.text) for one in stories for deed in one.done("opened", "linked")))
    has_several = len({name for name, _ in links if name}) > 1
    if labels := [f"{name * (has_several and may_quote(name, 'name'))}#{number}" for name, number in links]:
        merged = ", merged by the agent" if is_merged(stories) else ""
        yield f"Pull request {', '.join(list(dict.fromkeys(labels))[-4:])}{merged}."


def is_merged(stories: Sequence[Story]) -> bool:
    """Whether the agent merged this work's pull request, and not another, and has committed nothing since."""
    opened = [deed.text for story in stories for deed in story.done("opened")]
    own = opened[-1:] or [str(number) for number in pull_requests(stories)]
    deeds = (deed for story in stories for deed in story.done("merged", "commit", "opened"))
    kinds = [deed.kind for deed in deeds if deed.kind != "merged" or not own or deed.text in ("", *own)]
    return kinds[-1:] == ["merged"]


def _commit_name(deed: Deed) -> str:
    return " ".join(filter(None, (deed.reference[:8], deed.text and f'"{one_line(deed.text, 80)}"')))


def pull_requests(stories: Sequence[Story]) -> list[int]:
    return list(dict.fromkeys(int(deed.text) for story in stories for deed in story.done("opened", "linked")))


def edited_after_commit(stories: Sequence[Story]) -> list[str]:
    """The files that were edited after the last commit, latest first."""
    last = max(((at, deed.order) for at, deed in standing_commits(stories)), default=(0, 0))
    edits = [edit.path for at, story in enumerate(stories) for edit in story.edits if (at, edit.order) > last]
    return list(dict.fromkeys(reversed(edits)))


def _uncommitted(stories: Sequence[Story], may_quote: MayQuote) -> Iterator[str]:
    if files := list(dict.fromkeys(map(os.path.basename, edited_after_commit(stories)))):
        names = [name for name in files[:_MOST_NAMES] if may_quote(name, "name")]
        more = [counted(len(files) - len(names), "other file" if names else "file")] * (len(files) > len(names))
        after = " after the last commit" if standing_commits(stories) else ""
        yield f"Edited{after}: {', '.join(names + more)}."


def _servers(story: Story, may_quote: MayQuote) -> Iterator[str]:
    running: dict[str, int] = {}
    for deed in story.done("server", "stopped"):
        running = running | {deed.text: deed.seq} if deed.kind == "server" else {}
    for command, seq in list(running.items())[-2:]:
        name = f"`{command}`" if may_quote(command, "subject") else "A server"
        yield f"{name} was started at turn {seq}, and may still run."


def state(stories: Sequence[Story], may_quote: MayQuote = anything) -> list[str]:
    parts = (checks(stories, may_quote), commits(stories, may_quote), _uncommitted(stories, may_quote))
    return [line for part in (*parts, _servers(stories[-1], may_quote)) for line in part]

"""Where some work ended: what was left open, and how its checks, commits and servers stood."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from axctl.base.text import counted, one_line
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
    for at, run in sorted(latest, key=lambda one: (one[1].is_red, one[0], one[1].order), reverse=True)[:_MOST_CHECKS]:
        name = next((one for one in (one_line(run.command, 100), run.name) if may_quote(one, "command")), "")
        names = [f"`{one}`" for one in run.failures[:_MOST_NAMES] if may_quote(one, "name")]
        more = f" and {len(run.failures) - len(names)} more" if len(run.failures) > len(names) else ""
        result = "passed" if not run.is_red else f"failed on {', '.join(names)}{more}" if names else "failed"
        where = f"at turn {run.seq}" if at == len(stories) - 1 else "in an earlier session"
        since = "files were edited since" if last_edit > (at, run.order) else "nothing was edited since"
        counts = f" ({run.summary.rstrip('. ')})" * bool(run.summary)
        yield f"{f'`{name}`' if name else 'A check'} {result} {where}{counts}; {since}."
    if last_edit[1] and not latest:
        yield "Files were edited, and no check's result is known."


def _replaces(new: CheckRun, old: CheckRun) -> bool:
    """A narrower run that passes says nothing of a failure elsewhere."""
    is_repeated = set(old.name.split(" && ")) <= set(new.name.split(" && "))
    if new.is_red or not old.is_red:
        return is_repeated
    is_whole = new.kind == old.kind and not any("/" in word or "." in word for word in new.command.split()[1:])
    narrowed = {word for word in new.command.split() if not word.startswith("-")} - set(old.command.split())
    is_filtered = any(flag in new.command.split() for flag in ("-k", "-t", "-run", "--filter", "-p", "--grep"))
    return (is_repeated and (new.name != old.name or not narrowed)) or (is_whole and not is_filtered)


def commits(stories: Sequence[Story], may_quote: MayQuote = anything) -> Iterator[str]:
    made = list({deed.text or deed.ts: deed for story in stories for deed in story.done("commit")}.values())
    if made:
        named = map(_commit_name, made[-_MOST_COMMITS:]) if may_quote is anything else [made[-1].reference[:8]]
        listed = list(filter(None, named))
        which = f"{', the latest' * (len(listed) < len(made))}: {'; '.join(listed)}" if listed else ""
        yield f"{counted(len(made), 'commit')}{which}."
    deeds = [deed for story in stories for deed in story.done("opened", "merged")]
    if numbers := pull_requests(stories):
        merged = ", merged by the agent" if deeds and deeds[-1].kind == "merged" else ""
        yield f"Pull request {', '.join(f'#{number}' for number in numbers[-4:])}{merged}."


def _commit_name(deed: Deed) -> str:
    return " ".join(filter(None, (deed.reference[:8], deed.text and f'"{one_line(deed.text, 80)}"')))


def pull_requests(stories: Sequence[Story]) -> list[int]:
    return list(dict.fromkeys(int(deed.text) for story in stories for deed in story.done("opened", "linked")))


def edited_after_commit(stories: Sequence[Story]) -> list[str]:
    """The files that were edited after the last commit, latest first."""
    last = max(((at, deed.order) for at, story in enumerate(stories) for deed in story.done("commit")), default=(0, 0))
    edits = [edit.path for at, story in enumerate(stories) for edit in story.edits if (at, edit.order) > last]
    return list(dict.fromkeys(reversed(edits)))


def _uncommitted(stories: Sequence[Story], may_quote: MayQuote) -> Iterator[str]:
    if files := list(dict.fromkeys(map(os.path.basename, edited_after_commit(stories)))):
        names = [name for name in files[:_MOST_NAMES] if may_quote(name, "name")]
        more = [counted(len(files) - len(names), "other file" if names else "file")] * (len(files) > len(names))
        after = " after the last commit" if any(story.done("commit") for story in stories) else ""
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

"""`ax learn`, as text."""

from axctl.base.output import dollars, lines, next_steps, wrapped
from axctl.base.text import counted
from axctl.lessons import moments
from axctl.lessons.learning.outcome import Conflict, Learned, Suggested
from axctl.lessons.learning.run import Estimate

_NOTHING_NEW = "Nothing is new since the last run, so nothing is sent."
_MOST_LISTED = 10


def estimate(found: Estimate) -> str:
    if not found.input_tokens:
        return _NOTHING_NEW
    parts = (
        found.turns
        and f"{counted(found.turns, 'turn')} that you typed in {counted(found.sessions, 'session')}, with pasted "
        "matter cut and the end of what each answers",
        found.failure_groups and f"samples of {counted(found.failure_groups, 'recurring failure')}",
        found.files and f"the instruction files: {_files(found.files)}",
        "the task files and git hooks, the lessons so far, and samples of the prompts, commands, file names and "
        "edits that a drafted check or reminder is tried on",
    )
    price = "The model's price is not known."
    if found.cost_usd is not None:
        price = f"That is about {dollars(found.cost_usd)} at the list price of {found.priced_as}."
    size = f"About {round(found.input_tokens, -3):,} tokens go in and {round(found.output_tokens, -3):,} come back."
    return lines(
        wrapped(f"From {', '.join(found.projects)}, this goes to {found.destination}, with secrets redacted:"),
        *(wrapped(part, "    ", "  - ") for part in parts if part),
        found.caveat and wrapped(found.caveat),
        wrapped(f"{size} {price}"),
    )


def _files(names: list[str]) -> str:
    """What is private is always named."""
    shared = [name for name in names if not name.startswith(("~", "/")) and ".local." not in name]
    more = shared[_MOST_LISTED:]
    listed = ", ".join(name for name in names if name not in more)
    return f"{listed} and {len(more)} more of the repository's" if more else listed


def kept(answers: int) -> str:
    stored = f"{counted(answers, 'answer')} of this run {'is' if answers == 1 else 'are'} kept. " if answers else ""
    return f"{stored}Run `ax learn` again to go on from here."


def _work(done: Learned) -> str:
    if not done.input_tokens:
        return _NOTHING_NEW
    price = f", {dollars(done.cost_usd)}" if done.cost_usd else ""
    parts = [
        f"{counted(done.requests_answered, 'answer')} (about {done.input_tokens + done.output_tokens:,} tokens{price})."
    ]
    if done.quotes_verified or done.quotes_dropped:
        parts.append(f"{counted(done.quotes_verified, 'quote')} verified, {done.quotes_dropped:,} not found.")
    if done.checks_kept or done.checks_dropped:
        parts.append(f"{counted(done.checks_kept, 'check')} kept, {done.checks_dropped:,} dropped.")
    return " ".join(parts)


def _suggestion(one: Suggested) -> str:
    count = counted(one.sessions, "session") if one.sessions else one.kind
    return wrapped(
        one.text + " [check]" * bool(one.check) + " [reminder]" * bool(one.moment), " " * 16, f"  {count:>12}  "
    )


def _timed(one: Suggested) -> str:
    said = f'A new reminder of "{one.text}" {moments.describe(one.moment or {})}'
    return f"\n{wrapped(said)}\n  ax lessons undo {one.id}  # Take it back"


def _losses(done: Learned) -> list[str]:
    return [
        *(wrapped(f'No check for "{one.rule}": {one.reason}', "    ", "  ") for one in done.dropped_checks),
        *(wrapped(f"Passed over for good. {one}", "    ", "  ") for one in done.passed_over),
    ]


def _conflict(one: Conflict) -> str:
    said = f'A lesson says "{one.text}", but {one.path}:{one.line} says "{one.line_text}"'
    return f"\n{wrapped(said)}\n  ax lessons mute {one.id}  # Or change the line"


def learned(done: Learned) -> str:
    if not done.is_done:
        return lines(
            *(f"Not accepted: {problem}" for problem in done.problems),
            *_losses(done),
            *map(_timed, done.timed),
            "Answer each NAME.request.json in a NAME.answer.json beside it, then run this again:",
            *(f"  {path}" for path in done.waiting),
        )
    more = len(done.suggested) - _MOST_LISTED
    return lines(
        wrapped(f"{'Done in part' if done.problems else 'Done'}. {_work(done)}"),
        *_losses(done),
        f"\n{counted(len(done.suggested), 'suggestion')}:" if done.suggested else "No suggestion is waiting.",
        *map(_suggestion, done.suggested[:_MOST_LISTED]),
        f"{'':16}and {more} more" if more > 0 else None,
        "\nThe wishes that you accepted:" if done.accepted else None,
        *(wrapped(f"{one.text} {one.restated.text}.", "    ", "  ") for one in done.accepted if one.restated),
        *map(_timed, done.timed),
        *map(_conflict, done.conflicts),
        next_steps(done.next),
    )

"""`ax learn`, as text."""

from axctl.base.output import dollars, lines, next_steps, wrapped
from axctl.base.text import counted
from axctl.lessons.learning.outcome import Found, Learned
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
        "the instruction and task files, the lessons so far, and the calls that breach a drafted check",
    )
    price = "The model's price is not known."
    if found.cost_usd is not None:
        price = f"That is about {dollars(found.cost_usd)} at the list price of {found.priced_as}."
    size = f"About {round(found.input_tokens, -3):,} tokens go in and {round(found.output_tokens, -3):,} come back."
    return lines(
        wrapped(f"From {', '.join(found.projects)}, this goes to {found.destination}, with secrets redacted:"),
        *(wrapped(part, "    ", "  - ") for part in parts if part),
        wrapped(f"{size} {price}"),
    )


def kept(answers: int) -> str:
    stored = f"{counted(answers, 'answer')} of this run {'is' if answers == 1 else 'are'} kept. " if answers else ""
    return f"{stored}Run `ax learn` again to go on from here."


def _work(done: Learned) -> str:
    if not done.requests_answered:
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


def _suggestion(one: Found) -> str:
    count = counted(one.sessions, "session") if one.sessions else one.kind
    return wrapped(
        one.text + " [check]" * bool(one.check) + " [reminder]" * bool(one.moment), " " * 16, f"  {count:>12}  "
    )


def learned(done: Learned) -> str:
    if not done.is_done:
        return lines(
            *(f"Not accepted: {problem}" for problem in done.problems),
            "Answer each NAME.request.json in a NAME.answer.json beside it, then run this again:",
            *(f"  {path}" for path in done.waiting),
        )
    more = len(done.suggested) - _MOST_LISTED
    return lines(
        wrapped(f"Done. {_work(done)}"),
        f"\n{counted(len(done.suggested), 'suggestion')}:" if done.suggested else "No suggestion is waiting.",
        *map(_suggestion, done.suggested[:_MOST_LISTED]),
        f"{'':16}and {more} more" if more > 0 else None,
        "\nThe wishes that you accepted:" if done.accepted else None,
        *(wrapped(f"{one.text} {one.restated.text}.", "    ", "  ") for one in done.accepted if one.restated),
        next_steps(done.next),
    )

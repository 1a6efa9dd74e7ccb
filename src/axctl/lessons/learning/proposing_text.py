"""What `ax remember` and `ax lessons add` print."""

from axctl.base.output import lines, next_steps, wrapped
from axctl.base.text import counted
from axctl.lessons import arrival, replay_text
from axctl.lessons.learning.proposing import Added, described


def _verdict(done: Added) -> str:
    if extent := arrival.in_words(done.obstacles, is_enforcing=False):
        return f"Remembered, but {extent}:"
    if done.status == "told":
        where = "in this repository" if done.scope == "repository" else "in every repository"
        return f"New sessions {where} are told:"
    if done.status == "suggested":
        verb = "Joined a suggestion" if done.is_joined else "Suggested"
        return f"{verb}, from {counted(done.sessions, 'session')}. No session is told until the user accepts it:"
    return f"A lesson that says this is {done.status}, and stays so:"


def added(done: Added) -> str:
    return lines(
        _verdict(done),
        wrapped(f"{done.text} ({done.id})", "  "),
        done.warning and wrapped(f"Warning: this {done.warning}.", "  "),
        done.written_in and f"Written in {done.written_in}.",
        *map(wrapped, [*done.notes, *arrival.texts(done.obstacles)]),
        wrapped(f"Your rules that have no room: {', '.join(done.crowded_out)}.") if done.crowded_out else None,
        wrapped(f"Reminder: {done.reminders.description} {done.reminders.text}") if done.reminders else None,
        *(wrapped(f"Dropped {described(one)}", "  ", "") for one in done.dropped),
        f"\n{replay_text.replay(done.replay)}" if done.replay else None,
        next_steps(done.next),
    )

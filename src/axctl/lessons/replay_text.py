"""A replay as text."""

from axctl.base import output
from axctl.base.steps import step
from axctl.base.text import counted
from axctl.checks.wording import describe
from axctl.lessons import arrival
from axctl.lessons.listing import LessonView
from axctl.lessons.replay import Example, Replay

_WEEKS_SHOWN = 12


def rate(breaches: int, occasions: int) -> str:
    return f"{breaches:,} of {occasions:,} ({breaches / occasions:.0%})" if occasions else "no occasion"


def examples(shown: list[Example], indent: str = "  ") -> str:
    return output.lines(
        *(
            output.lines(
                f"{indent}{output.day(one.ts)}  {one.text[: output.width() - len(indent) - 12]}",
                output.wrapped(one.why, indent + " " * 12) if one.why else None,
                f"{indent}{' ' * 12}{one.open.command}",
            )
            for one in shown
        )
    )


def replay(found: Replay) -> str:
    heading = output.wrapped(found.description)
    if not found.occasions:
        return output.lines(heading, "No stored session had an occasion for it.")
    sessions = f"{found.sessions_with_breach:,} of {counted(found.sessions_with_occasion, 'session')}"
    weeks = [(one.week, one.occasions, one.breaches) for one in found.by_week[-_WEEKS_SHOWN:]]
    return output.lines(
        heading,
        f"Broken on {rate(found.breaches, found.occasions)} occasions, in {sessions}.",
        "\n" + output.table(("Week of", "Occasions", "Breaches"), weeks) if weeks else None,
        f"\nLatest breaches:\n{examples(found.examples)}" if found.examples else None,
    )


def enforcement(lesson: LessonView, *, is_on: bool, is_trial: bool) -> str:
    if not is_on:
        return f"{lesson.id} is no longer enforced."
    if extent := arrival.in_words(lesson.obstacles, is_enforcing=True):
        return output.wrapped(f"Saved, but {extent}: {lesson.text}")
    return output.lines(
        output.wrapped(f"Enforced{' in half of the new sessions' if is_trial else ''}: {lesson.text}"),
        output.wrapped(describe(lesson.check)) if lesson.check else None,
        "A breach is denied once. An agent that repeats the call gets through, and ax counts that.",
        output.next_steps([step("Stop enforcing it", "lessons enforce", lesson.id, off=True)]),
    )

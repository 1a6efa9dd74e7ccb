"""Failures in words."""

from axctl.base import clock, output, safety
from axctl.base.text import counted, one_line
from axctl.memory.failures.accounts import Account, Mending
from axctl.memory.failures.listing import Failure, Failures

_MOST_FILES = 2
_MONTHS = "January February March April May June July August September October November December".split()
_STATES = {"standing": "not seen to pass since", "recurring": "keeps coming back", "mended": "mended"}


def day(ts: str) -> str:
    moment = clock.parse(ts).astimezone()
    return f"{moment.day} {_MONTHS[moment.month - 1]}"


def code(text: str) -> str:
    return "`" + one_line(text.replace("`", "'"), 60) + "`"


def quoted(said: Account) -> str:
    opening = f"On {day(said.ts)} the" if said.ts else "The"
    return f'{opening} agent said: "{said.text}" (`{said.command}`)'


def mended(mending: Mending) -> str:
    deeds = [code(step) for step in mending.ran[:2]]
    if files := mending.edited:
        names = " and ".join(map(code, files)) if len(files) <= _MOST_FILES else counted(len(files), "file")
        deeds.append(f"edits to {names}" + (f" (commit {mending.commit[:7]})" if mending.commit else ""))
    what = "It" if safety.risk(mending.passed) else code(mending.passed)
    if mending.left_sandbox:
        return f"On {day(mending.ts)} it failed inside the agent's sandbox, and then passed outside it."
    if mending.is_rerun:
        return f"On {day(mending.ts)} it failed and then passed on a rerun, with no edit in between."
    return f"{what} passed on {day(mending.ts)}" + (f", after {' and '.join(deeds)}." if deeds else ".")


def facts(one: Failure) -> list[str]:
    first, last = output.day(one.first_seen), output.day(one.last_seen)
    untouched = f" ({one.sessions_before_any_edit:,} before any edit)" if one.sessions_before_any_edit else ""
    return [
        counted(one.sessions, "session") + untouched,
        first if first == last else f"{first} to {last}",
        _STATES[one.status],
        *([output.dollars(one.cost_usd)] if one.cost_usd is not None else []),
    ]


def notes(one: Failure) -> list[str]:
    return [*([mended(one.mended)] if one.mended else []), *([quoted(one.said)] if one.said else [])]


def as_text(found: Failures, text: str | None = None) -> str:
    if not found.failures:
        return "No failure has that in its name." if text else "No named failure still stands. `--all` lists every one."
    blocks: list[str] = []
    listed: set[tuple[str | None, str]] = set()
    for one in found.failures:
        if (one.project, one.name) not in listed:
            listed |= {(one.project, name) for name in (one.name, *one.along_with)}
            about = " \u00b7 ".join(filter(None, (one.project, *facts(one), one.command and code(one.command))))
            details = (output.wrapped(line, "    ") for line in (about, *notes(one)))
            blocks.append(output.lines(one.name, *one.along_with, *details))
    if (rest := found.total_count - len(listed)) > 0:
        blocks.append(f"{rest:,} more; raise --limit to see them.")
    return output.lines("\n\n".join(blocks), output.next_steps(found.next))

"""What recall found, as text."""

from axctl.base.output import day, lines, next_steps, when
from axctl.base.text import counted, one_line
from axctl.memory.recall.answers import Answer
from axctl.memory.recall.search import Hit, Recall


def _entry(*heading: str | None, text: str) -> str:
    return lines("", "  ".join(one_line(part or "-", 100) for part in heading), f"  {text}")


def _hit(hit: Hit) -> str:
    role = hit.role if hit.kind == "turn" else hit.kind
    return _entry(when(hit.ts), hit.source, role, hit.project, hit.session_id, text=hit.snippet)


def _answer(place: int, one: Answer) -> str:
    about = " · ".join(one_line(part, 60) for part in (day(one.ts), one.source, one.project, one.branch) if part)
    turn = f" --turn={one.turn_seq}" if one.turn_seq else ""
    return lines(
        f"\n{place}. {one_line(one.summary or one.session_id, 100)}",
        f"   {about} · ax sessions show {one.session_id}{turn}",
        *(f"   {line}".rstrip() for line in one.text.splitlines()),
    )


def _headline(result: Recall, shown: int) -> str:
    total = result.total_count
    if not total:
        nothing = f"No matches (scope: {result.scope}). Try other words, --scope=all, or `ax ingest`."
        return "The session with that id:" if result.sessions else nothing
    matches = f"{total:,} {'match' if total == 1 else 'matches'} (scope: {result.scope})"
    if result.offset:
        return f"{shown} after the first {result.offset} of {matches}"
    if result.sessions:
        listing = " --limit=N lists them." if shown < total else ""
        return f"{counted(len(result.sessions), 'session')}, best first. {matches}.{listing}"
    return f"first {shown} of {matches}" if shown < total else matches


def recall(result: Recall) -> str:
    others = ", ".join(f"{source} {count:,}" for source, count in result.other_counts.items() if count)
    better = " with every word" if result.total_count else ""
    elsewhere = f"{result.elsewhere_count}{better} in other repositories; see --scope=all."
    return lines(
        _headline(result, len(result.hits) + len(result.commits) + len(result.skills)),
        None if result.matched_all_words else "Nothing holds every word; ranked by the words that occur.",
        elsewhere if result.elsewhere_count else None,
        *(_answer(place, one) for place, one in enumerate(result.sessions, 1)),
        *map(_hit, result.hits),
        *(_entry(when(one.ts), "commit", one.project, one.sha[:10], text=one.snippet) for one in result.commits),
        *(_entry("skill", one.name, text=one_line(one.description, 160)) for one in result.skills),
        f"\nMatches in other --sources: {others}" if others else None,
        next_steps(result.next),
    )

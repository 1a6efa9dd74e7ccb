"""Search hits as text."""

from axctl.base.output import lines, next_steps, when, wrapped
from axctl.base.text import one_line
from axctl.insights.recall.search import Hit, Recall


def _entry(*heading: str | None, text: str) -> str:
    return lines("", "  ".join(one_line(part or "-", 100) for part in heading), f"  {text}")


def _hit(hit: Hit) -> str:
    role = hit.role if hit.kind == "turn" else hit.kind
    return _entry(when(hit.ts), hit.source, role, hit.project, hit.session_id, text=hit.snippet)


def _headline(result: Recall) -> str:
    shown, total = len(result.hits) + len(result.commits) + len(result.skills), result.total_count
    if not total:
        return f"No matches (scope: {result.scope}). Try other words, --scope=all, or `ax ingest`."
    part = f"{shown} after the first {result.offset} of " if result.offset else f"first {shown} of " * (shown < total)
    return f"{part}{total:,} {'match' if total == 1 else 'matches'} (scope: {result.scope})"


def recall(result: Recall) -> str:
    others = ", ".join(f"{source} {count:,}" for source, count in result.other_counts.items() if count)
    better = " with every word" if result.total_count else ""
    elsewhere = f"{result.elsewhere_count}{better} in other repositories; see --scope=all."
    return lines(
        _headline(result),
        None if result.matched_all_words else "Nothing holds every word; ranked by the words that occur.",
        elsewhere if result.elsewhere_count else None,
        *map(_hit, result.hits),
        *(_entry(when(one.ts), "commit", one.project, one.sha[:10], text=one.snippet) for one in result.commits),
        *(_entry("skill", one.name, text=one_line(one.description, 160)) for one in result.skills),
        "\n" + wrapped(f"Matches in other --sources: {others}") if others else None,
        next_steps(result.next),
    )

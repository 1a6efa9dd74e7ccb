"""Search hits as text."""

from axctl.present.output import lines, next_steps, when
from axctl.queries.recall import Recall


def recall(result: Recall) -> str:
    if not result.hits:
        return f"No matches (scope: {result.scope}). Try other words, --scope=all, or `ax ingest`."
    shown = f"first {len(result.hits)} of " if len(result.hits) < result.total_count else ""
    return lines(
        f"{shown}{result.total_count} matches (scope: {result.scope})",
        None if result.matched_all_words else "No turn holds every word; ranked by those that occur.",
        *(
            f"\n{when(hit.ts)}  {hit.source}  {hit.role}  {hit.project or '-'}  {hit.session_id}\n  {hit.snippet}"
            for hit in result.hits
        ),
        next_steps(result.next),
    )

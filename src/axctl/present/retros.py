"""Retros as text."""

from axctl.present.output import lines, when, wrapped
from axctl.queries.retros import Retros
from axctl.records import Retro
from axctl.rules.notes import RETRO_FIELDS


def retro(found: Retro) -> str:
    fields = [(name, getattr(found, name)) for name in RETRO_FIELDS]
    return lines(
        f"{when(found.created_at)}  {found.source}  {found.session_id}",
        *(wrapped(text, " " * 10, f"  {name:<8}") for name, text in fields if text),
    )


def retros(result: Retros) -> str:
    return "\n\n".join(map(retro, result.retros)) or "No retros found. `ax ingest` gives every session one."

"""Retros as text."""

from axctl.base.output import lines, when, wrapped
from axctl.base.records import Retro
from axctl.briefing.notes import RETRO_FIELDS
from axctl.retros.listing import Retros


def retro(found: Retro) -> str:
    fields = [(name, getattr(found, name)) for name in RETRO_FIELDS]
    return lines(
        f"{when(found.created_at)}  {found.source}  {found.session_id}",
        *(wrapped(text, " " * 10, f"  {name:<8}") for name, text in fields if text),
    )


def retros(result: Retros) -> str:
    return "\n\n".join(map(retro, result.retros)) or "No retros found. `ax ingest` gives every session one."

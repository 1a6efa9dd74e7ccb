"""The templates, and the filters that they word values with."""

import math
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

import jinja2

from axctl import __version__
from axctl.base import clock, output
from axctl.base.text import counted, one_line, printable
from axctl.costs import text as costs
from axctl.improve.verbs import VERBS, offered
from axctl.improve.verdicts import Rate, wilson
from axctl.insights.views.wording import heading, in_words
from axctl.lessons.decisions import VERDICTS
from axctl.memory.failures import text as failure_text
from axctl.sessions.listing import resume_steps
from axctl.sessions.turns import in_plain_words
from axctl.web import charts, filters
from axctl.web.calls import call_view
from axctl.web.markdown import code_spans, markdown, marked, without_tags

if TYPE_CHECKING:
    from starlette.requests import Request


def _compact(number: float | None) -> str:
    if number is None:
        return "-"
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{suffix}"
    return f"{number:g}"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def _elapsed(start: str | None, end: str | None) -> str:
    return output.duration(clock.seconds_between(start, end) if start and end else None)


def _segment(text: object) -> str:
    return quote(str(text), safe="")


def _session_url(session_id: str, turn: int | None = None, mark: str | None = None) -> str:
    """`mark` holds words to point out in the turn."""
    query = urlencode({"turn": turn, **({"mark": mark} if mark else {})})
    return f"/sessions/{_segment(session_id)}" + (f"?{query}#turn-{turn}" if turn else "")


def _changed_url(request: "Request", **changes: object) -> str:
    """This page with other parameters. Any change starts again from the first page."""
    parameters = {**request.query_params, "page": None, "through": None, "turn": None, "mark": None, **changes}
    query = urlencode({name: value for name, value in parameters.items() if value})
    return quote(request.scope["path"]) + (f"?{query}" if query else "")


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("axctl.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    finalize=lambda value: "" if value is None else printable(value) if type(value) is str else value,
)
_TEMPLATES.filters.update(
    when=output.when,
    day=output.day,
    dollars=output.dollars,
    duration=output.duration,
    cell=output.cell,
    compact=_compact,
    percent=_percent,
    counted=counted,
    one_line=one_line,
    markdown=markdown,
    code_spans=code_spans,
    marked=marked,
    segment=_segment,
    cost=costs.cost,
    heading=heading,
    without_tags=without_tags,
    in_plain_words=in_plain_words,
    ceil=math.ceil,
    words=lambda name: str(name).replace("_", " "),
)
_TEMPLATES.globals.update(
    version=__version__,
    verdict_names=VERDICTS,
    verbs=VERBS,
    offered=offered,
    interval=lambda hits, size: wilson(Rate(hits, size)),
    geometry=charts,
    zip=zip,
    failure_text=failure_text,
    in_words=in_words,
    call_view=call_view,
    elapsed=_elapsed,
    session_url=_session_url,
    resume_steps=resume_steps,
    changed_url=_changed_url,
    period_choices=filters.period_choices,
    chosen_period=filters.chosen_period,
    kept_filters=filters.kept,
    in_project=filters.in_project,
    in_scope=filters.in_scope,
)


def compile_templates() -> None:
    """So that no page is slow the first time."""
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def render(name: str, request: "Request | None", /, **values: Any) -> str:
    page = _TEMPLATES.get_template(f"{name}.html").render(request=request, **values)
    # JSON may spell half of a surrogate pair, which UTF-8 cannot.
    return page.encode(errors="replace").decode()

"""A backtest as text."""

from axctl.base.output import dollars, lines, table, wrapped
from axctl.base.text import counted
from axctl.lessons.backtest import Backtest


def backtest(result: Backtest) -> str:
    if not result.lessons:
        return "There are no lessons to replay. Run `ax ingest`."
    headers = ("id", "mistakes", "preventable", "false alarms", "cost", "lesson")
    rows = [
        (row.id, row.mistakes, row.preventable, row.false_alarms, dollars(row.preventable_cost_usd), row.text)
        for row in result.lessons
    ]
    cost = f"; those cost {dollars(result.preventable_cost_usd)}" if result.preventable_cost_usd else ""
    summary = (
        f"Of {counted(result.mistakes, 'mistake')}, {result.preventable} came after ax would have warned of them at "
        f"the start of the session{cost}. Guards would have denied "
        f"{counted(result.false_alarms, 'working call')}."
    )
    return lines(table(headers, rows, shrink=("lesson",)), "", wrapped(summary), wrapped(result.note))

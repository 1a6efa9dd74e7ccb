"""The audit as text."""

from axctl.base import output
from axctl.base.text import counted, one_line
from axctl.instructions.audit import COST_DAYS, Audit, InstructionFile
from axctl.instructions.findings import Finding
from axctl.instructions.rates import BeforeAfter
from axctl.instructions.rules import Rule
from axctl.instructions.sections import Section
from axctl.lessons import replay_text
from axctl.lessons.replay_text import rate

NO_CAUSE = "Before and after shows no cause: people tend to write a rule just after a bad day."
KINDS = {"causes_failures": "causes failures", "unread": "not read"}
_CHANGES = {"fell": "fell", "rose": "rose", "unclear": "no clear change", "too_few": "too few to compare"}
_VERDICTS = {
    "fell": "The rate fell.",
    "rose": "The rate rose.",
    "unclear": "That is no clear change.",
    "too_few": "Too few sessions to compare.",
}
SECTIONS = (
    "Sessions are those that touched a path or ran a command that the section names. "
    "Move what few of them need to a file that this one points to."
)
_SECTIONS, _SMALLEST_SECTION = 8, 250
_INDENT = "    "
_EXAMPLES = 2


def dated(rates: BeforeAfter) -> str:
    dates = rates.dates
    if not dates.commit:
        return f"Not in git; counted since its file last changed, on {output.day(dates.in_force)}."
    merged = "" if output.day(dates.in_force) == output.day(dates.written) else f", merged {output.day(dates.in_force)}"
    return f"Added by {dates.commit[:7]} on {output.day(dates.written)}{merged}."


def verdict(rates: BeforeAfter) -> str:
    if not rates.after.occasions:
        return "It has not come up since."
    return _VERDICTS[rates.change] if rates.before.occasions else "Nothing is stored from before."


def before_and_after(rates: BeforeAfter) -> str:
    sides = (("Before", rates.before), ("Since", rates.after))
    counts = (f"{name}: {rate(side.breaches, side.occasions)}." for name, side in sides if side.occasions)
    return " ".join([*counts, verdict(rates)])


def loaded_by(file: InstructionFile) -> str:
    if not file.loaded_by:
        return f"nobody here (for {', '.join(file.would_be_loaded_by)})" if file.would_be_loaded_by else "nobody"
    return ", ".join(file.loaded_by) + (", on demand" if file.is_on_demand else "")


def _finding(found: Finding) -> str:
    return output.lines(
        f"\n{found.path}:{found.line}  {KINDS.get(found.kind, found.kind)}",
        f"{_INDENT}> {one_line(found.line_text, output.width() - 8)}" if found.line_text else None,
        output.wrapped(found.text, _INDENT),
        output.wrapped(f"{dated(found.rates)} {before_and_after(found.rates)}", _INDENT) if found.rates else None,
        replay_text.examples(found.examples[:_EXAMPLES], _INDENT) if found.examples else None,
        f"{_INDENT}{found.fix.command}  # {found.fix.description}",
    )


def _rules(rules: list[Rule]) -> str:
    rows = [
        (
            f"{rule.path}:{rule.line}",
            rule.text,
            rule.enforcement or ("drafted" if not rule.lesson_id else "yes" if rule.check else "none"),
            *(
                rate(side.breaches, side.occasions) if side.occasions else None
                for side in (rule.rates.before, rule.rates.after)
            ),
            _CHANGES[rule.rates.change] if rule.rates.before.occasions else None,
        )
        for rule in rules
    ]
    table = output.table(("Line", "Rule", "Check", "Broken before", "Broken since", "Verdict"), rows, shrink=["Rule"])
    is_drafted = any(not rule.lesson_id for rule in rules)
    return output.lines(
        f"\n{table}",
        output.wrapped(NO_CAUSE) if any(rule.rates.before.occasions for rule in rules) else None,
        "A drafted check is a suggestion: read its breaches before you enforce it." if is_drafted else None,
    )


def coverage(found: Audit) -> str | None:
    checked, rest = sum(bool(rule.check) for rule in found.rules), found.unchecked_rules
    if not rest:
        return None
    return (
        f"Rules checked: {checked:,} of about {checked + rest:,}. "
        "`ax learn` drafts checks for the rest with a model, and "
        "`ax remember TEXT --check JSON` takes your own."
    )


def costly_sections(found: Audit) -> list[Section]:
    return [one for one in found.sections[:_SECTIONS] if one.tokens >= _SMALLEST_SECTION]


def use_of(section: Section, sessions: int) -> str:
    return "-" if section.sessions is None or not sessions else f"{section.sessions:,} of {sessions:,}"


def _sections(found: Audit) -> str:
    rows = [
        (
            f"{one.path}:{one.line}",
            one.heading,
            one.tokens,
            one.cost_usd and output.dollars(one.cost_usd),
            use_of(one, found.sessions),
        )
        for one in costly_sections(found)
    ]
    headings = ("Line", "Largest sections", "Tokens", f"Cost, {COST_DAYS} days", "Sessions")
    return (
        output.lines(f"\n{output.table(headings, rows, shrink=['Largest sections'])}", output.wrapped(SECTIONS))
        if rows
        else ""
    )


def audit(found: Audit) -> str:
    if not found.files:
        return f"No agent loads an instruction file in {found.root}."
    rows = [
        (file.path, file.tokens, loaded_by(file), None if file.cost_usd is None else output.dollars(file.cost_usd))
        for file in found.files
    ]
    return output.lines(
        output.table(("File", "Tokens", "Loaded by", f"Cost, {COST_DAYS} days"), rows, shrink=["File"]),
        f"\n{counted(len(found.findings), 'finding')}, the most harmful first:" if found.findings else "\nNo findings.",
        *map(_finding, found.findings),
        _rules(found.rules) if found.rules else None,
        _sections(found) or None,
        *(f"\n{output.wrapped(note)}" for note in (coverage(found), *found.unknown) if note),
    )

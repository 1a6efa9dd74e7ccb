"""After a command fails as it did for earlier sessions, give the facts once."""

from axctl.base import config, paths
from axctl.briefing import files, journal, known_failures
from axctl.briefing.known_failures import KnownFailure
from axctl.hook.event import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.hook.calls import CallResult
    from axctl.hook.event import Answer


def after_call(event: Event) -> "Answer":
    call, result = event.call, event.result
    if not result or call.kind not in ("shell", "edit"):
        return {}
    served = paths.read_json(known_failures.path_of(files.place_of(event.cwd)))
    known = [KnownFailure(fields) for fields in served.get("failures", ())]
    if call.kind == "edit":
        return {} if result.has_failed else _note_writing(event, known)
    may_show = any(all(word in result.output for word in one.words) for one in known)
    if not may_show or not _has_failed(call.command or "", result, served.get("checks", [])):
        return {}
    return _tell(event, known, result.output, served["threads"].get(event.session_id))


def _note_writing(event: Event, known: list[KnownFailure]) -> "Answer":
    """No ingest may see this edit before the test is run."""
    written = {
        one.name
        for change in (event.call.edits if known else ())
        for one in known
        if one.is_written_by(change.path, f"{change.old}\n{change.new}")
    }
    if written and (new := written - _written(event)):
        event.record("writing", names=sorted(new))
    return {}


def _written(event: Event) -> set[str]:
    return {name for entry in event.history("writing") for name in entry["names"]}


def _has_failed(command: str, result: "CallResult", known_checks: list[str]) -> bool:
    """A pipe hides a check's exit code. Any other command that ended well may only be showing an old log."""
    first, pipe, _ = command.partition(" | ")
    # A check that ingest has read already needs no parser.
    if result.has_failed or (pipe and first.removesuffix(" 2>&1") in known_checks):
        return True
    from axctl.shell import commands

    if checks := commands.check_segments(command):
        return result.has_failed is None or any(check.then or check.is_substituted for check in checks)
    from axctl.shell.harmless import looks

    return result.has_failed is None and not any(looks(one.words) for one in commands.working_segments(command)[:1])


def _tell(event: Event, known: list[KnownFailure], output: str, thread: str | None) -> "Answer":
    from axctl.base import branches

    own = {event.session_id, thread or f"session:{event.session_id}", f"branch:{branches.current(event.cwd)}"}
    oldest = journal.stamp(known_failures.DAYS)
    deliveries = (entry for entry in event.history("delivery") if entry.get("agent_id") == event.agent_id)
    told, written = {name for entry in deliveries for name in entry.get("names", ())}, _written(event)
    found = known_failures.worth_telling([one for one in known if one.name not in written], output, own, oldest, told)
    if not found or not config.load(event.cwd).retro_inject:
        return {}
    text, names = known_failures.hint_text(found, output, event.session_id, oldest), [one.name for one in found]
    event.record("delivery", route="failure", items=["failure-seen-before"], names=names, characters=len(text))
    return event.context(text)

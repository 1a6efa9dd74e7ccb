"""What follows from one tool call alone."""

import posixpath
from itertools import islice

from axctl.base.patterns import lazy_pattern
from axctl.base.records import Facts, FileUse, SkillUse, ToolCall, content_id
from axctl.base.signatures import signature
from axctl.shell import commands
from axctl.shell.blame import CHAINED, blamed
from axctl.shell.check_results import check_result
from axctl.shell.directories import located, resolved
from axctl.shell.outcomes import is_failure, outcome

# Found in the input of a call that asks to run outside its agent's sandbox.
LEAVES_SANDBOX = lazy_pattern(r'"require_escalated"|"(?:with_escalated_permissions|dangerouslyDisableSandbox)": ?true')
_SKILL_FILE = "/SKILL.md"
_MOST_FILES_PER_CALL = 50
_MOST_NAMED_PARTS = 4


def annotate(facts: Facts, call: ToolCall) -> None:
    if call.command:
        call.command_norm, call.check_kind = commands.command_norm(call.command), commands.check_kind(call.command)
    call.check_result = "unknown" if call.check_kind else None
    if call.status == "unknown":
        return
    if call.command and call.check_kind:
        call.check_result = check_result(call.command, call.status, call.exit_code, call.output)
    call.outcome = outcome(call.status, call.exit_code, call.command, call.output, is_red=call.check_result == "red")
    call.is_failure = is_failure(call.outcome)
    call.signature = signature(call.output) if call.is_failure or call.status in ("error", "blocked") else None
    if call.command and call.is_failure:
        _name_for_failure(call, call.command)
    if call.status == "ok":
        _note_files(facts, call)


def _name_for_failure(call: ToolCall, command: str) -> None:
    """A failed line goes by the name of the part that failed, or of the chain when its output does not tell."""
    parts = blamed(command, call.output, is_hidden=call.status == "ok")
    names = dict.fromkeys(commands.name_of(part.words) for part in parts)
    call.command_norm = CHAINED.join(list(names)[:_MOST_NAMED_PARTS]) or call.command_norm
    call.check_kind = next(filter(None, (commands.check_kind_of(part.words) for part in parts)), call.check_kind)


def _note_files(facts: Facts, call: ToolCall) -> None:
    if call.target and call.kind in ("read", "search"):
        _note_file(facts, call, resolved(call.target, call.cwd), is_read=call.kind == "read")
    if not call.command:
        return
    for segment, directory in islice(located(call.command, call.cwd), _MOST_FILES_PER_CALL):
        program = "".join(segment.words[commands.program_start(segment.words) :][:1]).rpartition("/")[2]
        if program in commands.READ_PROGRAMS or program in commands.SEARCH_PROGRAMS:
            for path in commands.file_arguments(segment.words)[:_MOST_FILES_PER_CALL]:
                if not any(character in path for character in "*?$`{\n"):
                    _note_file(facts, call, resolved(path, directory), is_read=program in commands.READ_PROGRAMS)


def _note_file(facts: Facts, call: ToolCall, path: str, *, is_read: bool) -> None:
    use_id = content_id(call.id, is_read, path)
    facts.files[use_id] = FileUse(
        use_id,
        call.ts,
        call.id,
        "read_file" if is_read else "searched_file",
        path,
        "command" if call.command else "tool_input",
    )
    if is_read and path.endswith(_SKILL_FILE):
        name = posixpath.basename(path.removesuffix(_SKILL_FILE))
        facts.skills[use_id] = SkillUse(use_id, call.ts, call.turn_seq, name, "model", "read", call.id, path)

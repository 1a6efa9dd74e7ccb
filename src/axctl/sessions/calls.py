"""What follows from one tool call alone."""

import posixpath

from axctl.base.records import Facts, FileUse, SkillUse, ToolCall, content_id
from axctl.base.signatures import signature
from axctl.shell import commands
from axctl.shell.outcomes import is_failure, outcome
from axctl.shell.tokens import segments

_SKILL_FILE = "/SKILL.md"
_MOST_FILES_PER_CALL = 50


def resolved(path: str, directory: str | None) -> str:
    return posixpath.normpath(path if path.startswith("~") else posixpath.join(directory or "", path))


def annotate(facts: Facts, call: ToolCall) -> None:
    if call.command:
        call.command_norm, call.check_kind = commands.command_norm(call.command), commands.check_kind(call.command)
    if call.status == "unknown":
        return
    call.outcome = outcome(call.status, call.exit_code, call.command, call.output, is_check=bool(call.check_kind))
    call.is_failure = is_failure(call.outcome)
    if call.status in ("error", "blocked"):
        call.signature = signature(call.output)
    elif call.status == "ok":
        _note_files(facts, call)


def _note_files(facts: Facts, call: ToolCall) -> None:
    if call.target and call.kind in ("read", "search"):
        _note_file(facts, call, resolved(call.target, call.cwd), is_read=call.kind == "read")
    if not call.command:
        return
    directory = call.cwd
    for segment in segments(call.command)[:_MOST_FILES_PER_CALL]:
        program = (commands.head(segment.words) or [""])[0]
        if program == "cd" and len(segment.words) == 2:
            directory = resolved(segment.words[1], directory)
        elif program in commands.READ_PROGRAMS or program in commands.SEARCH_PROGRAMS:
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

"""What a tool call is called when its output or its time is added up."""

import re
from functools import lru_cache

from axctl.shell import commands

# In tokens.
LARGE_RESULT, LARGE_READ = 2_000, 5_000
SUBAGENTS = "subagents"
_QUIET = commands.word_set("echo printf true test [ [[ mkdir rm cp mv touch chmod")
_LONGEST_CHAIN = 3
# Most lines are one pipeline, and need not be read.
_CHANGE_OF_FOLDER, _JOINED = re.compile(r"^cd \S+ &&"), re.compile(r"&&|\|\||[;\n]")


def pipelines(command: str) -> list[list[str]]:
    """The words of each command of a line that does the work, without the filters that it is piped through."""
    first = (segment.words for segment in commands.working_segments(command) if not segment.is_piped_to)
    return [words for words in first if commands.name_of(words) not in _QUIET]


@lru_cache(maxsize=4096)
def chain_name(command: str, norm: str | None) -> str:
    """`git status && git diff | head` is `git status && git diff`: either may have printed or taken the most."""
    if norm and not _JOINED.search(_CHANGE_OF_FOLDER.sub("", command)):
        return norm
    names = list(dict.fromkeys(filter(None, map(commands.name_of, pipelines(command)))))
    return " && ".join(names[:_LONGEST_CHAIN]) + " && …" * (len(names) > _LONGEST_CHAIN)


def mcp_server(tool: str) -> str:
    """Of `mcp__linear__get_issue`, `mcp_linear_get_issue` or `mcp:linear:get_issue`."""
    separator = next((one for one in ("__", ":", "/", ".", "_", "-") if one in tool), "_")
    return tool.removeprefix(f"mcp{separator}").partition(separator)[0]


def call_name(kind: str, tool: str, norm: str | None, command: str | None, file: str | None) -> tuple[str, str]:
    """A kind of source, and its name. Give `command` only when the call is worth reading a shell line for."""
    if kind == "mcp":
        return "mcp_server", mcp_server(tool)
    if kind == "spawn":
        return "tool", SUBAGENTS
    name = (command and chain_name(command, norm)) or norm
    if file and (kind == "read" or name in commands.READ_PROGRAMS):
        return "file", file
    return ("command", name) if name else ("tool", tool)


def about(tokens: float) -> str:
    return f"{int(float(f'{tokens:.2g}')):,} tokens"


def narrower(name: str) -> str:
    """How to get less from a command, in a sentence for the agent."""
    words = name.split()
    if any(f"{one} " in f"{name} " for one in ("git diff", "git show", "pr diff")):
        return f"list the changed files before you run `{name}`, and then ask for one file's diff at a time."
    if commands.check_kind(name):
        return f"send the output of `{name}` to a file, and read only its failures and last lines."
    if words[0] in commands.SEARCH_PROGRAMS:
        return f"narrow `{name}` to a folder, and list the matching files before their lines."
    if words[0] in commands.READ_PROGRAMS:
        return f"search a file first, and read only the lines that you need with `{name}`."
    return f"send the output of `{name}` to a file, and read only the part that you need."

"""What a harness says about itself. Hooks load this, so it imports nothing that is slow."""

from axctl.harnesses import tool_names
from axctl.harnesses.dialect import Dialect
from axctl.harnesses.wiring import Wiring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from axctl.base.records import CallKind
    from axctl.harnesses.reading.source import Source

    # Of each group, only the first name that exists is loaded. A name may be a glob.
    Choices = Sequence[Sequence[str]]


class InstructionFiles:
    def __init__(
        self,
        project: "Choices" = (),
        user: "Callable[[], Choices]" = tuple,
        *,
        import_depth: "Callable[[str], int] | None" = None,
        import_ends: str = "",
        largest_bytes: int | None = None,
        nested: bool = False,
        above: bool = False,
        strips_comments: bool = False,
        conditional: "Callable[[str], bool] | None" = None,
        excluded: "Callable[[str], bool] | None" = None,
        mistaken: "Sequence[str]" = (),
        memory: "Callable[[str], tuple[str, int | None, int | None] | None] | None" = None,
        configured: "Callable[[str], InstructionFiles] | None" = None,
    ) -> None:
        # Relative to a checkout. The user's are absolute, and depend on the environment.
        self.project, self.user = project, user
        # Of a file: how many `@path` imports in a row are followed from it. And the marks that may follow a name.
        self.import_depth, self.import_ends = import_depth, import_ends
        # Of a checkout's files together, from its root down to where the session starts.
        self.largest_bytes = largest_bytes
        # Whether a subfolder's own files are loaded for work in it, and those of the folders above the checkout.
        self.nested, self.above = nested, above
        self.strips_comments = strips_comments
        # Of a path: whether it is loaded only for some work.
        self.conditional = conditional
        # Of a path: whether the settings switch it off.
        self.excluded = excluded
        # Globs of files that people write for this harness, and that it never loads.
        self.mistaken = mistaken
        # For a checkout: the file that the harness writes for itself, and the most lines and characters that it loads.
        self.memory = memory
        # For a folder: this declaration as the user's settings and files change it.
        self.configured = configured


class Harness:
    def __init__(
        self,
        name: str,
        label: str,
        source: "Callable[[], Source]",
        *,
        instruction_files: InstructionFiles | None = None,
        resume: str | None = None,
        opens: str | None = None,
        tools: "dict[str, CallKind] | None" = None,
        dialect: Dialect | None = None,
        wiring: Wiring | None = None,
        has_offline_sandbox: bool = False,
        has_subagent_stage: bool = False,
    ) -> None:
        self.name, self.label = name, label
        # A function, because a reader is slow to import.
        self.source = source
        self.instruction_files = instruction_files or InstructionFiles()
        # The command that takes a session's id and continues it.
        self.resume = resume
        # The command that takes a first prompt and stays interactive. `{folder}` holds a file that the prompt names.
        self.opens = opens
        self._tools = tool_names.COMMON | (tools or {})
        self.dialect = dialect or Dialect()
        self.wiring = wiring or Wiring()
        # Its default sandbox has no network, so a failed lookup is the sandbox's doing.
        self.has_offline_sandbox = has_offline_sandbox
        # Its subagents' transcripts are read by the ingest stage `subagents`, which only one harness can have.
        self.has_subagent_stage = has_subagent_stage

    def kind_of(self, tool: str) -> "CallKind":
        return self._tools.get(tool.lower()) or ("mcp" if tool.lower().startswith(("mcp_", "mcp:")) else "other")


def reader_in(package: str) -> "Callable[[], Source]":
    """The `SOURCE` of a harness's `reader` module."""

    def load() -> "Source":
        from importlib import import_module

        found: Source = import_module(f"{package}.reader").SOURCE
        return found

    return load

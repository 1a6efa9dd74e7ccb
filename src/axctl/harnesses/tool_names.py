"""What a tool's name says about it. Each harness declares its own names; these are the ones that many share."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from axctl.base.records import CallKind


def kinds(**names: str) -> "dict[str, CallKind]":
    """From each kind's names, separated by spaces. Names are compared in lower case."""
    return {name.lower(): kind for kind, listed in names.items() for name in listed.split()}  # type: ignore[misc]


COMMON = kinds(
    shell="bash shell powershell monitor",
    read="read read_file",
    search="grep glob find ls list",
    edit="edit write multiedit patch apply_patch",
    skill="skill",
    spawn="task agent subagent",
    plan="todo todowrite",
)

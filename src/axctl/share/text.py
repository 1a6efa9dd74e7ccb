"""A share bundle and its preview as text."""

from axctl.base.output import lines, wrapped
from axctl.base.text import counted
from axctl.share.bundle import Bundle
from axctl.share.sharing import Shared

_AUDIENCE = {
    "secret": "secret, which means unlisted: anyone with the link can read it",
    "public": "public: it is listed, and anyone can read it",
}


def bundle(found: Bundle) -> str:
    return "\n".join(f"==> {name} <==\n{content}" for name, content in found.files.items())


def shared(result: Shared) -> str:
    counts = {"turn": result.turns, "tool call": result.tool_calls, "subagent": result.subagents}
    return result.url or lines(
        f"Session {result.session_id}: {', '.join(counted(count, noun) for noun, count in counts.items())}",
        f"Size: {counted(len(result.files), 'file')}, {result.size_bytes:,} bytes",
        f"Visibility: {_AUDIENCE[result.visibility]}",
        wrapped(f"Redacted: {', '.join(result.rules) or 'no rule fired'}"),
        "Rules cannot find every secret, and your code and prompts are in the files.",
    )

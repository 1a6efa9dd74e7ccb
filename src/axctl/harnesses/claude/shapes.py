"""The fields that ax reads from a line of Claude Code's transcript. Whatever is not named here is never decoded."""

from typing import Any

import msgspec
from msgspec import Raw, Struct


class Part(Struct, gc=False):
    type: str = ""
    text: str | None = None


class Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: str | list[Part] | Part | None = None
    is_error: bool | None = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    usage: Raw = Raw()


class ProgressData(Struct, rename="camel", gc=False):
    type: str | None = None
    hook_event: str | None = None
    hook_name: str | None = None
    command: Any = None


class Original(Struct, rename="camel", gc=False):
    session_id: str | None = None


class Hunk(Struct, gc=False):
    lines: list[str] = []


class Outcome(Struct, rename="camel", gc=False):
    """The little of a call's structured result that is needed. The rest repeats its output or a whole file."""

    type: Any = None
    structured_patch: list[Hunk] | None = None
    original_file: Raw = Raw()
    task: Raw = Raw()


class Line(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    request_session_id: str | None = None
    forked_from: Original | None = None
    cost_usd: float | None = msgspec.field(default=None, name="costUSD")
    session_kind: str | None = None
    agent_id: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    entrypoint: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    prompt_source: str | None = None
    origin: Any = None
    plan_content: str | None = None
    message: Message | str | None = None
    tool_use_result: Outcome | str | list[Raw] | float | bool | None = None
    attachment: Raw = Raw()
    data: ProgressData | str | list[Raw] | None = None
    tool_use_id: str | None = msgspec.field(default=None, name="toolUseID")
    compact_metadata: dict[str, Any] | None = None
    leaf_uuid: str | None = None
    summary: Any = None
    custom_title: str | None = None
    ai_title: str | None = None
    pr_number: int | None = None
    pr_url: str | None = None
    operation: str | None = None


LINE = msgspec.json.Decoder(Line)


def plain_text(content: str | list[Block] | list[Part] | Part | None) -> str:
    if isinstance(content, list):
        return content[0].text or "" if len(content) == 1 else "\n".join([part.text for part in content if part.text])
    return (content.text if isinstance(content, Part) else content) or ""

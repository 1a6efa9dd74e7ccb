"""Whether the user has approved a hook in Codex. ax only reads the approval, and never writes it."""

import hashlib
import json
import os
import re
from typing import Any

from axctl.userfiles.hook_entries import HookEntry


def is_trusted(hook: HookEntry, approvals: dict[str, Any]) -> bool:
    """Codex stores a hash of each approved handler, under the handler's position."""
    event = re.sub(r"\B(?=[A-Z])", "_", hook.event).lower()
    identity = {**(hook.group or {}), "event_name": event, "hooks": [{"async": False, **hook.handler}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    wanted = f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
    folder, name = os.path.split(hook.file.path)
    spellings = (hook.file.path, os.path.join(os.path.realpath(folder), name))
    found = [approvals.get(f"{path}:{event}:{hook.position}:{hook.place_in_group or 0}", {}) for path in spellings]
    return any(one.get("trusted_hash") == wanted and one.get("enabled", True) for one in found)

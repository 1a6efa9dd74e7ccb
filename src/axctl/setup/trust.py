"""Whether the user has approved ax's hooks in Codex. ax only reads the approval, and never writes it."""

import hashlib
import json
import os
import re

from axctl.harnesses.wiring import Harness
from axctl.setup import entries
from axctl.userfiles import settings

ADVICE = 'Start `codex` and approve ax\'s hooks under "Hooks need review". Until then Codex skips them silently.'


def untrusted_events(codex: Harness) -> list[str]:
    """Codex stores a hash of each approved handler, under the handler's position."""
    if not codex.hooks_file or not codex.mcp_file:
        return []
    hooks = settings.load(codex.hooks_file)
    state = settings.load(codex.mcp_file).get("hooks", {}).get("state", {})
    found = []
    for event, group_index, index, handler in entries.own_hooks(hooks):
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        identity = {**hooks["hooks"][event][group_index], "event_name": name, "hooks": [{"async": False, **handler}]}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        wanted = f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
        spellings = (codex.hooks_file, os.path.join(os.path.realpath(codex.home), "hooks.json"))
        approvals = [state.get(f"{path}:{name}:{group_index}:{index}", {}) for path in spellings]
        if not any(one.get("trusted_hash") == wanted and one.get("enabled", True) for one in approvals):
            found.append(event)
    return found

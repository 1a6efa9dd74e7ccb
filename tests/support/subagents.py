"""Claude Code subagent transcripts."""

import os


def subagent(home, parent, agent_id):
    child = home.session(parent.cwd, f"{parent.id}/{agent_id}", sessionId=parent.id, agentId=agent_id, isSidechain=True)
    child.path = os.path.join(parent.path.removesuffix(".jsonl"), "subagents", f"agent-{agent_id}.jsonl")
    return child

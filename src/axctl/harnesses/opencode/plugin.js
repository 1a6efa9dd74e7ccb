export const Ax = async ({ client, directory }) => {
  const sessions = new Map()
  const notes = new Map()
  const compacted = new Set()
  const asked = new Set()
  const interactive = !process.argv.includes("run")

  const read = async (what, id) => {
    try {
      return (await client.session[what]({ path: { id } })).data
    } catch {}
  }

  // As in Claude Code, a subagent's events carry its top-level session's id.
  const identify = async (id) => {
    if (!sessions.has(id)) {
      const info = await read("get", id)
      const own = { session_id: id, cwd: info?.directory ?? directory, transcript_path: "", interactive }
      sessions.set(id, info?.parentID ? { ...(await identify(info.parentID)), agent_id: id, agent_type: "task" } : own)
    }
    return sessions.get(id)
  }

  const start = async (id, session, source) => {
    const answer = await fire(session.agent_id ? "SubagentStart" : "SessionStart", { ...session, source })
    notes.set(id, contextOf(answer))
    const toast = { body: { message: answer.systemMessage, variant: "info" } }
    if (answer.systemMessage) client.tui?.showToast(toast).catch(() => {})
  }

  return {
    "chat.message": async ({ sessionID: id, agent }, { message, parts }) => {
      const session = await identify(id)
      if (session.agent_id && agent) session.agent_type = agent
      if (compacted.delete(id)) await start(id, session, "compact")
      else if (!notes.has(id)) await start(id, session, (await read("messages", id))?.length ? "resume" : "startup")
      const prompt = textOf(parts.filter((part) => !part.synthetic))
      const text = prompt && !session.agent_id && contextOf(await fire("UserPromptSubmit", { ...session, prompt }))
      // Parts are ordered by id.
      const place = { id: `${parts.at(-1)?.id}ax`, sessionID: id, messageID: message.id }
      if (text) parts.push({ ...place, type: "text", synthetic: true, text })
    },

    // The system prompt outlives a compaction, and keeps ax's words out of the user's turns.
    "experimental.chat.system.transform": async ({ sessionID: id }, output) => {
      if (notes.get(id)) output.system.push(notes.get(id))
    },

    "tool.execute.before": async ({ sessionID: id, tool, callID }, { args }) => {
      const denial = denialOf(await fire("PreToolUse", { ...(await identify(id)), ...toolCall(tool, args, callID) }))
      if (denial) throw new Error(denial)
    },

    "tool.execute.after": async ({ sessionID: id, tool, callID, args }, result) => {
      if (typeof result?.output !== "string") return
      const call = { ...(await identify(id)), ...toolCall(tool, args, callID) }
      const text = await contextAfter(call, result.output, Boolean(result.metadata?.exit))
      if (text) result.output += `\n\n${text}`
    },

    event: async ({ event }) => {
      const id = event.properties?.sessionID
      const session = sessions.get(id)
      if (event.type === "session.compacted" && session) {
        compacted.add(id)
        await fire("PreCompact", session)
      }
      if (event.type !== "session.idle" || !session) return
      if (!session.agent_id) startIngest({ ...session, interactive: undefined })
      const last = (await read("messages", id))?.at(-1)
      if (last?.info.role !== "assistant" || last.info.error) return
      const answer = await fire(session.agent_id ? "SubagentStop" : "Stop", {
        ...session,
        stop_hook_active: asked.delete(id),
        last_assistant_message: textOf(last.parts),
      })
      if (answer.decision !== "block") return
      asked.add(id)
      const parts = [{ type: "text", text: answer.reason, synthetic: true }]
      await client.session.prompt({ path: { id }, body: { parts } }).catch(() => {})
    },
  }
}

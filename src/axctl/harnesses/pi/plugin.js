export default function (pi) {
  let toldSession
  let notes
  let isCompacted = false
  let isAsked = false

  const identify = (ctx) => ({
    session_id: ctx.sessionManager.getSessionId(),
    transcript_path: ctx.sessionManager.getSessionFile() ?? "",
    cwd: ctx.cwd,
    interactive: ctx.mode === "tui",
  })
  const messagesOf = (ctx) => ctx.sessionManager.getBranch().flatMap((entry) => entry.message ?? [])

  // Pi reports every start as `startup`, so the history tells a new session from the others.
  const sourceOf = (ctx) => {
    if (ctx.sessionManager.getHeader()?.parentSession) return "fork"
    return messagesOf(ctx).some((message) => message.role === "assistant") ? "resume" : "startup"
  }

  pi.on("session_compact", async (_, ctx) => {
    isCompacted = true
    await fire("PreCompact", identify(ctx))
  })

  pi.on("before_agent_start", async ({ prompt, systemPrompt, systemPromptOptions }, ctx) => {
    const session = identify(ctx)
    isAsked = false
    if (toldSession !== session.session_id || isCompacted) {
      const source = toldSession === session.session_id ? "compact" : sourceOf(ctx)
      const answer = await fire("SessionStart", { ...session, source })
      if (answer.systemMessage) ctx.ui.notify(answer.systemMessage, "info")
      toldSession = session.session_id
      isCompacted = false
      notes = contextOf(answer)
    }
    // A compaction drops messages, also in the middle of a run. The system prompt outlives it.
    const result = {}
    if (notes && systemPromptOptions?.sections) systemPromptOptions.sections.ax = notes
    else if (notes) result.systemPrompt = `${systemPrompt}\n\n${notes}`
    const content = prompt && contextOf(await fire("UserPromptSubmit", { ...session, prompt }))
    if (content) result.message = { customType: "ax-notes", content, display: false }
    return result
  })

  pi.on("tool_call", async ({ toolName, input, toolCallId }, ctx) => {
    const reason = denialOf(await fire("PreToolUse", { ...identify(ctx), ...toolCall(toolName, input, toolCallId) }))
    if (reason) return { block: true, reason }
  })

  pi.on("tool_result", async ({ toolName, input, toolCallId, content, structuredContent, isError }, ctx) => {
    const call = { ...identify(ctx), ...toolCall(toolName, input, toolCallId) }
    const text = await contextAfter(call, textOf(content), isError)
    if (text) return { content: [...content, { type: "text", text }], structuredContent }
  })

  pi.on("agent_before_settle", async (event, ctx) => {
    if (event.outcome !== "completed" || event.continue) return
    const last = messagesOf(ctx).findLast((message) => message.role === "assistant")
    const fields = { stop_hook_active: isAsked, last_assistant_message: textOf(last?.content) }
    const answer = await fire("Stop", { ...identify(ctx), ...fields })
    // Pi has no loop cap.
    if (answer.decision !== "block" || isAsked) return
    isAsked = true
    const request = { type: "custom_message", customType: "ax-retro", content: answer.reason, display: false }
    return { continue: true, entries: [...event.entries, request] }
  })

  pi.on("agent_settled", (_, ctx) => startIngest(identify(ctx)))
}

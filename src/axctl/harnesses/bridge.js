import { execFile, execFileSync } from "node:child_process"

const LIMITS = { timeout: 10000, killSignal: "SIGKILL" }

// Gives `ax hook fire` one event in the common shape. Any failure is an empty answer.
const fire = (hook_event_name, fields) =>
  new Promise((resolve) => {
    const child = execFile(AX[0], AX.slice(1), LIMITS, (error, output) => resolve(error ? "" : output))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify({ hook_event_name, ...fields }))
  })
    .then((output) => JSON.parse(output) ?? {})
    .catch(() => ({}))

// This one blocks, because a headless run exits as soon as its agent is idle.
const startIngest = (fields) => {
  try {
    const input = JSON.stringify({ hook_event_name: "SessionEnd", reason: "idle", ...fields })
    execFileSync(AX[0], AX.slice(1), { ...LIMITS, input, stdio: ["pipe", "ignore", "ignore"] })
  } catch {}
}

const contextOf = (answer) => answer.hookSpecificOutput?.additionalContext
const denialOf = ({ hookSpecificOutput: output }) =>
  output?.permissionDecision === "deny" ? output.permissionDecisionReason : undefined
const textOf = (parts) =>
  (Array.isArray(parts) ? parts : []).flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")

const toolCall = (name, input, id) => ({
  tool_name: name.charAt(0).toUpperCase() + name.slice(1),
  tool_input: { file_path: input?.filePath ?? input?.path, ...input },
  tool_use_id: id,
})

// Neither harness takes context before a call, so ax speaks after every one that has to do with commands or files.
const REPORTED = /^(bash|read|grep|glob|find|ls|list|edit|write|multiedit|patch|apply_patch)$/i
const contextAfter = async (call, output, hasFailed) => {
  if (hasFailed) return contextOf(await fire("PostToolUseFailure", { ...call, error: output }))
  if (REPORTED.test(call.tool_name)) return contextOf(await fire("PostToolUse", { ...call, tool_response: output }))
}

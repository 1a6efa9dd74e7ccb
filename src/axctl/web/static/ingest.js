// Replaying a run's stream from its start, and resuming from the last offset when the connection drops.

const seconds = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);
const part = (name, parent = document) => parent.querySelector(`[data-part="${name}"]`);
const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
const megabytes = (bytes) => (bytes / 1e6).toLocaleString(undefined, { maximumFractionDigits: bytes < 1e7 ? 1 : 0 });

// Each harness that has something to read gets a row. All later stages share one.
const LEARNING = "costs and lessons";
const run = { readers: [], later: [], errors: [] };
const isReader = (stage) => run.readers.includes(stage);

function rowOf(stage) {
  const name = isReader(stage) ? stage : LEARNING;
  let row = document.querySelector(`[data-stage="${CSS.escape(name)}"]`);
  if (!row) {
    row = part("stages").appendChild(document.getElementById("stage").content.firstElementChild.cloneNode(true));
    row.dataset.stage = part("name", row).textContent = name;
  }
  return row;
}

function setStatus(element, status) {
  element.textContent = status;
  element.className = `badge ${status}`;
}

function fill(stage, status, share, detail, time = "") {
  const row = rowOf(stage);
  setStatus(part("status", row), status);
  Object.assign(row.querySelector("progress"), { max: 1, value: share });
  part("detail", row).textContent = detail;
  part("time", row).textContent = time;
}

const step = (stage) => `step ${run.later.indexOf(stage) + 1} of ${run.later.length}`;
const shareDone = (stage) => run.later.indexOf(stage) / run.later.length;

async function listSessions(runId) {
  const { sessions, total_count } = await callApi("GET", `/api/ingest/${runId}/sessions`);
  const latest = total_count > sessions.length && sessions.length ? `; the latest ${sessions.length}` : "";
  part("sessions-title").textContent = total_count ? `${counted(total_count, "session")} new or changed${latest}` : "No session was new or changed";
  for (const { id, summary, project, ended_at } of sessions) {
    const when = ended_at && new Date(ended_at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    const link = Object.assign(document.createElement("a"), { href: `/sessions/${encodeURIComponent(id)}`, textContent: (summary ?? id).replace(/^(.{80}).+/su, "$1…") });
    const about = Object.assign(document.createElement("span"), { className: "small muted", textContent: [project, when].filter(Boolean).join(" · ") });
    appendLine(part("sessions"), "").append(link, " ", about);
  }
  part("sessions").parentElement.hidden = false;
}

const show = {
  run_started({ stages, readers = [] }) {
    Object.assign(run, { readers, later: stages.filter((stage) => !readers.includes(stage)), laterMs: 0 });
  },
  stage_started({ stage }) {
    if (!isReader(stage)) fill(stage, "running", shareDone(stage), step(stage));
  },
  stage_progress({ stage, current, total, unit = "items", rate_per_sec, eta_left_ms }) {
    const left = eta_left_ms === null ? "" : `${seconds(eta_left_ms)} left`;
    if (isReader(stage)) fill(stage, "running", current / (total || 1), `${megabytes(current)} of ${megabytes(total)} MB · ${megabytes(rate_per_sec)} MB a second`, left);
    else fill(stage, "running", shareDone(stage), `${step(stage)} · ${current.toLocaleString()} of ${total.toLocaleString()} ${unit}`);
  },
  stage_finished({ stage, status, duration_ms, counts, error }) {
    if (isReader(stage) && (error || counts.read || counts.skipped)) {
      const read = `${counted(counts.read ?? 0, "transcript")} · ${counted(counts.turns ?? 0, "turn")} · ${counted(counts.tool_calls ?? 0, "tool call")}`;
      fill(stage, status, Number(!error), error ?? read, seconds(duration_ms));
    } else if (!isReader(stage)) {
      run.laterMs += duration_ms;
      if (error) run.errors.push(`${stage}: ${error}`);
      if (stage === run.later.at(-1)) fill(stage, run.errors.length ? "error" : "ok", 1, run.errors.join(" ") || "up to date", seconds(run.laterMs));
    }
  },
  run_finished({ run_id, status, duration_ms, skipped = [] }) {
    for (const badge of document.querySelectorAll("[data-part=run]")) setStatus(badge, status);
    for (const badge of part("stages").querySelectorAll(".running")) {
      setStatus(badge, "stopped");
      part("time", badge.parentElement).textContent = "";
      part("detail", badge.parentElement).textContent = part("detail", badge.parentElement).textContent.split(" · ")[0];
    }
    part("duration").textContent = duration_ms === null ? "It ended before it was done. The next ingest goes on from there." : `Took ${seconds(duration_ms)}.`;
    for (const { path, line, reason } of skipped) appendLine(part("skipped"), `${path}${line ? `:${line}` : ""}: ${reason}`);
    part("skipped").parentElement.hidden = !skipped.length;
    document.querySelector("#start button").disabled = false;
    if (duration_ms !== null) listSessions(run_id).catch((error) => notify(error.message, true));
  },
};

function appendLine(list, text) {
  return list.appendChild(Object.assign(document.createElement("li"), { textContent: text }));
}

function apply(event) {
  appendLine(part("events"), [event.ts && new Date(event.ts).toLocaleTimeString(), event.stage, event.kind.split("_").at(-1)].join(" ")).dataset.seq = event.seq;
  show[event.kind]?.(event);
}

// The offset moves only together with the events before it, so none is lost or shown twice.
async function follow(url) {
  for (let offset = "-1"; ; ) {
    let response, events;
    try {
      response = await fetch(`${url}?offset=${offset}&live=long-poll`);
      events = response.status === 204 ? [] : await response.json();
    } catch {
      part("duration").textContent = "Reconnecting…";
      await new Promise((resolve) => setTimeout(resolve, 1000));
      continue;
    }
    if (!response.ok) return notify(events.error, true);
    part("duration").textContent = "";
    events.forEach(apply);
    offset = response.headers.get("Stream-Next-Offset");
    if (response.headers.has("Stream-Closed")) return;
  }
}

// Unless the address names one run, the page shows the latest.
async function awaitNextRun(shown) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    const latest = document.hidden ? null : await callApi("GET", "/api/ingest").catch(() => null);
    if (latest && latest.stream !== shown && getSelection().isCollapsed) return location.reload();
  }
}

document.addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("start");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    event.submitter.disabled = true;
    try {
      await callApi("POST", "/api/ingest", { since: Number(form.elements.since.value) || null });
    } catch (error) {
      event.submitter.disabled = false;
      if (!error.answer?.run_id) return notify(error.message, true);
    }
    location.assign("/ingest-live");
  });
  const url = document.querySelector("[data-stream]")?.dataset.stream;
  if (url) follow(url);
  if (url && !new URLSearchParams(location.search).has("run")) awaitNextRun(url);
});

// Replaying a run's stream from its start, and resuming from the last offset when the connection drops.

const seconds = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);
const part = (name, parent = document) => parent.querySelector(`[data-part="${name}"]`);
const stageRow = (stage) => document.querySelector(`[data-stage="${CSS.escape(stage)}"]`);

function setStatus(element, status) {
  element.textContent = status;
  element.className = `badge ${status}`;
}

const show = {
  run_started({ stages }) {
    for (const stage of stages) {
      const row = document.getElementById("stage").content.firstElementChild.cloneNode(true);
      row.dataset.stage = part("name", row).textContent = stage;
      part("stages").append(row);
    }
  },
  stage_started({ stage }) {
    setStatus(part("status", stageRow(stage)), "running");
    stageRow(stage).querySelector("progress").removeAttribute("value");
  },
  stage_progress({ stage, current, total, rate_per_sec, eta_left_ms }) {
    const row = stageRow(stage);
    Object.assign(row.querySelector("progress"), { max: total || 1, value: current });
    part("detail", row).textContent = `${current.toLocaleString()} of ${total.toLocaleString()} · ${rate_per_sec.toLocaleString()} a second`;
    part("time", row).textContent = eta_left_ms === null ? "" : `${seconds(eta_left_ms)} left`;
  },
  stage_finished({ stage, status, duration_ms, counts, error }) {
    const row = stageRow(stage);
    const counted = Object.entries(counts).filter(([, count]) => count);
    const words = counted.map(([name, count]) => `${count.toLocaleString()} ${name.replaceAll("_", " ")}`);
    setStatus(part("status", row), status);
    Object.assign(row.querySelector("progress"), { max: 1, value: Number(status === "ok") });
    part("detail", row).textContent = error ?? (words.join(" · ") || "nothing new");
    part("time", row).textContent = seconds(duration_ms);
  },
  run_finished({ status, duration_ms, skipped = [] }) {
    for (const badge of document.querySelectorAll("[data-part=run]")) setStatus(badge, status);
    for (const badge of part("stages").querySelectorAll(".running")) setStatus(badge, "failed");
    for (const bar of part("stages").querySelectorAll("progress:not([value])")) bar.value = 0;
    part("duration").textContent = duration_ms === null ? "It ended before it was done." : `Took ${seconds(duration_ms)}.`;
    for (const { path, line, reason } of skipped) appendLine(part("skipped"), `${path}${line ? `:${line}` : ""}: ${reason}`);
    part("skipped").parentElement.hidden = !skipped.length;
    document.querySelector("#start button").disabled = false;
  },
};

function appendLine(list, text) {
  return list.appendChild(Object.assign(document.createElement("li"), { textContent: text }));
}

function apply(event) {
  appendLine(part("events"), [event.ts.slice(11, 23), event.kind, event.stage].join(" ")).dataset.seq = event.seq;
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
});

// Every page says when the graph was last read, and shows new work as it arrives.

{
  const LEAST_PAUSE_MS = 1500;
  const LEAST_MS_BETWEEN_RELOADS = 4000;
  const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
  let shownRevision, wasReading, hasChangedPage;

  // A page about one session has news only when that session has.
  const followed = () => document.querySelector("[data-follows]")?.dataset.follows;

  const ago = (seconds) => {
    const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
    return unit ? new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / size), unit) : "just now";
  };

  // A reload would lose what the person has typed, unfolded or selected.
  const isBusy = () =>
    hasChangedPage ||
    !getSelection().isCollapsed ||
    document.activeElement.matches("input, select, textarea, main *") ||
    document.querySelector("dialog[open], #notice:not([hidden])");
  document.addEventListener("input", () => (hasChangedPage = true));
  document.addEventListener("click", ({ target }) => (hasChangedPage ||= Boolean(target.closest("main :is(summary, button)"))));

  const words = ({ state, read_seconds_ago, is_watching }) => {
    if (state === "reading") return "Reading…";
    if (state === "unfinished") return "Unfinished ingest";
    if (read_seconds_ago === null) return "Not read yet";
    return `${state === "stale" ? "Stale: read" : "Read"} ${ago(read_seconds_ago)}${is_watching ? ", watching" : ""}`;
  };

  const say = (text, tone, title, href = "/ingest-live") =>
    Object.assign(document.getElementById("last-read"), { textContent: text, className: `badge ${tone}`, title, href });

  const show = (graph) => {
    const isReading = graph.state === "reading";
    shownRevision ??= graph.revision;
    // A page made during an ingest may lack what that ingest had yet to work out.
    wasReading ??= isReading && !followed();
    const hasNews = !isReading && (wasReading || graph.revision !== shownRevision) && !document.querySelector("[data-stream]");
    if (hasNews && !isBusy() && performance.now() > LEAST_MS_BETWEEN_RELOADS) location.reload();
    else if (hasNews) say("Show new work", "running", "The graph has changed since this page was made", location.href);
    else {
      const readAt = graph.read_at ? `Transcripts were last read at ${new Date(graph.read_at).toLocaleString()}` : "";
      say(words(graph), isReading ? "running" : graph.notice ? "due" : "", graph.notice ?? readAt);
    }
  };

  const poll = async () => {
    const started = performance.now();
    if (!document.hidden || shownRevision === undefined) {
      const response = await fetch(`/api/freshness?${new URLSearchParams({ session: followed() ?? "" })}`).catch(() => null);
      if (response?.ok) show(await response.json());
      else say(response ? "Store unreadable" : "Server stopped", "failed", "This page no longer follows the graph");
    }
    setTimeout(poll, Math.max(LEAST_PAUSE_MS, 5 * (performance.now() - started)));
  };

  document.addEventListener("DOMContentLoaded", () => {
    const link = document.getElementById("last-read");
    link.addEventListener("click", (event) => {
      if (link.href !== location.href) return;
      // A link to an address with a fragment would only scroll.
      event.preventDefault();
      location.reload();
    });
    poll();
  });
}

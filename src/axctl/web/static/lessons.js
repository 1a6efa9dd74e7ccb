// While a check is being edited, show what it would have found in past sessions.

const PAUSE_MS = 400;

document.addEventListener("DOMContentLoaded", () => {
  const field = document.querySelector(".editor [name=check]");
  const result = document.querySelector("[data-replay]");
  let timer, request;

  async function replay() {
    request?.abort();
    request = new AbortController();
    result.ariaBusy = "true";
    try {
      const address = `${result.dataset.replay}?${new URLSearchParams({ check: field.value })}`;
      const response = await fetch(address, { signal: request.signal });
      if (response.ok) result.innerHTML = await response.text();
      else result.textContent = "This check could not be replayed.";
    } catch (error) {
      if (error.name === "AbortError") return;
      result.textContent = "The server does not answer. Is ax serve still running?";
    }
    result.ariaBusy = "false";
  }

  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(replay, PAUSE_MS);
  });
  replay();
});

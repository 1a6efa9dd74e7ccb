// While a lesson is being edited, show the change to its file, and what its check would have found in past sessions.

const PAUSE_MS = 400;

document.addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector(".editor");
  const { text, check, diff } = form.elements;
  const moment = form.querySelector("textarea[name=moment]");
  const result = document.querySelector("[data-replay]");
  let timer, request;

  async function replay() {
    request?.abort();
    request = new AbortController();
    result.ariaBusy = "true";
    try {
      const typed = new URLSearchParams({ text: text.value, check: check.value, moment: moment.value });
      const address = `${result.dataset.replay}?${typed}`;
      const response = await fetch(address, { signal: request.signal });
      if (response.ok) result.innerHTML = await response.text();
      else result.textContent = "This check could not be replayed.";
      diff.value = result.querySelector("[data-diff]")?.textContent ?? " ";
    } catch (error) {
      if (error.name === "AbortError") return;
      result.textContent = "The server does not answer. Is ax serve still running?";
    }
    result.ariaBusy = "false";
  }

  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(replay, PAUSE_MS);
  });
  replay();
});

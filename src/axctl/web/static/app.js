// What every page shares: the theme, keys, filters that apply themselves, and buttons that call the API.

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function toggleTheme() {
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  localStorage.theme = root.dataset.theme = current === "dark" ? "light" : "dark";
}

function notify(text, isError = false) {
  const notice = document.getElementById("notice");
  notice.querySelector("span").textContent = text;
  notice.classList.toggle("bad", isError);
  notice.hidden = false;
}

async function callApi(method, url, body) {
  const request = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, request).catch(() => {
    throw new Error("The server does not answer. Is `ax serve` still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { answer });
  return answer;
}

// A form with data-api sends its fields as JSON, and then shows the page as it has become.
async function submitToApi(form, button) {
  const body = {};
  for (const [name, value] of new FormData(form, button)) {
    if (name.endsWith("[]")) (body[name.slice(0, -2)] ??= []).push(value);
    else if (value !== "") body[name] = value;
  }
  button.disabled = true;
  try {
    const answer = await callApi(form.dataset.method ?? "POST", form.dataset.api, body);
    sessionStorage.notice = answer.task_path && body.mode ? `Accepted. Give this task to your agent:\n${answer.task_path}` : (button.dataset.done ?? "Saved.");
    location.reload();
  } catch (error) {
    notify(error.message, true);
    button.disabled = false;
  }
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.api) return;
  event.preventDefault();
  submitToApi(event.target, event.submitter);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("form.filters select")) target.form.requestSubmit();
});

document.addEventListener("click", async ({ target }) => {
  if (target.closest("#theme")) toggleTheme();
  if (target.closest("#notice button")) document.getElementById("notice").hidden = true;
  if (target.closest("#show-keys")) document.getElementById("keys").showModal();
  const command = target.closest("[data-copy]")?.dataset.copy;
  if (command) await navigator.clipboard.writeText(command).then(() => notify(`Copied: ${command}`));
});

function moveFocus(step) {
  const stops = [...document.querySelectorAll("[data-stop]")].filter((stop) => stop.checkVisibility());
  const current = stops.indexOf(document.activeElement.closest("[data-stop]"));
  const next = current < 0 ? stops.find((stop) => stop.getBoundingClientRect().top > 0) : stops[current + step];
  next?.focus();
}

let lastKey;
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox]), select, textarea");
  const hasModifier = event.metaKey || event.ctrlKey || event.altKey;
  if (hasModifier ? event.key === "k" && !event.altKey : event.key === "/" && !isTyping) {
    event.preventDefault();
    document.getElementById("search").select();
  } else if (isTyping) {
    if (event.key === "Escape") event.target.blur();
  } else if (!hasModifier) {
    if (lastKey === "g") document.querySelector(`nav [data-key="${CSS.escape(event.key)}"]`)?.click();
    else if (event.key === "j" || event.key === "k") moveFocus(event.key === "j" ? 1 : -1);
    else if (event.key === "?") document.getElementById("keys").showModal();
    lastKey = event.key;
  }
});

document.addEventListener("DOMContentLoaded", () => {
  if (sessionStorage.notice) notify(sessionStorage.notice);
  sessionStorage.removeItem("notice");
  const current = document.querySelector("nav.main [aria-current]");
  if (current) current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 3;
});

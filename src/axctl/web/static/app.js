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
    sessionStorage.notice = answer.task_path && body.mode ? `Accepted. Give this task to your agent:\n${answer.task_path}` : [button.dataset.done ?? "Saved.", ...(answer.notes ?? [])].join(" ");
    location.reload();
  } catch (error) {
    notify(error.message, true);
    button.disabled = false;
  }
}

// The period's choices are whole queries, such as "month=2026-06".
function applyFilters(form) {
  const fields = Object.fromEntries(new FormData(form));
  const { period, from, to, ...others } = fields;
  const chosen = period === "dates" ? { from, to } : Object.fromEntries(new URLSearchParams(period));
  location.search = new URLSearchParams(Object.entries({ ...others, ...chosen }).filter(([, value]) => value));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.api) submitToApi(form, event.submitter);
  else if (form.matches(".filters")) applyFilters(form);
  else return;
  event.preventDefault();
});

// An arrow key changes a closed list at once. That only browses the choices, until Enter or Apply.
let isBrowsingByKey = false;
document.addEventListener("pointerdown", () => (isBrowsingByKey = false));
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (target.matches(".filters select")) {
    isBrowsingByKey = key !== "Enter" && key !== " ";
    if (key === "Enter" && !target.form.querySelector("button").hidden) target.form.requestSubmit();
  }
  // Enter presses a form's first button, which would be a decision that nobody chose.
  const offersChoice = target.form?.dataset.api && target.form.querySelector("select, button[name]");
  if (key === "Enter" && offersChoice && target.matches("input")) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches(".filters select")) return;
  const dates = target.form.querySelector(".dates");
  if (dates) dates.hidden = target.form.elements.period.value !== "dates";
  if (isBrowsingByKey || dates?.hidden === false) target.form.querySelector("button").hidden = false;
  else target.form.requestSubmit();
});

// After Back, a browser shows the choice that led away, beside the figures of the one before.
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form.filters")) form.reset();
});

document.addEventListener("click", async ({ target }) => {
  if (target.closest("#theme")) toggleTheme();
  if (target.closest("#notice button")) document.getElementById("notice").hidden = true;
  if (target.closest("#show-keys")) document.getElementById("keys").showModal();
  const { copy, copied } = target.closest("[data-copy]")?.dataset ?? {};
  if (copy) await navigator.clipboard.writeText(copy).then(() => notify(`Copied: ${copied ?? copy}`));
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

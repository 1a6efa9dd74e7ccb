// Loading more of a transcript in place: the next page, or a subagent's turns.

async function fill(holder, url) {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`status ${response.status}`);
    holder.outerHTML = await response.text();
  } catch (error) {
    notify(`The turns could not be loaded: ${error.message}`, true);
  }
}

document.addEventListener(
  "toggle",
  ({ target }) => {
    const holder = target.open && target.querySelector(":scope > .nested > [data-turns]");
    if (holder) fill(holder, holder.dataset.turns);
  },
  true,
);

document.addEventListener("click", (event) => {
  const more = event.target.closest("[data-more]");
  if (more) {
    event.preventDefault();
    fill(more, more.dataset.more);
  }
  const unfold = event.target.closest("#unfold");
  if (unfold) {
    const isOpen = unfold.ariaPressed !== "true";
    unfold.ariaPressed = String(isOpen);
    for (const call of document.querySelectorAll("details.call")) call.open = isOpen;
  }
});

document.addEventListener("DOMContentLoaded", () => {
  for (const call of document.querySelectorAll(".turn:target details.call")) call.open = true;
});

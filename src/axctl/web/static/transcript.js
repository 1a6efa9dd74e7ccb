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
    if (more.dataset.through) rememberPages(more.dataset.through);
  }
  const unfold = event.target.closest("#unfold");
  if (unfold) {
    const isOpen = unfold.ariaPressed !== "true";
    unfold.ariaPressed = String(isOpen);
    for (const call of document.querySelectorAll("details.call")) call.open = isOpen;
  }
});

// The address names every page that is shown, so that a reload comes back to the same place.
function rememberPages(through) {
  const address = new URL(location);
  address.searchParams.delete("turn");
  address.searchParams.set("page", document.querySelector("[data-first-page]").dataset.firstPage);
  address.searchParams.set("through", through);
  address.hash = "";
  history.replaceState(null, "", address);
}

function markWords(within, words) {
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[^\p{L}\p{N}]/gu, "[^\\p{L}\\p{N}]?")).join("|")})`, "iu");
  const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) if (pattern.test(walker.currentNode.data)) nodes.push(walker.currentNode);
  for (const node of nodes) {
    const mark = (text) => Object.assign(document.createElement("mark"), { textContent: text });
    node.replaceWith(...node.data.split(pattern).map((part, at) => (at % 2 ? mark(part) : part)));
  }
}

// Of a turn's message and calls, the one that holds most of the words.
function bestMatch(turn) {
  const held = (part) => new Set([...part.querySelectorAll("mark")].map((mark) => mark.textContent.toLowerCase())).size;
  const parts = [...turn.querySelectorAll(".message, details")].filter(held);
  return parts.reduce((best, part) => (held(part) > held(best) ? part : best), parts[0]);
}

// Show what a link or a search points at: unfold it, mark its words, and bring them into view.
addEventListener("load", () => {
  const turns = document.querySelector("[data-words]");
  const words = JSON.parse(turns.dataset.words).filter((word) => /[\p{L}\p{N}]/u.test(word));
  const turn = document.getElementById(location.hash.slice(1));
  if (words.length) markWords(turn ?? turns, words);
  const best = turn && bestMatch(turn);
  const unfolded = best ? [best] : (turn?.querySelectorAll("details.call") ?? turns.querySelectorAll("details:has(mark)"));
  for (const folded of unfolded) folded.open = true;
  (best?.querySelector(".output mark") ?? best?.querySelector("mark"))?.scrollIntoView({ block: "center" });
});

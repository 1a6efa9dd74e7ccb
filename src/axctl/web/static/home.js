// Auditing instruction files reads git and replays every session, so the page does not wait for it.
const SHOWN_FINDINGS = 3;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function findingItem(finding, root) {
  const words = finding.text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));
  const href = `/instructions?${new URLSearchParams({ file: finding.path })}`;
  const place = `${finding.path.replace(`${root}/`, "")}:${finding.line}`;
  const title = element("a", { className: "title", href }, ...words);
  return element("article", { className: "item" }, title, element("p", { className: "facts mono" }, place));
}

addEventListener("DOMContentLoaded", async () => {
  const card = document.querySelector("#instruction-findings");
  const answer = card && (await fetch("/api/instructions").catch(() => null));
  const { findings, root } = (answer?.ok && (await answer.json().catch(() => null))) || { findings: [] };
  if (!findings.length) return;
  card.querySelector("header a").textContent = `All ${findings.length} in ${root.split("/").pop()}`;
  card.append(...findings.slice(0, SHOWN_FINDINGS).map((finding) => findingItem(finding, root)));
  card.hidden = false;
});

// A fix can be made only after its diff has been shown.
function diffLine(text) {
  const line = document.createElement("div");
  line.textContent = text;
  line.className = { "+": "added", "-": "removed" }[text[0]] ?? "";
  return line;
}

for (const details of document.querySelectorAll("[data-fix]")) {
  details.addEventListener("toggle", async () => {
    if (!details.open) return;
    const form = details.querySelector("form");
    try {
      const fix = await callApi("GET", form.dataset.api);
      form.querySelector("pre").replaceChildren(...(fix.diff || fix.enforces).split("\n").map(diffLine));
      form.elements.diff.value = fix.diff;
      form.querySelector("button").disabled = false;
    } catch (error) {
      form.querySelector("pre").textContent = error.message;
    }
  });
}

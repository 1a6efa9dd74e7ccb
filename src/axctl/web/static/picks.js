// The sessions picked for a comparison, which outlast a change of page or filter, until they are compared.
const picks = new Set(JSON.parse(sessionStorage.picks ?? "[]"));

function showPicks() {
  sessionStorage.picks = JSON.stringify([...picks]);
  for (const box of document.querySelectorAll("#compared [name=ids]")) box.checked = picks.has(box.value);
  const compare = document.querySelector("[form=compared]");
  compare.textContent = picks.size ? `Compare ${picks.size} selected` : "Compare selected";
  compare.disabled = picks.size < 2;
  document.getElementById("clear-picks").hidden = !picks.size;
}

addEventListener("pageshow", showPicks);

document.addEventListener("click", ({ target }) => {
  if (target.matches("#clear-picks")) picks.clear();
  else if (target.matches("#compared [name=ids]")) picks[target.checked ? "add" : "delete"](target.value);
  else return;
  showPicks();
});

document.addEventListener("submit", (event) => {
  if (!event.target.matches("#compared")) return;
  event.preventDefault();
  const query = new URLSearchParams([...picks].map((id) => ["ids", id]));
  picks.clear();
  showPicks();
  location.assign(`/sessions/compare?${query}`);
});

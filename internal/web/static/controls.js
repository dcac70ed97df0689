// The token, buttons that copy, and keys. Every page works without it.
"use strict";

document.documentElement.classList.add("scripted");

// The token comes after the # of the printed link, which no server is sent. Storage is kept apart by port.
function takeToken() {
  const given = /^#token=(\w+)$/.exec(location.hash);
  if (given) {
    history.replaceState(null, "", location.pathname + location.search);
    localStorage.setItem("token", given[1]);
  }
  const field = document.getElementById("token");
  if (!field) return;
  if ("refused" in field.dataset) localStorage.removeItem("token");
  field.value = localStorage.getItem("token") ?? "";
  field.closest("label").hidden = field.value !== "";
  field.form.onsubmit = () => localStorage.setItem("token", field.value.trim());
}

document.addEventListener("click", async event => {
  const button = event.target.closest("button.copy");
  if (!button) return;
  const command = button.parentNode.querySelector("code");
  getSelection().selectAllChildren(command);
  button.textContent = await navigator.clipboard.writeText(command.textContent).then(() => "Copied", () => "Selected");
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
});

// neighbour returns the tile that an arrow key leads to.
function neighbour(tile, key) {
  const all = [...document.querySelectorAll(".tiles a")], at = all.indexOf(tile);
  const onward = key === "ArrowRight" || key === "ArrowDown" ? all.slice(at + 1) : all.slice(0, at).reverse();
  if (key === "ArrowRight" || key === "ArrowLeft") return onward[0];
  const box = other => other.getBoundingClientRect(), from = box(tile);
  const beyond = onward.filter(other => key === "ArrowDown" ? box(other).top >= from.bottom : box(other).bottom <= from.top);
  const distance = other => Math.hypot(box(other).left - from.left, 4 * (box(other).top - from.top));
  return beyond.reduce((best, other) => distance(other) < distance(best) ? other : best, beyond[0]);
}

document.addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const next = event.key === "/" ? document.getElementById("search")
    : event.key.startsWith("Arrow") && event.target.matches(".tiles a") ? neighbour(event.target, event.key) : null;
  if (next) {
    event.preventDefault();
    next.focus();
  }
});

addEventListener("hashchange", takeToken);
takeToken();

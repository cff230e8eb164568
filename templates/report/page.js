// Without this script the page still works: it lists every build in turn.
function pick(build) {
  for (const part of document.querySelectorAll("[data-build]")) part.hidden = part.dataset.build !== build;
  for (const button of document.querySelectorAll("[data-pick]"))
    button.setAttribute("aria-pressed", button.dataset.pick === build);
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  const part = target.closest("[data-build]"), fold = target.closest("details");
  if (part) pick(part.dataset.build);
  if (fold) fold.open = true;
  target.scrollIntoView();
}

for (const button of document.querySelectorAll("[data-pick]"))
  button.addEventListener("click", () => pick(button.dataset.pick));
addEventListener("hashchange", reveal);
document.getElementById("picker").hidden = false;
pick("0");
reveal();

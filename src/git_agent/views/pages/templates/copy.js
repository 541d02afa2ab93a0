"use strict";
// Gives each command a button that copies it.
document.documentElement.classList.add("scripted");
addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  const code = target.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    target.classList.add("done");
    setTimeout(() => target.classList.remove("done"), 2000);
  } catch {
    // A page served over plain HTTP has no clipboard, so the reader copies the selection.
    getSelection().selectAllChildren(code);
  }
});

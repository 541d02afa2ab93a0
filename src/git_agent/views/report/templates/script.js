"use strict";
// The page is complete without this. It adds search, filters, and folding of long lists.
const byId = (id) => document.getElementById(id);
const [search, state, mission] = ["search", "state", "mission"].map(byId);
const statesIn = (element) =>
  [element, ...element.querySelectorAll("[data-state]")].map((one) => one.dataset.state);

const sections = [...document.querySelectorAll("section")].map((section) => ({
  section,
  limit: Number(section.dataset.atFirst),
  items: [...section.querySelectorAll(".item")].map((element) => ({
    element,
    text: element.textContent.toLowerCase(),
    states: statesIn(element),
  })),
}));

function refresh() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const isFiltered = Boolean(words.length || state.value || mission.value);
  const matches = (item) =>
    (!state.value || item.states.includes(state.value)) &&
    (!mission.value || item.element.dataset.mission === mission.value) &&
    words.every((word) => item.text.includes(word));
  let total = 0;
  for (const { section, limit, items } of sections) {
    let found = 0;
    for (const item of items) item.element.hidden = !matches(item) || ++found > limit;
    const more = section.querySelector(".more");
    more.hidden = found <= limit;
    more.textContent = `Show ${found - limit} more`;
    section.querySelector(".empty").hidden = found > 0;
    section.querySelector(".count").textContent = isFiltered ? `${found} of ${items.length}` : found;
    total += found;
  }
  byId("matches").value = isFiltered ? `${total} found` : "";
}

// A link may point at something that is filtered out, beyond the fold, or closed.
function reveal(id) {
  const target = byId(id);
  const item = target?.closest(".item");
  if (!item) return;
  if (item.hidden) {
    search.value = state.value = mission.value = "";
    const own = sections.find(({ section }) => section.contains(item));
    own.limit = Math.max(own.limit, own.items.findIndex(({ element }) => element === item) + 1);
    refresh();
  }
  for (const one of [item, target]) if (one.matches("details")) one.open = true;
  target.scrollIntoView();
  (target.querySelector(":scope > summary") ?? target).focus({ preventScroll: true });
}

for (const name of [...new Set(statesIn(document.body))].filter(Boolean).sort()) {
  state.add(new Option(name.replaceAll("_", " "), name));
}
for (const own of sections) {
  own.section.querySelector(".more").addEventListener("click", () => {
    const last = own.items.findLast(({ element }) => !element.hidden).element;
    own.limit = Infinity;
    refresh();
    // The button is gone, and the keyboard carries on from where the list was cut.
    last.tabIndex = -1;
    last.focus({ preventScroll: true });
  });
}
for (const control of [search, state, mission]) control.addEventListener("input", refresh);
addEventListener("hashchange", () => reveal(location.hash.slice(1)));
addEventListener("click", ({ target }) => {
  const href = target.closest("a")?.getAttribute("href");
  if (href === location.hash) reveal(href.slice(1));
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape") {
    search.value = state.value = mission.value = "";
    refresh();
  }
});
document.querySelector("[role=search]").hidden = false;
refresh();
reveal(location.hash.slice(1));

// The page is complete without this. It adds search, filters, and folding of long lists.
const byId = (id) => document.getElementById(id);
const controls = { q: byId("search"), state: byId("state"), mission: byId("mission") };
const { q: search, state, mission } = controls;
const EXCERPT = 60;
const statesIn = (element) =>
  [element, ...element.querySelectorAll("[data-state]")].map((one) => one.dataset.state);

// Each text of an element, less the graph's, which only repeats the list below it.
function textsIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  return texts.filter((text) => text.data.trim() && !text.parentElement.closest("svg"));
}

const sections = [...document.querySelectorAll("section")].map((section) => ({
  section,
  limit: Number(section.dataset.atFirst),
  items: [...section.querySelectorAll(".item")].map((element) => ({
    element,
    text: textsIn(element).map((text) => text.data).join("\n"),
    states: statesIn(element),
  })),
}));

function unmark() {
  for (const excerpt of document.querySelectorAll(".excerpt")) excerpt.remove();
  for (const mark of document.querySelectorAll("mark")) {
    const parent = mark.parentNode;
    mark.replaceWith(mark.textContent);
    parent.normalize();
  }
}

// Marks the words in an item. If its summary lacks one, the summary gains the passage that has it.
function mark(item, words) {
  const summary = item.querySelector(":scope > summary");
  const missing = summary && words.find((word) => !word.test(summary.textContent));
  const passage = missing && textsIn(item).find((text) => missing.test(text.data))?.data;
  if (passage) {
    const at = passage.search(missing);
    const [start, end] = [Math.max(0, at - EXCERPT), at + 2 * EXCERPT];
    const textContent = (start ? "…" : "") + passage.slice(start, end) + (passage[end] ? "…" : "");
    summary.append(Object.assign(document.createElement("span"), { className: "excerpt", textContent }));
  }
  const any = new RegExp(`(${words.map((word) => word.source).join("|")})`, "iu");
  const marked = (part, index) =>
    index % 2 ? Object.assign(document.createElement("mark"), { textContent: part }) : part;
  for (const text of textsIn(item)) {
    if (any.test(text.data)) text.replaceWith(...text.data.split(any).map(marked));
  }
}

function refresh() {
  const literal = (word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "iu");
  const words = search.value.split(/\s+/).filter(Boolean).map(literal);
  const isFiltered = Boolean(words.length || state.value || mission.value);
  const matches = (item) =>
    (!state.value || item.states.includes(state.value)) &&
    (!mission.value || item.element.dataset.mission === mission.value) &&
    words.every((word) => word.test(item.text));
  unmark();
  let total = 0;
  for (const { section, limit, items } of sections) {
    let found = 0;
    for (const item of items) {
      const { element } = item;
      element.hidden = !matches(item);
      // Unlike a hidden row, a folded one is printed.
      const isFolded = element.classList.toggle("folded", !element.hidden && ++found > limit);
      if (words.length && !element.hidden && !isFolded) mark(element, words);
    }
    const more = section.querySelector(".more");
    more.hidden = found <= limit;
    more.textContent = `Show ${found - limit} more`;
    section.querySelector(".empty").hidden = found > 0;
    section.querySelector(".count").textContent = isFiltered ? `${found} of ${items.length}` : found;
    total += found;
  }
  byId("matches").value = isFiltered ? `${total} found` : "";
}

// The address holds the filters, so that Back, a reload and a copied link keep them.
function filterAsTyped() {
  refresh();
  const url = new URL(location);
  for (const [name, { value }] of Object.entries(controls)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  // Following a link to a record that the filters hide would clear them.
  if (itemAt(url.hash)?.hidden) url.hash = "";
  history.replaceState(null, "", url);
}

function filterAsAddressed() {
  const given = new URLSearchParams(location.search);
  for (const [name, control] of Object.entries(controls)) control.value = given.get(name) ?? "";
  refresh();
  reveal();
}

function clearFilters() {
  search.value = state.value = mission.value = "";
  filterAsTyped();
}

const itemAt = (hash) => byId(hash.slice(1))?.closest(".item");

// A link may point at something that is filtered out, beyond the fold, or closed.
function reveal() {
  const [item, target] = [itemAt(location.hash), byId(location.hash.slice(1))];
  if (!item) return;
  if (item.hidden) clearFilters();
  if (item.matches(".folded")) {
    const own = sections.find(({ section }) => section.contains(item));
    own.limit = own.items.findIndex(({ element }) => element === item) + 1;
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
    const next = own.section.querySelector(".folded");
    own.limit = Infinity;
    refresh();
    // The button is gone, and the keyboard carries on from where the list was cut.
    next.tabIndex = -1;
    next.focus({ preventScroll: true });
  });
}
for (const control of Object.values(controls)) control.addEventListener("input", filterAsTyped);
addEventListener("popstate", filterAsAddressed);
// The browser moves the focus after `popstate`, and tells of no link to where the reader already is.
addEventListener("hashchange", reveal);
addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") !== location.hash) return;
  event.preventDefault();
  reveal();
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape") {
    clearFilters();
  }
});
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const one of closed) one.open = true;
  addEventListener("afterprint", () => closed.forEach((one) => (one.open = false)), { once: true });
});
document.querySelector("[role=search]").hidden = false;
filterAsAddressed();

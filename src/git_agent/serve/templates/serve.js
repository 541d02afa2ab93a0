// Fetches the page, sends its forms, talks to the passkey, and keeps the page up to date.
const byId = (id) => document.getElementById(id);
const REFRESH_MILLISECONDS = 3000;
const encoded = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer)));
const decoded = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const random = () => crypto.getRandomValues(new Uint8Array(32));

// The session is no cookie, because a browser sends those to every port of the host.
const SESSION = "session";
const withSession = (headers) => ({ ...headers, "Git-Agent-Session": localStorage.getItem(SESSION) ?? "none" });
const pageOf = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// What is typed outlives a reload and a restart of the server, until it has been sent.
const draftKey = (field) => `${location.pathname} ${field.id}`;
const draftsIn = (root) => [...root.querySelectorAll("[data-draft]")];
function restoreDrafts(root) {
  for (const field of draftsIn(root)) field.value = sessionStorage.getItem(draftKey(field)) ?? "";
}
function clear(form) {
  for (const field of draftsIn(form)) sessionStorage.removeItem(draftKey(field));
  form.reset();
}
addEventListener("input", ({ target }) => {
  if (target.matches("[data-draft]")) sessionStorage.setItem(draftKey(target), target.value);
});

// Each live region as the server last sent it, since the reader changes the one on the page.
const served = new Map();

function isInUse(region) {
  const isTouched = (field) =>
    field.selectedIndex > 0 || field.checked !== field.defaultChecked || (field.matches("[data-draft]") && field.value);
  const hasFocus = region.contains(document.activeElement) && document.activeElement.closest("form");
  return hasFocus || [...region.querySelectorAll("input, select, textarea")].some(isTouched);
}

function swap(region, fresh) {
  const [link, unfolded] = [
    region.contains(document.activeElement) && document.activeElement.getAttribute("href"),
    new Map([...region.querySelectorAll("details[id]")].map((one) => [one.id, one.open])),
  ];
  served.set(region.id, fresh.innerHTML);
  region.replaceChildren(...fresh.childNodes);
  for (const one of region.querySelectorAll("details[id]")) one.open = unfolded.get(one.id) ?? one.open;
  if (link) region.querySelector(`[href="${CSS.escape(link)}"]`)?.focus({ preventScroll: true });
  restoreDrafts(region);
}

async function refresh() {
  const headers = withSession({ "If-None-Match": `"${document.body.dataset.version}"` });
  const response = await fetch(location.href, { headers }).catch(() => null);
  const isCutOff = !response || response.status === 401 || response.status >= 500;
  byId("offline").hidden = !isCutOff;
  byId("offline").textContent = `This page is no longer kept up to date. ${
    response?.status === 401 ? "Reload it to sign in again." : "The server does not answer."
  }`;
  if (response?.status !== 200) return;
  const page = await pageOf(response);
  document.body.dataset.version = page.body.dataset.version;
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const region = byId(fresh.id);
    if (fresh.innerHTML !== served.get(fresh.id) && !isInUse(region)) swap(region, fresh);
  }
  // What is to be signed never changes under the reader's eyes.
  const [shown, present] = [byId("subject"), page.getElementById("subject")];
  const canSign = page.querySelector("[value=approve], [value=attest]");
  if (shown) byId("changed").hidden = !canSign || shown.dataset.seen === present.dataset.seen;
}

async function follow() {
  try {
    if (!document.hidden && !byId("sheet").open) await refresh();
  } finally {
    setTimeout(follow, REFRESH_MILLISECONDS);
  }
}

class Refusal extends Error {}

async function post(path, data = {}) {
  const headers = withSession({ "Content-Type": "application/json" });
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(data) });
  if (!response.headers.get("Content-Type")?.includes("json")) throw new Error(await response.text());
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.html);
  return answer;
}

async function assertionFor(challenge) {
  const publicKey = { challenge: decoded(challenge), userVerification: "required" };
  const { response } = await navigator.credentials.get({ publicKey });
  return {
    authenticator_data: encoded(response.authenticatorData),
    client_data: encoded(response.clientDataJSON),
    signature: encoded(response.signature),
  };
}

async function finish(form, { html }) {
  clear(form);
  byId("outcome").innerHTML = html;
  byId("outcome").focus();
  document.body.dataset.version = "";
  // A review that has been given has no page left to bring the form's successor.
  if (form.closest(".panel")) swap(form.closest(".panel"), document.createElement("div"));
  await refresh();
}

let pending;
const actions = {
  async sign(form, fields) {
    pending = { form, ...(await post("/prepare", { ...fields, seen: byId("subject")?.dataset.seen })) };
    byId("sheet").innerHTML = pending.html;
    byId("sheet").showModal();
  },
  async cast(_, fields) {
    const assertion = await assertionFor(pending.challenge);
    const answer = await post("/cast", { ...fields, token: pending.token, assertion });
    byId("sheet").close();
    await finish(pending.form, answer);
  },
  async comment(form, fields) {
    const { notices } = await post("/comment", fields);
    clear(form);
    form.querySelector(".result").textContent = notices.join("; ");
    await refresh();
  },
  async signIn() {
    const { token, challenge } = await post("/challenge");
    const { session } = await post("/sign-in", { token, assertion: await assertionFor(challenge) });
    localStorage.setItem(SESSION, session);
    location.reload();
  },
  async signOut() {
    try {
      await post("/sign-out");
    } finally {
      localStorage.removeItem(SESSION);
      sessionStorage.clear();
      location.reload();
    }
  },
  async enrol(form, { name }) {
    const { response } = await navigator.credentials.create({
      publicKey: {
        rp: { name: "git agent" },
        // A device replaces a passkey that has the same id, even another project's on localhost.
        user: { id: random(), name: `${name} at ${location.host}`, displayName: name },
        challenge: random(),
        pubKeyCredParams: [{ type: "public-key", alg: -7 }],
        authenticatorSelection: { residentKey: "required", userVerification: "required" },
      },
    });
    const { html } = await post("/enrol", { name, public_key: encoded(response.getPublicKey()) });
    form.querySelector(".result").innerHTML = html;
  },
};

function show(error, place) {
  if (error instanceof Refusal) {
    place.innerHTML = error.message;
  } else {
    const isDeclined = error.name === "NotAllowedError";
    const textContent = isDeclined ? "No passkey was used, so nothing was signed." : error.message;
    place.replaceChildren(Object.assign(document.createElement("p"), { className: "alert", role: "alert", textContent }));
  }
  place.scrollIntoView({ block: "nearest" });
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.does) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const result = form.querySelector(".result");
  result.replaceChildren();
  form.ariaBusy = "true";
  try {
    await actions[form.dataset.does](form, Object.fromEntries(new FormData(form, event.submitter)));
  } catch (error) {
    show(error, result);
  } finally {
    form.ariaBusy = null;
  }
});
addEventListener("click", ({ target }) => {
  if (target.matches("[data-closes]")) byId("sheet").close();
  if (target.matches("button.line")) {
    byId("on").value = `${target.closest(".diff").dataset.path}:${target.textContent}`;
    byId("on").dispatchEvent(new Event("input", { bubbles: true }));
    byId("comment").focus();
  }
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && byId("search") && !event.target.matches("input, textarea")) {
    event.preventDefault();
    byId("search").focus();
  }
});
function unfoldTarget() {
  byId(location.hash.slice(1))?.closest("details")?.setAttribute("open", "");
}
addEventListener("hashchange", unfoldTarget);

// A sign-out also empties the other tabs, and the pages that Back would bring from memory.
function leaveIfSignedOut() {
  if (!localStorage.getItem(SESSION)) location.reload();
}
addEventListener("storage", leaveIfSignedOut);
addEventListener("pageshow", ({ persisted }) => persisted && leaveIfSignedOut());

async function enterByTheLink() {
  const address = new URL(location);
  const key = address.searchParams.get("key");
  if (key === null) return;
  address.searchParams.delete("key");
  history.replaceState(null, "", address);
  // An old link leaves the session that there is, or else leads to the sign-in page.
  const answer = await post("/enter", { key }).catch(() => null);
  if (answer) localStorage.setItem(SESSION, answer.session);
}

async function load() {
  await enterByTheLink();
  const page = await pageOf(await fetch(location.href, { headers: withSession() }));
  document.title = page.title;
  document.body = page.body;
  for (const region of document.querySelectorAll("[data-live]")) served.set(region.id, region.innerHTML);
  restoreDrafts(document);
  // The browser looked for the place to scroll to while the page was empty.
  const [place, isReturn] = [`top ${location.href}`, performance.getEntriesByType("navigation")[0].type !== "navigate"];
  unfoldTarget();
  if (location.hash) location.replace(location.hash);
  if (isReturn && sessionStorage.getItem(place)) scrollTo(0, sessionStorage.getItem(place));
  addEventListener("pagehide", () => sessionStorage.setItem(`top ${location.href}`, scrollY));
  if (document.body.dataset.version) setTimeout(follow, REFRESH_MILLISECONDS);
}
load().catch((error) => show(error, document.body));

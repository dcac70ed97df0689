// Keeps a page up to date, and says so when it cannot. Every page works without it.
"use strict";

const patience = 10000; // the server is heard from every two seconds
const channel = new BroadcastChannel("stile");
const tell = revision => { channel.postMessage(revision); hear(revision); };

let newest = document.body.dataset.revision;
let shownAt = Date.now(); // when the page was last known to be current
let cut = false, loading = false, again = false;

// A browser has six connections to a server, so one tab listens and tells the others.
function listen() {
  const leaving = new AbortController();
  addEventListener("pagehide", () => leaving.abort(), { once: true });
  const relay = () => new Promise(release => {
    let events, timer;
    const reopenIn = delay => { clearTimeout(timer); timer = setTimeout(open, delay); };
    const open = () => {
      events?.close();
      events = new EventSource("/events");
      events.onmessage = event => { reopenIn(patience); tell(event.data); };
      events.onerror = () => { events.close(); reopenIn(1000); tell(""); };
      reopenIn(patience);
    };
    leaving.signal.onabort = () => { clearTimeout(timer); events.close(); release(); };
    open();
  });
  if (navigator.locks) navigator.locks.request("stile", { signal: leaving.signal }, relay).catch(() => {});
  else relay();
}

function hear(revision) {
  cut = !revision;
  newest = revision || newest;
  if (!cut && newest === document.body.dataset.revision) shownAt = Date.now();
  else if (!cut && !document.hidden) refresh();
  warn();
}

async function refresh() {
  if (loading) { again = true; return; }
  loading = true;
  try {
    const address = location.href;
    const response = await fetch(address, { signal: AbortSignal.timeout(patience) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (address === location.href && page.body.dataset.revision) show(page);
  } catch {
    cut = true;
  }
  loading = false;
  warn();
  if (again) { again = false; refresh(); }
}

function show(page) {
  const focused = document.activeElement;
  document.title = page.title;
  morph(document.body, page.body);
  shownAt = Date.now();
  if (focused === document.activeElement) return;
  // A cluster whose state has changed is drawn anew, in another group.
  const twin = [...document.querySelectorAll("main a")].findLast(link => link.href === focused.href);
  (focused.isConnected ? focused : twin)?.focus({ preventScroll: true });
}

function warn() {
  const seconds = Math.round((Date.now() - shownAt) / 1000);
  const offline = cut || !document.hidden && seconds * 1000 > patience;
  document.documentElement.classList.toggle("offline", offline);
  document.getElementById("offline").hidden = !offline;
  document.getElementById("offline-age").textContent =
    seconds < 120 ? `${seconds}s` : seconds < 7200 ? `${Math.floor(seconds / 60)}m` : `${Math.floor(seconds / 3600)}h`;
  for (const button of document.querySelectorAll("#confirm")) {
    button.disabled = offline || document.body.classList.contains("lost");
  }
}

const keyOf = node =>
  node.id || node.nodeName + " " + (node.nodeName === "A" ? node.getAttribute("href") : node.classList?.[0] ?? "");

// morph makes a node like another with as few edits as it can, so that focus, scrolling and selection stay.
function morph(old, next) {
  if (old.nodeType !== Node.ELEMENT_NODE) return morphText(old, next.data);
  if (old.isEqualNode(next) || "keep" in old.dataset && "keep" in next.dataset) return;
  for (const { name } of [...old.attributes]) {
    if (name !== "open" && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const spare = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...next.childNodes].map(child => [spare.get(keyOf(child))?.shift(), child]);
  for (const gone of [...spare.values()].flat()) gone.remove();
  // Whitespace gives way, since an element that is moved loses its focus.
  let place = old.firstChild;
  for (const [kept, child] of pairs) {
    while (kept?.nodeType === Node.ELEMENT_NODE && place && place !== kept && place.nodeType !== Node.ELEMENT_NODE) {
      place = place.nextSibling;
    }
    if (kept === place) place = place.nextSibling;
    else old.insertBefore(kept ?? child, place);
    if (kept) morph(kept, child);
  }
}

function morphText(node, text) {
  const old = node.data, most = Math.min(old.length, text.length);
  if (old === text) return;
  let start = 0, end = 0;
  while (start < most && old[start] === text[start]) start++;
  while (start + end < most && old.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}

// Filters apply as they are typed.
document.addEventListener("input", event => {
  if (event.target.form?.id !== "filters") return;
  const query = new URLSearchParams([...new FormData(event.target.form)].filter(([, value]) => value));
  history.replaceState(null, "", location.pathname + (query.size ? "?" + query : ""));
  refresh();
});

channel.onmessage = event => hear(event.data);
addEventListener("pageshow", listen);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
setInterval(warn, 1000);

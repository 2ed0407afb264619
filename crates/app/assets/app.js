// Keeps a server-rendered page current, sends its forms, and gives its buttons keys.

/** @typedef {{ lines: string[], command?: string | null, go?: string | null }} Told */

/** Ages, and what changes without a run's doing, such as a Task, are fetched this often. */
const SLOW_MS = 5000;
/** How long buttons ignore the pointer after they have moved. */
const SETTLE_MS = 500;
const NOTICE_MS = 6000;

/** @param {string} id @param {Document} [root] */
const byId = (id, root = document) => /** @type {HTMLElement} */ (root.getElementById(id));
/** @param {string} selector @param {ParentNode} [root] */
const all = (selector, root = document) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
/** @param {ParentNode} [root] */
const textareas = (root = document) => [...root.querySelectorAll("textarea")];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Notices

/** One with a problem, or with something to copy, stays. @param {Told} told @param {boolean} isProblem */
function tell({ lines, command }, isProblem) {
  const notice = make("div", { className: isProblem ? "notice problem" : "notice" });
  for (const line of lines) {
    const parts = line.split("`").map((part, index) => (index % 2 ? make("code", { textContent: part }) : part));
    notice.appendChild(make("p", {})).append(...(isProblem ? parts : [line]));
  }
  if (command) {
    const copy = make("button", { className: "small", textContent: "Copy" });
    copy.dataset.copy = command;
    notice.append(make("pre", { className: "command", textContent: command }), copy);
  }
  notice.append(make("button", { className: "close", textContent: "×", ariaLabel: "Close", onclick: () => notice.remove() }));
  all(".passing, .notice.problem:not([id], :has(.command))").forEach((earlier) => earlier.remove());
  byId("notices").append(notice);
  if (!isProblem && !command && !lines.some((line) => line.startsWith("Warning"))) {
    notice.classList.add("passing");
    setTimeout(() => notice.remove(), NOTICE_MS);
  }
}

// Live updates

/** Makes `old` like `next`, and keeps the nodes that stay, with their focus, text and scroll. @param {Node} old @param {Node} next */
function morph(old, next) {
  if (old.isEqualNode(next)) return;
  if (!(old instanceof Element && next instanceof Element)) {
    old.nodeValue = next.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (["open", "style", "aria-busy"].includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  /** @param {Node} node */
  const key = (node) => node.nodeName + (node instanceof Element ? `#${node.getAttribute("id")}` : "");
  /** @param {Element} parent */
  const children = (parent) => [...parent.childNodes];
  const spare = Map.groupBy(children(old), key);
  const pairs = children(next).map((node) => ({ node, kept: spare.get(key(node))?.shift() }));
  [...spare.values()].flat().forEach((node) => node.remove());
  let place = old.firstChild;
  for (const { node, kept } of pairs) {
    if (kept) morph(kept, node);
    // Moving an element would take its focus, so white space gives way.
    while (kept instanceof Element && place instanceof Text) place = place.nextSibling;
    if (kept && kept === place) place = kept.nextSibling;
    else old.insertBefore(kept ?? node, place);
  }
}

let settling = 0;

function settle() {
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), SETTLE_MS);
}

/** @param {Document} next */
function show(next) {
  const typed = textareas();
  const places = all(".card button, .heading button").map((button) => ({ button, top: button.offsetTop }));
  document.title = next.title;
  morph(byId("page"), byId("page", next));
  if (places.some(({ button, top }) => !button.isConnected || button.offsetTop !== top)) settle();
  for (const field of typed) {
    if (!field.form?.ariaBusy) rescue(field);
  }
  restoreDrafts();
}

let isWanted = false;
let isFetching = false;

/** One at a time, and resting as long as it took, so that a busy run can't swamp the page. */
async function refresh() {
  isWanted = true;
  if (isFetching) return;
  isFetching = true;
  while (isWanted && !document.hidden) {
    isWanted = false;
    const [began, address] = [performance.now(), location.href];
    const text = await fetch(address).then((response) => response.text(), () => "");
    const next = new DOMParser().parseFromString(text, "text/html");
    if (byId("page", next) && address === location.href) show(next);
    const rest = Math.max(100, performance.now() - began);
    await new Promise((resolve) => setTimeout(resolve, rest));
  }
  isFetching = false;
}

/** @param {string} news `DIGEST INBOX-COUNT`, or nothing while the daemon is away. */
function hear(news) {
  byId("offline").hidden = news !== "";
  if (!news) return;
  const [digest, count] = news.split(" ");
  const name = document.title.slice(Number(byId("page").dataset.count) ? document.title.indexOf(" ") + 1 : 0);
  document.title = count === "0" ? name : `(${count}) ${name}`;
  byId("page").dataset.count = count;
  if (digest !== byId("page").dataset.pulse || isFetching) refresh();
}

// A browser allows six connections to a server, so one tab listens for all.
const tabs = new BroadcastChannel("pulse");
tabs.addEventListener("message", ({ data }) => data !== null && hear(data));
tabs.postMessage(null);
navigator.locks.request("pulse", async () => {
  /** @type {string | null} */
  let last = null;
  /** @param {string} news */
  const spread = (news) => {
    tabs.postMessage((last = news));
    hear(news);
  };
  tabs.addEventListener("message", ({ data }) => data === null && last !== null && tabs.postMessage(last));
  for (;;) {
    const source = new EventSource("events");
    source.onmessage = ({ data }) => spread(data);
    await new Promise((resolve) => (source.onerror = resolve));
    source.close();
    await new Promise((resolve) => setTimeout(resolve, 1000));
    // Leaving the page ends the stream too, which is no news for the other tabs.
    if (await fetch("icon.svg").then((response) => !response.ok, () => true)) spread("");
  }
});
setInterval(refresh, SLOW_MS);
document.addEventListener("visibilitychange", refresh);

// Forms

/** Gives back the text of a field that has left the page. @param {HTMLTextAreaElement} field */
function rescue(field) {
  if (field.isConnected || !field.value.trim()) return;
  tell({ lines: ["That has moved on. What you typed was not sent:"], command: field.value }, false);
  sessionStorage.removeItem(field.id);
}

function restoreDrafts() {
  for (const field of textareas()) field.value ||= sessionStorage.getItem(field.id) ?? "";
}

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLTextAreaElement) sessionStorage.setItem(target.id, target.value);
  const filter = /** @type {HTMLInputElement} */ (target).form;
  if (filter?.matches("[data-filter]")) {
    keepInAddress(filter);
    refresh();
  }
});

/** @param {HTMLFormElement} filter */
const keepInAddress = (filter) => history.replaceState(null, "", `${filter.action}?${encode(filter, null)}`);

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
const encode = (form, button) =>
  new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));

/** @param {Response} response @returns {Promise<Told>} */
async function read(response) {
  if (response.status === 413) return { lines: ["That is too long. Put the long part in a file, and name that."] };
  return response.headers.get("content-type") === "application/json" ? response.json() : { lines: [await response.text()] };
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const button = /** @type {HTMLButtonElement | null} */ (event.submitter);
  if (form.method !== "post" || !button || form.ariaBusy) return;
  const fields = textareas(form);
  const [field] = fields;
  if (field && !field.value.trim() && button.matches("[data-sends]:not([data-optional])")) return field.focus();
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
  const sent = fields.map(({ value }) => value);
  form.ariaBusy = "true";
  try {
    const address = button.getAttribute("formaction") ?? form.action;
    const response = await fetch(address, { method: "POST", body: encode(form, button) });
    const told = await read(response);
    for (const done of fields.filter(({ value }, index) => response.ok && value === sent[index])) {
      done.value = "";
      sessionStorage.removeItem(done.id);
    }
    // The page of a single item has nothing left to show once that is answered.
    const go = told.go ?? (response.ok && response.url === location.origin + location.pathname ? "./" : null);
    if (go && new URL(go, document.baseURI).href !== location.href) {
      sessionStorage.setItem("told", JSON.stringify(told));
      return location.assign(new URL(go, document.baseURI));
    }
    tell(told, !response.ok);
  } catch {
    tell({ lines: ["The daemon did not answer. Once `lk app` has started it, look at the run before you try again."] }, true);
  } finally {
    form.ariaBusy = null;
  }
  fields.forEach(rescue);
  settle();
  refresh();
});

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("button");
  if (!button) return;
  if (event.detail > 1) event.preventDefault();
  if (button.dataset.copy) navigator.clipboard.writeText(button.dataset.copy).then(() => tell({ lines: ["Copied."] }, false));
});

// Keys. A decision's key acts only on the item that has the focus.

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const card = /** @type {HTMLElement | null} */ (target.closest(".card"));
  const isTyping = target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (event.key === "Escape") {
    if (isTyping) card ? card.focus() : target.blur();
    else byId("notices").lastElementChild?.remove();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && isTyping) {
    all("[data-sends]", target.closest("form") ?? target)[0]?.click();
  } else if (isTyping || event.ctrlKey || event.metaKey || event.altKey) {
    return;
  } else if (event.key === "j" || event.key === "k") {
    const stops = all(".card, [data-row]");
    const next = stops.indexOf(card ?? target) + (event.key === "j" ? 1 : -1);
    stops[Math.max(next, 0)]?.focus();
  } else if (!event.repeat) {
    const control = all("[data-key]").find(
      (control) => control.dataset.key === event.key && [null, card].includes(control.closest(".card")),
    );
    if (!control) return;
    event.preventDefault();
    if (control.matches("input")) control.focus();
    else if (control.matches("[data-sends]")) textareas(card ?? control)[0].focus();
    else control.click();
  }
});

// Or the project of a new run would follow the latest run, under the hands of whoever is typing.
[...document.forms].filter((form) => form.dataset.filter === "pinned").forEach(keepInAddress);
restoreDrafts();
const carried = sessionStorage.getItem("told");
sessionStorage.removeItem("told");
if (carried) tell(JSON.parse(carried), false);

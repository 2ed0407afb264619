// Comments on the lines of a run's changes. Elements with `data-local` are this script's, and a live update leaves them alone.

/** @typedef {{ path: string, side: "old" | "new", line: number, quote: string, text: string }} Draft */

/** How far a line may have moved and still have its comment under it. */
const NEAR_LINES = 50;
const NARROW = matchMedia("(max-width: 860px)");

/** @param {string} selector @param {ParentNode} [root] */
const find = (selector, root = document) => /** @type {HTMLElement | null} */ (root.querySelector(selector));

/** @param {string} tag @param {object} properties */
function local(tag, properties) {
  const element = Object.assign(document.createElement(tag), properties);
  element.dataset.local = "";
  return element;
}

// Drafts. Each is one item of `localStorage`, so that two tabs don't overwrite each other's.

const prefix = `comment ${find("[data-drafts]")?.dataset.drafts} `;
/** @type {Map<string, HTMLElement>} */
const editors = new Map();
/** A live update may take away the row around it, and the next letters would be shortcuts. @type {HTMLElement | null} */
let typedIn = null;
const status = local("p", { role: "status" });

/** @returns {[string, Draft][]} */
const drafts = () =>
  Object.entries(localStorage).flatMap(([key, value]) => (key.startsWith(prefix) ? [[key, JSON.parse(value)]] : []));

/** @param {string} key @param {Draft} draft */
function save(key, draft) {
  localStorage.setItem(key, JSON.stringify(draft));
  report("", false);
}

/** @param {string} words @param {boolean} isProblem */
const report = (words, isProblem) => Object.assign(status, { textContent: words, className: isProblem ? "words bad" : "words" });

/** @param {HTMLElement} row @returns {Draft} */
function draftFor(row) {
  const side = row.dataset.new ? "new" : "old";
  const path = find("h3 code", row.closest(".file") ?? row)?.textContent ?? "";
  return { path, side, line: Number(row.dataset[side]), quote: find("code", row)?.textContent ?? "", text: "" };
}

/** The nearest row that still has the draft's line. @param {Draft} draft */
function rowFor({ path, side, line, quote }) {
  const files = [...document.querySelectorAll(".reviewed .file")].filter((file) => find("h3 code", file)?.textContent === path);
  const rows = files.flatMap((file) => [...file.querySelectorAll(side === "old" ? ".removed" : ".added, .same")]);
  /** @param {Element} row */
  const distance = (row) => Math.abs(Number(row.getAttribute(`data-${side}`)) - line);
  const same = rows.filter((row) => distance(row) <= NEAR_LINES && !row.closest("[data-gone]") && find("code", row)?.textContent === quote);
  return same.toSorted((one, other) => distance(one) - distance(other))[0];
}

/** @param {string} key @param {Draft} draft */
function makeEditor(key, draft) {
  const place = `${draft.path}:${draft.line}`;
  const field = /** @type {HTMLTextAreaElement} */ (local("textarea", { rows: 1, ariaLabel: `Comment on ${place}`, placeholder: "A comment for the agent" }));
  field.addEventListener("input", (event) => {
    event.stopPropagation();
    save(key, { ...draft, text: field.value });
    show();
  });
  field.addEventListener("focus", () => (typedIn = field));
  field.addEventListener("blur", () => setTimeout(() => document.activeElement !== typedIn && (typedIn = null)));
  const discard = () => {
    localStorage.removeItem(key);
    show();
  };
  const editor = local("div", { className: "draft" });
  editor.append(
    local("pre", { textContent: `${place}  ${draft.quote.trim()}` }),
    field,
    local("button", { type: "button", textContent: "Discard", onclick: discard }),
  );
  editors.set(key, editor);
  return editor;
}

/** Puts each draft under its line, or after the diff if this page lacks that line. */
function show() {
  const all = new Map(drafts());
  for (const [key, editor] of editors) {
    if (!all.has(key) && editors.delete(key)) editor.remove();
  }
  for (const [key, draft] of all) {
    const editor = editors.get(key) ?? makeEditor(key, draft);
    const [parent, field] = [rowFor(draft) ?? find("#other-drafts"), editor.querySelector("textarea")];
    if (field && field.value !== draft.text) field.value = draft.text;
    if (editor.parentNode === parent) continue;
    parent?.append(editor);
    if (field === typedIn) field?.focus();
  }
  if (!status.isConnected) find("#review-status")?.append(status);
  const count = [...all.values()].filter(({ text }) => text.trim()).length;
  if (count && !status.textContent) report(count === 1 ? "1 draft" : `${count} drafts`, false);
}

/** @param {HTMLElement} row */
function comment(row) {
  const draft = draftFor(row);
  if (!draft.line) return;
  if (!find(".draft", row)) save(prefix + crypto.randomUUID(), draft);
  show();
  find("textarea", row)?.focus();
}

let isSending = false;

async function send() {
  const written = drafts().filter(([, { text }]) => text.trim());
  const budget = /** @type {HTMLInputElement | null} */ (find("#review-budget"))?.value ?? "";
  if (isSending) return;
  isSending = true;
  report("Sending…", false);
  try {
    const body = JSON.stringify({ comments: written.map(([, draft]) => draft), budget });
    const headers = { "content-type": "application/json" };
    const response = await fetch(find("#review")?.dataset.address ?? "", { method: "POST", headers, body });
    const { lines } = await response.json().catch(() => ({ lines: [`They were refused: ${response.statusText}.`] }));
    // What was typed meanwhile has not been sent, and stays.
    const sent = new Map(written.map(([key, { text }]) => [key, text]));
    const done = drafts().filter(([key, { text }]) => response.ok && (!text.trim() || sent.get(key) === text));
    done.forEach(([key]) => localStorage.removeItem(key));
    report(lines.join("\n"), !response.ok);
  } catch {
    report("The daemon did not answer. Look at the conversation before you send them again.", true);
  }
  isSending = false;
  show();
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  // The numbers are drawn by the row itself, and its text is for selecting.
  if (target.matches(".reviewed .lines > div")) comment(target);
  if (target.matches("#send-comments")) send();
  if (target.matches(".reviewed .index a")) fitIndex();
});

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (!target.matches(".reviewed .lines, .reviewed .lines > div")) return;
  const down = target.matches(".lines") ? target.firstElementChild : target.nextElementSibling;
  const next = { ArrowDown: down, ArrowUp: target.matches(".lines") ? null : target.previousElementSibling }[event.key];
  if (next instanceof HTMLElement) next.focus();
  else if (event.key === "Enter") comment(target);
  else return;
  event.preventDefault();
});

/** On a narrow screen the list of files would cover the lines. */
const fitIndex = () => find(".reviewed .index")?.toggleAttribute("open", !NARROW.matches);

function update() {
  if (find("[data-drafts]")) show();
  // What that changed is no news.
  observer.takeRecords();
}

const observer = new MutationObserver(update);
observer.observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter: ["data-old", "data-new"] });
addEventListener("storage", update);
NARROW.addEventListener("change", fitIndex);
fitIndex();
update();

// Makes the page like a newer one, and leaves in it what the person is reading or using.

import { TYPED, forget, unsent, wasSent } from "./drafts.js";
import { all, byId, make, remove, tell } from "./page.js";

/** @typedef {{ next: Document, aimed: Element | null, isOverCards: boolean }} Update */

/** The cards that were decided on this page, with how. @type {WeakMap<Element, string>} */
export const decisions = new WeakMap();

/** Another script has added it, and looks after it. @param {Node} node */
const isLocal = (node) => node instanceof Element && node.matches("[data-local]");

/** Without an id, a control is known by what it does, so that none turns into another. @param {Node} node */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const purpose = ["href", "action", "formaction", "name", ...(node.matches("button") ? ["value"] : [])];
  return [node.nodeName, ...(node.hasAttribute("id") ? ["id"] : purpose).map((name) => node.getAttribute(name))].join(" ");
}

/** Keeps the nodes that both have, with their focus, text and scroll. @param {Node} old @param {Node} next @param {Update} update */
export function morph(old, next, update) {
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
  // A browser chooses another option when the chosen one is moved.
  const chosen = old instanceof HTMLSelectElement ? old.selectedOptions[0] : null;
  morphChildren(old, next, update);
  if (chosen) chosen.selected = true;
}

/** @param {Element} old @param {Element} next @param {Update} update */
function morphChildren(old, next, update) {
  const spare = Map.groupBy([...old.childNodes].filter((node) => !isLocal(node)), keyOf);
  const pairs = Array.from(next.childNodes, (node) => ({ node, kept: spare.get(keyOf(node))?.shift() }));
  const leftover = new Set([...spare.values()].flat());
  for (const node of leftover) {
    if (node instanceof Element && stays(node, update)) retire(node, update);
    else node.remove();
  }
  let place = old.firstChild;
  for (const { node, kept } of pairs) {
    if (kept) morph(kept, node, update);
    // What is new goes after what stays. Moving an element would take its focus, so white space gives way.
    while (place && (leftover.has(place) || isLocal(place) || (node instanceof Element && place instanceof Text))) place = place.nextSibling;
    if (kept && kept === place) place = kept.nextSibling;
    else old.insertBefore(kept ?? node, place);
  }
}

/** @param {string} selector @param {Element} root */
const within = (selector, root) => (root.matches(selector) ? [/** @type {HTMLElement} */ (root)] : all(selector, root));

/** Were it to go, the next letters would be shortcuts. @param {Element} element */
function isTypedIn(element) {
  const field = document.activeElement;
  return !!field?.matches(TYPED) && !isLocal(field) && element.contains(field) && !wasSent(field) && !isLocal(field);
}

/** Whether an element that the newer page lacks is left in this one. @param {Element} element @param {Update} update */
function stays(element, { aimed, isOverCards }) {
  /** @param {Element} card */
  const isWanted = (card) => isOverCards || !decisions.has(card) || unsent(card).length > 0;
  return element.contains(aimed) || isTypedIn(element) || within(".card", element).some(isWanted);
}

/** Leaves it as large as it was, with nothing in it to press. @param {Element} element @param {Update} update */
function retire(element, { next }) {
  // Still open, and only past the number of cards that a page has.
  if (byId(`listed-${element.id}`, next)) return;
  const cards = within(".card", element);
  cards.forEach(labelClosed);
  if (!cards.length && isTypedIn(element) && !element.matches("[data-gone]") && !element.querySelector("[aria-busy]") && !element.ariaBusy) {
    tell({ lines: ["That has moved on, so what you are typing can't be sent."] }, true);
  }
  element.setAttribute("data-gone", "");
  const drafts = /** @type {Element[]} */ (unsent(element.parentNode ?? element));
  for (const control of within("button, input, select, textarea", element)) {
    if (control.closest(".closed, [data-local]")) continue;
    control.ariaHidden = drafts.includes(control) || isTypedIn(control) ? null : "true";
    // Whoever was about to click into a field would otherwise type shortcuts.
    if (control.matches(TYPED)) continue;
    if (control === document.activeElement) cards.find((card) => card.contains(control))?.focus({ preventScroll: true });
    control.toggleAttribute("disabled", true);
  }
}

/** @param {HTMLElement} card */
function labelClosed(card) {
  // The answer to what is being sent says who decided it.
  if (card.querySelector("[aria-busy]")) return;
  const label = card.querySelector(".closed") ?? card.appendChild(closedLabel(card));
  const words = (decisions.get(card) ?? "Decided elsewhere, or withdrawn") + (unsent(card).length ? ". Your text was not sent" : "");
  const [shown] = all("span", label);
  if (shown.textContent !== words) shown.textContent = words;
}

/** @param {HTMLElement} card */
function closedLabel(card) {
  const dismiss = make("button", { className: "small", textContent: "Dismiss" });
  dismiss.dataset.key = "x";
  dismiss.onclick = () => {
    unsent(card).forEach(forget);
    remove(card);
  };
  const label = make("p", { className: "closed" });
  label.append(make("span", { role: "status" }), dismiss);
  return label;
}

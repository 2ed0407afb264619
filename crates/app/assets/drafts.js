// What the person has put into a form and not sent. The tab keeps it, across updates and visits to other pages.

import { all, byId, tell } from "./page.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

export const TYPED = "textarea, input:not([type=radio], [type=checkbox], [type=hidden])";
/** Marks the draft of a card with its page, since the card may be gone when the person comes back. */
const CARD_PAGE = "page of ";

/** @type {WeakMap<Element, string>} */
const sentValues = new WeakMap();
/** @type {WeakSet<Element>} */
const restored = new WeakSet();

/** A text area's id says what its text is for, on whichever page. @param {Field} field */
function keyOf(field) {
  if (field instanceof HTMLTextAreaElement && field.id) return field.id;
  const form = ["id", "action"].map((name) => field.form?.getAttribute(name));
  return [location.pathname, ...form, field.name, isBox(field) ? field.value : ""].join(" ");
}

/** @param {Field} field @returns {field is HTMLInputElement & { type: "radio" | "checkbox" }} */
const isBox = (field) => field.type === "radio" || field.type === "checkbox";

/** A form, and the one that its `data-with` names, whose fields it sends too. @param {HTMLFormElement} form */
export const partsOf = (form) => (form.dataset.with ? [form, /** @type {HTMLFormElement} */ (byId(form.dataset.with))] : [form]);

/** @param {HTMLFormElement} form */
export const fieldsOf = (form) =>
  /** @type {Field[]} */ (partsOf(form).flatMap((part) => [...part.elements])).filter((field) =>
    field.matches("textarea, select, input:not([type=hidden])"),
  );

const postForms = () => [...document.forms].filter((form) => form.method === "post");

/** The fields with text that has gone nowhere yet. @param {ParentNode} [root] */
export const unsent = (root) =>
  /** @type {(HTMLInputElement | HTMLTextAreaElement)[]} */ (all(TYPED, root)).filter(
    (field) => !field.closest("[data-filter], [data-local]") && field.value.trim() && ![field.defaultValue, sentValues.get(field)].includes(field.value),
  );

/** Whether nothing was typed into it since it was sent. @param {Element} field */
export const wasSent = (field) => sentValues.has(field);

/** A text area that has outlasted its sending is ready for the next message. @param {Element} field */
export const reopen = (field) => !field.closest("[data-gone]") && sentValues.delete(field);

/** @param {Field} field */
function save(field) {
  sessionStorage.setItem(keyOf(field), isBox(field) ? String(field.checked) : field.value);
  if (field.closest(".card") && field.matches(TYPED)) sessionStorage.setItem(CARD_PAGE + keyOf(field), location.pathname);
}

/** @param {string} key */
const forgetKey = (key) => [key, CARD_PAGE + key].forEach((name) => sessionStorage.removeItem(name));

/** @param {Field} field */
export const forget = (field) => forgetKey(keyOf(field));

/** @param {Field} field @param {string} value What it had when it was sent. */
export function markSent(field, value) {
  if (field.value !== value) return;
  if (field instanceof HTMLTextAreaElement) field.value = "";
  sentValues.set(field, field.value);
  forget(field);
}

/** Fills the fields that are new on the page. What the address names goes before a draft. */
export function restoreDrafts() {
  const named = new URLSearchParams(location.search);
  for (const field of [...postForms().flatMap(fieldsOf), ...document.querySelectorAll("textarea")]) {
    const draft = restored.has(field) ? null : sessionStorage.getItem(keyOf(field));
    restored.add(field);
    if (draft === null || (field.closest("[data-filter]") && named.has(field.name))) continue;
    if (isBox(field)) field.checked = draft === "true";
    else field.value = draft;
  }
}

/** @param {string} text */
const giveBack = (text) => tell({ lines: ["That has moved on. What you typed was not sent:"], command: text }, false);

/** Gives back the text of a field that has left the page. @param {Field} field */
export function rescue(field) {
  if (field.isConnected || byId(field.id)) return;
  giveBack(field.value);
  forget(field);
}

/** Gives back what was typed into this page's cards that closed while the person was on another. */
export function rescueClosedCards() {
  for (const [name, page] of Object.entries(sessionStorage)) {
    const key = name.slice(CARD_PAGE.length);
    if (!name.startsWith(CARD_PAGE) || page !== location.pathname || byId(key)) continue;
    const text = sessionStorage.getItem(key);
    if (text?.trim()) giveBack(text);
    forgetKey(key);
  }
}

document.addEventListener("input", ({ target }) => {
  const field = /** @type {Field} */ (target);
  sentValues.delete(field);
  // All of a form, so that a prompt comes back with the project that it was written for.
  const fields = postForms().map(fieldsOf).filter((fields) => fields.includes(field)).flat();
  fields.filter((other) => !wasSent(other)).forEach(save);
  if (field instanceof HTMLTextAreaElement) save(field);
});

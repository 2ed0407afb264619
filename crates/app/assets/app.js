// Starts a server-rendered page's live updates and forms, and handles its clicks and keys.

import { TYPED, rescueClosedCards, restoreDrafts } from "./drafts.js";
import { applyFilter } from "./forms.js";
import { all, byId, remove, tell } from "./page.js";
import { press } from "./pointer.js";

/**
 * The field that the person has been writing in, until they leave it themselves. A button or a sent form may take the
 * focus in the middle of a sentence, and the rest of that must not act as shortcuts.
 * @type {HTMLElement | null}
 */
let writtenIn = null;

/** @param {MouseEvent} event */
function onClick(event) {
  if (event.detail && !(writtenIn?.closest(".card") ?? writtenIn?.closest("form"))?.contains(/** @type {Node} */ (event.target))) writtenIn = null;
  const button = event.target instanceof Element && event.target.closest("button");
  if (!button) return;
  // A click from the keyboard has no count.
  if (event.detail === 1 && press(button)) {
    event.preventDefault();
    event.stopPropagation();
    tell({ lines: ["Nothing was done: that button came under the pointer by itself.", "Click again if you mean it."] }, true);
  } else if (event.detail > 1) {
    event.preventDefault();
  } else if (button.dataset.copy) {
    navigator.clipboard.writeText(button.dataset.copy).then(() => tell({ lines: ["Copied."] }, false));
  }
}

/** @param {HTMLElement} field @param {HTMLElement | null} card */
function leave(field, card) {
  if (field instanceof HTMLInputElement && field.type === "search") {
    field.value = "";
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  if (card) card.focus();
  else field.blur();
}

/** @param {HTMLElement} field */
function sendFrom(field) {
  if (field.closest("[data-gone]")) tell({ lines: ["That has moved on, so this was not sent."] }, true);
  else all("[data-sends]:enabled", field.closest("form") ?? field)[0]?.click();
}

/** @param {HTMLElement} from @param {number} step */
function choose(from, step) {
  const stops = all(".card, [data-row]").filter((stop) => stop === from || !stop.closest("[data-gone]"));
  stops[Math.max(stops.indexOf(from) + step, 0)]?.focus();
}

/** A decision's key acts only on the card that has the focus. @param {KeyboardEvent} event @param {HTMLElement | null} card */
function useShortcut(event, card) {
  const control = all("[data-key]:not(:disabled)").find(
    (control) => control.dataset.key === event.key && [null, card].includes(control.closest(".card")),
  );
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else if (control.matches("[data-sends]")) all("textarea", card ?? control)[0].focus();
  else control.click();
}

/** The key goes into the field if that still takes text. @param {HTMLElement} field @param {KeyboardEvent} event */
function goOnWriting(field, event) {
  field.focus({ preventScroll: true });
  if (document.activeElement === field) return;
  event.preventDefault();
  const words = "That field is gone, so these keys do nothing. Esc turns the shortcuts on again.";
  if (!byId("notices").textContent?.includes(words)) tell({ lines: [words] }, true);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const card = /** @type {HTMLElement | null} */ (target.closest(".card"));
  const isTyping = target.matches(`select, ${TYPED}`);
  const hasModifier = event.ctrlKey || event.metaKey;
  if (event.key === "Escape" || event.key === "Tab") writtenIn = null;
  if (event.key === "Escape") {
    if (isTyping) leave(target, card);
    else remove(byId("notices").lastElementChild);
  } else if (event.key === "Enter" && event.repeat) {
    // A key that is held sends a form once.
    if (hasModifier || !target.matches("textarea")) event.preventDefault();
  } else if (event.key === "Enter" && hasModifier && isTyping) {
    event.preventDefault();
    sendFrom(target);
  } else if (isTyping || hasModifier || event.altKey) {
    return;
  } else if (writtenIn) {
    if (event.key.length === 1) goOnWriting(writtenIn, event);
  } else if (event.key === "j" || event.key === "k") {
    choose(card ?? target, event.key === "j" ? 1 : -1);
  } else if (!event.repeat) {
    useShortcut(event, card);
  }
}

document.addEventListener("click", onClick, { capture: true });
document.addEventListener("keydown", onKey);
document.addEventListener("input", ({ target, isTrusted }) => {
  if (isTrusted && target instanceof HTMLElement && target.matches(TYPED)) writtenIn = target;
});

restoreDrafts();
rescueClosedCards();
// Or the project of a new run would follow the latest run, under the hands of whoever is typing.
[...document.forms].filter((form) => form.dataset.filter === "pinned").forEach(applyFilter);
const carried = sessionStorage.getItem("told");
sessionStorage.removeItem("told");
if (carried) tell(JSON.parse(carried), false);

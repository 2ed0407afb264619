// Sends every form that posts, and shows the answer. Keeps a filter in the page's address.

import { fieldsOf, markSent, partsOf, rescue, unsent } from "./drafts.js";
import { refilter, refresh } from "./live.js";
import { decisions } from "./morph.js";
import { tell } from "./page.js";

/** @typedef {import("./page.js").Told} Told */

/** @param {HTMLFormElement} form @param {HTMLElement | null} button */
function encode(form, button) {
  const entries = partsOf(form).flatMap((part) => [...new FormData(part, part === form ? button : null)]);
  return new URLSearchParams(entries.map(([name, value]) => [name, String(value)]));
}

/** @param {HTMLFormElement} filter */
export const applyFilter = (filter) => refilter(`${filter.action}?${encode(filter, null)}`);

/** @param {Response} response @returns {Promise<Told>} */
async function read(response) {
  if (response.status === 413) return { lines: ["That is too long. Put the long part in a file, and name that."] };
  return response.headers.get("content-type") === "application/json" ? response.json() : { lines: [await response.text()] };
}

/** Whether the form is ready for what this button does. @param {HTMLFormElement} form @param {HTMLElement} button */
function maySend(form, button) {
  const first = form.querySelector("textarea");
  if (first && !first.value.trim() && button.matches("[data-sends]:not([data-optional])")) {
    first.focus();
    return false;
  }
  const [dropped] = button.matches("[data-no-text]") ? unsent(form.closest(".card") ?? form) : [];
  if (dropped) {
    const sender = dropped.form?.querySelector("[data-sends]")?.textContent;
    const advice = `${sender ? `Press ${sender} to send it, or empty` : "Empty"} the field first.`;
    tell({ lines: ["Nothing was done: that button does not send what you typed.", advice] }, true);
    return false;
  }
  return !button.dataset.confirm || confirm(button.dataset.confirm);
}

/** Gives the page to show next, if that is another. @param {HTMLFormElement} form @param {HTMLElement | null} button */
async function send(form, button) {
  const sent = fieldsOf(form).map((field) => ({ field, value: field.value }));
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const response = await fetch(address, { method: "POST", body: encode(form, button) });
  const told = await read(response);
  if (response.ok) {
    sent.forEach(({ field, value }) => markSent(field, value));
    decisions.set(form.closest(".card") ?? form, told.lines[0]?.split(":")[0]);
  }
  // The page of a single item has nothing left to show once that is answered.
  const go = told.go ?? (response.ok && response.url === location.origin + location.pathname ? "inbox" : null);
  const next = go ? new URL(go, document.baseURI).href : location.href;
  if (next === location.href) return tell(told, !response.ok);
  sessionStorage.setItem("told", JSON.stringify(told));
  return next;
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [form, button] = [/** @type {HTMLFormElement} */ (event.target), event.submitter];
  if (form.method !== "post" || form.ariaBusy || form.closest("[data-gone]") || (button && !maySend(form, button))) return;
  form.ariaBusy = "true";
  const next = await send(form, button).catch(() =>
    tell({ lines: ["The daemon did not answer. Once `lk app` has started it, look at the run before you try again."] }, true),
  );
  // It stays busy, since this page takes keys and clicks until the next has loaded.
  if (next) return location.assign(next);
  form.ariaBusy = null;
  unsent(form).forEach(rescue);
  refresh();
});

document.addEventListener("input", ({ target }) => {
  const filter = /** @type {HTMLInputElement} */ (target).form;
  if (filter?.matches("[data-filter]")) applyFilter(filter);
});

// A page that the browser kept for its Back button still has its busy form.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

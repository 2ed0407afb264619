// Finding and making elements, and showing notices.

import { watchPointer } from "./pointer.js";

/** @typedef {{ lines: string[], command?: string | null, go?: string | null }} Told */

const NOTICE_MS = 6000;

/** @param {string} id @param {Document} [root] */
export const byId = (id, root = document) => /** @type {HTMLElement} */ (root.getElementById(id));
/** @param {string} selector @param {ParentNode} [root] */
export const all = (selector, root = document) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** @param {Element | null} element */
export const remove = (element) => watchPointer(() => element?.remove());

/** One with a problem, or with something to copy, stays. @param {Told} told @param {boolean} isProblem */
export function tell({ lines, command }, isProblem) {
  if (!lines.length) return;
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
  notice.append(make("button", { className: "close", textContent: "×", ariaLabel: "Close", onclick: () => remove(notice) }));
  watchPointer(() => {
    all(".passing, .notice.problem:not([id], :has(.command))").forEach((earlier) => earlier.remove());
    byId("notices").append(notice);
  });
  if (!isProblem && !command && !lines.some((line) => line.startsWith("Warning"))) {
    notice.classList.add("passing");
    setTimeout(() => remove(notice), NOTICE_MS);
  }
}

// A live update must not change what a click lands, so the form sends what it first showed. Once an operation has
// ended, the person has its result and the new state before them.

import { all, byId } from "./page.js";

/** @type {{ ended?: string, values: [string, string][] } | null} */
let shown = null;

function remember() {
  const ended = byId("operation")?.dataset.ended;
  const fields = /** @type {HTMLInputElement[]} */ (all("#land [data-shown]"));
  if (!fields.length) shown = null;
  else if (!shown || shown.ended !== ended) shown = { ended, values: fields.map(({ name, value }) => [name, value]) };
}

document.addEventListener("formdata", (event) => {
  if (event.target !== byId("land")) return;
  for (const [name, value] of shown?.values ?? []) /** @type {FormDataEvent} */ (event).formData.set(name, value);
});

new MutationObserver(remember).observe(byId("page"), { subtree: true, childList: true, attributeFilter: ["data-ended"] });
remember();

// Fetches the page again when the daemon says that something has changed, and says when the daemon does not answer.

import { reopen, rescue, restoreDrafts, unsent, wasSent } from "./drafts.js";
import { morph } from "./morph.js";
import { all, byId } from "./page.js";
import { aimed, holdStill, hovered, watchPointer } from "./pointer.js";

/** Ages, and what changes without a run's doing, such as a Task, are fetched this often. */
const SLOW_MS = 5000;
/** A daemon that hangs keeps its connections open, so only the wait shows it. */
const ANSWER_TIMEOUT_MS = 4000;

/** @param {boolean} isOffline */
const showOffline = (isOffline) => watchPointer(() => (byId("offline").hidden = !isOffline));

/** @param {Document} next @param {boolean} isAskedFor The person has changed a filter, and expects things to move. */
function show(next, isAskedFor) {
  const typed = unsent().filter((field) => !field.form?.ariaBusy);
  const focused = document.activeElement;
  const update = { next, aimed: isAskedFor ? null : aimed(), isOverCards: !!hovered()?.closest(".items") };
  const change = () => {
    morph(byId("page"), byId("page", next), update);
    restoreDrafts();
  };
  document.title = next.title;
  watchPointer(isAskedFor ? change : () => holdStill(change));
  // An element that was moved, here or by a script that observes the page, has lost the focus.
  queueMicrotask(() => focused instanceof HTMLElement && document.activeElement === document.body && focused.focus({ preventScroll: true }));
  typed.forEach(rescue);
}

async function fetchPage() {
  const warning = setTimeout(() => showOffline(true), ANSWER_TIMEOUT_MS);
  const text = await fetch(location.href).then((response) => response.text()).catch(() => "");
  clearTimeout(warning);
  const page = new DOMParser().parseFromString(text, "text/html");
  return byId("page", page) ? page : null;
}

let isWanted = false;
let isFetching = false;
let hasNewFilter = false;

/** One at a time, and resting as long as it took, so that a busy run can't swamp the page. */
export async function refresh() {
  isWanted = true;
  if (isFetching) return;
  isFetching = true;
  while (isWanted && !document.hidden) {
    isWanted = false;
    const [began, address] = [performance.now(), location.href];
    const sent = all("textarea").filter(wasSent);
    const next = await fetchPage();
    if (next) showOffline(false);
    if (next && address === location.href) {
      show(next, hasNewFilter);
      hasNewFilter = false;
      sent.forEach(reopen);
    }
    const rest = Math.min(Math.max(100, performance.now() - began), ANSWER_TIMEOUT_MS);
    await new Promise((resolve) => setTimeout(resolve, rest));
  }
  isFetching = false;
}

/** Shows this page with another query. @param {string} address */
export function refilter(address) {
  history.replaceState(null, "", address);
  hasNewFilter = true;
  refresh();
}

/** @param {string} news `DIGEST INBOX-COUNT`, or nothing while the daemon is away. */
function hear(news) {
  showOffline(!news);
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

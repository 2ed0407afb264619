// Keeps what the person points at in its place while the page changes, and notes what came under the pointer by itself.

const CONTROL = "a, button, label, summary, input, select, textarea";
/** A hand that rests on a mouse moves it by less, in pixels. */
const JITTER = 8;

/** @type {{ x: number, y: number } | null} */
let position = null;
/**
 * The control under the pointer, if the person is not about to use it: they have `pressed` it already, it `replaced`
 * the one that they pressed, or it `arrived` by itself.
 * @type {{ control: Element, how: "pressed" | "replaced" | "arrived", x: number, y: number } | null}
 */
let unaimed = null;
/** @type {HTMLElement | null} */
let shiftedRow = null;

export const hovered = () => position && document.elementFromPoint(position.x, position.y);
const hoveredControl = () => hovered()?.closest(CONTROL) ?? null;

/** The control that the person may be about to use. */
export const aimed = () => (hoveredControl() === unaimed?.control ? null : hoveredControl());

/** Records a click, and says whether its control came under the pointer by itself. @param {Element} control */
export function press(control) {
  const hasArrived = unaimed?.control === control && unaimed.how === "arrived";
  unaimed = position && !hasArrived ? { control, how: "pressed", ...position } : null;
  return hasArrived;
}

/** @param {PointerEvent} event */
function follow({ clientX: x, clientY: y, pointerType }) {
  position = pointerType === "touch" ? null : { x, y };
  if (unaimed && Math.hypot(x - unaimed.x, y - unaimed.y) > JITTER) unaimed = null;
}

// A page that loads under a resting pointer gets only `pointerover`.
document.addEventListener("pointerover", follow);
document.addEventListener("pointermove", follow);
document.documentElement.addEventListener("pointerleave", () => (position = null));

/** Makes a change, and notes the control that it leaves under the pointer. @param {() => void} change */
export function watchPointer(change) {
  const before = hoveredControl();
  change();
  const control = hoveredControl();
  if (!position || !control || control === before) return;
  const isExpected = unaimed?.how === "pressed" && unaimed.control === before && !control.closest(".card form");
  unaimed = { control, how: isExpected ? "replaced" : "arrived", ...position };
}

/** Makes a change, and puts what was under the pointer back there. @param {() => void} change */
export function holdStill(change) {
  /** @param {Element | null | undefined} element */
  const measure = (element) => (element?.closest("main") ? { element, box: element.getBoundingClientRect() } : null);
  const [control, block] = [aimed(), hovered()?.closest(".scroll, .card, tr, .panel")].map(measure);
  change();
  shiftedRow?.style.removeProperty("translate");
  const [inner, outer] = [control, block].map((anchor) => (anchor?.element.isConnected ? anchor : null));
  const scroller = outer?.element.matches(".scroll") ? outer : null;
  const anchor = scroller ?? inner ?? outer;
  if (anchor) scrollPageBy(drift(anchor).y);
  else if (!position) document.querySelector("main")?.style.removeProperty("margin-top");
  if (!inner) return;
  scroller?.element.scrollBy(0, drift(inner).y);
  const { x } = drift(inner);
  shiftedRow = inner.element.parentElement;
  if (x) shiftedRow?.style.setProperty("translate", `${-x}px`);
}

/** @param {{ element: Element, box: DOMRect }} anchor */
function drift({ element, box }) {
  const now = element.getBoundingClientRect();
  return { x: now.left - box.left, y: now.top - box.top };
}

/** Adds room at either end, where the page is too short to scroll that far. @param {number} distance */
function scrollPageBy(distance) {
  if (Math.abs(distance) < 1) return;
  const { style } = /** @type {HTMLElement} */ (document.querySelector("main"));
  const top = scrollY + distance - (parseFloat(style.marginTop) || 0);
  style.marginTop = `${Math.max(-top, 0)}px`;
  document.documentElement.style.minHeight = `calc(100% + ${Math.max(top, 0)}px)`;
  scrollTo(scrollX, Math.max(top, 0));
}

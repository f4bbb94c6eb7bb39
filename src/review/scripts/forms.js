// A form with a `data-sheet` is one row of that sheet, and its fields are named by the headings.

import { isBeingEdited } from "./morph.js";
import { discard, outbox, parcels, send } from "./outbox.js";
import { data, facts, find } from "./page.js";

/** What each form last sent, and the row that it held before. @type {Map<HTMLFormElement, {id: string, said: string, from: string | undefined}>} */
const sent = new Map();

/** @param {HTMLFormElement} form @returns {import("./page.js").Cells | null} */
function cellsOf(form) {
  const cells = [...new FormData(form)].map(([heading, text]) => [heading, String(text).trim()]).filter(([, text]) => text);
  return cells.length > 0 ? Object.fromEntries(cells) : null;
}

/** @param {HTMLFormElement} form @returns {void} */
function submit(form) {
  const to = cellsOf(form);
  const last = sent.get(form);
  const isRefused = parcels().some(({ id, refusal }) => id === last?.id && refusal);
  if (last?.said === JSON.stringify(to) ? !isRefused : !last && !isBeingEdited(form)) return;
  if (last && isRefused) discard(last.id);
  const from = data(form, "from");
  if (!from && !to) return;
  const id = send([{ sheet: form.dataset.sheet ?? "", is_own: facts.isOwn, from, to }]);
  sent.set(form, { id, said: JSON.stringify(to), from: form.dataset.from });
  // The next change follows this one, even before the server has answered.
  if (form.dataset.from) form.dataset.from = JSON.stringify(to);
}

/** Lets each form whose row has been dealt with show what the server has. @returns {void} */
export function releaseForms() {
  const ids = parcels().map(({ id }) => id);
  for (const [form, { id, said }] of sent) {
    if (ids.includes(id)) continue;
    sent.delete(form);
    if (JSON.stringify(cellsOf(form)) === said) form.reset();
  }
}

/** @param {Event} event @returns {HTMLFormElement | null} */
function formOf({ target }) {
  return target instanceof HTMLElement ? target.closest("form[data-sheet]") : null;
}

/** Gives the keys back to the page. @param {HTMLElement} field @returns {void} */
function leave(field) {
  field.blur();
  find("#source")?.focus({ preventScroll: true });
}

addEventListener("submit", (event) => {
  const form = formOf(event);
  if (!form) return;
  event.preventDefault();
  submit(form);
  if (document.activeElement instanceof HTMLElement) leave(document.activeElement);
});
addEventListener("change", (event) => {
  const form = formOf(event);
  if (form?.hasAttribute("data-at-once") && sent.get(form)?.said !== JSON.stringify(cellsOf(form))) submit(form);
});
addEventListener("keydown", (event) => {
  const form = formOf(event);
  if (!form || event.isComposing || !(event.target instanceof HTMLElement)) return;
  if (event.key === "Escape") leave(event.target);
  else if (event.key === "Enter" && !event.shiftKey && event.target instanceof HTMLTextAreaElement) form.requestSubmit();
  else return;
  event.preventDefault();
});
// A field that still has the focus when its tab is closed tells of no change.
addEventListener("pagehide", () => {
  const form = document.activeElement?.closest("form[data-at-once]");
  if (form instanceof HTMLFormElement && !sent.has(form)) submit(form);
});
outbox.addEventListener("change", () => {
  const refused = parcels().flatMap(({ id, refusal }) => (refusal ? [id] : []));
  for (const [form, { id, from }] of sent) if (from && refused.includes(id)) form.dataset.from = from;
});

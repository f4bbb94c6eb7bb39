// A form with a `data-sheet` is one row of that sheet, and its fields are named by the headings.

import { isBeingEdited } from "./morph.js";
import { discard, discarded, isRefused, outbox, parcels, send, trouble } from "./outbox.js";
import { data, facts, findAll, leaveControl } from "./page.js";

/** What a form sent, the row that it held before, and what it had sent before. @typedef {{id: string, said: string, from: string | undefined, earlier: Sent | undefined}} Sent */

/** The last of each form. @type {Map<HTMLFormElement, Sent>} */
const sent = new Map();

/** @param {HTMLFormElement} form @returns {import("./page.js").Cells | null} */
function cellsOf(form) {
  const cells = [...new FormData(form)].map(([heading, text]) => [heading, String(text).trim()]).filter(([, text]) => text);
  return cells.length > 0 ? Object.fromEntries(cells) : null;
}

/** @param {HTMLFormElement} form @param {import("./page.js").Cells | null} cells @returns {void} */
function fill(form, cells) {
  for (const field of /** @type {HTMLInputElement[]} */ (findAll("[name]", form))) field.value = cells?.[field.name] ?? "";
}

/** @param {HTMLFormElement} form @returns {void} */
function submit(form) {
  const to = cellsOf(form);
  const last = sent.get(form);
  if (last && isRefused(last.id)) {
    sent.delete(form);
    discard(last.id);
  } else if (last ? last.said === JSON.stringify(to) : !isBeingEdited(form)) {
    return;
  }
  const from = data(form, "from");
  if (!from && !to) return;
  const id = send([{ sheet: form.dataset.sheet ?? "", is_own: facts.isOwn, from, to }]);
  sent.set(form, { id, said: JSON.stringify(to), from: form.dataset.from, earlier: sent.get(form) });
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

/** Whether a form has text that leaving the page would lose. @returns {boolean} */
export function hasUnsentForm() {
  const forms = /** @type {HTMLFormElement[]} */ (findAll("form[data-sheet]"));
  return forms.some((form) => isBeingEdited(form) && sent.get(form)?.said !== JSON.stringify(cellsOf(form)));
}

addEventListener("submit", (event) => {
  const form = formOf(event);
  if (!form) return;
  event.preventDefault();
  submit(form);
  leaveControl();
});
addEventListener("change", (event) => {
  const form = formOf(event);
  if (form?.hasAttribute("data-at-once") && sent.get(form)?.said !== JSON.stringify(cellsOf(form))) submit(form);
});
addEventListener("keydown", (event) => {
  const form = formOf(event);
  if (!form || event.isComposing || !(event.target instanceof HTMLElement)) return;
  if (event.key === "Escape") leaveControl();
  else if (event.key === "Enter" && !event.shiftKey && event.target instanceof HTMLTextAreaElement) form.requestSubmit();
  else return;
  event.preventDefault();
});
outbox.addEventListener("change", () => {
  for (const [form, { id, from, said, earlier }] of sent) {
    if (from && (isRefused(id) || discarded.has(id))) form.dataset.from = from;
    // A form that adds rows must not look as if its last one could still be corrected there.
    if (discarded.has(id) || (!from && trouble && !isRefused(id))) {
      sent.delete(form);
      const isEarlierUnsaved = earlier && parcels().some((parcel) => parcel.id === earlier.id);
      if (isEarlierUnsaved) sent.set(form, earlier);
      if (JSON.stringify(cellsOf(form)) !== said) continue;
      form.reset();
      if (from && isEarlierUnsaved) fill(form, JSON.parse(earlier.said));
    }
  }
});

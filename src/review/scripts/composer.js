// The box in which a comment is written, with a rubric item if one is wanted, and the earlier comments.

import { send } from "./outbox.js";
import { address, ask, data, element, facts, find, findAll, leaveControl, wording } from "./page.js";
import { beforeAnItem, itemOf, withoutItem } from "./rubric.js";
import { lineOf, placeOf, select } from "./source.js";

/** @typedef {import("./page.js").Cells} Cells */
/** @typedef {{text: string, case: string, item: string}} Earlier */

const MOST_OFFERED = 6;
const form = /** @type {HTMLFormElement} */ (find("#composer"));
const text = /** @type {HTMLTextAreaElement} */ (find("textarea", form));
const choice = /** @type {HTMLSelectElement} */ (find("select", form));

/** What is being written: where, and in place of which row. @type {{place: Cells, isOwn: boolean, from: Cells | null}} */
let draft = { place: {}, isOwn: false, from: null };
/** @type {Earlier[]} */
let earlier = [];
/** @type {Earlier[]} */
let offered = [];
/** The place among those of the one that was taken with the arrows, and what had been typed before. */
let taken = { place: -1, typed: "", item: "" };

/** @returns {ReturnType<typeof itemOf>[]} */
function items() {
  return findAll("[data-item]").map(itemOf);
}

/** @param {{case?: string, item?: string}} cells @returns {string} */
function nameOf(cells) {
  return cells.item ? JSON.stringify([cells.case, cells.item]) : "";
}

/** @returns {boolean} */
export function isOpen() {
  return !form.hidden;
}

/** @returns {boolean} */
export function hasUnsavedText() {
  return isOpen() && text.value.trim() !== (draft.from?.text ?? "");
}

/** @param {Cells} cells @param {typeof draft} begun @param {HTMLElement | null} line @returns {void} */
function open(cells, begun, line) {
  draft = begun;
  const options = items().map((item) => element("option", { value: nameOf(item) }, item.label));
  choice.replaceChildren(element("option", { value: "" }, "No rubric item"), ...options);
  choice.disabled = options.length === 0;
  pickItem(cells);
  text.value = cells.text ?? "";
  if (line) line.after(form);
  else find("#composer-home").append(form);
  select(line);
  form.hidden = false;
  offer();
  text.focus({ preventScroll: true });
  ask(address("comments"))
    .then((response) => response.json())
    .then((all) => {
      earlier = all;
      if (taken.place < 0) offer();
    })
    .catch(() => {});
}

/** A new comment that is under way moves along, with its text. @param {HTMLElement | null} line @returns {void} */
export function commentOn(line) {
  if (isOpen() && draft.from) form.requestSubmit();
  const chosen = items().find((item) => nameOf(item) === choice.value);
  const cells = { text: text.value, case: chosen?.case ?? "", item: chosen?.item ?? "" };
  open(cells, { place: placeOf(line), isOwn: facts.isOwn, from: null }, line);
}

/** @returns {void} */
export function resume() {
  text.focus();
}

/** @param {HTMLElement} note @returns {void} */
export function edit(note) {
  if (!find(".edit", note)) return;
  const { isOwn, cells } = data(note, "note");
  const line = lineOf(note);
  if (isOpen() && wording(draft.from) === wording(cells)) return resume();
  if (isOpen()) form.requestSubmit();
  const place = Object.fromEntries(["file", "line"].flatMap((name) => (cells[name] ? [[name, cells[name]]] : [])));
  open(cells, { place, isOwn, from: cells }, line);
}

/** @param {{case?: string, item?: string}} cells @returns {void} */
export function pickItem(cells) {
  choice.value = nameOf(cells);
  if (choice.selectedIndex < 0) choice.value = "";
  text.focus({ preventScroll: true });
}

/** Those that have every word typed so far. @returns {void} */
function offer() {
  const words = text.value.toLowerCase().split(/\s+/);
  /** @param {Earlier} one */
  const fits = (one) => one.text !== text.value && words.every((word) => one.text.toLowerCase().includes(word));
  offered = earlier.filter(fits).slice(0, MOST_OFFERED);
  taken = { place: -1, typed: text.value, item: choice.value };
  const labels = new Map(items().map((item) => [nameOf(item), item.label]));
  const buttons = offered.map((one, place) => {
    const label = labels.get(nameOf(one));
    return element("button", { type: "button", tabIndex: -1, onclick: () => take(place) }, label ? `${one.text} (${label})` : one.text);
  });
  find("#earlier").replaceChildren(...buttons);
  if (isOpen()) form.scrollIntoView({ block: "nearest" });
}

/** @param {number} place -1 for what was typed @returns {void} */
function take(place) {
  taken.place = place;
  text.value = offered[place]?.text ?? taken.typed;
  if (offered[place]?.item) pickItem(offered[place]);
  else choice.value = taken.item;
  findAll("#earlier button").forEach((button, other) => button.classList.toggle("selected", other === place));
  text.focus();
}

/** @returns {void} */
function close() {
  form.hidden = true;
  leaveControl();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { place, isOwn, from } = draft;
  const item = items().find((one) => nameOf(one) === choice.value);
  const written = text.value.trim();
  const about = item ? { case: item.case, item: item.item } : withoutItem(from?.case);
  const to = item || written ? { ...place, ...about, ...(written && { text: written }) } : null;
  const isSame = from && to && (from.text ?? "") === written && nameOf(from) === choice.value;
  const first = item && isOwn === facts.isOwn ? beforeAnItem(item.case) : [];
  if ((from || to) && !isSame) send([...first, { sheet: "comments", is_own: isOwn, from, to }]);
  form.reset();
});
form.addEventListener("reset", close);
form.addEventListener("keydown", (event) => {
  const digit = event.altKey && !event.ctrlKey && /^Digit([1-9])$/.exec(event.code)?.[1];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const isOnOffers = event.target === text && (taken.place >= 0 || (step === 1 && text.selectionStart === text.value.length));
  if (event.isComposing) return;
  if (event.key === "Escape" && hasUnsavedText()) leaveControl();
  else if (event.key === "Escape") form.reset();
  else if (event.key === "Enter" && !event.shiftKey && !(event.target instanceof HTMLButtonElement)) form.requestSubmit();
  else if (digit && /^\d$/.test(event.key)) pickItem(items()[Number(digit) - 1] ?? {});
  else if (step && isOnOffers) take(Math.min(Math.max(taken.place + step, -1), offered.length - 1));
  else return;
  event.preventDefault();
});
text.addEventListener("input", offer);

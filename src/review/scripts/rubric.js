// Giving and taking back rubric items. It goes by the rows that the server last showed and by all that
// was sent since, so a key acts on what the one before did, however slow the server is.

import { discarded, isRefused, outbox, send } from "./outbox.js";
import { data, facts, find, findAll, recall, wording } from "./page.js";

/** @typedef {import("./page.js").Cells} Cells */
/** @typedef {import("./page.js").Change} Change */
/** @typedef {{sheet: string, is_own: boolean, is_stale: boolean, cells: Cells}} Row */
/** @typedef {{id: string, start: string, isHidden: boolean}} Case */

/** @type {Row[]} */
let rows = [];
/** What was sent since the page was last brought up to date. @type {{id: string, changes: Change[]}[]} */
let unshown = [];

/** @param {Element} control @returns {Case} */
function caseOf(control) {
  return data(/** @type {HTMLElement} */ (control.closest(".rubric")), "case");
}

/** Those that bear on the mark which the page is for. @param {string} id @returns {Row[]} */
function inForce(id) {
  const isInIt = (/** @type {Row} */ { sheet, cells }) => (sheet === "marks" ? id in cells : cells.case === id && cells.item);
  return rows.filter((row) => !row.is_stale && (facts.isOwn || !row.is_own) && isInIt(row));
}

/** The number, if it only says that no item fits. @param {Case} marked @returns {Row | undefined} */
function blankRow({ id, start }) {
  const all = inForce(id);
  if (all.some(({ sheet }) => sheet === "comments")) return undefined;
  return all.find(({ is_own, cells }) => is_own === facts.isOwn && cells[id] === start);
}

/** @param {Row} row @param {Cells | null} to @returns {Change} */
function changed({ sheet, is_own, cells }, to) {
  return { sheet, is_own, from: cells, to };
}

/** The first item takes the place of the blank, which would hide it. @param {string} id @returns {Change[]} */
export function beforeAnItem(id) {
  const blank = findAll(".rubric").map(caseOf).filter((one) => one.id === id).map(blankRow)[0];
  return blank ? [changed(blank, null)] : [];
}

/** What a comment says of its case once it has no item. In a hidden one it stays hidden. @param {string | undefined} id @returns {Cells} */
export function withoutItem(id) {
  const isShown = findAll(".rubric").map(caseOf).some((one) => one.id === id && !one.isHidden);
  return !id || isShown ? {} : { case: id };
}

/** @param {HTMLElement} button @returns {{case: string, item: string, label: string}} */
export function itemOf(button) {
  const { id, isHidden } = caseOf(button);
  const label = `${find("b", button).textContent} ${find(".label", button).textContent}`;
  return { case: id, item: data(button, "item"), label: isHidden ? `${label} (hides the comment)` : label };
}

/** @param {HTMLElement} button @param {Cells} place empty for the whole submission @param {boolean} isByKey @returns {void} */
export function switchItem(button, place, isByKey) {
  const { case: id, item } = itemOf(button);
  const isThere = (/** @type {Row} */ { cells }) => !place.line || (cells.file === place.file && cells.line === place.line);
  const given = inForce(id).filter((row) => row.is_own === facts.isOwn && row.cells.item === item && isThere(row));
  if (given.length === 0) {
    if (!place.line && button.matches(":disabled")) return;
    send([...beforeAnItem(id), { sheet: "comments", is_own: facts.isOwn, from: null, to: { ...place, case: id, item } }]);
    return;
  }
  // The key may have been meant to give it, by someone who had not seen that it was there.
  const other = given.map(({ cells }) => cells.marker).find((marker) => marker && marker !== recall("marker"));
  if (isByKey && other && !confirm(`${other} has given this item. Take it back?`)) return;
  const rest = (/** @type {Row} */ { cells }) => Object.entries(cells).filter(([heading]) => !["case", "item"].includes(heading));
  send(given.map((row) => changed(row, row.cells.text ? { ...Object.fromEntries(rest(row)), ...withoutItem(id) } : null)));
}

/** @param {HTMLElement} button @returns {void} */
export function switchBlank(button) {
  const marked = caseOf(button);
  const blank = blankRow(marked);
  const stale = rows.find((row) => row.sheet === "marks" && row.is_own === facts.isOwn && marked.id in row.cells);
  if (blank) send([changed(blank, null)]);
  else send([{ sheet: "marks", is_own: facts.isOwn, from: stale?.cells ?? null, to: { [marked.id]: marked.start }, is_blank: true }]);
}

/** @returns {HTMLElement | undefined} */
export function firstUnmarked() {
  return findAll(".rubric").find((card) => inForce(caseOf(card).id).length === 0);
}

/** @param {Change} change @returns {void} */
function apply({ sheet, is_own, from, to }) {
  rows = rows.filter((row) => row.sheet !== sheet || row.is_own !== is_own || ![from, to].map(wording).includes(wording(row.cells)));
  if (to) rows.push({ sheet, is_own, cells: to, is_stale: Boolean(to.work) && to.work !== facts.work });
}

/** @returns {void} */
function draw() {
  rows = data(find("#controls"), "rows");
  unshown.flatMap(({ changes }) => changes).forEach(apply);
  for (const button of findAll(".rubric .item")) {
    const [marked, item] = [caseOf(button), data(button, "item")];
    const isOn = item ? inForce(marked.id).some(({ cells }) => cells.item === item) : blankRow(marked) !== undefined;
    button.ariaChecked = String(isOn);
    button.hidden = !item && !isOn && inForce(marked.id).length > 0;
  }
}

/** Once the page has been brought up to date. @returns {void} */
export function readRows() {
  unshown = [];
  draw();
}

outbox.addEventListener("sent", (event) => {
  unshown.push(/** @type {CustomEvent} */ (event).detail);
  draw();
});
outbox.addEventListener("change", () => {
  unshown = unshown.filter(({ id }) => !isRefused(id) && !discarded.has(id));
  draw();
});

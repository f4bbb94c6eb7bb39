// The student's files: the selected line, and the comments beneath their lines.

import { data, find, findAll } from "./page.js";

/** @typedef {{path: string, fold: HTMLDetailsElement, lines: HTMLElement[]}} SourceFile */

/** @type {SourceFile[]} */
const files = findAll("#source details").map((fold) => ({
  path: data(fold, "path"),
  fold: /** @type {HTMLDetailsElement} */ (fold),
  lines: findAll(".line", fold),
}));
let placed = "";

/** @type {HTMLElement | null} */
export let selected = null;

/** @param {HTMLElement | null} line @returns {void} */
export function select(line) {
  selected?.classList.remove("selected");
  selected = line;
  line?.classList.add("selected");
  line?.scrollIntoView({ block: "nearest" });
}

/** As the comments' sheet names it. @param {HTMLElement | null} line @returns {import("./page.js").Cells} */
export function placeOf(line) {
  const file = files.find(({ fold }) => fold.contains(line));
  return file && line ? { file: file.path, line: String(file.lines.indexOf(line) + 1) } : {};
}

/** The line that a comment stands beneath, if any. @param {HTMLElement} note @returns {HTMLElement | null} */
export function lineOf({ dataset }) {
  return files.find(({ fold }) => fold.id === `file-${dataset.file}`)?.lines[Number(dataset.line) - 1] ?? null;
}

/** @param {HTMLElement | null} line @returns {HTMLElement[]} */
export function notesAt(line) {
  return line ? findAll("#source .note").filter((note) => lineOf(note) === line) : [];
}

/** @returns {void} */
export function placeNotes() {
  const fresh = find("#line-notes");
  if (fresh.innerHTML === placed) return;
  const isFirst = placed === "";
  placed = fresh.innerHTML;
  for (const note of findAll("#source .note")) note.remove();
  for (const note of findAll(".note", fresh).reverse()) {
    const line = lineOf(note);
    line?.after(note.cloneNode(true));
    if (isFirst) line?.closest("details")?.setAttribute("open", "");
  }
}

/** @param {HTMLElement} line @returns {boolean} */
function isBelowTheBars(line) {
  const edge = Math.max(...["#top", "#files"].map((bar) => find(bar).getBoundingClientRect().bottom));
  return line.getBoundingClientRect().top >= edge;
}

/** A marker who has scrolled away goes on from the first line in sight. @param {number} steps @returns {void} */
export function moveBy(steps) {
  const lines = files.flatMap(({ fold, lines }) => (fold.open ? lines : []));
  const place = selected ? lines.indexOf(selected) : -1;
  const isInSight = selected && isBelowTheBars(selected) && selected.getBoundingClientRect().top < innerHeight;
  if (place < 0 || !isInSight) select(lines.find(isBelowTheBars) ?? lines.at(-1) ?? null);
  else select(lines[Math.min(Math.max(place + steps, 0), lines.length - 1)]);
}

/** @param {SourceFile | undefined} file @returns {void} */
function show(file) {
  if (!file) return;
  file.fold.open = true;
  file.fold.scrollIntoView();
}

/** @param {number} steps @returns {void} */
export function moveToFile(steps) {
  const listed = files.filter(({ lines }) => lines.length > 0);
  const place = listed.findIndex(({ fold }) => fold.contains(selected));
  const file = listed[place < 0 ? Math.max(steps, 0) : place + steps] ?? listed[Math.max(place, 0)];
  show(file);
  select(file?.lines[0] ?? null);
}

/** @returns {void} */
function markTheFileInSight() {
  const current = files.findLast(({ fold }) => fold.getBoundingClientRect().top < innerHeight / 3) ?? files[0];
  for (const link of findAll("#files a")) link.ariaCurrent = String(link.getAttribute("href") === `#${current?.fold.id}`);
}

find("#files")?.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement) show(files.find(({ fold }) => `#${fold.id}` === target.hash));
});
find("#go-to")?.addEventListener("keydown", (event) => {
  if (!(event.target instanceof HTMLInputElement) || !["Enter", "Escape"].includes(event.key)) return;
  event.preventDefault();
  moveBy(0);
  const { lines = [] } = files.find(({ fold }) => fold.contains(selected)) ?? {};
  if (event.key === "Enter") select(lines[Math.min(Number(event.target.value), lines.length) - 1] ?? selected);
  event.target.value = "";
  find("#source").focus({ preventScroll: true });
});
addEventListener("scroll", markTheFileInSight, { capture: true, passive: true });
markTheFileInSight();

// A student's page: its buttons and keys, and keeping it up to date.

import { commentOn, edit, hasUnsavedText, isOpen, pickItem } from "./composer.js";
import { releaseForms } from "./forms.js";
import { listenForKeys, press } from "./keys.js";
import { morph } from "./morph.js";
import { flush, outbox, send, undo, undoable, waiting } from "./outbox.js";
import { address, ask, data, facts, find, findAll } from "./page.js";
import { moveBy, moveToFile, notesAt, placeNotes, placeOf, select, selected } from "./source.js";
import { keepInTouch, news } from "./toolbar.js";

/** @typedef {import("./page.js").Change} Change */

/** Of what the page shows. Empty if the page may show what the server does not have. */
let version = facts.version;
let looks = 0;
/** Settles once the page shows the outcome of all that was sent, or the server is known to be away. */
let settled = Promise.resolve();

/** @returns {Promise<void>} */
async function refresh() {
  const look = ++looks;
  const found = await news({ version, ...(facts.isOwn && { own: "" }) });
  if (!found || look !== looks || waiting().length > 0) return;
  find("#others").textContent = found.others.length > 0 ? `Also here: ${found.others.join(", ")}` : "";
  if (!found.page) return;
  const fresh = new DOMParser().parseFromString(found.page, "text/html");
  if (data(find("#top", fresh), "facts").edition !== facts.edition) {
    if (!hasUnsavedText()) location.reload();
    return;
  }
  version = found.version;
  releaseForms();
  for (const part of findAll("[data-live]")) morph(part, find(`#${part.id}`, fresh));
  placeNotes();
}

/** @returns {Promise<void>} */
async function catchUp() {
  await flush();
  if (version === "" && waiting().length === 0) await refresh();
}

/** Each key acts on what the one before has left, however fast they come. @param {() => unknown} action @returns {void} */
function inTurn(action) {
  settled = settled.then(catchUp).then(action).then(catchUp).catch(reportError);
}

/** @param {HTMLElement} button @returns {void} */
function pressButton(button) {
  /** @type {Change[]} */
  const changes = data(button, "changes");
  send(changes);
  // With the server away, a second press must still take it back.
  if (button.role !== "checkbox") return;
  button.ariaChecked = String(button.ariaChecked !== "true");
  button.dataset.changes = JSON.stringify(changes.map((it) => ({ ...it, from: it.to, to: it.from })).reverse());
}

/** @param {string} digit @param {HTMLElement | null} line @returns {void} */
function giveItem(digit, line) {
  const button = find(`[data-item][data-key="${digit}"]`);
  if (!button) return;
  if (!line) return button.matches(":disabled") ? undefined : pressButton(button);
  const { case: id, item, first } = data(button, "item");
  const given = notesAt(line).map((note) => data(note, "note"));
  const from = given.find(({ isOwn, cells }) => isOwn === facts.isOwn && cells.case === id && cells.item === item)?.cells;
  const change = { sheet: "comments", is_own: facts.isOwn, from: from ?? null };
  if (!from) send([...first, { ...change, to: { ...placeOf(line), case: id, item } }]);
  else send([{ ...change, to: from.text ? { ...from, item: "" } : null }]);
}

addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  const button = target.closest("button");
  const line = /** @type {HTMLElement | null} */ (target.closest("#source .line"));
  if (line && getSelection()?.isCollapsed) commentOn(line);
  else if (button?.dataset.item && isOpen()) pickItem(data(button, "item"));
  else if (button?.dataset.changes) pressButton(button);
  else if (button?.matches(".edit")) edit(/** @type {HTMLElement} */ (button.closest(".note")));
  else if (button?.id === "undo") inTurn(undo);
  else if (button?.id === "let-go") inTurn(() => ask(address("let-go"), facts.student).catch(() => {}));
  else if (button?.id === "show-keys") /** @type {HTMLDialogElement} */ (find("#keys")).showModal();
});

/** @param {(line: HTMLElement | null) => unknown} action @returns {() => void} */
function atTheSelectedLine(action) {
  return () => {
    const line = selected;
    inTurn(() => action(line));
  };
}

listenForKeys({
  j: () => moveBy(1),
  k: () => moveBy(-1),
  J: () => moveBy(10),
  K: () => moveBy(-10),
  "]": () => moveToFile(1),
  "[": () => moveToFile(-1),
  Escape: () => select(null),
  c: () => facts.work && commentOn(selected),
  e: () => notesAt(selected).slice(-1).forEach(edit),
  x: atTheSelectedLine((line) => notesAt(line).slice(-1).forEach((note) => pressButton(find(".remove", note)))),
  u: () => inTurn(undo),
  ...Object.fromEntries([..."0ynhlt"].map((key) => [key, () => inTurn(() => press(key))])),
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, atTheSelectedLine((line) => giveItem(digit, line))])),
});

/** @returns {void} */
function showUndo() {
  /** @type {HTMLButtonElement} */ (find("#undo")).disabled = undoable(facts.student).length === 0;
}

outbox.addEventListener("change", () => {
  version = "";
  looks++;
  showUndo();
  if (waiting().length === 0) inTurn(() => {});
});
showUndo();
placeNotes();
find("#source")?.focus({ preventScroll: true });
keepInTouch(refresh);

// A student's page: its buttons and keys, and keeping it up to date.

import { commentOn, edit, hasUnsavedText, isOpen, pickItem, resume } from "./composer.js";
import { hasUnsentForm, releaseForms } from "./forms.js";
import { listenForKeys, press } from "./keys.js";
import { morph } from "./morph.js";
import { canUndo, outbox, send, undo, waiting } from "./outbox.js";
import { address, ask, data, facts, find, findAll, leaveControl } from "./page.js";
import { firstUnmarked, itemOf, readRows, switchBlank, switchItem } from "./rubric.js";
import { moveBy, moveToFile, notesAt, placeNotes, placeOf, select, selected } from "./source.js";
import { keepInTouch, news } from "./toolbar.js";

/** Of what the page shows. Empty if the page may show what the server does not have. */
let version = facts.version;
let looks = 0;

/** @returns {boolean} */
function wouldLoseText() {
  return hasUnsavedText() || hasUnsentForm();
}

/** @returns {Promise<void>} */
async function refresh() {
  const look = ++looks;
  const found = await news({ version, ...(facts.isOwn && { own: "" }) });
  if (!found || look !== looks || waiting().length > 0) return;
  find("#others").textContent = found.others.length > 0 ? `Also here: ${found.others.join(", ")}` : "";
  if (!found.page) return;
  const fresh = new DOMParser().parseFromString(found.page, "text/html");
  if (data(find("#top", fresh), "facts").edition !== facts.edition) {
    if (wouldLoseText()) find("#others").textContent = "Other work of theirs is graded now. Reload to see it.";
    else location.reload();
    return;
  }
  version = found.version;
  releaseForms();
  for (const part of findAll("[data-live]")) morph(part, find(`#${part.id}`, fresh));
  readRows();
  placeNotes();
}

/** @param {HTMLElement} button @returns {void} */
function pressButton(button) {
  if (button.dataset.item && isOpen()) pickItem(itemOf(button));
  else if (button.dataset.item) switchItem(button, {}, false);
  else if (button.matches(".item")) switchBlank(button);
  else if (button.dataset.changes) send(data(button, "changes"));
  else if (button.matches(".edit")) edit(/** @type {HTMLElement} */ (button.closest(".note")));
  else if (button.id === "undo") undo();
  else if (button.id === "let-go") ask(address("let-go"), facts.student).then(refresh, () => {});
  else if (button.id === "show-keys") /** @type {HTMLDialogElement} */ (find("#keys")).showModal();
}

addEventListener("click", ({ target, detail }) => {
  if (!(target instanceof HTMLElement)) return;
  const button = target.closest("button");
  const line = /** @type {HTMLElement | null} */ (target.closest("#source .line"));
  if (line && getSelection()?.isCollapsed) commentOn(line);
  if (button) pressButton(button);
  // After a click, Space should scroll and not press the button again.
  if (button && detail > 0 && document.activeElement === button) leaveControl();
});

/** @param {string} digit @returns {void} */
function pressDigit(digit) {
  const button = find(`[data-item][data-key="${digit}"]`);
  if (button) switchItem(button, placeOf(selected), true);
}

listenForKeys({
  j: () => moveBy(1),
  k: () => moveBy(-1),
  J: () => moveBy(10),
  K: () => moveBy(-10),
  "]": () => moveToFile(1),
  "[": () => moveToFile(-1),
  Escape: () => select(null),
  c: () => (isOpen() ? resume() : facts.work !== null && commentOn(selected)),
  e: () => notesAt(selected).slice(-1).forEach(edit),
  x: () => notesAt(selected).slice(-1).forEach((note) => press(find(".remove", note))),
  m: () => press(find('[data-key="m"]', firstUnmarked())),
  0: () => firstUnmarked() && press(find('[data-key="0"]', firstUnmarked())),
  ...Object.fromEntries([..."123456789"].map((digit) => [digit, () => pressDigit(digit)])),
});

/** @returns {void} */
function showUndo() {
  /** @type {HTMLButtonElement} */ (find("#undo")).disabled = !canUndo();
}

outbox.addEventListener("change", () => {
  version = "";
  looks++;
  showUndo();
  if (waiting().length === 0) refresh();
});
addEventListener("beforeunload", (event) => wouldLoseText() && event.preventDefault());
showUndo();
readRows();
placeNotes();
if (!find("dialog[open]")) leaveControl();
keepInTouch(refresh);

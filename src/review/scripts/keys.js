// A letter works the control that has it as its `data-key`.

import { find } from "./page.js";

const LONGEST_LEAVE = 3000;
/** Until then, a key is meant for the page that is being opened, and must not mark this one. */
let leavingUntil = 0;

/** @param {KeyboardEvent} event @returns {boolean} */
function isTyping({ target }) {
  // A field keeps the focus for a moment after it has gone from sight.
  return target instanceof HTMLElement && target.closest("input, textarea, select, dialog[open]") !== null && target.checkVisibility();
}

/** @param {HTMLElement | null} control @returns {void} */
export function press(control) {
  if (control instanceof HTMLInputElement) control.select();
  if (control?.matches("input, textarea, summary")) control.focus();
  if (!control?.matches("input, textarea")) control?.click();
}

/** @param {Record<string, () => void>} own keys that no control has @returns {void} */
export function listenForKeys(own) {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || isTyping(event)) return;
    const hasCommand = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    // On some keyboards the digits need Shift.
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    const key = hasCommand && event.key === "z" ? "u" : digit && !/[[\]?]/.test(event.key) ? digit : event.key;
    if ((hasCommand && event.key !== "z") || (event.altKey && digit && key === digit)) return;
    const control = find(`[data-key="${CSS.escape(key)}"]`);
    if (!Object.hasOwn(own, key) && !control) return;
    event.preventDefault();
    // A key that is held down would give an item and take it back, over and over.
    if (performance.now() < leavingUntil || (event.repeat && !"jkJK".includes(key))) return;
    if (control instanceof HTMLAnchorElement && !find("#tray p")) leavingUntil = performance.now() + LONGEST_LEAVE;
    if (Object.hasOwn(own, key)) own[key]();
    else press(control);
  });
}

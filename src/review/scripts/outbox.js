// Changes wait here, in the order in which they were made, until the server has them on its disk.

import { address, ask, facts, obstacle, recall, remember, rememberedNames, wording } from "./page.js";

/** @typedef {import("./page.js").Change} Change */
/**
 * `isUndone` is for one that was taken back when the server may have had it. One with a `refusal` is not sent again by itself. `instead` would replace what someone else has saved.
 * @typedef {{id: string, student: string, name: string, work: string | null, marker: string, changes: Change[], isUndo: boolean, isUndone?: boolean, mayHaveArrived?: boolean, refusal?: string, instead?: Change[]}} Parcel
 */

const MOST_UNDONE = 100;

/** Tells of every `change` to the outbox, also by another tab, and of each parcel that is `sent` from this one. */
export const outbox = new EventTarget();
/** Why the parcels are waiting, if they could not be delivered. */
export let trouble = "";
/** The ids of those that were discarded or undone in this tab before they were saved. @type {Set<string>} */
export const discarded = new Set();
let count = 0;

/** @returns {void} */
function announce() {
  outbox.dispatchEvent(new Event("change"));
}

/** @returns {Parcel[]} */
export function parcels() {
  return rememberedNames("outbox/").map(recall).filter(Boolean);
}

/** @returns {Parcel[]} */
export function waiting() {
  return parcels().filter((parcel) => !parcel.refusal);
}

/** @param {Change[]} changes @param {{work?: string | null, isUndo?: boolean}} [how] @returns {string} the parcel's id */
export function send(changes, { work = facts.work, isUndo = false } = {}) {
  const id = `outbox/${Date.now()}-${String(count++).padStart(6, "0")}-${crypto.randomUUID()}`;
  resend({ id, student: facts.student, name: facts.name, work, marker: recall("marker"), changes, isUndo });
  outbox.dispatchEvent(new CustomEvent("sent", { detail: { id, changes } }));
  return id;
}

/** @param {Parcel} parcel @returns {void} */
export function resend(parcel) {
  remember(parcel.id, { ...parcel, refusal: undefined, instead: undefined });
  announce();
  flush();
}

/** @param {string} id @returns {void} */
export function discard(id) {
  // The first may have reached the server, and only its answer been lost.
  remember(id, id === waiting()[0]?.id ? { ...recall(id), isUndone: true } : null);
  discarded.add(id);
  announce();
}

/** @param {string} id @returns {boolean} */
export function isRefused(id) {
  return Boolean(recall(id)?.refusal);
}

/** One tab at a time sends, so that the order holds. @returns {Promise<void>} */
export async function flush() {
  if (waiting().length === 0) return;
  await navigator.locks.request(facts.key, async () => {
    for (let [next] = waiting(); next; [next] = waiting()) {
      trouble = await deliver(next);
      announce();
      if (trouble) return;
    }
  });
}

/** The server takes a parcel that it has had before as done. @param {Parcel} parcel @returns {Promise<string>} why it must wait, if it must */
async function deliver(parcel) {
  const { id, student, work, marker, changes } = parcel;
  remember(id, { ...parcel, mayHaveArrived: true });
  const response = await ask(address("save"), { student, work, marker, changes }).catch(() => null);
  if (response && ![200, 409, 413, 422].includes(response.status)) return obstacle(response);
  const text = (await response?.text().catch(() => null)) ?? null;
  if (!response || text === null) return obstacle(null);
  const isUndone = recall(id)?.isUndone ?? recall(id) === null;
  if (response.ok || isUndone) remember(id, null);
  if (response.ok) {
    // Only the server knows what it changed: another marker may have said the same before.
    const { undo } = JSON.parse(text);
    const wasAnothers = undo.length === 0 && changes.some(({ to }) => to);
    if (parcel.mayHaveArrived && !wasAnothers) undo.push(...restorations(changes, undo));
    if (undo.length > 0 && isUndone) remember(`${id}+`, { ...parcel, id: `${id}+`, changes: undo, isUndo: true, isUndone: undefined });
    else if (undo.length > 0 && !parcel.isUndo) remember(`undo/${student}`, [...undoable(student), { work, undo }].slice(-MOST_UNDONE));
  } else if (!isUndone) {
    const { message, instead } = response.status === 409 ? JSON.parse(text) : { message: text, instead: undefined };
    remember(id, { ...parcel, refusal: message, instead });
  }
  return "";
}

/** A removal that is sent again finds nothing, so the server cannot say how to undo it. @param {Change[]} changes @param {Change[]} undo @returns {Change[]} */
function restorations(changes, undo) {
  const removed = changes.filter(({ from, to }) => !to && !undo.some((other) => wording(other.to) === wording(from)));
  return removed.map(({ sheet, is_own, from }) => ({ sheet, is_own, from: null, to: from }));
}

/** The oldest first. @param {string} student @returns {{work: string | null, undo: Change[]}[]} */
function undoable(student) {
  return recall(`undo/${student}`) ?? [];
}

/** @returns {Parcel | undefined} */
function lastUnsaved() {
  return parcels().findLast(({ student, isUndo, isUndone, refusal }) => student === facts.student && (refusal || !(isUndo || isUndone)));
}

/** @returns {boolean} */
export function canUndo() {
  return lastUnsaved() !== undefined || undoable(facts.student).length > 0;
}

/** Takes back the last change to this page's student, saved or not. @returns {void} */
export function undo() {
  const [unsaved, saved] = [lastUnsaved(), undoable(facts.student)];
  if (unsaved) {
    discard(unsaved.id);
  } else if (saved.length > 0) {
    const [last] = saved.splice(-1);
    remember(`undo/${facts.student}`, saved);
    send(last.undo, { work: last.work, isUndo: true });
  }
}

addEventListener("storage", (event) => {
  if (event.key?.startsWith(`${facts.key}/outbox/`)) announce();
});

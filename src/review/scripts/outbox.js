// Changes wait here, in the order in which they were made, until the server has them on its disk.

import { address, ask, facts, obstacle, recall, remember, rememberedNames } from "./page.js";

/** @typedef {import("./page.js").Change} Change */
/**
 * One with a `refusal` is not sent again by itself. `instead` would replace what someone else has saved.
 * @typedef {{id: string, student: string, name: string, work: string | null, marker: string, changes: Change[], isUndo: boolean, refusal?: string, instead?: Change[]}} Parcel
 */

const MOST_UNDONE = 100;

/** Tells of every `change` to the outbox, also by another tab. */
export const outbox = new EventTarget();
/** Why the parcels are waiting, if they could not be delivered. */
export let trouble = "";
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
  remember(id, null);
  announce();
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
  const response = await ask(address("save"), { student, work, marker, changes }).catch(() => null);
  if (!response || ![200, 409, 413, 422].includes(response.status)) return obstacle(response);
  const text = await response.text().catch(() => null);
  if (text === null) return obstacle(null);
  if (response.ok) {
    const { undo } = JSON.parse(text);
    if (undo.length > 0 && !parcel.isUndo) remember(`undo/${student}`, [...undoable(student), { work, undo }].slice(-MOST_UNDONE));
    remember(id, null);
  } else {
    const { message, instead } = response.status === 409 ? JSON.parse(text) : { message: text, instead: undefined };
    remember(id, { ...parcel, refusal: message, instead });
  }
  return "";
}

/** The oldest first. @param {string} student @returns {{work: string | null, undo: Change[]}[]} */
export function undoable(student) {
  return recall(`undo/${student}`) ?? [];
}

/** Takes back the last change to this page's student. @returns {Promise<void>} */
export async function undo() {
  await flush();
  const all = undoable(facts.student);
  const last = all.pop();
  // The last change is then one that still waits, and can be discarded.
  if (!last || waiting().length > 0) return;
  remember(`undo/${facts.student}`, all);
  send(last.undo, { work: last.work, isUndo: true });
}

addEventListener("storage", (event) => {
  if (event.key?.startsWith(`${facts.key}/outbox/`)) announce();
});

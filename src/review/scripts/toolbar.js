// The top of every page: who is marking, whether all is saved, and what is not.

import { discard, flush, outbox, parcels, resend, trouble, waiting } from "./outbox.js";
import { address, ask, element, facts, find, obstacle, recall, remember, said } from "./page.js";

/** @typedef {import("./outbox.js").Parcel} Parcel */
/** @typedef {{version: string, page: string | null, others: string[]}} News */

const BETWEEN_LOOKS = 2000;
const signing = /** @type {HTMLDialogElement} */ (find("#signing"));
const name = /** @type {HTMLInputElement} */ (find("#marker"));

/** Why the last look for news failed. */
let silence = "";
let hasSaved = false;
let drawn = "";

/** All that the marker typed, so that none of it is out of reach. @param {Parcel} parcel @returns {string} */
function inWords({ changes }) {
  const lines = changes.map(({ from, to }) => (to ? "" : "Remove ") + said(to ?? from).map((cell) => cell.join(": ")).join(", "));
  return lines.join("\n");
}

/** @param {Parcel} parcel @returns {HTMLElement} */
function entry(parcel) {
  const { id, name, refusal, instead } = parcel;
  const heading = element("p", {}, element("b", {}, `Not saved, for ${name}. `), refusal ?? "");
  const buttons = [element("button", { onclick: () => discard(id) }, instead ? "Keep theirs" : "Discard")];
  if (instead) buttons.push(element("button", { onclick: () => resend({ ...parcel, changes: instead }) }, "Use mine"));
  return element("div", {}, heading, element("p", {}, inWords(parcel)), ...buttons);
}

/** @returns {void} */
function draw() {
  const all = parcels();
  const why = (waiting().length > 0 && trouble) || silence;
  const stuck = all.filter((parcel) => parcel.refusal || (why && !parcel.isUndone));
  hasSaved ||= all.length > 0;
  const status = find("#status");
  if (stuck.length > 0) Object.assign(status, { className: "unsaved", textContent: "Not saved" });
  else if (all.length > 0) Object.assign(status, { className: "waiting", textContent: "Saving…" });
  else Object.assign(status, { className: "", textContent: hasSaved ? "Saved" : "" });
  if (stuck.length > 0 && stuck.every((parcel) => parcel.refusal)) hasSaved = false;
  // Drawing it again would take the focus, or a selection that is being copied.
  const look = JSON.stringify([why, stuck]);
  if (look === drawn) return;
  drawn = look;
  const kept = waiting().length > 0 ? " This browser keeps your changes, and sends them when it can." : "";
  find("#tray").replaceChildren(...(why ? [element("p", {}, why + kept)] : []), ...stuck.map(entry));
}

/** @param {Record<string, string>} query @returns {Promise<News | null>} */
export async function news(query) {
  const response = await ask(address("news", query)).catch(() => null);
  const found = response?.ok ? await response.json().catch(() => null) : null;
  silence = found ? "" : await obstacle(response?.ok ? null : response);
  draw();
  return found;
}

/** Calls `look` every so often while the page is in sight. @param {() => Promise<void>} look @returns {void} */
export function keepInTouch(look) {
  const round = async () => {
    await flush();
    if (!document.hidden) await look();
  };
  const repeat = () => round().finally(() => setTimeout(repeat, BETWEEN_LOOKS));
  document.addEventListener("visibilitychange", round);
  repeat();
}

/** @returns {void} */
function sign() {
  name.value = recall("marker") ?? facts.login;
  signing.showModal();
  name.select();
}

find("form", signing).addEventListener("submit", () => remember("marker", name.value.trim().replace(/\s+/g, " ")));
signing.addEventListener("close", () => {
  find("#sign").textContent = recall("marker");
  if (!recall("marker")) sign();
});
find("#sign").addEventListener("click", sign);
find("#sign").textContent = recall("marker");
if (!recall("marker")) sign();

addEventListener("click", async (event) => {
  const link = event.target instanceof HTMLElement && event.target.closest("a[data-key]");
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await flush();
  // With the server away, this page is all that still shows what is not saved.
  if (waiting().length === 0 && !silence) location.assign(link.id === "next-unmarked" ? address("next") : link.href);
});
addEventListener("input", () => {
  hasSaved = false;
  draw();
});
outbox.addEventListener("change", draw);
draw();

// What every script needs: the page's facts, the browser's memory of this class, and the server.

/** @typedef {Record<string, string>} Cells */
/** @typedef {{sheet: string, is_own: boolean, from: Cells | null, to: Cells | null, is_blank?: boolean}} Change */
/** @typedef {{key: string, version: string, login: string, student: string, name: string, work: string | null, isOwn: boolean, edition: string}} Facts */

const LONGEST_WAIT = 120_000;

/** @param {string} selector @param {ParentNode} [within] @returns {HTMLElement} */
export function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/** @param {string} selector @param {ParentNode} [within] @returns {HTMLElement[]} */
export function findAll(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** Text goes in as text. @param {string} tag @param {object} properties @param {(Node | string)[]} children @returns {HTMLElement} */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {HTMLElement} holder @param {string} name @returns {any} */
export function data(holder, name) {
  return JSON.parse(holder.dataset[name] ?? "null");
}

/** @type {Facts} */
export const facts = data(find("#top"), "facts");

/** @param {string} name @returns {any} */
export function recall(name) {
  return JSON.parse(localStorage.getItem(`${facts.key}/${name}`) ?? "null");
}

/** Every tab of this class shares it, and it outlasts them. @param {string} name @param {unknown} value @returns {void} */
export function remember(name, value) {
  if (value === null) localStorage.removeItem(`${facts.key}/${name}`);
  else localStorage.setItem(`${facts.key}/${name}`, JSON.stringify(value));
}

/** @param {string} start @returns {string[]} */
export function rememberedNames(start) {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(`${facts.key}/${start}`));
  return keys.map((key) => key.slice(facts.key.length + 1)).sort();
}

/** An address on the server, which says who asks and from where. @param {string} path @param {Cells} [more] @returns {string} */
export function address(path, more = {}) {
  const query = { student: facts.student, browser: recall("browser"), marker: recall("marker") ?? "", ...more };
  return `/${recall("token")}/${path}?${new URLSearchParams(query)}`;
}

/** It is a POST if it has a body. Fails if no answer comes. @param {string} url @param {unknown} [body] @returns {Promise<Response>} */
export function ask(url, body) {
  const sent = body === undefined ? {} : { method: "POST", body: JSON.stringify(body) };
  return fetch(url, { ...sent, signal: AbortSignal.timeout(LONGEST_WAIT) });
}

/** Why a request did not go through, as a sentence. @param {Response | null} response @returns {Promise<string>} */
export async function obstacle(response) {
  const said = await response?.text().catch(() => "");
  return said || "The server does not answer. If it has stopped, start `grader review` again on the same port, and open the address that it prints.";
}

// A server that was started again has a new token. Opening it in one tab brings the others along.
remember("token", location.pathname.split("/")[1]);
remember("browser", recall("browser") ?? crypto.randomUUID());
addEventListener("storage", (event) => {
  if (event.key !== `${facts.key}/token` || !event.newValue) return;
  history.replaceState(history.state, "", location.href.replace(location.pathname.split("/")[1], recall("token")));
});

/** Without what the server adds to a row. @param {Cells | null} cells @returns {[string, string][]} */
export function said(cells) {
  return Object.entries(cells ?? {}).filter(([heading]) => !["work", "marker", "when"].includes(heading) && !heading.endsWith(" out of"));
}

/** The same for two rows that say the same. @param {Cells | null} cells @returns {string} */
export function wording(cells) {
  return JSON.stringify(said(cells).sort());
}

/** Gives the keys back to the page. @returns {void} */
export function leaveControl() {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  find("#source")?.focus({ preventScroll: true });
}

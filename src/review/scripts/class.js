// The class page: its downloads, and word of marks that have changed since it was opened.

import { listenForKeys } from "./keys.js";
import { flush, parcels } from "./outbox.js";
import { address, ask, element, facts, find, findAll, obstacle } from "./page.js";
import { keepInTouch, news } from "./toolbar.js";

const NEWLINE = 10;

/** @param {string} tag @param {string[]} lines @param {string} [className] @returns {HTMLElement[]} */
function list(tag, lines, className = "") {
  return lines.length > 0 ? [element(tag, { className }, ...lines.map((line) => element("li", {}, line)))] : [];
}

/** @param {string} file @returns {Promise<HTMLElement[]>} what to say of it */
async function download(file) {
  await flush();
  if (parcels().length > 0) return list("ul", ["Some changes are not saved. Settle those first."], "hint");
  const moodle = /** @type {HTMLInputElement | null} */ (find("#moodle"))?.value ?? "";
  const response = await ask(address("download"), { file, moodle }).catch(() => null);
  const whole = response?.ok ? await response.arrayBuffer().catch(() => null) : null;
  if (!whole) return list("ul", [await obstacle(response?.ok ? null : response)], "hint");
  // A line of JSON comes before the file.
  const end = new Uint8Array(whole).indexOf(NEWLINE);
  const { warnings, steps } = JSON.parse(new TextDecoder().decode(whole.slice(0, end)));
  element("a", { href: URL.createObjectURL(new Blob([whole.slice(end + 1)])), download: file }).click();
  return [element("p", {}, `Downloaded ${file}.`), ...list("ul", warnings, "hint"), ...list("ol", steps)];
}

for (const button of findAll("[data-file]")) {
  button.addEventListener("click", async () => {
    find("#cover").replaceChildren(element("p", { className: "faint" }, "Bringing it up to date…"));
    find("#cover").replaceChildren(...(await download(button.dataset.file ?? "")));
  });
}

listenForKeys({});
keepInTouch(async () => {
  const found = await news({});
  // The second part counts publications, which change nothing here.
  if (found) find("#reload").hidden = found.version.split(".")[0] === facts.version.split(".")[0];
});

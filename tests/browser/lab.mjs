// A temporary folder to grade a made-up class in, and a real browser to read its pages.
// GRADER names the executable, and CHROMIUM the browser if that is not `chromium` on the PATH.
// With KEEP_PAGES set, each folder is kept and its path printed.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

export const PHONE = { viewport: { width: 375, height: 667 } };
export const MARKUP = "<img src=x onerror=alert(1)><!--<script>";
export const SUITE = 'format = 1\nname = "echo"\nbinary = "prog.sh"\ninterpreter = ["sh"]\n';

/** A case that passes its own name to the program, and wants "ok". @param {string} name @param {string} [more] @returns {string} */
export function wantsOk(name, more = "") {
  return `[[case]]\nname = "${name}"\nargs = ["${name}"]\nstdout = "ok\\n"\n${more}\n`;
}

/** A program that does `fault` for the cases that fit `pattern`. @param {string} pattern @param {string} fault @returns {string} */
export function rightBut(pattern, fault) {
  return `case $1 in\n${pattern}) ${fault};;\n*) echo ok;;\nesac\n`;
}

export class Lab {
  folder = mkdtempSync(join(tmpdir(), "pages-"));
  /** @type {import("playwright-core").Browser | undefined} */
  browser;

  /** @param {string} name @param {string} text @returns {void} */
  write(name, text) {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), text);
  }

  /** @param {string} line @param {number} [exitCode] @returns {void} */
  grader(line, exitCode = 0) {
    const { status, stderr } = spawnSync(process.env.GRADER ?? "grader", line.split(" "), { cwd: this.folder, encoding: "utf8" });
    assert.equal(status, exitCode, stderr);
  }

  /** Changes a stored result, which the next batch takes as it is. @param {string} id @param {(report: any) => void} change @returns {void} */
  amend(id, change) {
    const name = `out/work/${id}/files.json`;
    const stored = JSON.parse(readFileSync(join(this.folder, name), "utf8"));
    change(stored.report);
    this.write(name, JSON.stringify(stored));
  }

  /**
   * Opens a page, and fails the test on any error, dialog or request beyond the files.
   * @param {string} name @param {import("playwright-core").BrowserContextOptions} options @param {(page: Page) => Promise<void>} use
   * @returns {Promise<void>}
   */
  async visit(name, options, use) {
    const page = await (await this.launch()).newPage({ offline: true, ...options });
    /** @type {string[]} */
    const trouble = [];
    page.on("pageerror", (error) => trouble.push(error.message));
    page.on("console", (message) => trouble.push(message.text()));
    page.on("dialog", (dialog) => trouble.push(dialog.message()) && dialog.dismiss());
    page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
    await page.goto(pathToFileURL(resolve(this.folder, name)).href);
    await use(page);
    await page.close();
    assert.deepEqual(trouble, []);
  }

  /** @returns {Promise<import("playwright-core").Browser>} */
  async launch() {
    const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
    return (this.browser ??= await chromium.launch({ executablePath }));
  }

  /** @returns {Promise<void>} */
  async close() {
    await this.browser?.close();
    if (process.env.KEEP_PAGES) console.log(this.folder);
    else rmSync(this.folder, { recursive: true });
  }
}

/** The browser learns in one frame which rows have come into sight, and draws them in the next. @param {Page} page @returns {Promise<unknown>} */
function drawn(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/** Whether the element's middle is on the screen, with nothing over it. @param {import("playwright-core").Locator} locator @returns {Promise<boolean>} */
export async function isInSight(locator) {
  await drawn(locator.page());
  return locator.evaluate((element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
  });
}

/** @param {import("playwright-core").Locator} locator @returns {Promise<string[]>} */
export async function texts(locator) {
  await drawn(locator.page());
  return (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
}

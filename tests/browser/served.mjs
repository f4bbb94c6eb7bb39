// A made-up class under `grader review`, and markers' browsers on it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Lab, SUITE, wantsOk } from "./lab.mjs";

/** @typedef {import("playwright-core").Page} Page */

export const BATCH = "batch class --suite suite --out out";
export const PROGRAM = "# One\n# Two\n# Three\necho ok\n";
const RUBRIC = `[[case]]
name = "style"
manual = true
points = 9
rubric.long = { points = -2, text = "Too long." }
rubric.names = { points = -1, text = "Unclear names." }
`;

export class Served extends Lab {
  address = "";
  /** @type {import("node:child_process").ChildProcess | undefined} */
  server;
  /** @type {string[]} */
  trouble = [];

  /** Each student passes the one case, for 1 point of 10. @param {string[]} ids */
  constructor(ids) {
    super();
    this.write("suite/suite.toml", SUITE);
    this.write("suite/runs.toml", wantsOk("one"));
    this.write("suite/review.toml", RUBRIC);
    for (const id of ids) this.write(`class/${id}/prog.sh`, `${PROGRAM}# ${id}\n`);
  }

  /** @returns {Promise<void>} */
  async start() {
    this.server = spawn(process.env.GRADER ?? "grader", ["review", "out", "--no-open"], { cwd: this.folder, env: { ...process.env, USER: "login" }, stdio: ["ignore", "pipe", "ignore"] });
    [this.address] = await once(createInterface(this.server.stdout), "line");
  }

  /** @param {NodeJS.Signals} signal @returns {Promise<void>} */
  async stop(signal) {
    if (this.server?.kill(signal)) await once(this.server, "exit");
  }

  /** In a browser of their own. @param {string} name @param {string} path @param {import("playwright-core").BrowserContextOptions} [options] @returns {Promise<Page>} */
  async marker(name, path, options = {}) {
    const context = await (await this.launch()).newContext(options);
    context.on("weberror", (failure) => this.trouble.push(failure.error().message));
    context.on("dialog", (dialog) => this.trouble.push(dialog.message()) && dialog.dismiss());
    context.on("request", (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || this.trouble.push(request.url()));
    const page = await context.newPage();
    await page.goto(this.address + path);
    assert.equal(await page.inputValue("#marker"), "login");
    await page.keyboard.type(`${name}\n`);
    return page;
  }

  /** The rows of one of the folder's sheets, with these columns. @param {string} name @param {number[]} columns @returns {string[]} */
  rows(name, columns) {
    const lines = readFileSync(join(this.folder, "out", name), "utf8").trimEnd().split("\r\n").slice(1);
    return lines.map((line) => columns.map((column) => line.split(",")[column]).join("|"));
  }

  /** @returns {Promise<void>} */
  async close() {
    await this.stop("SIGKILL");
    await super.close();
    assert.deepEqual(this.trouble, []);
  }
}

/** @param {string[]} ids @param {(lab: Served) => Promise<void>} use @param {(lab: Served) => string | void} [prepare] returns more options for the batch @returns {() => Promise<void>} */
export function withClass(ids, use, prepare = () => {}) {
  return async () => {
    const lab = new Served(ids);
    try {
      lab.grader([BATCH, prepare(lab)].filter(Boolean).join(" "));
      await lab.start();
      await use(lab);
    } finally {
      await lab.close();
    }
  };
}

/** @param {Page} page @param {string} keys separated by spaces @returns {Promise<void>} */
export async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

/** Waits until an element has just this text. @param {Page} page @param {string} selector @param {string} text @returns {Promise<void>} */
export function shows(page, selector, text) {
  return page.locator(selector).and(page.getByText(text, { exact: true })).waitFor();
}

/** Waits for a score, and for word that all is saved. @param {Page} page @param {string} score @returns {Promise<void>} */
export async function savedAs(page, score) {
  await shows(page, "#running-score", score);
  await shows(page, "#status", "Saved");
}

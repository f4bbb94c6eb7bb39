// The class and feedback pages in a real browser. GRADER names the executable, and CHROMIUM the
// browser if that is not `chromium` on the PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const STUDENTS = 1000;
const MARKUP = "<img src=x onerror=alert(1)><!--<script>";
const folder = mkdtempSync(join(tmpdir(), "pages-"));
let browser;

function write(name, text) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}

before(async () => {
  write("suite/suite.toml", 'format = 1\nname = "echo"\n');
  write(
    "suite/g.toml",
    '[[case]]\nname = "says hi #1"\nstdout = "hi\\n"\n[[case]]\nname = "again"\nstdout = "hi\\n"\n' +
      '[[case]]\nname = "impossible"\nexit = 7\nhidden = true\n',
  );
  for (let index = 2; index < STUDENTS; index++) {
    write(`class/student ${index}.sh`, `#!/bin/sh\necho ${index % 4 ? "hi" : "ho"}\n`);
  }
  write("class/Zoë.sh", "#!/bin/sh\nprintf hi\n");
  write(`class/${MARKUP}.sh`, `#!/bin/sh\necho '</pre></script>${MARKUP}'\n`);
  execFileSync(process.env.GRADER, ["batch", "class", "--suite", "suite", "--out", "out"], { cwd: folder });
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  browser = await chromium.launch({ executablePath });
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

/** Opens the class page, and fails the test on any error, dialog or request beyond the files. */
async function visit(options, use) {
  const page = await browser.newPage({ offline: true, ...options });
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("dialog", (dialog) => trouble.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
  await page.goto(pathToFileURL(join(folder, "out/index.html")).href);
  await use(page);
  assert.deepEqual(trouble, []);
}

const names = (page) => page.locator("#grid tbody th").allTextContents();

test("a large class is drawn a screenful at a time, and scrolling brings more", () =>
  visit({}, async (page) => {
    const first = (await names(page)).length;
    assert.ok(first > 10 && first < 100);
    await page.locator("#grid").evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
    await page.locator("#grid tbody tr").nth(first).waitFor();
    const counts = await page.locator(".histogram b").allTextContents();
    assert.deepEqual(counts.map(Number), [251, 0, 0, 0, 0, 0, 749, 0, 0, 0]);
  }));

test("the grid sorts and searches", () =>
  visit({}, async (page) => {
    await page.getByRole("button", { name: "Score" }).click();
    assert.equal(await page.locator("#grid tbody td").first().textContent(), "0");
    await page.getByRole("button", { name: "Score" }).click();
    assert.equal(await page.locator("#grid tbody td").first().textContent(), "2");
    await page.getByLabel("Search students").fill("zoe");
    assert.deepEqual(await names(page), ["Zoë"]);
  }));

test("a click leads to that student's failure, even one folded under another", () =>
  visit({}, async (page) => {
    await page.getByLabel("Search students").fill("zoe");
    await page.locator("#grid tbody td.fail a").nth(1).click();
    await page.locator(":target .message").waitFor({ state: "visible" });
    assert.equal(await page.locator("h1").textContent(), "Zoë");
    assert.match(await page.locator(":target").textContent(), /lacks its last newline/);
  }));

test("mistakes are grouped by cause, and a case that everyone fails is flagged", () =>
  visit({}, async (page) => {
    const second = page.locator(".mistakes .card").nth(1);
    assert.match(await second.locator("h3").textContent(), /249 students/);
    assert.equal(await second.locator(".actual mark").textContent(), "o");
    assert.match(await page.locator(".rates li:has(.flag)").textContent(), /g\/impossible/);
  }));

test("markup in names and output stays text", () =>
  visit({}, async (page) => {
    assert.equal(await page.locator("img").count(), 0);
    await page.getByLabel("Search students").fill("onerror");
    await page.locator("#grid tbody th a").click();
    await page.locator(".score").waitFor();
    assert.equal(await page.locator("h1").textContent(), MARKUP);
    assert.equal(await page.locator("img, script").count(), 0);
  }));

test("the page follows the colour scheme and fits a phone", async () => {
  const backgrounds = [];
  for (const colorScheme of ["light", "dark"]) {
    await visit({ colorScheme, viewport: { width: 400, height: 800 } }, async (page) => {
      backgrounds.push(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
    });
  }
  assert.notEqual(backgrounds[0], backgrounds[1]);
});

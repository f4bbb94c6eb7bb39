// The class page around its grid: who needs review, and the common mistakes.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Lab, PHONE, SUITE, isInSight, rightBut, texts, wantsOk } from "./lab.mjs";

/** @typedef {import("./lab.mjs").Page} Page */

const CHEAP_CASES = 14;
const GUESSERS = 30;
const CRASH = "kill -SEGV $$";
const lab = new Lab();

before(() => {
  const cheap = Array.from({ length: CHEAP_CASES }, (_, index) => `cheap${index}`);
  const dear = wantsOk("sum", "points = 2") + wantsOk("empty", "points = 5") + wantsOk("long", "points = 4");
  lab.write("suite/suite.toml", SUITE);
  lab.write("suite/g.toml", cheap.map((name) => wantsOk(name)).join("") + dear + wantsOk("dearest", "points = 100"));
  for (let index = 0; index < GUESSERS; index++) {
    lab.write(`class/guess${index}/prog.sh`, rightBut("sum", `echo ${index % 10}`));
  }
  for (const id of ["cheap-a", "cheap-b"]) lab.write(`class/${id}/prog.sh`, rightBut("cheap*", "echo $1"));
  for (const id of ["ada", "bo"]) lab.write(`class/${id}/prog.sh`, rightBut("empty", CRASH));
  lab.write("class/cy/prog.sh", rightBut("long", CRASH));
  lab.write("class/dee/prog.sh", rightBut("dearest", "echo no"));
  lab.grader("batch class --suite suite --out out");
  for (const [id, kind] of [["ada", "a null pointer"], ["bo", "endless recursion"]]) {
    lab.amend(id, (report) => {
      for (const result of report.cases) if (result.verdict === "crash") result.evidence.explanation = { kind };
    });
  }
  lab.grader("batch class --suite suite --out out");

  lab.write("broken/suite.toml", SUITE);
  lab.write("broken/g.toml", '[[case]]\nname = "c"\nreferee.command = ["./absent"]\n');
  lab.grader("batch class --suite broken --out unjudged", 3);

  for (const id of ["ada", "bo"]) lab.write(`few/${id}/prog.sh`, `echo ok # ${id}\n`);
  lab.write("few/packer/work.rar", "Rar!\x1a\x07\x00");
  lab.grader("batch few --suite suite --out held");
  lab.grader("batch few --suite suite --out right --student ada");
});
after(() => lab.close());

/** @param {(page: Page) => Promise<void>} use @returns {Promise<void>} */
const visit = (use) => lab.visit("out/index.html", {}, use);
/** @param {Page} page @param {string} id @returns {import("playwright-core").Locator} */
const card = (page, id) => page.locator(".mistakes .card", { has: page.getByRole("link", { name: id, exact: true }) });

test("the page opens with who needs review, and why", () =>
  lab.visit("held/index.html", PHONE, async (page) => {
    assert.equal(await page.locator("h2, figure").first().textContent(), "Needs review");
    assert.deepEqual(await texts(page.locator(".review .names")), ["packer"]);
    assert.match(await page.locator(".review p").innerText(), /needs-review.*RAR/is);
    assert.ok(await isInSight(page.locator(".review a")));
    await page.locator(".review a").click();
    assert.match(await page.locator("main").innerText(), /Next step: /);
  }));

test("those who are not graded yet are listed too", () =>
  lab.visit("right/index.html", {}, async (page) => {
    assert.match((await texts(page.locator(".review li")))[0], /^bo, packer not-graded/);
    assert.equal(await page.locator(".none").textContent(), "Nobody failed a case.");
  }));

test("a class with only grader errors is not said to have failed nothing", () =>
  lab.visit("unjudged/index.html", {}, async (page) => {
    assert.match(await page.locator(".none").innerText(), /^No case has been judged/);
    assert.equal(await page.locator(".review li").count(), 1);
    assert.equal(await page.locator(".review a").count(), GUESSERS + 6);
  }));

test("the costliest mistake is first, and those without a card are listed", () =>
  visit(async (page) => {
    const cards = await texts(page.locator(".mistakes h3"));
    assert.deepEqual(cards.slice(0, 4), [
      "g/dearest 1 student, 100 points lost",
      "g/sum 30 students, 60 points lost",
      "g/empty 2 students, 10 points lost",
      "g/long 1 student, 4 points lost",
    ]);
    assert.equal(await page.locator("#lesser").textContent(), "6 more mistakes, costing less");
    assert.equal(cards.length + (await page.locator(".lesser li").count()), CHEAP_CASES + 4);
    await page.locator(".lesser a").last().click();
    assert.deepEqual(await texts(page.locator("#grid tbody th")), ["cheap-a", "cheap-b"]);
    assert.ok(await isInSight(page.locator("#grid tbody th").first()));
  }));

test("crashes on other cases, or of other kinds, are kept apart", () =>
  visit(async (page) => {
    assert.deepEqual(await texts(card(page, "g/long").locator(".names")), ["cy"]);
    assert.deepEqual(await texts(card(page, "g/empty").locator(".way .warning, .names")), ["a null pointer", "ada", "endless recursion", "bo"]);
  }));

test("a case failed in ten ways is one card, which names everyone or says how many more there are", () =>
  visit(async (page) => {
    const sum = card(page, "g/sum");
    assert.equal(await sum.count(), 1);
    assert.equal(await sum.locator(".actual mark").textContent(), "0");
    const more = sum.locator("summary");
    assert.equal(await more.textContent(), `and ${GUESSERS - (await sum.locator(".names a:visible").count())} more`);
    await more.click();
    assert.equal(new Set(await texts(sum.locator(".names a:visible"))).size, GUESSERS);
    assert.ok(await sum.locator(".names").evaluateAll((lists) => lists.every((list) => list.scrollHeight === list.clientHeight)));
    await sum.locator(".names a").last().click();
    assert.match(await page.locator(":target h3").innerText(), /^g\/sum/);
  }));

test("print unfolds the lists of names", () =>
  visit(async (page) => {
    await page.evaluate(() => addEventListener("beforeprint", () => (document.title = `${document.querySelectorAll("details:not([open])").length} folded`)));
    await page.pdf();
    assert.equal(await page.title(), "0 folded");
    assert.equal(await page.locator("details:not([open])").count(), 1);
  }));

test("a case that nearly everyone fails is flagged", () =>
  visit(async (page) => assert.deepEqual(await texts(page.locator(".rates li:has(.flag)")), ["g/sum ⚠ Nearly everyone fails 6/36"])));

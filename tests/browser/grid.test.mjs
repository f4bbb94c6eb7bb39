// The class page's grid, with a class of a thousand and more cases than fit the screen.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Lab, MARKUP, PHONE, SUITE, isInSight, rightBut, texts, wantsOk } from "./lab.mjs";

/** @typedef {import("./lab.mjs").Page} Page */

const STUDENTS = 1000;
const FIRST_NUMBER = 2000;
const WAITING_CASES = 70;
const lab = new Lab();
const PEOPLE = {
  ay: "Ayşe Yılmaz",
  lw: "Łukasz Wójcik",
  sk: "Søren Kjær",
  co: "Ciara O’Brien",
  k4711: "Ed Stone",
  wl1: "Wei Li",
  wl2: "Wei Li",
  zm: "Zoë Marten",
  xss: MARKUP,
};

before(() => {
  lab.write("suite/suite.toml", SUITE);
  lab.write("suite/g.toml", wantsOk("one #1") + wantsOk("two") + wantsOk("impossible", "exit = 7\nhidden = true"));
  const waiting = Array.from({ length: WAITING_CASES }, (_, index) => wantsOk(`w${index}`, "points = 0"));
  lab.write("suite/h.toml", `[group]\nneeds = ["g/impossible"]\n${waiting.join("")}`);
  lab.write("suite/z.toml", wantsOk("last"));
  let roster = "Identifier,Full name,Email address\nParticipant 9999,Aaron Away,away@school.edu\n";
  const others = Array.from({ length: STUDENTS - Object.keys(PEOPLE).length - 1 }, (_, index) => [`s${index}`, `Student ${index}`]);
  /** @type {Record<string, string>} */
  const programs = { zm: "printf ok\n", xss: `echo '</pre></script>${MARKUP}'\n` };
  [...Object.entries(PEOPLE), ...others].forEach(([login, name], index) => {
    roster += `Participant ${FIRST_NUMBER + index},${name},${login}@school.edu\n`;
    const program = programs[login] ?? `${rightBut(index % 4 ? "none" : "last", "echo no")}# ${login}\n`;
    lab.write(`class/${name}_${FIRST_NUMBER + index}_assignsubmission_file/prog.sh`, program);
  });
  lab.write("roster.csv", roster);
  lab.write("adjust.csv", "student,points,reason\nlw@school.edu,-0.5,No name in the file\n");
  lab.write("fixes/sk@school.edu/prog.sh", "echo ok\n");
  lab.grader("batch class --suite suite --out out --roster roster.csv --adjust adjust.csv --fixes fixes");
});
after(() => lab.close());

/** @param {(page: Page) => Promise<void>} use @param {object} [options] @returns {Promise<void>} */
const visit = (use, options = {}) => lab.visit("out/index.html", options, use);
/** @param {Page} page @returns {Promise<string[]>} */
const names = (page) => page.locator("#grid tbody th").allTextContents();
/** @param {Page} page @param {string} query @returns {Promise<string[]>} */
const search = (page, query) => page.getByLabel("Search students").fill(query).then(() => names(page));
/** @param {Page} page @param {string} column @returns {import("playwright-core").Locator} */
const heading = (page, column) => page.locator(`[data-column="${column}"] button`);

test("only the marks near the screen are drawn, wherever the reader scrolls", () =>
  visit(async (page) => {
    const drawn = page.locator("#grid tbody:has(td.case)");
    assert.equal((await names(page)).length, STUDENTS);
    await page.locator("#grid tbody:first-of-type td.case").first().waitFor();
    await page.locator("#grid").evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
    await page.locator("#grid tbody:last-of-type td.case").first().waitFor();
    assert.equal(await page.locator("#grid tbody:first-of-type td.case").count(), 0);
    assert.ok((await drawn.count()) < 100);
    const counts = await page.locator(".histogram b").allTextContents();
    assert.deepEqual(counts.map(Number), [2, 0, 0, 0, 0, 249, 1, 747, 0, 0]);
  }));

test("Back, and the link to the class, bring back the sort, the search and the place", () =>
  visit(async (page) => {
    const link = page.locator("#grid tbody th a").nth(150);
    const view = async () => ({
      names: await names(page),
      query: await page.getByLabel("Search students").inputValue(),
      sorted: await page.locator('[aria-sort="descending"]').textContent(),
      place: await page.locator("#grid").evaluate((grid) => [grid.scrollLeft, scrollY]),
      linkAt: await link.boundingBox(),
    });
    await search(page, "student 7");
    await heading(page, "score").dblclick();
    await link.hover();
    await page.locator("#grid").evaluate((grid) => (grid.scrollLeft = 200));
    const first = await view();
    assert.ok(first.place.every((distance) => distance > 0));
    for (const goBack of [() => page.goBack(), () => page.getByRole("link", { name: "Class" }).click()]) {
      await link.click();
      await page.locator(".banner").waitFor();
      await goBack();
      await page.waitForURL(/index\.html$/);
      assert.deepEqual(await view(), first);
    }
  }));

test("search finds names in plain letters, and ids, and takes a status only whole", () =>
  visit(async (page) => {
    const expected = [
      ["yilmaz", PEOPLE.ay],
      ["YILMAZ Ayşe", PEOPLE.ay],
      ["lukasz", PEOPLE.lw],
      ["soren", PEOPLE.sk],
      ["Søren", PEOPLE.sk],
      ["o'brien", PEOPLE.co],
      ["obrien", PEOPLE.co],
      ["zoe", PEOPLE.zm],
      ["marten-2007", PEOPLE.zm],
      ["k4711", PEOPLE.k4711],
      ["k4711@school.edu", PEOPLE.k4711],
      ["ed", PEOPLE.k4711],
      ["missing", "Aaron Away"],
    ];
    for (const [query, name] of expected) assert.deepEqual(await search(page, query), [name], query);
    assert.equal((await search(page, "graded")).length, STUDENTS - 1);
    assert.deepEqual(await search(page, "g/two"), [MARKUP, PEOPLE.zm]);
    assert.equal(await page.locator("#count").textContent(), `2 of ${STUDENTS}`);
  }));

test("adjustments and remarks are shown, and namesakes have their ids", () =>
  visit(async (page) => {
    await page.locator("#grid").scrollIntoViewIfNeeded();
    await search(page, "lukasz");
    assert.match((await texts(page.locator("#grid tbody")))[0], /2\.5 62\.50 -0\.5 graded.*No name in the file/);
    await search(page, "soren");
    assert.match((await texts(page.locator(".remark")))[0], /staff's fixes/);
    assert.deepEqual(await search(page, "wei"), ["Wei Li (Wei-Li-2005)", "Wei Li (Wei-Li-2006)"]);
  }));

test("a student with no score sorts last in both directions", () =>
  visit(async (page) => {
    for (const column of ["score", "percent"]) {
      for (const top of ["0", "3"]) {
        await heading(page, column).click();
        assert.equal(await page.locator("#grid tbody td").first().textContent(), top);
        assert.equal((await names(page)).at(-1), "Aaron Away");
      }
    }
  }));

test("two presses of Tab lead from the search to its result, and the arrows to any heading or failure", () =>
  visit(async (page) => {
    /** @param {string[]} keys @returns {Promise<string | null>} */
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
      return page.locator(":focus").evaluate((element) => element.ariaLabel ?? element.textContent);
    };
    await search(page, "zoe");
    await page.locator("#grid td.fail").first().waitFor();
    assert.equal(await press("Tab", "ArrowRight"), "Score");
    assert.equal(await press("Tab"), PEOPLE.zm);
    assert.equal(await press("ArrowRight", "ArrowRight"), "g/two: wrong-output");
    assert.equal(await press("ArrowUp"), "Search students");
    assert.equal(await press("Tab", "Tab"), PEOPLE.zm);
    await page.getByLabel("Search students").press("Enter");
    await page.getByRole("heading", { name: PEOPLE.zm }).waitFor();
  }));

test("sorting by a case keeps that case in sight", () =>
  visit(async (page) => {
    const last = heading(page, "z/last");
    await last.scrollIntoViewIfNeeded();
    await last.hover();
    const place = await last.locator("..").boundingBox();
    assert.ok((await page.locator("#grid").evaluate((grid) => grid.scrollLeft)) > 0);
    for (const mark of ["✗", "·"]) {
      await last.click();
      const cell = page.locator("#grid tbody:first-of-type td.case").last();
      assert.equal(await cell.textContent(), mark);
      assert.deepEqual(await last.locator("..").boundingBox(), place);
      assert.ok(await isInSight(last));
    }
  }));

test("print has every row, and none is cut off", () =>
  visit(async (page) => {
    await page.emulateMedia({ media: "print" });
    assert.equal(await page.locator("#grid tbody th:visible").count(), STUDENTS);
    const cut = await page.locator("#grid").evaluate((grid) => [grid.scrollHeight - grid.clientHeight, grid.scrollWidth - grid.clientWidth]);
    assert.deepEqual(cut, [0, 0]);
  }, { viewport: { width: 700, height: 1000 } }));

test("a click leads to that student's failure, even one folded under another", () =>
  visit(async (page) => {
    await search(page, "zoe");
    await page.locator("#grid td.fail a").nth(1).click();
    await page.locator(":target .message").waitFor({ state: "visible" });
    assert.equal(await page.locator("h1").textContent(), PEOPLE.zm);
    assert.match(await page.locator(":target").innerText(), /lacks its last newline/);
  }));

test("markup in names, output and source stays text", () =>
  visit(async (page) => {
    assert.equal(await page.locator("img").count(), 0);
    await search(page, "onerror");
    await page.locator("#grid tbody th a").click();
    assert.ok((await page.locator("#source").innerText()).includes(MARKUP));
    assert.equal(await page.locator("img, script").count(), 0);
    await page.getByRole("link", { name: "feedback.html" }).click();
    await page.waitForURL(/feedback\.html$/);
    assert.equal(await page.locator("h1").textContent(), MARKUP);
    assert.equal(await page.locator("img, script").count(), 0);
  }));

test("the page follows the colour scheme and fits a phone", async () => {
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    await visit(async (page) => {
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
    }, { colorScheme, ...PHONE });
  }
  assert.equal(backgrounds.size, 2);
});

test("without JavaScript, every student's score and page are still there", () =>
  visit(async (page) => assert.equal(await page.locator("#grid tbody th a").count(), STUDENTS), { javaScriptEnabled: false }));

// Marking in `grader review`.
import assert from "node:assert/strict";
import test from "node:test";
import { MARKUP, PHONE, isInSight, texts } from "./lab.mjs";
import { press, savedAs, shows, withClass } from "./served.mjs";

/** The student, item, line, text and marker of each row. @param {import("./served.mjs").Served} lab */
const comments = (lab) => lab.rows("staff/comments.csv", [0, 2, 4, 5, 6]);

test("a class is marked by keyboard alone", withClass(["ada", "bo", "cy", "di"], async (lab) => {
  const page = await lab.marker("Ann", "");
  /** @param {string} id @param {number} left */
  const next = async (id, left) => {
    await press(page, "n");
    await page.waitForURL(`**/students/${id}/staff.html`);
    await shows(page, "#remaining", `${left} left`);
  };
  await next("ada", 4);
  await press(page, "j j c");
  await page.keyboard.type("Split this");
  await press(page, "Alt+1 Enter j 2");
  await savedAs(page, "7/10");

  await next("bo", 3);
  await press(page, "g 4 Enter c");
  await page.keyboard.type("spl");
  await page.waitForSelector("#earlier button");
  await press(page, "ArrowDown Enter");
  await savedAs(page, "8/10");

  await next("cy", 2);
  await press(page, "m 4 , 5 Enter o");
  await page.keyboard.type("Good work\n");
  await savedAs(page, "5.5/10");

  await next("di", 1);
  await press(page, "0 n");
  await page.waitForURL("**/index.html");
  await shows(page, "#progress b", "All marked");
  assert.deepEqual(await texts(page.locator(".uses summary")), ["2 students, 2 by Ann", "1 student, 1 by Ann"]);
  assert.deepEqual(comments(lab), ["ada|long|2|Split this|Ann", "ada|names|3||Ann", "bo|long|4|Split this|Ann"]);
  await lab.stop("SIGINT");
  assert.deepEqual(lab.rows("grades.csv", [0, 1]), ["ada|7", "bo|8", "cy|5.5", "di|10"]);
  assert.deepEqual(lab.rows("staff/marks.csv", [0, 1, 2]), ["cy|4.5|Good work", "di|9|"]);
}));

test("each change is undone in turn, however fast the keys come, also after a reload", withClass(["ada"], async (lab) => {
  const page = await lab.marker("Ann", "students/ada/staff.html");
  await press(page, "0 1 2 2 2");
  await savedAs(page, "7/10");
  // The first item took the place of the full marks, which would have hidden it.
  assert.deepEqual(lab.rows("staff/marks.csv", [0, 1]), []);
  await page.reload();
  for (const score of ["8/10", "7/10", "8/10", "10/10", "1/10 so far"]) {
    await press(page, "u");
    await savedAs(page, score);
  }
  assert.ok(await page.isDisabled("#undo"));
}));

test("on a phone, a tap on a line comments on it, and the comment can be changed and removed", withClass(["ada"], async (lab) => {
  const page = await lab.marker("Ann", "students/ada/staff.html", { ...PHONE, hasTouch: true, colorScheme: "dark" });
  await page.getByText("# Three").tap();
  await page.fill("#composer textarea", "Why?");
  await page.selectOption("#composer select", "-1 Unclear names.");
  await page.tap("#composer .main");
  await savedAs(page, "9/10");
  assert.ok(await isInSight(page.locator("#running-score")));
  assert.match(await page.locator(".line:has-text('# Three') + .note").innerText(), /Unclear names\.\s+Why\?/);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.tap("#source .edit");
  await page.fill("#composer textarea", "Why not?");
  await page.tap("#composer .main");
  await shows(page, "#source .written", "Why not?");
  await page.getByRole("checkbox", { name: "Unclear names" }).tap();
  await savedAs(page, "1/10 so far");
  assert.deepEqual(comments(lab), ["ada||3|Why not?|Ann"]);
  await page.tap("#source .remove");
  await page.waitForSelector("#source .note", { state: "detached" });
  assert.deepEqual(comments(lab), []);
}));

test("a team is marked once, and one member can differ", withClass(["ada", "cy"], async (lab) => {
  const page = await lab.marker("Ann", "students/ada/staff.html");
  await shows(page, "#remaining", "2 left");
  await press(page, "j 1 l");
  await page.waitForURL("**/bo/staff.html");
  await shows(page, "#running-score", "8/10");
  await press(page, "t");
  await page.waitForURL("**/bo/staff.html?own");
  await press(page, "j x e Escape 1 2");
  await savedAs(page, "7/10");
  await lab.stop("SIGINT");
  assert.deepEqual(lab.rows("grades.csv", [0, 1]), ["ada|8", "bo|7", "cy|"]);
  assert.deepEqual(comments(lab), ["bo|names|||Ann", "red|long|1||Ann"]);
}, (lab) => {
  lab.write("teams.csv", "student,team\nada,red\nbo,red\n");
  lab.write("roster.csv", "name\nada\nbo\ncy\n");
  return "--teams teams.csv --roster roster.csv";
}));

test("source, names and comments stay text, and the source is coloured", withClass(["ada"], async (lab) => {
  const [odd, written] = [`${MARKUP}\u202e.py`, `</textarea>${MARKUP}\u00a0"'`];
  const page = await lab.marker(MARKUP, "students/ada/staff.html");
  assert.deepEqual(await texts(page.locator("i.keyword, i.quoted")), ["return", `"${MARKUP}"`]);
  await page.locator(".line", { hasText: "return" }).click();
  await page.keyboard.type(`${written}\no${written}\n`);
  await shows(page, "#status", "Saved");
  await page.reload();
  assert.equal(await page.inputValue("#overall textarea"), written);
  await page.click("#source .edit");
  assert.equal(await page.inputValue("#composer textarea"), written);
  await press(page, "Escape j c");
  await page.waitForSelector("#earlier button");
  await press(page, "Escape");
  for (const path of ["students/ada/staff.html", "index.html", "students/ada/feedback.html"]) {
    await page.goto(lab.address + path);
    assert.equal(await page.locator("img").count(), 0);
    assert.ok((await page.innerText("body")).includes(MARKUP));
  }
  assert.deepEqual(await texts(page.locator("#comments figcaption")), [`${odd.replace("\u202e", "\\u{202e}")}:1`]);
}, (lab) => {
  lab.write(`class/ada/${MARKUP}\u202e.py`, `def_ = 1; return "${MARKUP}"\n`);
  lab.write("roster.csv", `login,name\nada,${MARKUP}\n`);
  return "--roster roster.csv";
}));

/** Two more cases: one whose item adds, and a hidden one. @param {import("./served.mjs").Served} lab */
function withMoreCases(lab) {
  const hidden = '[[case]]\nname = "trust"\nmanual = true\nhidden = true\nrubric.copied = { points = -1, text = "Copied." }\n';
  lab.write("suite/second.toml", `[[case]]\nname = "tests"\nmanual = true\npoints = 4\nrubric.some = { points = 2, text = "Tested." }\n${hidden}`);
}

test("each key acts on what the one before did, also while the server is away", withClass(["ada", "bo"], async (lab) => {
  const page = await lab.marker("Ann", "students/ada/staff.html");
  await page.context().setOffline(true);
  await press(page, "m 5 Enter u m 8 Enter m 3 Enter 0 0");
  await page.context().setOffline(false);
  await savedAs(page, "13/15");
  await page.goto(`${lab.address}students/bo/staff.html`);
  await page.context().setOffline(true);
  await press(page, "0 1 j 2 2 3 4 u");
  await page.context().setOffline(false);
  await savedAs(page, "10/15 so far");
  assert.deepEqual(comments(lab), ["bo|long|||Ann", "bo|some|1||Ann"]);
  await press(page, "m 9 9 Enter");
  await shows(page, "#status", "Not saved");
  await press(page, "u 0");
  await savedAs(page, "11/15");
}, withMoreCases));

test("a comment in a hidden case says so, and is not offered where it would be seen", withClass(["ada", "bo"], async (lab) => {
  const page = await lab.marker("Ann", "students/ada/staff.html");
  await page.getByText("# Two").click();
  await page.getByRole("checkbox", { name: "Copied." }).click();
  await page.keyboard.type("The same as Bo\n4");
  await page.locator("#source .note:not(:has-text('Copied'))").getByText("not shown to the student").waitFor();
  await press(page, "j c");
  await page.keyboard.type("Kept through Escape");
  await press(page, "Escape c Enter k e");
  await page.keyboard.type(", surely");
  await press(page, "Escape e Enter");
  await shows(page, "#source .written", "The same as Bo, surely");
  await shows(page, "#source .written", "Kept through Escape");
  await press(page, "j j c");
  await page.waitForSelector("#earlier button");
  assert.deepEqual(await texts(page.locator("#earlier button")), ["Kept through Escape"]);
  await page.goto(`${lab.address}students/ada/feedback.html`);
  assert.deepEqual(await texts(page.locator(".written")), ["Kept through Escape"]);
}, withMoreCases));

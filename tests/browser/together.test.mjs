// `grader review` with two markers, an edit by hand, a lost connection and a restart.
import assert from "node:assert/strict";
import test from "node:test";
import { press, savedAs, shows, withClass } from "./served.mjs";

test("two markers are sent to different students, and see each other's work", withClass(["ada", "bo"], async (lab) => {
  const [ann, ben] = [await lab.marker("Ann", ""), await lab.marker("Ben", "")];
  await press(ann, "n");
  await ann.waitForURL("**/ada/staff.html");
  await press(ben, "n");
  await ben.waitForURL("**/bo/staff.html");
  await press(ben, "h");
  await shows(ann, "#others", "Also here: Ben");
  await press(ben, "j c");
  await ben.keyboard.type("Half a thought");
  await press(ann, "j 1");
  await shows(ben, "#running-score", "8/10");
  await ben.keyboard.type(" and the rest\n");
  await shows(ann, "#source .written", "Half a thought and the rest");
}));

test("a clash over one cell waits for a person", withClass(["ada"], async (lab) => {
  const [ann, ben] = [await lab.marker("Ann", "students/ada/staff.html"), await lab.marker("Ben", "students/ada/staff.html")];
  await press(ben, "m 3");
  await press(ann, "m 7 Enter");
  await shows(ben, "#running-score", "8/10");
  await press(ben, "Enter");
  await ben.getByText("Ann has given the mark 7 (review/style) meanwhile").waitFor();
  await shows(ben, "#status", "Not saved");
  assert.deepEqual(lab.rows("staff/marks.csv", [1, 5]), ["7|Ann"]);
  await ben.getByText("Use mine").click();
  await savedAs(ben, "4/10");
  assert.deepEqual(lab.rows("staff/marks.csv", [1, 5]), ["3|Ben"]);

  // Ann's undo would drop a mark that is not hers.
  await press(ann, "u");
  await ann.getByText("Keep theirs").click();
  await shows(ann, "#running-score", "4/10");
  assert.equal(await ann.inputValue("#number-1 input"), "3");
}));

test("what an editor's old copy took away can be put back", withClass(["ada", "bo"], async (lab) => {
  const page = await lab.marker("Ann", "students/ada/staff.html");
  await press(page, "1");
  await savedAs(page, "8/10");
  lab.write("out/staff/comments.csv", "student,item\nbo,names\n");
  await page.getByText("Put back").click();
  await savedAs(page, "8/10");
  assert.deepEqual(lab.rows("staff/comments.csv", [0, 2]), ["ada|long", "bo|names"]);
}));

test("with the connection lost nothing is called saved, and all goes through once it is back", withClass(["ada"], async (lab) => {
  const page = await lab.marker("Ann", "students/ada/staff.html");
  await page.context().setOffline(true);
  await press(page, "1 2 2 j c");
  await page.keyboard.type("Written in a tunnel\n");
  await shows(page, "#status", "Not saved");
  await page.locator("#tray").getByText("Written in a tunnel").waitFor();
  assert.throws(() => lab.rows("staff/comments.csv", [0]));
  await page.context().setOffline(false);
  await savedAs(page, "8/10");
  assert.deepEqual(lab.rows("staff/comments.csv", [2, 5]), ["long|", "|Written in a tunnel"]);

  // The server takes the save, and its answer is lost.
  await page.route("**/save?*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press(page, "m 5 Enter");
  await savedAs(page, "6/10");
  await press(page, "u");
  await savedAs(page, "8/10");
  await page.route("**/save?*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press(page, "Escape 1");
  await savedAs(page, "1/10 so far");
  await press(page, "u");
  await savedAs(page, "8/10");

  await page.context().setOffline(true);
  await press(page, "m 6 Enter m 7 Enter u");
  assert.equal(await page.inputValue("#number-1 input"), "6");
  await press(page, "u m 4 Enter");
  await page.context().setOffline(false);
  await savedAs(page, "5/10");
}));

test("after a restart, the new address sends what was kept, and the old tab goes on", withClass(["ada", "bo"], async (lab) => {
  const [page, old] = [await lab.marker("Ann", "students/ada/staff.html"), lab.address];
  await press(page, "1");
  await savedAs(page, "8/10");
  await lab.stop("SIGKILL");
  await press(page, "j c");
  await page.keyboard.type("Written while it was down\n");
  await shows(page, "#status", "Not saved");
  await lab.start();
  assert.notEqual(lab.address, old);
  await page.getByText("It has a new one each time it starts").waitFor();
  await (await page.context().newPage()).goto(lab.address);
  await shows(page, "#source .written", "Written while it was down");
  await press(page, "u u");
  await savedAs(page, "1/10 so far");
  await press(page, "n");
  await page.waitForURL(`${lab.address}students/bo/staff.html`);
}));

test("full marks do not overrule items that were not yet on the page, and a key asks before it takes another's", withClass(["ada"], async (lab) => {
  const [ann, ben] = [await lab.marker("Ann", "students/ada/staff.html"), await lab.marker("Ben", "students/ada/staff.html")];
  await ben.context().setOffline(true);
  await press(ann, "1");
  await savedAs(ann, "8/10");
  await press(ben, "0");
  await ben.context().setOffline(false);
  await ben.getByText("Ann has given the item long (review/style) meanwhile").waitFor();
  await ben.getByText("Keep theirs").click();
  await shows(ben, "#running-score", "8/10");
  await press(ben, "0 1 2");
  await savedAs(ben, "7/10");
  assert.deepEqual(lab.trouble.splice(0), ["Ann has given this item. Take it back?"]);

  // Ben gives and undoes what Ann has given meanwhile.
  await press(ben, "u");
  await savedAs(ben, "8/10");
  await ben.context().setOffline(true);
  await shows(ann, "#running-score", "8/10");
  await ann.getByRole("checkbox", { name: "Unclear names", checked: false }).click();
  await savedAs(ann, "7/10");
  await press(ben, "2 u");
  await ben.context().setOffline(false);
  await savedAs(ben, "7/10");
  assert.deepEqual(lab.rows("staff/comments.csv", [2, 6]), ["long|Ann", "names|Ann"]);
}));

// Settling students in `grader review`, and taking the marks away.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { BATCH, PROGRAM, press, savedAs, shows, withClass } from "./served.mjs";

/** @param {import("playwright-core").Page} page @param {string} form @param {string[]} values */
async function submit(page, form, ...values) {
  await page.waitForLoadState();
  for (const [place, value] of values.entries()) await page.locator(`${form} input`).nth(place).fill(value);
  await press(page, "Enter");
}

test("an appeal is upheld and withdrawn, and the history says by whom", withClass(["ada"], async (lab) => {
  const ann = await lab.marker("Ann", "students/ada/staff.html");
  await press(ann, "1 s");
  await submit(ann, "#adjust", "1", "Late, but excused");
  await ann.getByText("reads like a penalty").waitFor();
  assert.equal(await ann.inputValue("#adjust [name=reason]"), "Late, but excused");
  await submit(ann, "#adjust", "+1.5", "Appeal upheld");
  await savedAs(ann, "9.5/10");
  assert.equal(await ann.inputValue("#adjust [name=reason]"), "");
  await ann.locator(".history").getByText(/Ann gave the adjustment 1.5 \(Appeal upheld\) on 20/).waitFor();
  const ben = await lab.marker("Ben", "students/ada/staff.html");
  await ben.getByText("Withdraw", { exact: true }).click();
  await ann.locator(".history").getByText(/withdrew the adjustment 1.5 \(Appeal upheld\): Ben did, on 20/).waitFor();
  await shows(ann, "#running-score", "8/10");
}));

test("a mark is confirmed after a resubmission, a score is set, and both are downloaded", withClass(["ada", "bo"], async (lab) => {
  const page = await lab.marker("Ann", "students/ada/staff.html");
  await press(page, "j 1 Escape 2");
  await savedAs(page, "7/10");
  lab.write("class/ada/prog.sh", `${PROGRAM}# Newer\n`);
  lab.grader(BATCH);
  await page.getByText("# Newer").waitFor();
  await shows(page, "#running-score", "1/10 so far");
  await page.getByText("Confirm all for this work").click();
  await savedAs(page, "7/10");

  await page.goto(lab.address);
  await page.locator(".review").getByText("bo", { exact: true }).click();
  await page.waitForURL("**/bo/staff.html");
  await page.click("#settling summary");
  await submit(page, "#set-score", "6", "Shown in the lab");
  await savedAs(page, "6/10");
  await page.goto(lab.address);
  /** @param {string} label */
  const download = async (label) => {
    const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: label }).click()]);
    return readFileSync(await file.path());
  };
  assert.match(String(await download("grades.csv")), /\nada,7,10,.*\nbo,6,10,/s);
  const zip = await download("The feedback zip");
  assert.ok(zip.subarray(0, 2).equals(Buffer.from("PK")) && zip.includes("ada/feedback.txt"));
  await page.getByText("Send each student their own folder").waitFor();
}));

/** @param {import("./lab.mjs").Lab} lab @param {string} id @param {string} date @param {string} program */
function commit(lab, id, date, program) {
  lab.write(`class/${id}/prog.sh`, program);
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_AUTHOR_NAME: "s", GIT_COMMITTER_NAME: "s", EMAIL: "s@example.org", GIT_COMMITTER_DATE: date };
  execFileSync("sh", ["-c", "git init -q -b main && git add -A && git commit -q -m work"], { cwd: join(lab.folder, "class", id), env });
}

test("an extension settles a late student, and a commit that was never graded waits for the batch", withClass([], async (lab) => {
  const page = await lab.marker("Ann", "");
  await page.locator(".review").getByText("ada", { exact: true }).click();
  await page.getByText("No commit was made by the deadline").waitFor();
  await submit(page, "#extend", "2026-10-04 12:00");
  await page.locator("#standing").getByText("No commit was made by the deadline").waitFor({ state: "detached" });
  await press(page, "0");
  await savedAs(page, "10/10");

  await page.goto(`${lab.address}students/bo/staff.html`);
  await press(page, "s");
  await submit(page, "#choose-commit", (await page.locator("#commits option").last().getAttribute("value")) ?? "");
  await page.getByText("outdated until the next batch").waitFor();
  lab.grader("batch --out out");
  await page.locator("#source").getByText("echo first").waitFor();
  await shows(page, "#running-score", "0/10 so far");
}, (lab) => {
  commit(lab, "ada", "2026-10-03T10:00:00Z", PROGRAM);
  commit(lab, "bo", "2026-09-01T10:00:00Z", "echo first\n");
  commit(lab, "bo", "2026-09-02T10:00:00Z", PROGRAM);
  return "--deadline 2026-10-01T12:00:00Z";
}));

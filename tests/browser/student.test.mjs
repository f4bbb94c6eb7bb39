// One student's two pages: the one that they get, and the one for staff.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, before, test } from "node:test";
import { Lab, PHONE, SUITE, isInSight, rightBut, texts, wantsOk } from "./lab.mjs";

const FEEDBACK = "out/students/bo/feedback.html";
const STAFF = "out/students/bo/staff.html";
const BATCH = "batch class --suite suite --out out";
const GROUPS = ["initialisation", "configuration", "interoperability", "serialisation", "documentation", "compatibility"];
const PADDING = 200;
const FAULT = "crash) kill -SEGV $$;;";
const PROGRAM = `${"#\tA comment.\r\n".repeat(PADDING)}${rightBut("crash", "kill -SEGV $$;;\nfree|secret) echo $1;;\nticks) echo '`a`'")}`;
const lab = new Lab();

before(() => {
  lab.write("suite/suite.toml", SUITE);
  for (const group of GROUPS) lab.write(`suite/${group}.toml`, wantsOk("a") + wantsOk("b"));
  const ticks = wantsOk("ticks", 'hint = "Try `echo ok`."');
  const secret = wantsOk("secret", 'hidden = true\nhint = "A secret hint."');
  lab.write("suite/z.toml", wantsOk("free", "points = 0") + ticks + secret + wantsOk("crash", "points = 5"));
  for (const id of ["ada", "dee"]) lab.write(`class/${id}/prog.sh`, "echo ok\n");
  lab.write("class/bo/work/prog.sh", PROGRAM);
  lab.write("class/cyril/prog.sh", "echo no\n");
  lab.grader(BATCH);
  lab.amend("bo", (report) => {
    const atFault = { place: { file: "work/prog.sh", line: PADDING + 2 }, first: PADDING + 1, lines: ["case $1 in", FAULT] };
    const moved = { place: { file: "work/prog.sh", line: 1 }, first: 1, lines: ["a line that the file lacks"] };
    report.cases.at(-1).evidence.explanation = { kind: "a signal", sentence: "It calls `kill`.", listings: [atFault], calls: ["main"], warnings: ["unwise"] };
    const free = report.student.case_fingerprints[report.cases.findIndex((/** @type {{id: string}} */ it) => it.id === "z/free")];
    report.asides = [
      { sentence: "It leaks memory.", seen_in: "z/free", case_fingerprint: free, listings: [moved] },
      { sentence: "It overflows.", seen_in: "z/gone", case_fingerprint: free },
    ];
  });
  lab.write("adjust.csv", "student,points,reason\nbo,1,Appeal upheld\n");
  lab.write("fixes/cyril/prog.sh", "echo ok # mended\n");
  lab.grader(`${BATCH} --adjust adjust.csv --fixes fixes`);
});
after(() => lab.close());

test("causes come costliest first, each with its cost in words", () =>
  lab.visit(FEEDBACK, {}, async (page) => {
    assert.deepEqual(await texts(page.locator(".failures .cost")), ["costs 5 points", "costs 1 point", "costs 1 point", "worth no points"]);
  }));

test("backticks set code, unless the program printed them", () =>
  lab.visit(FEEDBACK, {}, async (page) => {
    const card = page.locator('[id="z/ticks"]');
    assert.equal(await card.locator(".hint").innerText(), "Hint: Try echo ok.");
    assert.equal(await card.locator(".hint code").innerText(), "echo ok");
    assert.match(await card.locator(".message").innerText(), /is "`a`"/);
  }));

test("an explanation shows its line, and an aside stands apart from the causes", () =>
  lab.visit(FEEDBACK, {}, async (page) => {
    const explanation = page.locator('[id="z/crash"] .explanation');
    assert.match(await explanation.innerText(), /It calls kill\..*prog\.sh:202.*main.*unwise/s);
    assert.deepEqual(await texts(explanation.locator(".fault")), [FAULT]);
    assert.equal(await page.getByText("It leaks memory.").count(), 1);
    assert.match(await page.locator(".asides").innerText(), /^Also worth mending.*It leaks memory/s);
    assert.equal(await page.getByText("It overflows.").count(), 0);
  }));

test("the student's page has nothing hidden, nothing of others, and no way to the staff's", () =>
  lab.visit(FEEDBACK, {}, async (page) => {
    assert.doesNotMatch(await page.content(), /secret hint|"secret"|cyril|staff\.html|index\.html|History/);
    assert.match(await page.locator('[id="z/secret"]').innerText(), /This case is hidden/);
  }));

test("on a phone the first thing to mend is on the first screen, and no group's name breaks", async () => {
  for (const name of [FEEDBACK, STAFF]) {
    await lab.visit(name, PHONE, async (page) => {
      assert.ok(await isInSight(page.locator(".failures .message").first()));
      const lines = await page.locator(".groups summary b:nth-child(2)").evaluateAll((names) =>
        names.map((name) => {
          const range = document.createRange();
          range.selectNodeContents(name);
          return range.getClientRects().length;
        }),
      );
      assert.deepEqual(lines, [...GROUPS, "z"].map(() => 1));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
    });
  }
});

test("the staff page says what it is, and shows hidden cases, the history and the record", () =>
  lab.visit(STAFF, {}, async (page) => {
    assert.match(await page.title(), /^For staff/);
    assert.ok(await isInSight(page.getByText("For staff only.")));
    assert.match(await page.locator('[id="z/secret"]').innerText(), /hidden.*is "secret".*A secret hint/s);
    const history = await texts(page.locator(".history li"));
    assert.equal(history.length, 2);
    assert.match(history[0], /^12\/19, by the first grading\. \d{4}-\d\d-\d\d [\d:]{8} UTC$/);
    assert.match(history[1], /^13\/19, by an adjustment.*Appeal upheld/);
    await page.locator(".record summary").click();
    assert.ok((await page.locator(".record").innerText()).includes(createHash("sha256").update(PROGRAM).digest("hex")));
  }));

test("a failure leads to its line in the source, and both stay in sight", () =>
  lab.visit(STAFF, {}, async (page) => {
    const link = page.getByRole("link", { name: "prog.sh:202" });
    assert.ok(!(await isInSight(page.locator("#source .fault"))));
    await link.click();
    assert.deepEqual(await texts(page.locator(":target")), [FAULT]);
    assert.ok((await isInSight(page.locator(":target"))) && (await isInSight(link)));
    assert.equal(await page.locator("#source .line").first().textContent(), "#    A comment.\n");
    assert.equal(await page.locator(".asides a").count(), 0);
    assert.match(await page.locator(".asides .card").last().innerText(), /^Only staff see this.*It overflows/s);
  }));

test("staff walk from one student to the next and back, and see a fix and a copy", () =>
  lab.visit(STAFF, {}, async (page) => {
    await page.getByRole("link", { name: "cyril →" }).click();
    assert.match(await page.locator(".fixes").innerText(), /- echo.no.*\+ echo.ok/s);
    await page.getByRole("link", { name: "← bo" }).click();
    await page.getByRole("link", { name: "← ada" }).click();
    await page.getByText("Identical to dee.").waitFor();
    assert.equal(await page.locator("[rel=prev]").count(), 0);
  }));

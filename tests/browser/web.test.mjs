// The page that `make web` builds, against the references that lie beside GRADER.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { Lab, MARKUP, PHONE, isInSight } from "./lab.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const PAGE = join(ROOT, "web/index.html");
const lab = new Lab();
after(() => lab.close());

function native(name, args, input) {
  return spawnSync(join(dirname(process.env.GRADER), name), args, { input, encoding: "utf8" });
}

function answerTo(game) {
  const { status, stdout, stderr } = native("card_game", [], game);
  return status === 0 ? `Cards in the bin: ${stdout.trim()}` : stderr.trim();
}

async function drop(page, name, bytes) {
  const dataTransfer = await page.evaluateHandle(([name, bytes]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], name));
    return transfer;
  }, [name, [...bytes]]);
  await page.dispatchEvent("h1", "drop", { dataTransfer });
  await page.locator("#answer", { hasText: name }).waitFor();
}

async function start(page, lines, most) {
  await page.fill("#lines", lines);
  await page.fill("#most", most);
  await page.click("text=New game");
}

async function type(page, line) {
  await page.keyboard.type(line);
  await page.keyboard.press("Enter");
}

test("a pasted game gets the reference's answer, or its error as text", () =>
  lab.visit(PAGE, {}, async (page) => {
    const examples = ["", "2", "3", "4"].map((number) => readFileSync(join(ROOT, `examples/example${number}.game`), "utf8"));
    for (const game of [...examples, "1 1\n2\n", "1 1 x", `0 0 ${MARKUP}`]) {
      await page.fill("#game", game);
      assert.equal(await page.textContent("#answer"), answerTo(game));
    }
    await page.click("#example");
    assert.equal(await page.textContent("#answer"), "Cards in the bin: 2");
    assert.ok(await page.isHidden("#trouble"));
  }));

test("a dropped or chosen file is read as the reference reads it", () =>
  lab.visit(PAGE, {}, async (page) => {
    const windows = Buffer.from("\ufeff1 1\r\n1\r\n5\r\n3\r\n");
    for (const [name, bytes] of [["windows.game", windows], ["wide.game", Buffer.from("\ufeff0 0", "utf16le")]]) {
      await drop(page, name, bytes);
      assert.equal(await page.textContent("#answer"), `${name} — ${answerTo(bytes)}`);
    }
    const largest = Buffer.from(`100000 100000\n${"1\n-1\n7\n".repeat(100_000)}`);
    await page.setInputFiles("#file", { name: "largest.game", mimeType: "text/plain", buffer: largest });
    await page.locator("#answer", { hasText: `largest.game — ${answerTo(largest)}` }).waitFor();
    await page.setInputFiles("#file", { name: "film.mp4", mimeType: "video/mp4", buffer: Buffer.alloc(17 << 20) });
    await page.locator("#answer", { hasText: "film.mp4 has over 16 MiB" }).waitFor();
  }));

test("matchstick says what the reference says, to a win and to a loss", () =>
  lab.visit(PAGE, {}, async (page) => {
    for (const [lines, result] of [[["9", "x", "2", "4", "2", "3"], "You won."], [["1", "1", "2", "1"], "The computer won."]]) {
      await start(page, "2", "3");
      for (const line of lines) await type(page, line);
      const said = await page.$eval("#screen", (screen) => [...screen.childNodes].map((node) => node.nodeValue).join(""));
      assert.equal(said, native("matchstick", ["2", "3"], `${lines.join("\n")}\n`).stdout);
      assert.equal(await page.textContent("#result"), result);
      assert.ok(await page.isHidden("#move"));
    }
  }));

test("on a phone nothing but a wide board scrolls sideways, and the prompt stays in sight", () =>
  lab.visit(PAGE, PHONE, async (page) => {
    await page.fill("#game", "x".repeat(300));
    await start(page, "99", "1");
    await type(page, "99");
    assert.equal((await page.textContent("#prompt")).trim(), "Matches:");
    assert.ok(await isInSight(page.locator("#typed")));
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  }));

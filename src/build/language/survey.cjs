// Says what each JavaScript file of a project does when it is run, and which others it loads.
// It reads its question from stdin, writes JSON to stdout, and runs none of the files.
"use strict";

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

// The parser that Node itself carries.
/** @type {typeof import("acorn")} */
const acorn = require(["internal", "deps/acorn/acorn/dist/acorn"].join("/"));

const EFFECTS = ["nothing", "defines", "computes", "fails", "acts"];
const TEST_RUNNERS = ["node:test", "@jest/globals", "vitest", "mocha"];
const BROWSERS_GLOBALS = ["document", "window"];
const RUNNERS_GLOBALS = ["describe", "it", "test"];

/**
 * @param {any} node
 * @returns {any[]} It and all that lies below it. With `isShallow`, only what runs at once.
 */
function nodesOf(node, isShallow = false) {
  const found = [node];
  for (const next of found) {
    if (isShallow && /Function|Class/.test(next.type)) continue;
    for (const child of Object.values(next).flat()) {
      if (typeof child?.type === "string") found.push(child);
    }
  }
  return found;
}

/**
 * @param {any} node
 * @returns {string | undefined} What it imports.
 */
function importOf(node) {
  const isRequire = node.type === "CallExpression" && node.callee.name === "require";
  const name = (isRequire ? node.arguments[0] : node.source)?.value;
  return typeof name === "string" ? name : undefined;
}

/** @param {any} statement */
function effectOf(statement) {
  if (statement.directive || statement.type === "EmptyStatement") return "nothing";
  const target = statement.expression?.left;
  const isExport = statement.type.startsWith("Export") || ["module", "exports"].includes(target?.object?.name);
  if (isExport) return "defines";
  const isAssignment = statement.expression?.type === "AssignmentExpression";
  if (!isAssignment && !statement.type.endsWith("Declaration")) return "acts";
  const isCall = (/** @type {any} */ node) => /^(Call|New)Expression/.test(node.type) && !importOf(node);
  return nodesOf(statement, true).some(isCall) ? "computes" : "defines";
}

/** @param {string} file */
function parse(file) {
  const text = fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  for (const sourceType of /** @type {const} */ (["script", "module"])) {
    try {
      return acorn.parse(text, { ecmaVersion: "latest", sourceType, allowReturnOutsideFunction: true });
    } catch {
      continue;
    }
  }
  return undefined;
}

/**
 * @param {string} file
 * @param {Map<string, number>} places
 */
function survey(file, places) {
  const tree = parse(file);
  if (!tree) return { effect: "fails", imports: new Set() };
  /** @type {any[]} */
  const statements = tree.body;
  const nodes = nodesOf(tree);
  const names = nodes.flatMap((node) => importOf(node) ?? []);
  const placeOf = (/** @type {string} */ name) => {
    try {
      return places.get(createRequire(file).resolve(name)) ?? [];
    } catch {
      return [];
    }
  };
  const functions = statements.flatMap((node) => (node.declaration ?? node).id?.name ?? []);
  const isRunners = (/** @type {string} */ name) => RUNNERS_GLOBALS.includes(name) && !functions.includes(name);
  const declared = new Set(nodes.flatMap((node) => [node.id, ...(node.params ?? [])].map((it) => it?.name)));
  const isBrowsers = (/** @type {string} */ name) => BROWSERS_GLOBALS.includes(name) && !declared.has(name);
  return {
    effect: EFFECTS[Math.max(0, ...statements.map((node) => EFFECTS.indexOf(effectOf(node))))],
    imports: new Set(names.flatMap(placeOf)),
    functions,
    serves_a_tool:
      nodes.some((node) => isBrowsers(node.object?.name)) ||
      names.some((name) => TEST_RUNNERS.includes(name)) ||
      statements.some((node) => isRunners(node.expression?.callee?.name)),
  };
}

/** @type {string[]} */
const files = JSON.parse(fs.readFileSync(0, "utf8")).paths.map((/** @type {string} */ name) => path.resolve(name));
const places = new Map(files.map((file, place) => [file, place]));
const answers = files.map((file) => survey(file, places));
const complete = answers.map((answer, place) => {
  const loaded = new Set(answer.imports);
  for (const other of loaded) answers[other].imports.forEach((next) => loaded.add(next));
  loaded.delete(place);
  return { ...answer, imports: [...loaded] };
});
fs.writeFileSync(1, JSON.stringify(complete));

const assert = require("node:assert/strict");
const { describe, it } = require("node:test");
const { slug } = require("./slug.js");

describe("slug", () => {
  it("lowers capitals", () => assert.equal(slug("News"), "news"));
  it("joins words", () => assert.equal(slug("good  news"), "good-news"));
});

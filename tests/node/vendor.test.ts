import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const read = (path: string) => readFileSync(new URL(path, import.meta.url), "utf8");

test("the status page's Preact is the release that package.json names, unchanged", () => {
  for (const [copy, original] of [
    ["preact.mjs", "dist/preact.mjs"],
    ["LICENSE", "LICENSE"],
  ]) {
    assert.equal(
      read(`../../src/admin/vendor/preact/${copy}`),
      read(`node_modules/preact/${original}`),
      copy,
    );
  }
});

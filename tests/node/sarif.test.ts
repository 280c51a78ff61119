// `check --format sarif` against the SARIF 2.1.0 schema, as Microsoft's package ships it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import Ajv from "ajv";
import { TARGET } from "./harness.ts";

const require = createRequire(import.meta.url);
const validate = new Ajv({ allErrors: true, format: "full", schemaId: "auto" })
  .addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"))
  .compile(require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));

function check(cwd: string, files: string[], input: string) {
  const flags = ["check", "--format", "sarif", ...files];
  const { status, stdout } = spawnSync(resolve(TARGET, "ptc-gateway"), flags, {
    cwd,
    input,
    encoding: "utf8",
  });
  const log = JSON.parse(stdout);
  assert.ok(validate(log), JSON.stringify(validate.errors));
  assert.ok(!validate({ ...log, version: "2" }));
  return { status, run: JSON.parse(stdout).runs[0] };
}

test("a clean input gives a valid log with no results", () => {
  const { status, run } = check(tmpdir(), [], '{"messages": []}');
  assert.deepEqual([status, run.results], [0, []]);
});

test("findings and errors are valid results, each with a rule that the log describes", (t) => {
  const directory = mkdtempSync(join(tmpdir(), "sarif-"));
  t.after(() => rmSync(directory, { recursive: true }));
  const tools = '[\n{"name": "é😀", "strict": true, "allowed_callers": ["code_execution_20260120"]}]';
  writeFileSync(join(directory, "my tools#1.json"), tools);
  const { status, run } = check(directory, ["my tools#1.json", "/absent.json", "-"], "{");

  const seen = [];
  for (const { ruleId, level, locations } of run.results) {
    assert.ok(run.tool.driver.rules.some((rule: { id: string }) => rule.id === ruleId));
    const { artifactLocation, region } = locations[0].physicalLocation;
    seen.push([ruleId, level, artifactLocation.uri, region?.startLine, region?.startColumn]);
  }
  assert.equal(status, 2);
  assert.deepEqual(seen, [
    ["strict-tool", "error", "my%20tools%231.json", 2, 16],
    ["code-tool-missing", "warning", "my%20tools%231.json", 2, 32],
    ["not-judged", "error", "file:///absent.json", undefined, undefined],
    ["not-judged", "error", "%3Cstdin%3E", 1, 2],
  ]);
});

// Runs the tools that do the checking.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function run(program: string, args: string[], input?: string) {
  const { error, status, stdout, stderr } = spawnSync(program, args, { input, encoding: "utf8" });
  assert.ifError(error);
  return { status, output: stdout + stderr };
}

export function promtool(args: string[], input?: string) {
  const { status, output } = run("promtool", args, input);
  assert.equal(status, 0, output);
}

const directories: string[] = [];
process.on("exit", () => {
  for (const directory of directories) rmSync(directory, { recursive: true });
});

/** A directory that is removed when the test's process ends. */
export function scratch(): string {
  const directory = mkdtempSync(join(tmpdir(), "ptc-monitoring-"));
  directories.push(directory);
  return directory;
}

// A real PostgreSQL on loopback.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chownSync, globSync } from "node:fs";
import { eventually, reservedAddress, start } from "./stack.ts";
import { scratch } from "./tools.ts";

/** The role that Grafana has. */
export const READER = "ptc_reader";

/** PostgreSQL does not run as root. */
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

/** Debian keeps the server's programs off the PATH. */
const program = (name: string) => globSync(`/usr/lib/postgresql/*/bin/${name}`).sort().at(-1) ?? name;

function succeed(name: string, args: string[], options = {}): string {
  const { error, status, stdout, stderr } = spawnSync(program(name), args, { encoding: "utf8", ...options });
  assert.ifError(error);
  assert.equal(status, 0, stderr);
  return stdout;
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

export async function startPostgres() {
  const [cwd, address] = [scratch(), await reservedAddress()];
  const [host = "", port = ""] = address.split(":");
  if (USER.uid) chownSync(cwd, USER.uid, USER.gid);
  succeed(
    "initdb",
    ["-D", "data", "-U", "gateway", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
    { cwd, ...USER },
  );
  // A zone far from UTC, which no figure may depend on.
  const flags = ["-D", "data", "-h", host, "-p", port, "-k", "", "--timezone=Pacific/Kiritimati"];
  await start(program("postgres"), flags, {}, { cwd, stdio: "ignore", ...USER });

  const url = (user: string, database = "postgres") => `postgres://${user}@${address}/${database}`;
  const execute = (user: string, sql: string, database?: string) =>
    succeed("psql", ["-XAt", "-v", "ON_ERROR_STOP=1", url(user, database)], { input: sql });
  await eventually(async () => execute("gateway", "SELECT 1"));
  const rows = (user: string, query: string): Record<string, unknown>[] =>
    JSON.parse(execute(user, `SELECT COALESCE(json_agg(found), '[]') FROM (${query}) found`));
  const columns = (user: string, query: string) =>
    [...execute(user, `${query} \\gdesc`).matchAll(/^(.+)\|(.+)$/gm)].map(([, name = "", type = ""]) => ({
      name,
      type,
    }));
  return { url, execute, rows, columns };
}

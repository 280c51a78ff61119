// A private certificate authority, made with OpenSSL as users make theirs.

import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import type { TestContext } from "node:test";
import { temporaryDirectory } from "./harness.ts";

/** The paths of the authority's certificate, and of a server's and a client's files. */
export function certificates(t: TestContext) {
  const cwd = temporaryDirectory(t);
  function make(name: string, more = "") {
    const flags = `req -x509 -newkey rsa:2048 -noenc -subj /CN=${name} -keyout ${name}.key -out ${name}.crt ${more}`;
    execFileSync("openssl", flags.trim().split(" "), { cwd, stdio: "pipe" });
    return { cert: resolve(cwd, `${name}.crt`), key: resolve(cwd, `${name}.key`) };
  }
  const issued = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";
  return {
    ca: make("ca").cert,
    server: make("gateway", `${issued} -addext subjectAltName=IP:127.0.0.1`),
    client: make("shop", issued),
  };
}

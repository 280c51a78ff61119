// The page in the system's Chromium. It is served from files, and nothing else is let through.

import { join } from "node:path";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { PACKAGE } from "../files.ts";
import { run, scratch } from "../tools.ts";
import type { Scene } from "./types.ts";

/** As wide as a laptop's, and taller than any dashboard, since a table out of sight is not painted. */
const SCREEN = { width: 1440, height: 5000 };
const ORIGIN = "http://localhost";
const HTML = '<!doctype html><link rel="stylesheet" href="index.css"><body><script src="index.js"></script>';

/** The file for a path, of those that Grafana's libraries expect from its server. */
function asset(path: string): string | undefined {
  const icon = path.match(/^\/public\/build\/(img\/icons\/.+)/)?.[1];
  const weight = { Regular: 400, Medium: 500 }[path.match(/\/Inter-(\w+)\.woff2$/)?.[1] ?? ""];
  if (icon) return join(PACKAGE, "node_modules/@grafana/ui/dist/public", icon);
  if (weight) return join(PACKAGE, `node_modules/@fontsource/inter/files/inter-latin-${weight}-normal.woff2`);
  return undefined;
}

export async function startBrowser() {
  const bundle = scratch();
  await build({
    entryPoints: [join(import.meta.dirname, "page/index.tsx")],
    outdir: bundle,
    bundle: true,
    // A code editor, which is large and loads only when it is opened.
    external: ["monaco-editor"],
    define: { "process.env.NODE_ENV": '"production"', "process.env": "{}", global: "window" },
    logLevel: "error",
  });
  const executablePath = run("which", [process.env.CHROMIUM ?? "chromium"]).output.trim();
  if (!executablePath) throw new Error("put chromium on PATH, or name it in CHROMIUM");
  const browser = await chromium.launch({ executablePath });

  /** Returns the faults. `picture` is a file for a PNG of the whole page. */
  async function draw(scene: Scene, picture?: string): Promise<string[]> {
    const page = await browser.newPage({ viewport: SCREEN, locale: "en-US", timezoneId: scene.period.zone });
    const errors: string[] = [];
    page.on("pageerror", ({ message }) => errors.push(`the page failed: ${message}`));
    await page.route("**", (route) => {
      const { origin, pathname } = new URL(route.request().url());
      const path = pathname.startsWith("/index.") ? join(bundle, pathname) : asset(pathname);
      if (origin !== ORIGIN) return route.abort();
      if (pathname === "/") return route.fulfill({ contentType: "text/html; charset=utf-8", body: HTML });
      return path ? route.fulfill({ path }) : route.abort();
    });
    try {
      await page.goto(ORIGIN);
      const faults = await page.evaluate((scene) => window.draw(scene), scene);
      if (picture) {
        await page.waitForLoadState("networkidle");
        await page.locator("main").screenshot({ path: picture });
      }
      return [...errors, ...faults];
    } finally {
      await page.close();
    }
  }
  return { draw, close: () => browser.close() };
}

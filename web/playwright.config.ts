import { execSync } from "node:child_process";

import { defineConfig } from "@playwright/test";

const ORIGIN: string = "http://127.0.0.1:41873";

export default defineConfig({
  testDir: "tests",
  projects: [
    { name: "site", testMatch: "*.test.ts" },
    { name: "measure", testMatch: "measure.ts" },
  ],
  // They wait for conditions, so these are only there to end a hang.
  timeout: 600_000,
  expect: { timeout: 60_000 },
  workers: 2,
  reporter: "list",
  use: {
    // The site must work below the root of its host.
    baseURL: `${ORIGIN}/dist/`,
    actionTimeout: 60_000,
    viewport: { width: 1360, height: 860 },
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
    },
  },
  webServer: {
    command: `python3 -m http.server --bind 127.0.0.1 ${new URL(ORIGIN).port}`,
    port: Number(new URL(ORIGIN).port),
    stderr: "ignore",
  },
});

// The prover in the browser agrees with the command, on every standard theory.

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT, anml, expect, test } from "./site";

test("each standard theory has the command's verdicts, and its first refutation is drawn", async ({
  site,
}) => {
  const names = anml("list").match(/^\S+/gm) ?? [];
  expect(names.length).toBeGreaterThan(50);
  for (const name of names) {
    await test.step(name, async () => {
      const lines = anml("check", name, "--format", "json").match(/.+/g) ?? [];
      const verdicts = lines.map((line) => (JSON.parse(line) as { verdict: string }).verdict);
      await site.openText(readFileSync(join(ROOT, "theories", `${name}.anml`), "utf8"));
      await site.settle();
      expect(await site.panel.locator(".claim .badge:first-child").allTextContents()).toEqual(
        verdicts,
      );
      await expect(site.status.locator(".failed, .unknown")).toHaveCount(0);
      expect((await site.picture.count()) > 0).toBe(verdicts.includes("refuted"));
    });
  }
});

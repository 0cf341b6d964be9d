// Measures the playground's figures in `docs/performance.md`, and prints them as Markdown.

import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { ROOT, anml, test } from "./site";

const RUNS = 3;

async function median(work: () => unknown) {
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    await work();
    times.push((performance.now() - start) / 1000);
  }
  return `${times.sort((one, other) => one - other)[(RUNS - 1) / 2]?.toFixed(2) ?? ""} s`;
}

test("the playground beside the command", async ({ site, page }) => {
  const module = join(ROOT, "web/dist/anml_web_bg.wasm");
  const sizes = [statSync(module).size, gzipSync(readFileSync(module)).length].map((it) =>
    (it / 1e6).toFixed(2),
  );
  console.log(`The module has ${sizes.join(" MB, and gzipped ")} MB.`);
  const first = await median(async () => {
    await page.goto("./");
    await site.picture.waitFor();
  });
  console.log(
    `From the address to the drawn race: ${first}\n\n| Theory | Playground | Command |\n|---|---|---|`,
  );
  for (const name of ["cnp", "networked-cnp", "paxos", "cnp-semantics"]) {
    await site.openText(readFileSync(join(ROOT, "theories", `${name}.anml`), "utf8"), {
      tool: "import",
    });
    await site.settle();
    const inBrowser = await median(async () => {
      await page.keyboard.press("Control+Enter");
      await page.waitForFunction(() =>
        /^\d+ claims/.test(document.querySelector("#status")?.textContent ?? ""),
      );
    });
    console.log(
      `| \`${name}\` | ${inBrowser} | ${await median(() => anml("check", name, "--jobs", "1"))} |`,
    );
  }
});

// What holds of the page whatever the job: Stop, keeping and sharing work, the keyboard, and its looks.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { fragmentOf } from "../src/link";
import { HARD, ROOT, Site, example, expect, test } from "./site";

const SLOW = `atoms at(1..17, 1..8)\ntheorem easy: true\ntheorem hard: ${HARD}\n`;
const NO_LIMIT = { flags: "--timeout inf" };

test("Stop ends a search that would go on for ever, and so does an edit", async ({ site }) => {
  await site.openText(SLOW, NO_LIMIT);
  await expect(site.status).toContainText("1 of 2 claims done");
  await site.button("Stop").click();
  await expect(site.status).toHaveText("1 claim not checked");
  await expect(site.panel.locator(".claim .badge")).toHaveText(["proved", "not checked"]);
  await site.button("Run again").click();
  await expect(site.status).toContainText("1 of 2 claims done");
  await site.replace(site.editor, "atoms p nontheorem p");
  await expect(site.status).toHaveText("1 claim: 1 as stated");
});

test("Stop in a proof keeps the work so far", async ({ site, page }) => {
  await site.openText("atoms at(1..17, 1..8), r", {
    tool: "prove",
    entries: [`prove hard: r -> ${HARD}`, "intro h"],
    ...NO_LIMIT,
  });
  await site.settle();
  await site.enter("auto");
  await page.keyboard.press("Control+.");
  await expect(site.panel.getByRole("textbox")).toHaveValue("auto");
  await site.enter("script");
  await expect(site.panel.locator(".exchange").last()).toContainText("by { intro h }");
});

test("the limits on time, memory, nesting and the stack each give their reason", async ({
  site,
}) => {
  await site.openText(SLOW, { flags: "--timeout 0.3" });
  await expect(site.panel).toContainText("the time limit of 0.3 s ran out");
  await site.openText(
    `agents G = c[1..8] agent i in G var x in 0..99 when x < 99 set x = x + 1
    theorem large: K_c1 (c2.x < 100)`,
    { flags: "--memory 40" },
  );
  await expect(site.panel).toContainText("the memory limit of 40 MB");
  const nested = (depth: number) =>
    `atoms p, q actions a, b agents i nontheorem ${"[a](q | B_i <(b; p?)*>!(q & ".repeat(depth)}p${"))".repeat(depth)}`;
  await site.openText(nested(30));
  await expect(site.status).toHaveText("1 claim: 1 as stated");
  await site.openText(nested(300));
  await expect(site.panel).toContainText("nesting limit of 200");
  await site.openText(`atoms p actions a nontheorem [${"a; ".repeat(50_000)}a]p`);
  await expect(site.panel).toContainText("too deep for a browser's stack");
  await site.replace(site.editor, "atoms p nontheorem p");
  await expect(site.status).toHaveText("1 claim: 1 as stated");
});

test("the page answers while it has thousands of claims", async ({ site }) => {
  await site.openText(`atoms p\n${"theorem p | !p\n".repeat(5000)}theorem last: p`);
  await expect(site.status).toHaveText("5001 claims: 5000 as stated, 1 failed");
  await expect(site.button(/^refuted last/)).toHaveAttribute("aria-expanded", "true");
});

test("a picture too large to lay out can be downloaded, and a long text is cut", async ({
  site,
}) => {
  await site.openText(`agents A, B actions go var x in 0..9000 define closed = x = 9000
    rule x < 9000 <-> [A.go(B)] x := x + 1 theorem x < 8999`);
  await expect(site.panel).toContainText("too large for the page");
  expect((await site.download("Download SVG")).text).toContain("x = 8999");
  await site.openText(`atoms p nontheorem ${"p & ".repeat(1000)}p`);
  await expect(site.panel.locator(".statement")).toContainText(
    "2001 more characters are not shown",
  );
});

test("edits outlast a reload, another example and another tab", async ({ site, page, context }) => {
  await page.goto("./");
  await site.append("# mine");
  await page.reload();
  await expect(site.editor).toContainText("# mine");

  const other = new Site(await context.newPage());
  await other.page.goto("./");
  await other.append(" and theirs");
  await other.settle();
  await site.append(" alone");
  await site.button("Examples").click();
  await site.button(/^A countermodel/).click();
  await site.button("Examples").click();
  for (const [at, text] of ["# mine alone", "# mine and theirs"].entries()) {
    await site
      .button(/^race\.anml Edited/)
      .nth(at)
      .click();
    await expect(site.editor).toContainText(text);
    await site.button("Examples").click();
  }
  page.once("dialog", (dialog) => void dialog.accept());
  await site.button("Delete race.anml").first().click();
  await expect(site.button(/^race\.anml Edited/)).toHaveCount(1);
});

test("a browser that keeps nothing says so, and still checks", async ({ site, page }) => {
  await page.addInitScript(() => {
    for (const name of ["localStorage", "sessionStorage"]) {
      Object.defineProperty(window, name, {
        get: () => {
          throw new Error("denied");
        },
      });
    }
  });
  await page.goto("./");
  await expect(site.status).toContainText("3 claims");
  await expect(page.getByRole("alert")).toContainText("does not keep your work");
});

test("a link holds the work, and a cut one is refused", async ({ site, page, browser }) => {
  await site.openText("atoms 雨 # é𝐩\ntheorem 雨", { log: "a log" });
  await site.button("Share").click();
  const link = await page.getByLabel("Link").inputValue();
  const stranger = new Site(await browser.newPage());
  await stranger.page.goto(link);
  await expect(stranger.editor).toContainText("atoms 雨 # é𝐩");
  await stranger.append(" | !雨");
  await stranger.page.reload();
  await expect(stranger.status).toHaveText("1 claim: 1 as stated");
  const odd = [{ files: "none" }, { entries: [1] }, { log: "x".repeat(21 * 2 ** 20) }];
  for (const fragment of [
    new URL(link).hash.slice(0, -5),
    "#what",
    ...(await Promise.all(odd.map((it) => fragmentOf(it as never)))),
  ]) {
    await stranger.page.goto("about:blank");
    await stranger.page.goto(new URL(fragment, link).href);
    await expect(stranger.page.getByRole("alert")).toContainText("That link has been cut");
    await expect(stranger.editor).toContainText("雨 | !雨");
  }
});

test("a link of the first form keeps opening", async ({ site, page }) => {
  await page.goto(
    "./#1/eJyrVkrLzEktVrKKrlbKS8xNVbJSKtFLzMvNUdJRKkmtKAHxM1Lzi1JzFUqKSlOVamNrAblvEW4",
  );
  await expect(site.editor).toContainText("theorem true");
});

test("files are opened, imported, renamed, downloaded and deleted", async ({ site, page }) => {
  await site.openText('import "./base.anml"\ntheorem p');
  await expect(site.panel).toContainText("no tab has a file of that name");
  const choosing = page.waitForEvent("filechooser");
  await site.button("Open").click();
  const windows = Buffer.from("\ufeffatoms p # é\r\naxiom given: p\r\n", "utf16le");
  await (
    await choosing
  ).setFiles([
    {
      name: "traffic.jsonl",
      mimeType: "text/plain",
      buffer: Buffer.from(example("traffic.jsonl")),
    },
    { name: "t.anml", mimeType: "text/plain", buffer: windows },
  ]);
  await expect(site.button("t-2.anml")).toHaveAttribute("aria-current", "true");
  page.once("dialog", (dialog) => void dialog.accept("base"));
  await site.button("Rename this file").click();
  await site.button("t.anml").click();
  await expect(site.panel).toContainText("from given");
  expect(await site.download("Download")).toEqual({
    name: "t.anml",
    text: 'import "./base.anml"\ntheorem p',
  });
  page.once("dialog", (dialog) => void dialog.accept());
  await site.button("Delete this file").click();
  await expect(site.editor).toContainText("atoms p # é");
  await site.showTool("Log");
  await expect(site.panel.getByRole("textbox")).toContainText("tools/list");
});

test("users' text stays text", async ({ site, page }) => {
  const markup = "<img src=x onerror=alert(1)></text><script>alert(1)</script>";
  const record = (performative: string) =>
    JSON.stringify({ sender: markup, receiver: "b", performative, conversation: markup });
  await site.open({
    files: [{ name: `${markup}.anml`, text: `import fipa-request # ${markup}\ntheorem !closed` }],
    log: [record("request"), record(markup)].join("\n"),
    entries: [markup],
    picks: [{ action: markup, changes: markup }],
    accepted: markup,
    source: `sequenceDiagram\n  A->>B: hello\n  Note over A: ${markup.slice(0, 28)}`,
  });
  for (const tool of ["Claims", "Picture", "Simulate", "Prove", "Tables", "Import", "Log"]) {
    await site.showTool(tool);
    await site.settle();
    await expect(page.locator("main img:not(.cm-widgetBuffer), main script")).toHaveCount(0);
  }
  await expect(site.picture).toContainText("<img src=x");
  expect((await site.download("Download")).name).toMatch(/^[\w.-]+$/);
});

test("the keyboard alone reaches the tools, the steps and the moves", async ({ site, page }) => {
  await page.goto("./");
  await expect(site.picture).toBeVisible();
  const tabTo = async (selector: string) => {
    for (let presses = 0; (await page.locator(`${selector}:focus`).count()) === 0; presses++) {
      expect(presses).toBeLessThan(40);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(".cm-content");
  await tabTo("input[type=range]");
  await page.keyboard.press("ArrowLeft");
  await expect(site.panel.locator("figcaption")).toContainText("Step 4 of 4");
  await tabTo("[role=tab]");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await expect(site.button(/^C\.order/)).toBeVisible();
  await tabTo(".move");
  await page.keyboard.press("Enter");
  await expect(site.button(/^S\.ship/)).toBeFocused();
});

test("it follows the system's theme until one is chosen", async ({ site, page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto("./");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(15, 17, 23)");
  await expect(site.picture).toHaveCSS("filter", /invert/);
  await site.button("Light").click();
  await page.reload();
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(243, 244, 248)");
});

test("every tool fits a narrow screen", async ({ site, page }) => {
  await page.setViewportSize({ width: 340, height: 700 });
  const acts = example("acts-accepted.anml");
  await site.openText(example("race.anml"), {
    accepted: acts,
    log: example("task.jsonl"),
    source: example("booking.mmd"),
    entries: ["help"],
  });
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    await site.settle();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(
      340,
    );
    await expect(site.button("Stop")).toBeInViewport();
  }
});

test("all scripts, styles and WebAssembly are at most 3 MB gzipped", () => {
  const folder = join(ROOT, "web/dist");
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) =>
    /\.(js|css|wasm)$/.test(name),
  );
  expect(names).toContain("anml_web_bg.wasm");
  expect(
    names.reduce((sum, name) => sum + gzipSync(readFileSync(join(folder, name))).length, 0),
  ).toBeLessThanOrEqual(3_000_000);
});

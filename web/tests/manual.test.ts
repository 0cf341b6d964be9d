// The manual as it is built into the site.

import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

import { ROOT, expect, test } from "./site";

const PAGES = readdirSync(join(ROOT, "docs")).filter(
  (name) => name.endsWith(".md") && name !== "SUMMARY.md",
);

function addressOf(page: string) {
  return `manual/${page.replace("README", "index").replace(/md$/, "html")}`;
}

/** Lists what a page's examples print, as far as the playground words it alike. */
function examplesOf(page: string) {
  const blocks = readFileSync(join(ROOT, "docs", page), "utf8").matchAll(
    /^```(\w+)\n([\s\S]*?)^```$/gm,
  );
  return [...blocks].flatMap(([, language, text = ""]) => {
    if (language === "console")
      return text.split(/^(?=\$ )/m).filter((it) => !it.startsWith("$ anml solve"));
    const isProtocol = language === "mermaid" || (language === "text" && /\broles? /.test(text));
    return language === "anml" || language === "session" || isProtocol ? [text] : [];
  });
}

for (const name of PAGES) {
  test(`each example of ${name} opens in the playground, and comes out as it is printed`, async ({
    site,
    page,
  }) => {
    await page.goto(addressOf(name));
    const links = await page
      .locator(".open-example a")
      .evaluateAll((all) => all.map((it) => (it as HTMLAnchorElement).href));
    const examples = examplesOf(name);
    expect(links.length).toBe(examples.length);
    for (const [at, printed] of examples.entries()) {
      await test.step(printed.slice(0, printed.indexOf("\n")), async () => {
        await page.goto("about:blank");
        await page.goto(links[at] ?? "");
        await site.settle();
        await expect(page.locator(".error, .refusal:visible")).toHaveCount(0);
        await expect(site.status.locator(".unknown")).toHaveCount(0);
        const shown = (await site.panel.innerText()).replace(/\s+/g, " ");
        if (printed.startsWith("$ anml repl") && !printed.includes("move> ")) {
          const answers = printed
            .split("\n")
            .filter((line) => /^(\S+: )?(proved|refuted)|⊢/.test(line));
          for (const answer of answers) expect(shown).toContain(answer.trim().replace(/\s+/g, " "));
        }
        for (const [, claim, verdict] of printed.matchAll(
          /^ {2}(?:ok {2}|FAIL) {2}([\w-]+): (proved|refuted)/gm,
        )) {
          expect(shown).toContain(`${verdict ?? ""} ${claim ?? ""}`);
        }
        expect(shown).toContain(/^\d+ conversations?: .*/m.exec(printed)?.[0] ?? "");
      });
    }
  });
}

test("every link and picture of the manual leads somewhere", async ({ site, page, baseURL }) => {
  const [wanted, present] = [new Set<string>(), new Set<string>([`${baseURL ?? ""}index.html`])];
  for (const name of PAGES) {
    await page.goto(addressOf(name));
    const found = await page.evaluate(() => ({
      places: ["", ...[...document.querySelectorAll("[id]")].map(({ id }) => `#${id}`)].map(
        (id) => location.href + id,
      ),
      links: [...document.querySelectorAll<HTMLAnchorElement>("main :not(.open-example) > a")].map(
        ({ href }) => href,
      ),
      broken: [...document.images]
        .filter((image) => image.naturalWidth === 0)
        .map(({ src }) => src),
    }));
    expect(found.broken).toEqual([]);
    found.places.forEach((place) => present.add(place));
    found.links
      .filter((link) => link.startsWith(baseURL ?? ""))
      .forEach((link) => wanted.add(link));
  }
  expect(wanted.size).toBeGreaterThan(100);
  expect([...wanted].filter((link) => !present.has(link))).toEqual([]);

  await page.goto("./");
  await page.getByRole("link", { name: "Manual" }).click();
  await expect(page.locator("main .token-keyword").first()).not.toHaveCSS("color", "rgb(0, 0, 0)");
  await page.getByRole("link", { name: "Open in the playground" }).first().click();
  await expect(site.status).toHaveText("3 claims: 2 as stated, 1 failed");
});

// Each job that the playground is for, as a user does it.

import { anml, example, expect, test } from "./site";

test("a race is drawn with no click, stepped through, and repaired", async ({ site, page }) => {
  await page.goto("./");
  await expect(site.status).toHaveText("3 claims: 2 as stated, 1 failed");
  await expect(
    site.editor.locator(".cm-line", { hasText: "always-ends" }).locator(".badge.ok"),
  ).toHaveText("proved");
  await expect(
    site.editor.locator(".cm-line", { hasText: "no-race" }).locator(".badge.failed"),
  ).toHaveText("refuted");
  await expect(site.editor.locator(".token-keyword").first()).toHaveText("agents");
  await expect(site.picture).toContainText("crossed S.ship(C)");

  await site.button("Next").click();
  await site.button("Next").click();
  await expect(site.panel.locator("figcaption")).toContainText("Step 2 of 4: C.cancel(S)");
  await expect(site.picture.locator(".present text").first()).toHaveText("2. cancel");
  await expect(site.picture.locator(".away", { hasText: "4. ship" })).toHaveCSS("opacity", "0.16");

  await site.button("Split into roles").click();
  await expect(site.status).toHaveText("4 claims: 1 as stated, 3 failed");
  const repair = example("race.anml").match(/(?<=^# {3}).*/gm) ?? [];
  await site.append(repair.join("\n"));
  await expect(site.status).toHaveText("4 claims: 4 as stated");
});

test("an error stands at its place, with a fix to click", async ({ site }) => {
  await site.openText("atoms 𝐩aid\ntheorem t: 𝐩aid | !𝐩aid");
  await expect(site.editor.locator(".badge")).toHaveText("proved");
  await site.append("e");
  await expect(site.editor.locator(".badge", { hasText: "proved" })).toHaveCount(0);
  await expect(site.editor.locator(".cm-lintRange-error")).toHaveText("𝐩aide");
  await expect(site.panel.locator(".error")).toContainText("did you mean 𝐩aid?");
  await site.button("Use 𝐩aid").click();
  await expect(site.status).toHaveText("1 claim: 1 as stated");
});

test("a failing script is marked at its tactic", async ({ site }) => {
  await site.openText("atoms p, q\ntheorem t: p -> p & q by { intro h, congruence }");
  await expect(site.status).toHaveText("1 claim: 0 as stated, 1 failed");
  await expect(site.editor.locator(".cm-lintRange-error")).toHaveText("congruence");
});

test("a theorem of axioms that clash does not pass", async ({ site }) => {
  await site.openText("atoms p, q axiom one: p axiom two: !p\ntheorem t: q");
  await expect(site.editor.locator(".badge.failed")).toHaveText("proved");
  await expect(site.panel).toContainText("these clash: one, two");
  await expect(site.status.locator(".failed")).toBeVisible();
});

test("a countermodel is a graph to step through, and a proof can be read", async ({
  site,
  page,
}) => {
  await page.goto("./");
  await site.button("Examples").click();
  await site.button(/^A countermodel/).click();
  await expect(site.picture).toContainText("world 1");
  await site.button("Next").click();
  await expect(site.panel.locator("figcaption")).toContainText("ann thinks possible: 1");
  await expect(site.picture.locator("[data-node].present")).toContainText("world 0");
  await site.editor.locator(".badge").first().click();
  await site.button("Show the proof").click();
  await expect(site.panel).toContainText("by rule KD for the beliefs of ann");
});

test("a standard theory opens, takes options, and is drawn in each way", async ({ site, page }) => {
  await page.goto("./");
  await site.button("Examples").click();
  await site.button(/^two-phase-commit/).click();
  await page.getByLabel("Options").fill("--set n=1..");
  await expect(site.panel).toContainText("for every n");
  await page.getByLabel("Options").fill("--set m=2");
  await expect(site.panel).toContainText("no `param` is named `m`");
  await page.getByLabel("Options").fill("--quick");
  await expect(site.panel).toContainText("unexpected argument '--quick'");
  await page.getByLabel("Options").fill("");
  await site.showTool("Picture");
  for (const kind of ["sequence", "petri", "states", "statechart"]) {
    await page.getByLabel("Draw as").selectOption(kind);
    await site.settle();
    expect(await site.download("Download SVG")).toEqual({
      name: `two-phase-commit-${kind}.svg`,
      text: anml("draw", "two-phase-commit", "--as", kind),
    });
  }
  expect((await site.download("Download Mermaid")).text).toContain("stateDiagram");
});

test("a protocol is simulated, also from a counterexample and after an edit", async ({ site }) => {
  await site.openText(example("order-roles.anml"), { tool: "simulate" });
  for (const move of [/^C\.order/, /^C\.cancel/, /^S\.receive/]) await site.button(move).click();
  await expect(site.panel.locator(".chips")).toHaveText([
    /C-cancelling.*S-ordered/,
    "Channel C to SC.cancel(S)",
  ]);
  await expect(site.picture).toContainText("2. cancel");
  await site.button("Back").click();
  await expect(site.panel.locator(".chips").last()).toHaveText(
    "Channel C to SC.order(S)C.cancel(S)",
  );

  await site.showTool("Claims");
  await site.button("Go on from here in the simulator").click();
  await expect(site.panel).toContainText("a deadlock");
  await site.append("drops S: cancel if S-closed");
  await expect(site.button(/^S\.receive\(C\.cancel/)).toBeVisible();
  await site.replace(site.editor, example("order.anml"));
  await expect(site.panel).toContainText("is not possible here in the theory as it stands");
});

test("a theorem is proved by tactics, and added to its file", async ({ site, page }) => {
  await site.openText("atoms p, q\nactions a\ntheorem both: [a]p & [a]q -> [a](p & q)\n", {
    tool: "prove",
  });
  await site.enter("prove both");
  await site.enter("intro h");
  await expect(site.panel.locator(".exchange").last()).toContainText("h: [a]p & [a]q");
  await site.enter("spilt h");
  await expect(site.panel.locator(".exchange.failed")).toContainText("did you mean `split`?");
  await site.enter("split h\nstep");
  await expect(site.panel.locator(".exchange").last()).toContainText("⊢ p & q");
  await page.reload();
  await expect(site.panel.locator(".exchange")).toHaveCount(5);
  await site.button("auto").click();
  await expect(site.panel.locator(".exchange").last()).toContainText("both: proved");
  await site.button("Add to the file").click();
  await expect(site.editor).toContainText("by { intro h, split h, step, auto }");
  await expect(site.status).toHaveText("1 claim: 1 as stated");
});

test("a table is accepted, edited and compared", async ({ site }) => {
  await site.openText(example("acts-accepted.anml"), { tool: "tables" });
  await site.button("Accept the file as it is").click();
  await expect(site.panel.locator(".badge")).toHaveText("nothing has changed");
  await site.replace(site.editor, example("acts.anml"));
  await expect(site.panel.locator(".badge")).toHaveText("changed");
  await expect(site.panel.getByRole("row", { name: "agree weaker equivalent" })).toBeVisible();
  await expect(site.panel.getByRole("row", { name: /^only-news proved.* refuted/ })).toBeVisible();
});

test("a pasted log is judged and drawn", async ({ site, page }) => {
  await page.goto("./");
  await site.showTool("Log");
  const log = site.panel.getByRole("textbox", { name: "Log" });
  await site.replace(log, example("traffic.jsonl"));
  for (const rules of ["MCP", "A2A", "MCP"]) await site.button(`Judge as ${rules}`).click();
  await expect(page.locator("#files .tab")).toHaveText(["race.anml", "mcp.anml", "a2a.anml"]);
  await expect(site.panel.locator(".badge")).toHaveText(
    "3 conversations: 1 closed, 1 open, 1 with a violation",
  );
  await expect(site.panel.locator(".finding").first()).toContainText("progress-while-open");
  await expect(site.picture).toContainText("Violation at line 7");

  await site.replace(site.editor, example("approval.anml"));
  await site.replace(log, `${example("approval.jsonl")}{bad`);
  await expect(site.panel.locator(".badge")).toHaveText(
    "1 conversation: 1 unknown; 1 record could not be read",
  );
  await page.getByLabel("Options").fill("--field argument=content.worker");
  await expect(site.panel).toContainText("w2 sends go to desk");
});

test("a pasted Mermaid diagram becomes a theory, whose race is found", async ({ site }) => {
  await site.open({ tool: "import" });
  const source = site.panel.getByRole("textbox");
  await site.replace(source, "sequenceDiagram\n  A->>B: hello\n  alt maybe");
  await expect(site.panel.locator(".refusal")).toContainText("input:3");
  await site.replace(source, example("booking.mmd"));
  await site.button("Check it as a new file").click();
  await expect(site.status).toHaveText("5 claims: 4 as stated, 1 failed");
  await expect(site.picture).toContainText("crossed");
});

test("each example of the tour opens without an error", async ({ site, page }) => {
  await page.goto("./");
  for (const [name, shown] of [
    ["Its repair", "all-received"],
    ["A proof by hand", "⊢ [a*]p"],
    ["A table under", "weaker"],
    ["MCP traffic", "1 with a violation"],
    ["A Mermaid", "Guest.withdraw(Hotel)"],
    ["A race", "crossed"],
  ] as const) {
    await site.button("Examples").click();
    await site.button(new RegExp(`^${name}`)).click();
    await expect(site.panel).toContainText(shown);
    await expect(site.panel.locator(".error, .refusal")).toHaveCount(0);
    await site.settle();
    await expect(site.status).not.toContainText("unknown");
  }
});
